"""What a chaos run does, from its seed alone: the faults, and the files that flow through each."""

import re
from dataclasses import dataclass
from decimal import Decimal
from itertools import count
from random import Random
from typing import NamedTuple

from freightfeed.kafka.layout import partition_of
from tests.harness.batches import END, batch

PARTITIONS = 6
# One on each partition, so that every replica has work and state.
CARRIERS = [
    next(name for n in count() if partition_of(name := f"CAR{n}", PARTITIONS) == partition)
    for partition in range(PARTITIONS)
]
_NAMES = (f"NEXT{n}" for n in count())
NEIGHBOURS = {
    in_s3: next(name for name in _NAMES if partition_of(name, PARTITIONS) == 1)
    for in_s3 in (False, True)
}
"""They share the partition of CARRIERS[1], and each keeps to one storage root."""
DRIFTING = CARRIERS[0]
"""It drops an element for good now and then, which an operator accepts."""
_NOTES = 12


class Fault(NamedTuple):
    action: str
    stage: str | None = None
    """Where `tests.chaos.traps` stops a replica for it. None is wherever it happens to be."""

    def __str__(self):
        return f"{self.action} {self.stage}" if self.stage else self.action


STAGES = ("routing", "fetching", "parsing", "producing", "before-commit", "after-commit")
KILLS = [Fault("kill", stage) for stage in (*STAGES, "restoring")]
DECK = [
    *KILLS,
    *KILLS,
    Fault("kill", "after-routing"),
    Fault("kill"),
    *(Fault("freeze", stage) for stage in (None, "routing", "producing", "before-commit")),
    Fault("scale-up"),
    Fault("scale-down"),
    Fault("broker-kill", "before-commit"),
    Fault("broker-freeze", "before-commit"),
    Fault("broker-stop"),
    Fault("rolling-restart"),
    Fault("kill-child", "parsing"),
    Fault("kill-child"),
    Fault("s3-down"),
    Fault("folder-gone"),
    Fault("duplicate-events"),
]


@dataclass(frozen=True)
class File:
    name: str
    carrier: str
    invoices: int
    notes: int = 0
    """How many unmapped elements each invoice has."""
    in_s3: bool = False
    truncated: bool = False
    lacks_class: bool = False
    """A change of shape in this file alone, which an operator releases."""
    resends: str | None = None
    """An earlier file's name. This one begins with that file's invoices, in new bytes."""

    def whole(self):
        notes = "".join(f"<Note{number}/>" for number in range(self.notes))
        content = batch(self.resends or self.name, self.invoices, extra=notes)
        if self.resends:
            content += f"<!-- {self.name} -->".encode()
        return re.sub(rb"<Class>.*</Class>", b"", content) if self.lacks_class else content

    def content(self):
        whole = self.whole()
        if not self.truncated:
            return whole
        return whole[: Random(self.name).randrange(len(whole) // 2, len(whole) - len(END))]

    def amounts(self):
        """Each invoice's charges and then its total, read without the product's help."""
        return {
            re.search(r"<InvoiceID>(.*?)<", text)[1]: tuple(
                map(Decimal, re.findall(r">([\d.]+)</(?:Amount|Total)>", text))
            )
            for text in self.whole().decode().split("<Invoice>")[1:]
        }


@dataclass(frozen=True)
class Step:
    fault: Fault | None
    arrivals: tuple[tuple[File, int], ...]
    """Each with its partition of the arrivals topic."""
    luck: float
    """From 0 to 1: it picks the victim, and how long the fault lasts."""
    waits_for_recovery: bool
    """If not, the next fault hits while this one's rebalance is under way."""


def schedule(seed, faults, deck=DECK):
    """Whole shuffled decks, so that every kind of fault comes its share of times."""
    random, drawn = Random(f"faults {seed}"), []
    while len(drawn) < faults:
        drawn += random.sample(deck, len(deck))
    return drawn[:faults]


def plan(seed, faults, largest=3000):
    """A step without a fault, which gives each carrier a baseline, and then one for each fault."""
    random = Random(f"files {seed}")
    names = (f"s{seed}f{number}" for number in count())
    notes, earlier = _NOTES, []

    def new(carrier, invoices, **more):
        return File(next(names), carrier, invoices, notes if carrier == DRIFTING else 0, **more)

    def size():
        low, high = random.choices([(1, 5), (6, 200), (largest // 6, largest)], [60, 36, 4])[0]
        return random.randint(low, high)

    def any_file():
        in_s3, truncated = random.random() < 0.25, random.random() < 0.08
        return new(random.choice(CARRIERS), size(), in_s3=in_s3, truncated=truncated)

    def resend(file):
        """Whole, and perhaps with a few more invoices, as in a month-to-date file."""
        invoices = file.invoices + random.choice([0, 0, 1, 5])
        return new(file.carrier, invoices, in_s3=file.in_s3, resends=file.resends or file.name)

    def step(fault, files):
        earlier.extend(files)
        arrivals = tuple((file, random.randrange(PARTITIONS)) for file in files)
        return Step(fault, arrivals, random.random(), not fault or random.random() < 0.5)

    steps = [step(None, [new(carrier, 200) for carrier in CARRIERS])]
    for number, fault in enumerate(faults):
        files = [any_file() for _ in range(_files_during(fault))]
        if number % 10 == 1:
            files.append(new(random.choice(CARRIERS[1:]), 60, lacks_class=True))
        if number % 10 == 3 and notes:
            notes -= 1
            files.append(new(DRIFTING, 60))
        # Some are resent at once, perhaps into the same transaction, and some much later.
        files += [resend(file) for file in (*random.sample(files, 2), *random.sample(earlier, 2))]
        files += [file for file in files if random.random() < 0.1]
        if fault.action == "duplicate-events":
            files += random.choices(earlier, k=10) + files
        random.shuffle(files)
        # This one is sure to pass through every stage.
        files.append(new(random.choice(CARRIERS[1:]), 40))
        if fault.action in ("s3-down", "folder-gone"):
            # The first must wait for its root, and the last must pass it.
            in_s3 = fault.action == "s3-down"
            passing = new(NEIGHBOURS[not in_s3], 3, in_s3=not in_s3)
            files = [new(CARRIERS[1], 40, in_s3=in_s3), *files, passing]
        steps.append(step(fault, files))
    return steps


def _files_during(fault):
    many = dict.fromkeys(("broker-kill", "broker-freeze", "broker-stop", "rolling-restart"), 40)
    many |= {"freeze": 14, "scale-up": 12, "scale-down": 10}
    return many.get(fault.action, 6)
