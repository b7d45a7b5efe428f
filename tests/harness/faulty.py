"""The service and its children, with faults that a comment at a file's end sets off."""

import errno
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

from freightfeed.pool import child

KILLS = b"<!--kills-->"
RAISES = b"<!--raises-->"
HANGS = b"<!--hangs-->"
"""Does nothing until the file `go` appears beside the spool folder."""
LASTS = b"<!--lasts-->"
"""The same, but shows signs of life."""
SPINS = b"<!--spins-->"
"""Stays busy in one call to C, where no signal handler of Python's runs."""
HOARDS = b"<!--hoards-->"
"""Allocates 2 GiB without touching it, and then spins in C."""
SLOW_TO_SEND = "slow-to-send"
"""As a trace id: publishing the file takes three seconds."""
HANGS_IN_COMMIT = "hangs-in-commit"
"""As a trace id: publishing the file lasts until `go` appears."""
RAISES_IN_COMMIT = "raises-in-commit"
"""As a trace id: sending its invoices raises a bug."""


def _beside_spool(name):
    return Path(os.environ["FREIGHTFEED_SPOOL_DIR"]).with_name(name)


def _run_child():
    read_file = child.read_file

    def faulty_read(stored, *arguments, on_size):
        stored.seek(0)
        content = stored.read()
        if content.endswith(KILLS):
            os.kill(os.getpid(), signal.SIGKILL)
        if content.endswith(RAISES):
            raise KeyError("text from the file")
        if content.endswith(HOARDS):
            _hoard = bytes(2 << 30)
            sum(range(10**15))
        if content.endswith((HANGS, LASTS, SPINS)):
            _beside_spool(f"reading-{os.getppid()}").touch()
            on_size(len(content))
            if content.endswith(SPINS):
                sum(range(10**15))
            while not _beside_spool("go").exists():
                time.sleep(0.02)
                if content.endswith(LASTS):
                    signal.raise_signal(signal.SIGVTALRM)
        return read_file(stored, *arguments, on_size=on_size)

    child.read_file = faulty_read
    child.main()


def _run_service():
    from freightfeed.cli.main import main
    from freightfeed.kafka.lanes.transactions import Transactions
    from freightfeed.pool import child_process

    send_invoices = Transactions.send_invoices

    def faulty_send(self, messages, trace_id):
        send_invoices(self, messages, trace_id)
        if trace_id == RAISES_IN_COMMIT:
            raise KeyError("text from the file")
        while trace_id == HANGS_IN_COMMIT and not _beside_spool("go").exists():
            _beside_spool("sending").touch()
            time.sleep(0.02)
        if trace_id == SLOW_TO_SEND:
            _beside_spool("sending").touch()
            time.sleep(3)

    class Disk(tempfile.SpooledTemporaryFile):
        def write(self, data):
            if _beside_spool("disk-full").exists():
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return super().write(data)

    Transactions.send_invoices, tempfile.SpooledTemporaryFile = faulty_send, Disk
    child_process.PROGRAM = __spec__.name
    main()


if __name__ == "__main__":
    _run_child() if sys.argv[1].isdecimal() else _run_service()
