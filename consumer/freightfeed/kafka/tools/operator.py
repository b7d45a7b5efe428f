"""Reading the state, and sending commands."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field

from freightfeed.delivery.identity import SHORTEST_ID
from freightfeed.delivery.state import entries
from freightfeed.delivery.state.entries import Delivery, Entry, Result, Waiting
from freightfeed.delivery.state.old_baselines import open_baseline
from freightfeed.delivery.state.work import Command
from freightfeed.errors import ConfigError, NoAnswer
from freightfeed.kafka.admin import Admin
from freightfeed.kafka.layout import partition_of
from freightfeed.kafka.sending import send
from freightfeed.kafka.topic_reader import key_of, read_topic, read_whole
from freightfeed.shape.baseline import Baseline


@dataclass(slots=True)
class Snapshot:
    """What the state says about carriers, without the entries of their deliveries."""

    stored_baselines: dict[str, bytes] = field(default_factory=dict)
    """By name, such as `ACME`, or `ACME/ubl` for a carrier with several formats."""
    latest: dict[str, Delivery] = field(default_factory=dict)
    waiting: list[Waiting] = field(default_factory=list)
    """The items that are set aside, each carrier's in order."""
    seen: set[str | None] = field(default_factory=set)
    """The carriers of the items that are set aside, and of the entries that were read."""

    def carriers(self) -> list[str]:
        """The carriers that have delivered a file."""
        return sorted({*(name.partition("/")[0] for name in self.stored_baselines), *self.latest})

    def baselines_of(self, carrier: str) -> dict[str | None, Baseline]:
        """The carrier's baselines by format. They are parsed on demand, which saves much memory."""
        parts = ((name.partition("/"), stored) for name, stored in self.stored_baselines.items())
        return {form or None: open_baseline(v) for (own, _, form), v in parts if own == carrier}

    def warnings_about(self, carriers: Iterable[str]) -> list[str]:
        """Warn of each unknown carrier, since a mistyped id would seem to have no open files."""
        known = self.carriers()
        others = f" These have delivered: {', '.join(known)}." if known else ""
        unknown = (each for each in carriers if each not in self.seen and each not in known)
        return [f"No delivery from the carrier {each!r} is known.{others}" for each in unknown]


def scan_state(
    admin: Admin,
    take: Callable[[str, Entry | None, int], None],
    id_starts: Iterable[str] = ("",),
    carrier: str | None = None,
) -> Snapshot:
    """Read the state, and call `take` for each delivery whose id starts with one of `id_starts`.

    `take` gets the id, the entry and the partition. It is called for every version of an entry in
    turn, and gets None as the entry when the service has forgotten the delivery. With `carrier`,
    only the partition that holds that carrier's state is read.
    """
    snapshot = Snapshot()
    key_starts = tuple(entries.ENTRY + start for start in id_starts)
    baselines: dict[str, bytes] = {}
    waiting: dict[tuple[int, int], bytes] = {}
    partitions = admin.partitions("state")
    if carrier:
        partitions = [partition_of(carrier, len(partitions))]
    for message in read_whole(admin, "state", partitions):
        key, value = key_of(message), message.value()
        name = key.partition("/")[2]
        if key.startswith(key_starts):
            entry = Entry.model_validate_json(value) if value else None
            snapshot.seen.add(entry.delivery.carrier if entry else None)
            take(name, entry, message.partition() or 0)
        elif key.startswith(entries.WAITING):
            place = message.partition() or 0, int(name)
            if value:
                waiting[place] = value
            else:
                waiting.pop(place, None)
        elif value and key.startswith(entries.BASELINE_KEYS):
            baselines[key] = value
        elif value and key.startswith(entries.LATEST):
            snapshot.latest[name] = Delivery.model_validate_json(value)
    # A baseline under this release's key comes last, so it replaces one under an earlier key.
    for key in sorted(baselines, key=lambda key: key.startswith(entries.BASELINE)):
        snapshot.stored_baselines[key.partition("/")[2]] = baselines[key]
    snapshot.waiting = [Waiting.model_validate_json(waiting[place]) for place in sorted(waiting)]
    snapshot.seen.update(item.carrier for item in snapshot.waiting)
    return snapshot


def read_state(
    admin: Admin,
    wanted: Callable[[Entry], bool] = lambda entry: True,
    id_starts: Iterable[str] = ("",),
    carrier: str | None = None,
) -> tuple[dict[str, Entry], Snapshot]:
    """The wanted entries by id, and the carriers' state. See `scan_state` for the filters."""
    found: dict[str, Entry] = {}

    def take(identity: str, entry: Entry | None, partition: int) -> None:
        found.pop(identity, None)
        if entry and wanted(entry):
            found[identity] = entry

    return found, scan_state(admin, take, id_starts, carrier)


def sole_id(identities: Collection[str], id_start: str) -> str:
    """`id_start` if that is a whole id, and otherwise the only id that starts with it."""
    if id_start in identities:
        return id_start
    matches = [identity for identity in identities if identity.startswith(id_start)]
    if len(matches) != 1 or len(id_start) < SHORTEST_ID:
        problem = "is too short to identify one delivery" if matches else "matches no delivery"
        raise ConfigError(f"{id_start!r} {problem}; `freightfeed status` lists the open ones")
    return matches[0]


def send_commands(
    admin: Admin, commands: Iterable[tuple[Command, str, int]], timeout: float
) -> Iterator[Result]:
    """Send commands, and yield their results as the service commits them.

    Each command comes with its delivery's carrier and partition. The results include those of the
    follow-up commands that the service adds itself, as it does after an accept. Raises NoAnswer
    when `timeout` seconds pass without a result.
    """
    ends = admin.ends("state", admin.partitions("state"))
    awaited, starts = set[str](), dict[int, int]()

    def items() -> Iterator[tuple[str, bytes, int]]:
        for command, carrier, partition in commands:
            awaited.add(entries.RESULT + command.id)
            starts[partition] = ends[partition]
            yield carrier, command.dump(), partition

    send(admin, "work", items())
    deadline = admin.clock.monotonic() + timeout

    def check_time() -> None:
        if admin.clock.monotonic() > deadline:
            raise NoAnswer(
                f"no result in {timeout:g} s; the commands are queued, and will still run"
            )

    for message in read_topic(admin, "state", starts, None, check_time):
        key, value = key_of(message), message.value()
        if key in awaited and value:
            result = Result.model_validate_json(value)
            awaited.remove(key)
            awaited.update(entries.RESULT + follow_up for follow_up in result.follow_ups)
            yield result
            deadline = admin.clock.monotonic() + timeout
        if not awaited:
            return
        check_time()
