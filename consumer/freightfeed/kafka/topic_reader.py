"""Reading a topic's committed messages, outside any consumer group.

A read_committed consumer stops at the first open transaction, although committed messages may lie
behind it. So the end to read to comes from the admin client, which counts open transactions too.
A reader that meets one can wait for it (`read_settled`) or stop there (`read_whole`).
"""

from collections.abc import Callable, Iterator
from contextlib import closing, suppress

from confluent_kafka import OFFSET_BEGINNING, KafkaError, KafkaException, Message, TopicPartition

from freightfeed.errors import Outage
from freightfeed.kafka.admin import Admin

_SILENCE_SECONDS = 30


def read_topic(
    admin: Admin,
    name: str,
    starts: dict[int, int],
    ends: dict[int, int] | None,
    on_idle: Callable[[], None] = lambda: None,
    *,
    patience: float | None = None,
    first_only: bool = False,
) -> Iterator[Message]:
    """Read each partition from its start to its end, or for ever.

    With `patience`, reading ends once every unfinished partition has stood at an open transaction
    for that many seconds. Without, it waits, and raises Outage if that takes too long.
    With `first_only`, each partition gives one message at most.
    """
    unfinished = {
        number for number, start in starts.items() if ends is None or ends[number] > start
    }
    if not unfinished:
        return
    topic = admin.topic(name)
    with closing(admin.clients.consumer("reader", report_end=True)) as consumer:
        with suppress(KafkaException):  # Else finding a partition's start takes half a second.
            consumer.list_topics(topic, timeout=1)
        consumer.assign(
            [TopicPartition(topic, n, starts[n] or OFFSET_BEGINNING) for n in unfinished]
        )
        blocked: set[int] = set()  # Those that have given all that can be read now.
        last_heard = admin.clock.monotonic()
        while unfinished:
            message = consumer.poll(0.1)
            if message is None:
                on_idle()
                silence = admin.clock.monotonic() - last_heard
                if patience is not None and unfinished <= blocked and silence > patience:
                    return
                if ends is not None and silence > _SILENCE_SECONDS:
                    raise Outage("broker", f"{topic} cannot be read to its end")
                continue
            last_heard = admin.clock.monotonic()
            error, number, offset = message.error(), message.partition() or 0, message.offset() or 0
            if error is None:
                blocked.discard(number)
                if ends is None or offset < ends[number]:
                    yield message
                offset += 1
            elif error.code() == KafkaError._PARTITION_EOF:
                # Its offset shows the end even if the last one is a marker, which is never given.
                blocked.add(number)
            else:
                raise admin.clients.translate(error)
            if first_only and error is None:
                consumer.pause([TopicPartition(topic, number)])
                unfinished.discard(number)
            elif ends is not None and offset >= ends[number]:
                unfinished.discard(number)


def read_whole(admin: Admin, name: str, *, follow: bool = False) -> Iterator[Message]:
    """All up to the end, or to a transaction that stays open. With `follow`, it never ends."""
    partitions = admin.partitions(name)
    ends = None if follow else admin.ends(name, partitions)
    starts = dict.fromkeys(partitions, 0)
    return read_topic(admin, name, starts, ends, patience=None if follow else 1)


def read_settled(
    admin: Admin, name: str, starts: dict[int, int] | None = None
) -> Iterator[Message]:
    """All that is written now, or all from `starts` on, once its transactions have ended.

    Unlike `read_whole`, it misses no committed message that lies behind an open transaction.
    """
    starts = dict.fromkeys(admin.partitions(name), 0) if starts is None else starts
    return read_topic(admin, name, starts, admin.ends(name, list(starts)))


def key_of(message: Message) -> str:
    return (message.key() or b"").decode(errors="replace")
