"""Pydantic's validation errors, reworded for someone who writes YAML."""

import difflib
from typing import Any

from pydantic import BaseModel, ValidationError

from freightfeed.errors import ConfigError
from freightfeed.mapping.document import Document, Key
from freightfeed.mapping.model import GROUP_MODELS, BalanceRules, Definition, Question, Wrapping
from freightfeed.mapping.shape_rules import ShapeRules
from freightfeed.mapping.sources import CodeCondition, Source
from freightfeed.record.invoice import INVOICE

_UNKNOWN_KEY = 2
_WORDING = {
    "missing": "this key is needed",
    "dict_type": "must be a set of `key: value` entries",
    "model_type": "must be a set of `key: value` entries",
    "list_type": "must be a list, as in ['a', 'b']",
    "string_type": "must be one value, not a list or a set of keys",
    "string_too_short": "is empty",
    "too_short": "is empty",
    "bool_parsing": "must be true or false",
    "int_parsing": "must be a whole number",
    "float_parsing": "must be a number",
    "decimal_parsing": "must be a number",
}


def explain(error: ValidationError, document: Document) -> ConfigError:
    """Report only the likeliest cause.

    One mistake gives many errors. A misspelt key also makes another key missing, and a value that
    may have several types gives an error for each type. So an unknown key is the likeliest cause,
    and an error about the type is the least likely.
    """

    def priority(problem: Any) -> tuple[int, int]:
        depth = len(document.written_key(problem["loc"]))
        is_field = problem["loc"][:1] + problem["loc"][-1:] == ("fields", "[key]")
        if problem["type"] == "extra_forbidden" or is_field:
            return _UNKNOWN_KEY, -depth
        return problem["type"] not in ("string_type", "list_type", "bool_type"), depth

    problem = max(error.errors(), key=priority)
    key = document.written_key(problem["loc"])
    if priority(problem)[0] == _UNKNOWN_KEY:
        return document.error(key, f"unknown key; {_advice(key)}")
    if problem["type"] == "missing":
        key = (*key, problem["loc"][-1])
    own = problem["msg"].removeprefix("Value error, ").replace("Input should be", "must be")
    return document.error(key, _WORDING.get(problem["type"], own))


def _advice(key: Key) -> str:
    name, allowed = str(key[-1]), _keys_under(key[:-1])
    sections = {
        "at the top level": _keys_of(Definition),
        "under `fields`": list(INVOICE.values),
        "on a source, beside `path`": _keys_of(Source),
    }
    for section, keys in sections.items():
        if name in keys:
            return f"it belongs {section}"
    longer = [known for known in allowed if name.lower() in known.split("_")]
    if close := longer or difflib.get_close_matches(name.lower(), allowed, n=1):
        return f"did you mean {' or '.join(close)}?"
    return f"the keys here are {', '.join(allowed)}"


def _keys_under(key: Key) -> list[str]:
    match [step for step in key if isinstance(step, str)]:
        case []:
            return _keys_of(Definition)
        case ["fields"]:
            return list(INVOICE.values)
        case ["balance"]:
            return _keys_of(BalanceRules)
        case ["questions", _]:
            return _keys_of(Question)
        case ["define", _]:
            return _keys_of(Wrapping)
        case [*steps] if all(step in GROUP_MODELS for step in steps):
            return _keys_of(GROUP_MODELS[steps[-1]])
        case [*_, "negate_when"]:
            return _keys_of(CodeCondition)
        case ["shape", *steps]:
            rules: Any = ShapeRules()
            for step in steps:
                rules = getattr(rules, step)
            return _keys_of(type(rules))
        case _:
            return _keys_of(Source)


def _keys_of(owner: type[BaseModel]) -> list[str]:
    return [field.alias or name for name, field in owner.model_fields.items()]
