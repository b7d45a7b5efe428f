"""OpenSSH's own server on loopback, which serves this machine's files to one key."""

import getpass
import json
import os
import shutil
import subprocess
from contextlib import suppress

import psutil

from tests.harness import programs
from tests.harness.broker import free_port
from tests.harness.deployment import wait_for

KEY_TYPES = ("ed25519", "ecdsa", "rsa")
# Under root, sshd would need an account and a folder of the system's, and no file would be denied.
_IS_ROOT = os.geteuid() == 0
_NOT_AS_ROOT = ["unshare", "--user", "--map-user=nobody"] if _IS_ROOT else []


def make_key(file, kind="ed25519", passphrase=""):
    size = ["-b", "2048"] if kind == "rsa" else []
    programs.run(["ssh-keygen", "-q", "-t", kind, *size, "-N", passphrase, "-f", file])
    return file.with_suffix(".pub").read_text().strip()


class SftpServer:
    """It has a host key of each type, and keeps its port through `stop` and `start`."""

    def __init__(self, folder):
        programs.require("sshd", "ssh-keygen", *_NOT_AS_ROOT[:1])
        self.folder, self.port = folder / "sshd", free_port()
        self.known_hosts = self.folder / ".ssh" / "known_hosts"
        self.known_hosts.parent.mkdir(parents=True)
        self.host_keys = {kind: make_key(self.folder / kind, kind) for kind in KEY_TYPES}
        self.key_file = self.folder / "user"
        make_key(self.key_file)
        self.user = "nobody" if _IS_ROOT else getpass.getuser()
        self.options = {"username": self.user, "key_filename": str(self.key_file)}
        self.options["allow_agent"] = False
        self.env = {"FSSPEC_SFTP": json.dumps(self.options), "HOME": str(self.folder)}
        self.config = [
            f"ListenAddress 127.0.0.1:{self.port}",
            *(f"HostKey {self.folder / kind}" for kind in KEY_TYPES),
            f"AuthorizedKeysFile {self.key_file}.pub",
            "StrictModes no",
            "PidFile none",
            "Subsystem sftp internal-sftp -R",
            "ForceCommand internal-sftp -R",
            "DisableForwarding yes",
        ]
        self.host = f"[127.0.0.1]:{self.port}"
        self.known_hosts.write_text(f"{self.host} {self.host_keys['ed25519']}\n")

    def uri(self, path):
        return f"sftp://127.0.0.1:{self.port}{path}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        config, log_file = self.folder / "sshd_config", self.folder / "log"
        config.write_text("\n".join(self.config))
        with log_file.open("wb") as log:
            command = [*_NOT_AS_ROOT, shutil.which("sshd"), "-D", "-e", "-f", config]
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=log)
        wait_for(lambda: "listening" in log_file.read_text() or self._process.poll() is not None)
        assert self._process.poll() is None, log_file.read_text()

    def sessions(self):
        return psutil.Process(self._process.pid).children(recursive=True)

    def stop(self):
        if self._process.poll() is None:
            sessions = self.sessions()
            self._process.kill()
            self._process.wait()
            for process in sessions:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
