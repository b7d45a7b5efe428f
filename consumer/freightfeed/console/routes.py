"""The routes. Each is read-only."""

from collections.abc import Callable, Iterable

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from freightfeed.console.pages import Page, Pages, Parameters
from freightfeed.console.rendering import environment
from freightfeed.console.security import HEALTH, SecurityMiddleware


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
