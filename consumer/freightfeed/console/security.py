"""Which host names the console answers to, and the headers that restrict what its pages may do.

The check of the Host header stops DNS rebinding: any site can point a name of its own at loopback,
and have a visitor's browser read what is served there.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import ip_address

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEALTH = "/healthz"
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+?)\.?)(?::\d{1,5})?", re.ASCII)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}
_REFUSAL = "This host name is not allowed. Start the console with --allow-host NAME.\n"


def host_name(host: str) -> str | None:
    """The host name without its port and brackets, or None if `host` is not a valid host."""
    found = _HOST.fullmatch(host.lower())
    return found and (found[1] or found[2])


def is_loopback(name: str) -> bool:
    with suppress(ValueError):
        return ip_address(name).is_loopback
    return name == "localhost"


class SecurityMiddleware:
    def __init__(self, app: ASGIApp, allowed_hosts: Iterable[str]) -> None:
        self._app = app
        self._allowed = set(map(host_name, allowed_hosts))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        name = host_name(Headers(scope=scope).get("host", ""))
        is_allowed = name and (is_loopback(name) or name in self._allowed)
        # Kubernetes' probes send the pod's address as the host, which is not known beforehand.
        is_probe = scope["path"] == HEALTH
        app = self._app if is_allowed or is_probe else PlainTextResponse(_REFUSAL, 400)
        await app(scope, receive, send_with_headers)
