"""Testing a registry: every mapping loads, and every fixture gives what is expected of it."""

import io
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from freightfeed.errors import ConfigError
from freightfeed.extract.reader import read_file
from freightfeed.limits import Limits
from freightfeed.mapping.registry import Registry, load_mapping
from freightfeed.mapping.resolved import MappedPath, Mapping
from freightfeed.onboarding import fixtures
from freightfeed.onboarding.differences import differences
from freightfeed.onboarding.yaml_text import UNDECIDED, todo_comments
from freightfeed.xpath.nodes import Node
from freightfeed.xpath.types import BOOLEAN, NODES, TEXT, type_of

_MAX_DIFFERENCES = 20
_ON_SKIPPED = ("skip_when", "unreadable_when")

Listed = tuple[str, int, str]
"""The file that an open question is in, its line number, and its text."""


@dataclass(frozen=True, slots=True)
class CheckMessage:
    summary: str
    details: list[str] = field(default_factory=list)


@dataclass(slots=True)
class CarrierCheck:
    carrier: str
    fixtures: int = 0
    questions: int = 0
    """The number of open questions. Each is also listed in `notes`."""
    error: str | None = None
    """Why the mapping does not load."""
    failures: list[CheckMessage] = field(default_factory=list)
    updates: list[CheckMessage] = field(default_factory=list)
    notes: list[CheckMessage] = field(default_factory=list)
    """Findings that do not fail the check."""


def check_registry(
    registry: Registry, carriers: list[str], limits: Limits, *, update: bool = False
) -> Iterator[CarrierCheck]:
    """Check the named carriers. With no names, check all, and report fixtures with no carrier."""
    files = registry.require_carrier_files()
    if unknown := [carrier for carrier in carriers if carrier not in files]:
        raise ConfigError(f"unknown carrier {', '.join(unknown)}. Known: {', '.join(files)}")
    root = registry.folder / "fixtures"
    for carrier in dict.fromkeys(carriers or files):
        yield _check_carrier(files[carrier], root / carrier, limits, update)
    if not carriers:
        owners = {path.relative_to(root).parts[0] for path in fixtures.files_in(root)}
        for name in sorted(owners - set(files)):
            stray = CheckMessage(f"fixtures/{name} belongs to no carrier, so nothing reads it")
            yield CarrierCheck(name, failures=[stray])


def _check_carrier(file: Path, folder: Path, limits: Limits, update: bool) -> CarrierCheck:
    report = CarrierCheck(file.stem)
    try:
        mapping = load_mapping(file)
    except ConfigError as error:
        report.error = str(error)
        return report
    present = fixtures.files_in(folder)
    samples = [path for path in present if not path.name.endswith(fixtures.EXPECTED)]
    report.fixtures = len(samples)
    for orphan in sorted(set(present) - set(samples) - set(map(fixtures.expected_file, samples))):
        report.failures.append(CheckMessage(f"{_name(orphan, folder)}: its fixture is gone"))
    readable, records = [], 0
    for sample in samples:
        name = _name(sample, folder)
        try:
            result = _check_fixture(sample, name, mapping, limits, update, report)
        except OSError as error:
            report.failures.append(CheckMessage(f"{name}: {error.strerror}: {error.filename}"))
            continue
        if "records" in result:
            readable.append(sample)
            records += len(result["records"])
    if not samples:
        report.failures.append(
            CheckMessage(f"no fixture; put a sample file in fixtures/{folder.name}/")
        )
    elif not records:
        report.failures.append(
            CheckMessage("no fixture yields a record, so the mapping is untested")
        )
    else:
        report.notes += [
            CheckMessage(f"{path.file}:{path.line}: no fixture exercises {path.key}: {path.xpath}")
            for path in unexercised(mapping, readable, limits)
        ]
    questions = open_questions(mapping, f"carriers/{file.name}", file.read_text("utf-8", "replace"))
    report.questions = len(questions)
    report.notes += [CheckMessage(f"{name}:{line}: {words}") for name, line, words in questions]
    return report


def _name(path: Path, folder: Path) -> str:
    return path.relative_to(folder.parent.parent).as_posix()


def _check_fixture(
    fixture: Path, name: str, mapping: Mapping, limits: Limits, update: bool, report: CarrierCheck
) -> fixtures.Result:
    text = io.StringIO()
    refusal = fixtures.write_result(fixture, mapping, limits, text)
    actual: fixtures.Result = json.loads(text.getvalue())
    try:
        expected = fixtures.read_expected(fixture)
        changes = differences(expected, actual)
    except ValueError as problem:
        made = "expected file written; review it" if update else f"{problem}; --update writes it"
        summary, details = f"{name}: {made}", []
    else:
        if not changes and (not update or expected == actual):
            return actual
        form = "{}: was {}, now {}" if update else "{}: expected {}, got {}"
        summary = f"{name}: {'expected file rewritten' if update else 'not as expected'}"
        details = [form.format(*change) for change in changes[:_MAX_DIFFERENCES]]
        if len(changes) > _MAX_DIFFERENCES:
            details.append(f"and {len(changes) - _MAX_DIFFERENCES} more")
    if refusal:
        details.append(f"refused: {refusal}")
    if update:
        fixtures.expected_file(fixture).write_bytes(text.getvalue().encode())
    (report.updates if update else report.failures).append(CheckMessage(summary, details))
    return actual


def declared_questions(mapping: Mapping) -> list[Listed]:
    """The entries under `questions`, including inherited ones."""
    questions = dict.fromkeys(q for each in mapping.each_format for q in each.questions)
    return [(q.file, q.line, f"{UNDECIDED} {q.name}: {q.ask}") for q in questions]


def open_questions(mapping: Mapping, file: str, text: str) -> list[Listed]:
    """The entries under `questions`, and the `# TODO` comments in `text`, the mapping's file."""
    comments = [(file, line, words) for line, words in todo_comments(text)]
    return sorted(declared_questions(mapping) + comments)


def unexercised(mapping: Mapping, samples: list[Path], limits: Limits) -> list[MappedPath]:
    """The paths that find no value in any fixture, and the conditions that are never true.

    Only the carrier's own file is checked. An inherited path is tested where it is defined.
    """
    own = (path for each in mapping.each_format for path in each.paths if _is_own(path, mapping))
    idle = [path for path in own if not path.key.startswith("questions.")]

    def try_paths(form: Mapping, record: Node, skipped: bool) -> None:
        tried = (path for path in idle if not skipped or path.key in _ON_SKIPPED)
        exercised = {
            path.key for path in tried if path in form.paths and _has_effect(path, form, record)
        }
        idle[:] = [path for path in idle if path.key not in exercised]

    for fixture in samples:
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
