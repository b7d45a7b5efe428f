"""Emulators of Google Cloud Storage and Azure Blob Storage on loopback, with a bucket `inbox`."""

import base64
import json
import socket
import subprocess
import sys
from contextlib import suppress

import fsspec

from tests.harness import programs
from tests.harness.broker import free_port
from tests.harness.deployment import wait_for
from tests.harness.notifications import blob_event, google_attributes


class _Emulator:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.root = f"{self.scheme}://inbox"

    @property
    def env(self):
        return {f"FSSPEC_{self.scheme.upper()}": json.dumps(self.options), **self.more_env}

    def __enter__(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._process = subprocess.Popen(self.command(), cwd=self.folder, **quiet)
        wait_for(self._is_listening)
        self.files = fsspec.filesystem(self.scheme, skip_instance_cache=True, **self.options)
        self.files.mkdir("inbox")
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def store(self, key, content):
        """The notification that the real service would send."""
        self.files.pipe_file(f"inbox/{key}", content)
        self.files.invalidate_cache()
        return self.notification(key, self.files.info(f"inbox/{key}"))

    def _is_listening(self):
        assert self._process.poll() is None
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True


class Google(_Emulator):
    scheme = "gs"

    @property
    def options(self):
        return {"endpoint_url": f"http://127.0.0.1:{self.port}", "token": "anon", "project": "p"}

    @property
    def more_env(self):
        return {"STORAGE_EMULATOR_HOST": self.options["endpoint_url"], "NO_GCE_CHECK": "true"}

    def command(self):
        start = ["start", "--in-memory", "--host=127.0.0.1", f"--port={self.port}"]
        return [sys.executable, "-m", "gcp_storage_emulator", *start]

    def notification(self, key, info):
        return {"message": {"attributes": google_attributes(key, str(info["generation"]))}}


class Azure(_Emulator):
    scheme = "az"
    more_env = {}  # noqa: RUF012
    _key = base64.b64encode(b"dummy-key").decode()

    @property
    def options(self):
        endpoint = f"BlobEndpoint=http://127.0.0.1:{self.port}/audit"
        return {"connection_string": f"AccountName=audit;AccountKey={self._key};{endpoint}"}

    def command(self):
        programs.require("azurite-blob")
        flags = ["--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck"]
        address = ["--blobHost", "127.0.0.1", "--blobPort", str(self.port)]
        return ["env", f"AZURITE_ACCOUNTS=audit:{self._key}", "azurite-blob", *flags, *address]

    def notification(self, key, info):
        return [blob_event(key, api="PutBlob", eTag=info["etag"].strip('"'))]
