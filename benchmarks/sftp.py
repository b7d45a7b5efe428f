"""Reading from OpenSSH across a slow link, beside OpenSSH's own `sftp`."""

import asyncio
import hashlib
import os
import random
import statistics
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import fsspec

from freightfeed.delivery.arrivals.arrival import Arrival
from freightfeed.limits import MIB, Limits
from freightfeed.sources import Sources
from tests.harness.sftp import SftpServer

ROUND_TRIP = 0.05
ROUNDS = 3
# How many files of how many bytes.
WORKLOADS = ((20, 4096), (10, MIB), (1, 20 * MIB), (1, 200 * MIB))


def sftp(scale):
    print(f"\nSFTP at a round trip of {ROUND_TRIP * 1000:.0f} ms, signing in included")
    with (
        TemporaryDirectory() as name,
        SftpServer(folder := Path(name)) as server,
        _slow_link(server.port) as port,
        patch.dict(os.environ, server.env),
    ):
        server.known_hosts.write_text(f"* {server.host_keys['ed25519']}\n")
        (folder / "copies").mkdir()
        for count, size in WORKLOADS:
            files = [folder / f"{number}.bin" for number in range(count)]
            for file in files:
                file.write_bytes(random.randbytes(int(size * scale)))
            rounds = [
                (_ours(server, port, files, attempt), _theirs(server, port, files))
                for attempt in ((count, size, number) for number in range(ROUNDS))
            ]
            ours, theirs = map(statistics.median, zip(*rounds, strict=True))
            print(
                f"  {count:3} x {int(size * scale):11,} bytes: freightfeed {ours:5.2f} s, "
                f"sftp {theirs:5.2f} s, {ours / theirs:.2f} times as long"
            )


def _ours(server, port, files, attempt):
    # An option that differs each time, so that no earlier session is reused.
    fsspec.config.conf["sftp"] = server.options | {"password": str(attempt)}
    root = f"sftp://127.0.0.1:{port}"
    sources, hashes = Sources([f"{root}{files[0].parent}"], Limits()), []
    started = time.perf_counter()
    for uri in (f"{root}{file}" for file in files):
        with sources.fetch(uri, Arrival(uri=uri, carrier="DEMO"), lambda: None) as fetched:
            hashes.append(fetched.sha256)
    seconds = time.perf_counter() - started
    assert hashes == [hashlib.sha256(file.read_bytes()).hexdigest() for file in files]
    return seconds


def _theirs(server, port, files):
    options = ["-F", "none", "-o", f"UserKnownHostsFile={server.known_hosts}"]
    command = ["sftp", "-q", "-b", "-", "-P", str(port), "-i", server.key_file, *options]
    script = "".join(f"get {file} {file.parent}/copies\n" for file in files).encode()
    started = time.perf_counter()
    subprocess.run(
        [*command, f"{server.user}@127.0.0.1"], input=script, check=True, stdout=subprocess.DEVNULL
    )
    return time.perf_counter() - started


@contextmanager
def _slow_link(server_port):
    """The port of a relay, in a process of its own that ends when its input is closed."""
    command = [sys.executable, "-m", __name__, str(server_port)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as relay:
        yield int(relay.stdout.readline())


async def _relay(server_port):
    loop = asyncio.get_running_loop()

    async def delay(reader, writer):
        while data := await reader.read(MIB):
            loop.call_later(ROUND_TRIP / 2, writer.write, data)
        loop.call_later(ROUND_TRIP, writer.close)

    async def link(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", server_port)
        both = delay(reader, far_writer), delay(far_reader, writer)
        await asyncio.gather(*both, return_exceptions=True)

    relay = await asyncio.start_server(link, "127.0.0.1", 0)
    print(relay.sockets[0].getsockname()[1], flush=True)
    await relay.serve_forever()


if __name__ == "__main__":
    threading.Thread(target=asyncio.run, args=(_relay(int(sys.argv[1])),), daemon=True).start()
    sys.stdin.read()
