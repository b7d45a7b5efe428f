"""The service, with faults that a comment at a file's end sets off while the file is parsed."""

import errno
import os
import signal
import time
from pathlib import Path

from freightfeed.cli.main import main
from freightfeed.delivery import reading
from freightfeed.extract import spool
from freightfeed.kafka.transactions import Transactions

KILLS = b"<!--kills-->"
RAISES = b"<!--raises-->"
HANGS = b"<!--hangs-->"
LASTS = b"<!--lasts-->"
"""Makes progress until the file `go` appears beside the spool folder."""
SLOW_TO_SEND = "slow-to-send"
"""As a trace id: publishing the file takes three seconds."""


def _beside_spool(name):
    return Path(os.environ["FREIGHTFEED_SPOOL_DIR"]).with_name(name)


def _install():
    read_file, send_invoices = reading.read_file, Transactions.send_invoices

    def faulty_read(stored, mapping, limits, sink, progress):
        content = stored.read()
        if content.endswith(KILLS):
            os.kill(os.getpid(), signal.SIGKILL)
        if content.endswith(RAISES):
            raise KeyError("text from the file")
        if content.endswith((HANGS, LASTS)):
            _beside_spool(f"reading-{os.getpid()}").touch()
            while not _beside_spool("go").exists():
                time.sleep(0.02)
                if content.endswith(LASTS):
                    progress(0)
        return read_file(stored, mapping, limits, sink, progress)

    def faulty_send(self, messages, trace_id):
        send_invoices(self, messages, trace_id)
        if trace_id == SLOW_TO_SEND:
            _beside_spool("sending").touch()
            time.sleep(3)

    class Disk(spool.tempfile.SpooledTemporaryFile):
        def write(self, data):
            if _beside_spool("disk-full").exists():
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return super().write(data)

    reading.read_file, Transactions.send_invoices = faulty_read, faulty_send
    spool.tempfile.SpooledTemporaryFile = Disk


if __name__ == "__main__":
    _install()
    main()
