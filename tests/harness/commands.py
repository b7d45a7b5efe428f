"""Running the command line inside the test's own process."""

import io
import json
import os
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest import mock

from freightfeed.cli.main import main


@dataclass
class Result:
    status: int
    data: bytes
    err: str

    @property
    def out(self):
        return self.data.decode()

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


def freightfeed(*arguments, env=None):
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    status = 0
    with (
        mock.patch("sys.argv", ["freightfeed", *map(str, arguments)]),
        mock.patch.dict(os.environ, env or {}),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as stop:
            status = stop.code or 0
    out.flush()
    return Result(status, out.buffer.getvalue(), err.getvalue())
