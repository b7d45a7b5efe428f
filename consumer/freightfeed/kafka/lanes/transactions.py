"""One partition's transactional producer, and the one place that knows its errors."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from confluent_kafka import KafkaError, KafkaException, TopicPartition

from freightfeed.errors import Outage
from freightfeed.kafka.clients import Clients
from freightfeed.record.encoding import Message

_CALL_SECONDS = 3
_MOST_UNPOLLED = 200
"""Poll above this queue length, since delivered messages stay queued until a poll or commit."""
_TOO_LARGE = (KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.RECORD_LIST_TOO_LARGE)


class Aborted(Exception):
    """A transaction failed, or may have. Start a new producer, and see what Kafka has."""

    def __init__(self, detail: str, *, too_big: bool = False) -> None:
        super().__init__(detail)
        self.too_big = too_big
        """The broker was healthy, but the content was too large for it or took too long."""


class Transactions:
    """Creating this fences the partition's earlier owner, and aborts its open transaction."""

    def __init__(
        self,
        clients: Clients,
        transactional_id: str,
        topics: Iterable[str],
        on_progress: Callable[[], None],
        on_outage: Callable[[Outage], None],
    ) -> None:
        """Both callbacks may raise Interrupted."""
        self._clients = clients
        self._clock = clients.clock
        self._timeout_seconds = clients.settings.transaction_timeout_seconds
        self._on_progress = on_progress
        self._on_outage = on_outage
        self._producer = clients.producer(transactional_id)
        self._deadline = float("inf")
        self._healthy = True
        try:
            self._call(self._producer.init_transactions)
            for name in topics:  # Otherwise the first message to each waits up to a second.
                self._producer.list_topics(clients.topic(name), timeout=_CALL_SECONDS)
        except KafkaException as failure:
            raise clients.translate(failure.args[0]) from None

    @contextmanager
    def transaction(self, position: TopicPartition, group: Any) -> Iterator[None]:
        """Commit what is sent within, together with the consumer's next offset."""
        producer = self._producer
        self._deadline = self._clock.monotonic() + self._timeout_seconds
        self._healthy = True
        try:
            producer.begin_transaction()
            # Send the offset first, so that a rebalance during a long transaction cannot fail it.
            self._call(partial(self._send_offsets, position, group))
            yield
            self._call(producer.commit_transaction)
        except KafkaException as failure:
            self._abort()
            error = failure.args[0]
            too_big = error.code() in _TOO_LARGE or (self._healthy and self._overdue())
            raise Aborted(self._clients.explain(error), too_big=too_big) from None
        except BaseException:
            self._abort()
            raise
        finally:
            self._deadline = float("inf")

    def send(self, name: str, key: str, value: bytes | None, partition: int = -1) -> None:
        while True:
            try:
                return self._producer.produce(self._clients.topic(name), value, key, partition)
            except BufferError:
                self._make_room()

    def send_invoices(self, messages: list[Message], trace_id: str) -> None:
        produce, topic = self._producer.produce, self._clients.topic("invoices")
        trace = ("audit_trace_id", trace_id.encode())
        for key, value, record_id in messages:
            while True:
                try:
                    produce(topic, value, key, headers=[trace, ("record_id", record_id)])
                    break
                except BufferError:
                    self._make_room()
        if len(self._producer) > _MOST_UNPOLLED:
            self._producer.poll(0)
        self._check_deadline()
        self._on_progress()

    def _send_offsets(self, position: TopicPartition, group: Any, seconds: float) -> None:
        """Make the call on a thread of its own, so that we can stop waiting for it.

        If the group's coordinator has left the cluster, as in a rolling restart, librdkafka
        ignores the time-out and may never return.
        """
        sent: Future[None] = Future()

        def send() -> None:
            try:
                self._producer.send_offsets_to_transaction([position], group, seconds)
                sent.set_result(None)
            except Exception as error:
                sent.set_exception(error)

        threading.Thread(target=send, daemon=True).start()
        try:
            sent.result(2 * seconds)
        except TimeoutError:
            raise Aborted("the consumer group's coordinator does not answer") from None

    def _make_room(self) -> None:
        if not self._producer.poll(_CALL_SECONDS):
            self._outage("it is not accepting messages")
        self._check_deadline()

    def _call(self, call: Callable[[float], object]) -> None:
        """Make the call, and repeat it after each retriable error until the deadline."""
        while True:
            try:
                call(_CALL_SECONDS)
                return
            except KafkaException as failure:
                if not failure.args[0].retriable():
                    raise
                self._outage(self._clients.explain(failure.args[0]))
                self._check_deadline()

    def _outage(self, detail: str) -> None:
        self._healthy = False
        self._on_outage(self._clients.outage(detail))

    def _overdue(self) -> bool:
        return self._clock.monotonic() > self._deadline

    def _check_deadline(self) -> None:
        if self._overdue():
            raise Aborted("the transaction timed out", too_big=self._healthy)

    def _abort(self) -> None:
        """Abort to unblock subscribers. If this fails, the next producer aborts the transaction."""
        with suppress(KafkaException):
            self._producer.abort_transaction(_CALL_SECONDS)
        self._producer.purge(blocking=False)
