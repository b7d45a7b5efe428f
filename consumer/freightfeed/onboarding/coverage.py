"""Which of a mapping's paths its fixtures exercise."""

from pathlib import Path

from freightfeed.extract.reader import read_file
from freightfeed.limits import Limits
from freightfeed.mapping.resolved import MappedPath, Mapping
from freightfeed.xpath.nodes import Node
from freightfeed.xpath.types import BOOLEAN, NODES, TEXT, type_of

_ON_SKIPPED = ("skip_when", "unreadable_when")


def unexercised(mapping: Mapping, fixtures: list[Path], limits: Limits) -> list[MappedPath]:
    """The paths in the carrier's own file that find no value, or never hold, in any fixture.

    Inherited paths are left to the tests of the mapping or format that has them.
    """
    own = (path for each in mapping.each_format for path in each.paths if _is_own(path, mapping))
    idle = [path for path in own if not path.key.startswith("questions.")]

    def try_paths(form: Mapping, record: Node, skipped: bool) -> None:
        tried = (path for path in idle if not skipped or path.key in _ON_SKIPPED)
        exercised = {
            path.key for path in tried if path in form.paths and _has_effect(path, form, record)
        }
        idle[:] = [path for path in idle if path.key not in exercised]

    for fixture in fixtures:
        if idle:
            with fixture.open("rb") as stored:
                read_file(stored, mapping, limits, lambda invoices: None, observer=try_paths)
    return sorted({path.key: path for path in idle}.values(), key=lambda path: path.line)


def _is_own(path: MappedPath, mapping: Mapping) -> bool:
    return Path(path.file).with_suffix("") == Path("carriers", mapping.name)


def _has_effect(path: MappedPath, mapping: Mapping, record: Node) -> bool:
    compile_as = mapping.language.compiler.compile
    starts = compile_as(path.scope, NODES)(record)
    if path.is_condition or path.key.endswith(("each", "starts_at", "ends_before")):
        return any(map(compile_as(path.tree, BOOLEAN), starts))
    if type_of(path.tree) != NODES:
        return any(text.strip() for text in map(compile_as(path.tree, TEXT), starts))
    found = map(compile_as(path.tree, NODES), starts)
    return any(node.text().strip() for nodes in found for node in nodes)
