"""Running the feeds through the real reader and the gate, and counting what gets through."""

import io
from dataclasses import dataclass
from functools import cache, partial

from benchmarks.feed_variants import VARIANTS
from benchmarks.feeds import FEEDS, VALUE_FEEDS
from benchmarks.value_variants import VALUE_VARIANTS
from freightfeed.extract.reader import read_file
from freightfeed.limits import Limits
from freightfeed.mapping.registry import Registry
from freightfeed.shape.baseline import Baseline
from freightfeed.shape.comparison import FileToJudge
from freightfeed.shape.judge import judge
from tests.harness.programs import CHECKOUT

ALL_FEEDS = FEEDS | VALUE_FEEDS | VARIANTS | VALUE_VARIANTS


@dataclass
class Score:
    """Counts of files."""

    sound_held: int = 0
    published: int = 0
    """With a wrong invoice."""
    unflagged: int = 0
    """Of those, with no flag."""
    reported: int = 0
    """With a change of shape, while the feed is changed."""

    def add(self, file, is_published, has_flags):
        self.sound_held += not file.wrong and not is_published
        self.published += bool(file.wrong) and is_published
        self.unflagged += bool(file.wrong) and is_published and not has_flags

    def is_within(self, feed):
        within = self.published <= feed.published and self.unflagged <= feed.unflagged
        return within and not self.sound_held and self.reported >= feed.warns


@cache
def _mapping():
    return Registry(CHECKOUT / "tests/cases/registry").find("DEMO")


def trial(name, seed):
    score, baseline = Score(), Baseline()
    feed = ALL_FEEDS[name]
    for index, file in enumerate(feed.files(seed)):
        invoices = []
        profile = read_file(
            io.BytesIO(file.xml().encode()), _mapping(), Limits(), invoices.extend
        ).by_format[None]
        verdict = judge(
            FileToJudge(profile=profile, mapping=_mapping(), at=file.arrived_at), baseline
        )
        baseline = verdict.baseline
        score.add(file, verdict.action != "hold", any(invoice["flags"] for invoice in invoices))
        score.reported += bool(verdict.changes) and 0 <= index - feed.before < feed.during
    return score


def table(pool, seeds):
    print("| Feed | Seeds within the ceilings | Most published | Most sound files held |")
    print("| --- " * 4 + "|")
    for name, feed in ALL_FEEDS.items():
        scores = list(pool.map(partial(trial, name), seeds))
        within = sum(score.is_within(feed) for score in scores)
        published, held = max(s.published for s in scores), max(s.sound_held for s in scores)
        print(f"| {name} | {within} of {len(scores)} | {published} | {held} |")
