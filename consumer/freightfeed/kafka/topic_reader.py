"""Reading a topic's committed messages, without joining a consumer group.

A read_committed consumer stops at the first open transaction, although committed messages may lie
behind it. So the offset to read up to comes from the admin client, which counts open transactions
too. At an open transaction, `read_settled` waits for it to end, and `read_whole` stops.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, suppress

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    TopicPartition,
)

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
    """Read each partition in `starts` up to its offset in `ends`, or for ever if `ends` is None.

    With `patience`, reading ends once every unfinished partition has stood at an open transaction
    for that many seconds. Without it, reading waits, and raises Outage if that takes too long.
    With `first_only`, each partition gives one message at most.
    """
    unfinished = {
        number for number, start in starts.items() if ends is None or ends[number] > start
    }
    if not unfinished:
        return
    topic = admin.topic(name)
    with closing(admin.clients.consumer("reader", report_end=True)) as consumer:
        with suppress(KafkaException):  # Without metadata, the first fetch waits half a second.
            consumer.list_topics(topic, timeout=1)
        consumer.assign(
            [TopicPartition(topic, n, starts[n] or OFFSET_BEGINNING) for n in unfinished]
        )
        blocked: set[int] = set()  # The partitions that have nothing more to give for now.
        last_heard = admin.clock.monotonic()
        while unfinished:
            message = consumer.poll(0.1 if ends is None else 0.01)
            if message is None:
                on_idle()
                if ends is not None:
                    unfinished -= _read_to_the_end(consumer, ends)
                silence = admin.clock.monotonic() - last_heard
                if patience is not None and unfinished <= blocked and silence > patience:
                    return
                if ends is not None and unfinished and silence > _SILENCE_SECONDS:
                    raise admin.clients.outage(f"{topic} cannot be read to its end")
                continue
            last_heard = admin.clock.monotonic()
            error, number, offset = message.error(), message.partition() or 0, message.offset() or 0
            if error is None:
                blocked.discard(number)
                if ends is None or offset < ends[number]:
                    yield message
                offset += 1
            elif error.code() == KafkaError._PARTITION_EOF:
                blocked.add(number)
            else:
                raise admin.clients.translate(error)
            if first_only and error is None:
                consumer.pause([TopicPartition(topic, number)])
                unfinished.discard(number)
            elif ends is not None and offset >= ends[number]:
                unfinished.discard(number)


def _read_to_the_end(consumer: Consumer, ends: dict[int, int]) -> set[int]:
    """The partitions in which the consumer has reached the offset in `ends`.

    A partition usually ends in a transaction marker, which `poll` skips silently. Checking the
    position is faster than Kafka's end-of-partition event, which needs one more, empty fetch.
    """
    positions = consumer.position(consumer.assignment())
    return {each.partition for each in positions if each.offset >= ends[each.partition]}


def read_whole(
    admin: Admin, name: str, partitions: list[int] | None = None, *, follow: bool = False
) -> Iterator[Message]:
    """Read up to the end, or to a transaction that stays open. With `follow`, never stop."""
    partitions = partitions or admin.partitions(name)
    ends = None if follow else admin.ends(name, partitions)
    starts = dict.fromkeys(partitions, 0)
    return read_topic(admin, name, starts, ends, patience=None if follow else 1)


def read_settled(
    admin: Admin, name: str, starts: dict[int, int] | None = None
) -> Iterator[Message]:
    """Read up to the present end, and wait for any open transaction on the way.

    Unlike `read_whole`, it misses no committed message that lies behind an open transaction.
    """
    starts = dict.fromkeys(admin.partitions(name), 0) if starts is None else starts
    return read_topic(admin, name, starts, admin.ends(name, list(starts)))


def key_of(message: Message) -> str:
    return (message.key() or b"").decode(errors="replace")
