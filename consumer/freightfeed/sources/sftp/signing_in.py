"""Connecting to an SFTP server: which servers are trusted, and how to sign in to them."""

from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import asyncssh
import fsspec
from pydantic import BaseModel, ConfigDict, ValidationError

from freightfeed.errors import ConfigError
from freightfeed.limits import MIB

SILENCE_SECONDS = 30
_KNOWN_HOSTS = ("~/.ssh/known_hosts", "/etc/ssh/ssh_known_hosts")


class HostKeyNotInKnownHosts(ConnectionError):
    """An outage's message shows this class's name, which tells the operator what is wrong."""


class SignIn(BaseModel):
    """The options in FSSPEC_SFTP."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    username: str | None = None
    password: str | None = None
    key_filename: str | tuple[str, ...] = ()
    passphrase: str | None = None
    look_for_keys: bool = True
    allow_agent: bool = True
    port: int = 22
    timeout: float = SILENCE_SECONDS
    compress: bool = False

    @classmethod
    def configured(cls, scheme: str) -> Self:
        options = fsspec.config.conf.get("sftp", {}) | fsspec.config.conf.get(scheme, {})
        try:
            return cls.model_validate(options)
        except ValidationError as error:
            problems = (f"{e['loc'][0]}: {e['msg']}" for e in error.errors(include_input=False))
            raise ConfigError(
                f"FSSPEC_SFTP: {'; '.join(problems)}. The options are {', '.join(cls.model_fields)}"
            ) from None

    async def connect(self, authority: str) -> asyncssh.SSHClientConnection:
        """Keys and known_hosts are read each time, so that changes to them need no restart."""
        address = urlsplit(f"//{authority}")
        try:
            return await asyncssh.connect(
                address.hostname or "",
                address.port or self.port,
                known_hosts=_known_hosts(),
                connect_timeout=self.timeout,
                # Keepalives detect an idle connection that a firewall has dropped, so that it is
                # not reused.
                keepalive_interval=SILENCE_SECONDS // 3,
                compression_algs=["zlib@openssh.com", "zlib", "none"] if self.compress else None,
                window=8 * MIB,  # The default would let only 1 MiB through for each round trip.
                config=None,
                gss_host=None,
                x509_trusted_certs=None,
                **self._credentials(),
            )
        except asyncssh.HostKeyNotVerifiable:
            raise HostKeyNotInKnownHosts from None
        except asyncssh.KeyExchangeFailed as error:
            # Only the key types that known_hosts has for this server are requested. So if no type
            # is agreed, the server's key is not in known_hosts.
            raise HostKeyNotInKnownHosts if "host key" in error.reason else error from None

    def _credentials(self) -> dict[str, Any]:
        named = [self.key_filename] if isinstance(self.key_filename, str) else self.key_filename
        options: dict[str, Any] = {
            "username": self.username or (),
            "password": self.password,
            "passphrase": self.passphrase or self.password,
        }
        if named or not self.look_for_keys:
            options["client_keys"] = list(named) or None
        if not self.allow_agent:
            options["agent_path"] = None
        return options


def _known_hosts() -> asyncssh.SSHKnownHosts:
    known = asyncssh.SSHKnownHosts()
    for file in (Path(name).expanduser() for name in _KNOWN_HOSTS):
        for line in file.read_text(errors="replace").splitlines() if file.is_file() else ():
            with suppress(ValueError):  # Like OpenSSH, skip a line that cannot be parsed.
                known.load(line)
    return known
