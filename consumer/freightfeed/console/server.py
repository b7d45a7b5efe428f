"""The console's routes, which are all read-only, and starting and stopping its server."""

import socket
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from freightfeed.clock import Clock
from freightfeed.console.follower import Follower
from freightfeed.console.index import Index
from freightfeed.console.mappings import Mappings
from freightfeed.console.pages import Page, Pages, Parameters
from freightfeed.console.queries import Queries
from freightfeed.console.rendering import environment
from freightfeed.console.security import HEALTH, SecurityMiddleware
from freightfeed.errors import ConfigError
from freightfeed.kafka.admin import Admin


def make_app(pages: Pages, allowed_hosts: Iterable[str], topic_prefix: str) -> Starlette:
    templates, follower, index = environment(), pages.follower, pages.queries.index

    def respond(request: Request, make: Callable[[Parameters], Page]) -> Response:
        given = dict(request.query_params) | {k: v for k, v in request.path_params.items() if v}
        pages.mappings.refresh()
        with index.lock:
            page = make(given)
        shared = {"follower": follower, "prefix": topic_prefix, "now": pages.clock.now()}
        text = templates.get_template(f"{page.template}.html").render(
            shared | page.context, given=given, path=request.scope["path"]
        )
        return HTMLResponse(text, page.status)

    def route(path: str, make: Callable[[Parameters], Page]) -> Route:
        return Route(path, lambda request: respond(request, make))

    def not_found(request: Request, error: Exception) -> Response:
        return respond(request, lambda _: pages.unknown("page", request.scope["path"]))

    async def health(request: Request) -> Response:
        """A broker that is down is no reason to restart the console."""
        return PlainTextResponse("failed\n", 503) if follower.failure else PlainTextResponse("ok\n")

    app = Starlette(
        routes=[
            route("/", pages.overview),
            route("/carriers/{id:path}", pages.carrier),
            route("/deliveries/{id:path}", pages.delivery),
            route("/search", pages.search),
            route("/causes", pages.causes),
            Route(HEALTH, health),
            Mount("/static", StaticFiles(packages=[("freightfeed.console", "static")])),
        ],
        middleware=[
            Middleware(SecurityMiddleware, allowed_hosts),
            Middleware(GZipMiddleware, compresslevel=1),
        ],
        exception_handlers={404: not_found},
    )
    app.router.redirect_slashes = False
    return app


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, TypeError) as error:
        problem = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise ConfigError(f"cannot listen on {host}:{port}: {problem}; see --port") from None


def address_of(listener: socket.socket) -> str:
    """The URL at which a browser on this machine finds the console."""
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
            make_app(pages, allowed_hosts, admin.settings.topic_prefix),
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
