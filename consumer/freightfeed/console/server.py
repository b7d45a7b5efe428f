"""Starting and stopping the console."""

import socket
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import uvicorn

from freightfeed.clock import Clock
from freightfeed.console.follower import Follower
from freightfeed.console.index import Index
from freightfeed.console.mappings import Mappings
from freightfeed.console.pages import Pages
from freightfeed.console.queries import Queries
from freightfeed.console.routes import make_app
from freightfeed.errors import ConfigError
from freightfeed.kafka.admin import Admin


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, TypeError) as error:
        problem = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise ConfigError(f"cannot listen on {host}:{port}: {problem}; see --port") from None


def address_of(listener: socket.socket) -> str:
    """Where a browser on this machine finds it."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"


@contextmanager
def serving(
    listener: socket.socket,
    admin: Admin,
    registry: Path | None,
    clock: Clock,
    allowed_hosts: Iterable[str] = (),
) -> Iterator[Follower]:
    """Follow the topics and serve the pages, in threads, for as long as the context lasts."""
    with ExitStack() as resources:
        index = resources.enter_context(closing(Index()))
        follower = resources.enter_context(Follower(admin, index, clock))
        pages = Pages(Queries(index), follower, Mappings(registry), clock)
        config = uvicorn.Config(
            make_app(pages, allowed_hosts, admin.clients.settings.topic_prefix),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=5,
        )
        server = uvicorn.Server(config)
        running = resources.enter_context(ThreadPoolExecutor(1)).submit(server.run, [listener])
        try:
            yield follower
        finally:
            server.should_exit = True
            running.result()
