"""The base class of a mapping's Pydantic models: frozen, and without unknown keys."""

import ast
import inspect
from itertools import pairwise
from typing import Any

from pydantic import BaseModel, ConfigDict


def _describe_keys(schema: dict[str, Any], model: type[BaseModel]) -> None:
    """A key's docstring is its description in the JSON Schema.

    Pydantic's `use_attribute_docstrings` would parse the models' source at every start.
    """
    for owner in model.__mro__:
        if not (issubclass(owner, Model) and hasattr(inspect.getmodule(owner), owner.__name__)):
            continue
        statements = ast.parse(inspect.getsource(owner)).body[0].body  # type: ignore[attr-defined]
        for pair in pairwise(statements):
            match pair:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    key = model.model_fields[name].alias or name
                    schema["properties"][key].setdefault("description", inspect.cleandoc(text))


class Model(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        defer_build=True,
        json_schema_extra=_describe_keys,
    )
