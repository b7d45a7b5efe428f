"""The service, with a trap at each stage of its work.

A file `traps/STAGE` beside the spool folder arms one, and holds its action. The first replica to
reach the stage renames the file to `sprung-PID`, so a trap goes off once, and provably.
"""

import os
import signal
import sys
import threading
import time
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from freightfeed.pool import child

NO_TRANSACTIONS = "no-transactions"
"""A file of this name among the traps makes replicas publish outside their transactions."""
FOR_EVER = "kill-every-time"
"""As an action: the trap stays armed, and only the file with the trace id `killer` springs it."""

_current = threading.local()
_IS_CHILD = __name__ == "__main__" and sys.argv[1].isdecimal()


def _folder():
    return Path(os.environ["FREIGHTFEED_SPOOL_DIR"]).with_name("traps")


def _reach(stage, transactions=None):
    replica = os.getppid() if _IS_CHILD else os.getpid()
    armed, sprung = _folder() / stage, _folder() / f"sprung-{replica}"
    try:
        action = armed.read_text()
        if action == FOR_EVER and getattr(_current, "trace_id", None) != "killer":
            return
        # The worst case: the broker has all that was sent so far.
        if transactions and transactions._producer.flush(10):
            return
        if action != FOR_EVER:
            armed.rename(sprung)
    except FileNotFoundError:
        return
    if action == "wait":
        while sprung.exists():
            time.sleep(0.02)
    elif action == "kill-child" or not _IS_CHILD:
        signal.raise_signal(signal.SIGSTOP if action == "freeze" else signal.SIGKILL)
    else:
        os.kill(replica, signal.SIGKILL)
        time.sleep(600)  # Its parent's death must end it.


def _then_reach(stage, function):
    def trapped(*arguments):
        result = function(*arguments)
        _reach(stage)
        return result

    return trapped


def _install():
    from freightfeed.delivery.state.ledger import Ledger
    from freightfeed.kafka.lanes.transactions import Transactions
    from freightfeed.pool import child_process
    from freightfeed.sources import roots

    copy_verified = roots.copy_verified
    send_invoices, transaction = Transactions.send_invoices, Transactions.transaction

    def trapped_copy(stored, arrival, limits, progress):
        _current.trace_id = arrival.audit_trace_id
        return copy_verified(stored, arrival, limits, _then_reach("fetching", progress))

    def trapped_send(self, messages, trace_id):
        _current.has_invoices, _current.trace_id = True, trace_id
        if half := len(messages) // 2:
            send_invoices(self, messages[:half], trace_id)
            _reach("producing", self)
        send_invoices(self, messages[half:], trace_id)

    @contextmanager
    def trapped_transaction(self, position, group):
        routes, _current.has_invoices = position.topic.endswith(".arrivals"), False
        with transaction(self, position, group):
            yield
            if routes or _current.has_invoices:
                _reach("routing" if routes else "before-commit", self)
        if routes or _current.has_invoices:
            _reach("after-routing" if routes else "after-commit")

    roots.copy_verified, child_process.PROGRAM = trapped_copy, __spec__.name
    Transactions.send_invoices, Transactions.transaction = trapped_send, trapped_transaction
    Ledger.restore = _then_reach("restoring", Ledger.restore)


class _AtLeastOnce:
    """Sends plainly, and commits the offset once all is stored: the usual way to do without."""

    def __init__(self, plain, for_offsets):
        self._plain, self._for_offsets = plain, for_offsets
        self.produce, self.poll, self.flush = plain.produce, plain.poll, plain.flush
        self.list_topics = plain.list_topics

    def commit_transaction(self, seconds):
        self.flush()
        self._for_offsets.commit_transaction(seconds)

    def __len__(self):
        return len(self._plain)

    def __getattr__(self, name):
        return getattr(self._for_offsets, name)


def _switch_transactions_off():
    from freightfeed.kafka.clients import Clients

    producer = Clients.producer

    def without(self, transactional_id=None, **options):
        plain = producer(self, **options)
        return _AtLeastOnce(plain, producer(self, transactional_id)) if transactional_id else plain

    Clients.producer = without


def _stand_by():
    """Imports take longer than most faults, so the next replica has them done before its turn."""
    import_module("s3fs")
    go = _folder() / f"go-{os.getpid()}"
    while not go.exists():
        time.sleep(0.05)
    go.unlink()  # A long run sees process ids come round again.


if _IS_CHILD:
    child.encode_blocks = _then_reach("parsing", child.encode_blocks)
    child.main()
elif __name__ == "__main__":
    from freightfeed.cli.main import main

    _install()
    if os.environ.pop("FREIGHTFEED_STAND_BY", None):
        _stand_by()
    if (_folder() / NO_TRANSACTIONS).exists():
        _switch_transactions_off()
    main()
