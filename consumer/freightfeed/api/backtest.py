"""Judging a carrier's past files as the service would, with no baseline and no operator."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from freightfeed.errors import Refusal
from freightfeed.extract.reader import profile_file
from freightfeed.limits import Limits
from freightfeed.mapping.resolved import Mapping
from freightfeed.shape.baseline import Baseline
from freightfeed.shape.changes import Change
from freightfeed.shape.comparison import FileToJudge
from freightfeed.shape.judge import Action, action_for, judge_together


@dataclass(frozen=True, slots=True)
class JudgedFile:
    file: str
    verdict: Action | Literal["refused"]
    records: int = 0
    changes: tuple[Change, ...] = ()
    refusal: str | None = None


def judge_in_turn(files: list[Path], mapping: Mapping, limits: Limits) -> Iterator[JudgedFile]:
    """A file's modification time counts as its time of arrival."""
    baselines: dict[str | None, Baseline] = {}
    for file in files:
        try:
            with file.open("rb") as stream:
                profiles = profile_file(stream, mapping, limits)
            at = datetime.fromtimestamp(file.stat().st_mtime, UTC)
        except (Refusal, OSError) as error:
            yield JudgedFile(str(file), "refused", refusal=str(error))
            continue
        arrivals = {
            name: FileToJudge(
                profile=profile, mapping=mapping.of_format(name), at=at, name=str(file)
            )
            for name, profile in profiles.by_format.items()
        }
        before = {name: baselines.get(name) or Baseline() for name in arrivals}
        changes, after = judge_together(arrivals, before)
        baselines |= after
        yield JudgedFile(str(file), action_for(changes), profiles.records, changes)
