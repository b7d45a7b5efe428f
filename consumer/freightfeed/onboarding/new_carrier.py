"""Adding a carrier to a registry from its sample files. Nothing is written until all is ready."""

import re
import shutil
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from freightfeed.errors import ConfigError, Reason, Refusal
from freightfeed.extract.reader import profile_file, read_file
from freightfeed.limits import Limits
from freightfeed.mapping.registry import Registry, built_in_formats, load_mapping
from freightfeed.mapping.resolved import Mapping
from freightfeed.onboarding import fixtures
from freightfeed.onboarding.check import open_questions
from freightfeed.onboarding.drafting.draft import draft_mapping
from freightfeed.onboarding.format_detection import detect_formats
from freightfeed.onboarding.yaml_text import comment, entry
from freightfeed.record.flags import FlagCode
from freightfeed.record.member_flags import without_indexes
from freightfeed.record.values import Values

_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_SCAC = re.compile(r"[A-Z]{2,4}")


@dataclass(frozen=True, slots=True, kw_only=True)
class NewCarrier:
    mapping_file: Path
    fixture_folder: Path
    built_in_formats: list[str]
    left_out: list[tuple[Path, str]]
    """The samples that were not used, each with the reason."""
    questions: list[tuple[int, str]]
    """The mapping's open questions, by line."""
    records: int
    flags: Counter[str]
    """How often each `field: code` is raised on the samples."""
    balances: Counter[str]
    """How many of the records are `balanced`, `unbalanced` or `unknown`."""


class _Samples:
    """The samples' copies in the future fixture folder. A copy that does not fit is deleted."""

    def __init__(self, samples: list[Path], folder: Path, limits: Limits) -> None:
        self.paths: dict[Path, Counter[str]] = {}
        """For each copy that is still used, how often it has each path."""
        self.left_out: list[tuple[Path, str]] = []
        self._originals = _copy_as_fixtures(samples, folder)
        for copy in list(self._originals):
            try:
                with copy.open("rb") as stored:
                    profile = profile_file(stored, None, limits).by_format[None]
                self.paths[copy] = Counter(profile.envelope)
            except Refusal as refusal:
                self.leave_out(copy, refusal)

    def leave_out(self, copy: Path, refusal: Refusal) -> None:
        """Raises Refusal if this was the last sample."""
        self.left_out.append((self._originals.pop(copy), str(refusal)))
        if not self._originals:
            *others, (last, _) = self.left_out
            details = [f"{last.name}: {refusal.detail}", *(f"{s.name}: {why}" for s, why in others)]
            raise Refusal(refusal.reason, "; ".join(details))
        self.paths.pop(copy, None)
        copy.unlink()
        fixtures.expected_file(copy).unlink(missing_ok=True)


def add_carrier(registry: Registry, carrier: str, files: list[Path], limits: Limits) -> NewCarrier:
    """Raises ConfigError, or Refusal if none of the samples can be read."""
    _check_id_is_free(registry, carrier)
    file = registry.folder / "carriers" / f"{carrier}.yaml"
    folder = registry.folder / "fixtures" / carrier
    try:
        with tempfile.TemporaryDirectory() as name:
            staged, draft = Path(name, carrier), Path(name, file.name)
            samples = _Samples(files, staged, limits)
            # If the mapping refuses a sample, draft again without it, so that it has no effect.
            while True:
                built_in, text = _mapping_text(carrier, samples, limits)
                draft.write_bytes(text.encode())
                mapping = load_mapping(draft)
                if _write_expected_files(mapping, samples, limits):
                    break
            flags, balances = _count_results(mapping, list(samples.paths), limits)
            file.parent.mkdir(parents=True, exist_ok=True)
            shutil.copytree(staged, folder)
        with file.open("xb") as out:
            out.write(text.encode())
    except OSError as error:
        raise ConfigError(f"{error.filename or folder}: {error.strerror or error}") from None
    return NewCarrier(
        mapping_file=file,
        fixture_folder=folder,
        built_in_formats=built_in,
        left_out=samples.left_out,
        questions=sorted((line, words) for _, line, words in open_questions(mapping, "", text)),
        records=balances.total(),
        balances=balances,
        flags=flags,
    )


def _check_id_is_free(registry: Registry, carrier: str) -> None:
    if not _ID.fullmatch(carrier):
        raise ConfigError(
            f"{carrier!r} is not a valid id: use up to 64 letters, digits, - and _, as in ABFS"
        )
    if carrier.lower() in built_in_formats():
        raise ConfigError(f"{carrier} is the name of a built-in format; choose another id")
    taken = registry.carrier_files() | {p.name: p for p in registry.folder.glob("fixtures/*")}
    for name, path in taken.items():
        if name.lower() == carrier.lower():  # Some file systems ignore letter case.
            existing = registry.carrier_files().get(name, path)
            raise ConfigError(f"{existing} exists, and is never overwritten")


def _copy_as_fixtures(samples: list[Path], folder: Path) -> dict[Path, Path]:
    """Returns each copy, with the sample that it was made from."""
    folder.mkdir()
    copies: dict[str, tuple[Path, Path]] = {}
    for sample in dict.fromkeys(samples):
        name = re.sub(r"[^\w.-]", "_", sample.name[-60:]).lstrip(".")
        if Path(name).suffix.lower() in ("", ".md", ".json"):  # `check` would not read these.
            name += ".xml"
        while name.lower() in copies:
            name = f"{len(copies) + 1}-{name}"
        copies[name.lower()] = folder / name, sample
        with sample.open("rb") as source, (folder / name).open("wb") as copy:
            shutil.copyfileobj(source, copy)
    return dict(copies.values())


def _mapping_text(carrier: str, samples: _Samples, limits: Limits) -> tuple[list[str], str]:
    """The built-in formats that the mapping uses, if any, and the mapping's text."""
    lines = [entry("scac", carrier)] if _SCAC.fullmatch(carrier) else []
    if built_in := _built_in_formats(samples, limits):
        lines.append(entry("formats", built_in) if built_in[1:] else entry("extends", built_in[0]))
    else:
        lines = [
            comment(f"{carrier}: drafted from samples. Some of their values follow each path."),
            comment("The path TODO matches nothing, so its field is flagged until you replace it."),
            *lines,
            *draft_mapping(list(samples.paths), sum(samples.paths.values(), Counter()), limits),
        ]
    return built_in, "\n".join(lines) + "\n"


def _built_in_formats(samples: _Samples, limits: Limits) -> list[str]:
    """The samples' built-in formats. If only some samples have one, the minority is left out."""
    formats = detect_formats(samples.paths, limits)
    if not formats:
        raise ConfigError(
            "the samples are in a built-in format, but hold no invoice; add a sample with one"
        )
    known = [name for name in formats.values() if name]
    use_known = 2 * len(known) >= len(formats)
    for sample, name in formats.items():
        if bool(name) != use_known:
            kind = f"the built-in format {name}" if name else "no built-in format"
            why = (
                f"it is in {kind}, unlike the other samples. If it holds invoices, give it a "
                "mapping of its own, and list both mappings under `formats`."
            )
            samples.leave_out(sample, Refusal(Reason.NO_RECORDS, why))
    return list(dict.fromkeys(known)) if use_known else []


def _write_expected_files(mapping: Mapping, samples: _Samples, limits: Limits) -> bool:
    """Leave out each sample that the mapping refuses. Returns whether it read them all."""
    before = list(samples.paths)
    for sample in before:
        with fixtures.expected_file(sample).open("w", encoding="utf-8", newline="") as out:
            refusal = fixtures.write_result(sample, mapping, limits, out)
        if refusal:
            samples.leave_out(sample, refusal)
    return len(samples.paths) == len(before)


def _count_results(
    mapping: Mapping, samples: list[Path], limits: Limits
) -> tuple[Counter[str], Counter[str]]:
    """How often each flag is raised on the samples, and how many of their invoices balance."""
    flags: Counter[str] = Counter()
    balances: Counter[str] = Counter()

    def count(invoices: list[Values]) -> None:
        balances.update(map(_balance, invoices))
        for flag in (flag for invoice in invoices for flag in invoice["flags"]):
            field = without_indexes(flag["field"])
            flags[f"{field}: {flag['code']}"] += 1

    for sample in samples:
        with sample.open("rb") as stored:
            read_file(stored, mapping, limits, count)
    return flags, balances


def _balance(invoice: Values) -> str:
    if any(flag["code"] == FlagCode.UNBALANCED for flag in invoice["flags"]):
        return "unbalanced"
    return "unknown" if invoice["unexplained_amount"] is None else "balanced"
