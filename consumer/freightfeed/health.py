"""Liveness and readiness, and the HTTP server that shows them with the metrics."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, get_args

from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from freightfeed.errors import ConfigError, Dependency, Outage
from freightfeed.logs import log
from freightfeed.metrics import DEPENDENCY_UP, Metrics, Reading


class Health:
    """Threads report here under names of their own."""

    def __init__(self, metrics: Metrics, liveness_seconds: float) -> None:
        self._metrics = metrics
        self._liveness_seconds = liveness_seconds
        self._beats: dict[str, float] = {}
        self._failing: dict[str, Dependency] = {}
        self.awaited = {"router", "worker"}
        """The loops that have yet to join their consumer groups."""
        metrics.gauge_sources.append(self._readings)

    def beat(self, name: str) -> None:
        self._beats[name] = time.monotonic()

    def silence(self, name: str) -> float:
        return time.monotonic() - self._beats.get(name, time.monotonic())

    def outage(self, name: str, outage: Outage) -> None:
        self._metrics.retries.labels(outage.dependency).inc()
        if self._failing.get(name) != outage.dependency:
            log.warning("outage", dependency=outage.dependency, detail=outage.detail, seen_by=name)
        self._failing[name] = outage.dependency

    def recovered(self, name: str, dependency: Dependency | None = None) -> None:
        if name in self._failing and dependency in (None, self._failing[name]):
            log.info("recovered", dependency=self._failing.pop(name), seen_by=name)

    def leave(self, name: str) -> None:
        self._beats.pop(name, None)
        self._failing.pop(name, None)

    def not_live(self) -> list[str]:
        silent = (name for name in list(self._beats) if self.silence(name) > self._liveness_seconds)
        return [f"{name} makes no progress" for name in silent]

    def not_ready(self) -> list[str]:
        problems = [f"{name} is unavailable" for name in sorted(set(self._failing.values()))]
        return problems + [f"the {loop} has not joined its group" for loop in sorted(self.awaited)]

    def _readings(self) -> Iterator[Reading]:
        failing = set(self._failing.values())
        for dependency in get_args(Dependency):
            yield DEPENDENCY_UP, (dependency,), float(dependency not in failing)


def serve(host: str, port: int, health: Health, metrics: Metrics) -> ThreadingHTTPServer:
    """Serve /metrics, /healthz and /readyz from a thread, until the server's `shutdown`."""
    probes: dict[str, Callable[[], list[str]]]
    probes = {"/healthz": health.not_live, "/readyz": health.not_ready}

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            status, kind, body = 404, "text/plain", b"not found\n"
            if path == "/metrics":
                status, kind, body = (
                    200,
                    CONTENT_TYPE_PLAIN_0_0_4,
                    generate_latest(metrics.registry),
                )
            elif path in probes:
                problems = probes[path]()
                status, body = 503 if problems else 200, f"{'; '.join(problems) or 'ok'}\n".encode()
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: Any) -> None:
            pass

    class Server(ThreadingHTTPServer):
        def handle_error(self, request: Any, client_address: Any) -> None:
            log.warning("http_error", error=type(sys.exception()).__name__)

    try:
        server = Server((host, port), Handler)
    except OSError as error:
        problem = f"cannot listen on {host}:{port}: {error.strerror}; set FREIGHTFEED_HTTP_PORT"
        raise ConfigError(problem) from None
    threading.Thread(target=server.serve_forever, args=(0.1,), name="http", daemon=True).start()
    return server
