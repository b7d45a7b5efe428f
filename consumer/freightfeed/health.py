"""Liveness and readiness, and the HTTP server that shows them with the metrics."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Protocol, get_args

from prometheus_client import CollectorRegistry
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from freightfeed.clock import Clock
from freightfeed.errors import ConfigError, Dependency, Outage
from freightfeed.logs import log
from freightfeed.metrics import DEPENDENCY_UP, ROOT_UP, Metrics, Sample


class Health:
    """Each thread reports its heartbeats and outages here, under its own name."""

    def __init__(
        self, metrics: Metrics, liveness_seconds: float, roots: list[str], clock: Clock
    ) -> None:
        self._metrics = metrics
        self._liveness_seconds = liveness_seconds
        self._roots = roots
        self._clock = clock
        self._beats: dict[str, float] = {}
        self._failing: dict[str, set[tuple[Dependency, str | None]]] = {}
        """What each reporter sees failing: dependencies, with the root if it is storage."""
        self.awaited = {"router", "worker"}
        """The loops that have yet to join their consumer groups."""
        metrics.gauge_sources.append(self._readings)

    def beat(self, name: str) -> None:
        self._beats[name] = self._clock.monotonic()

    def silence(self, name: str) -> float:
        now = self._clock.monotonic()
        return now - self._beats.get(name, now)

    def count_retry(self, outage: Outage) -> None:
        self._metrics.retries.labels(outage.dependency).inc()

    def outage(self, name: str, outage: Outage) -> None:
        self.count_retry(outage)
        self.report(name, [outage])

    def recovered(self, name: str) -> None:
        self.report(name, [])

    def report(self, name: str, outages: Iterable[Outage]) -> None:
        """Replace the outages that this reporter sees. Only changes are logged."""
        now = {(outage.dependency, outage.root): outage.detail for outage in outages}
        before = self._failing.get(name, set())
        for dependency, root in before ^ now.keys():
            about = log.bind(dependency=dependency, seen_by=name, **{"root": root} if root else {})
            if (dependency, root) in now:
                about.warning("outage", detail=now[dependency, root])
            else:
                about.info("recovered")
        self._failing[name] = set(now)

    def leave(self, name: str) -> None:
        """Forget a reporter, and every reporter whose name starts with this name and a space."""
        self._beats.pop(name, None)
        for reporter in list(self._failing):
            if reporter.partition(" ")[0] == name:
                del self._failing[reporter]

    def not_live(self) -> list[str]:
        silent = (name for name in list(self._beats) if self.silence(name) > self._liveness_seconds)
        return [f"{name} makes no progress" for name in silent]

    def not_ready(self) -> list[str]:
        """Storage makes the replica unready only if all its roots are down."""
        dependencies, roots = self._all_failing()
        problems = [f"{name} is unavailable" for name in sorted(dependencies - {"storage"})]
        if roots >= set(self._roots):
            problems.append(f"storage is unavailable: {', '.join(self._roots)}")
        return problems + [f"the {loop} has not joined its group" for loop in sorted(self.awaited)]

    def _all_failing(self) -> tuple[set[Dependency], set[str | None]]:
        failing = set().union(*self._failing.copy().values())
        return {dependency for dependency, _ in failing}, {root for _, root in failing}

    def _readings(self) -> Iterator[Sample]:
        dependencies, roots = self._all_failing()
        for dependency in get_args(Dependency):
            yield DEPENDENCY_UP, (dependency,), float(dependency not in dependencies)
        for root in self._roots:
            yield ROOT_UP, (root,), float(root not in roots)


class Probed(Protocol):
    def not_live(self) -> list[str]: ...
    def not_ready(self) -> list[str]: ...


def serve(host: str, port: int, health: Probed, metrics: CollectorRegistry) -> ThreadingHTTPServer:
    """Serve /metrics, /healthz and /readyz from a thread, until the server's `shutdown`."""
    probes: dict[str, Callable[[], list[str]]]
    probes = {"/healthz": health.not_live, "/readyz": health.not_ready}

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            status, kind, body = 404, "text/plain", b"not found\n"
            if path == "/metrics":
                status, kind, body = (200, CONTENT_TYPE_PLAIN_0_0_4, generate_latest(metrics))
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
        advice = "check FREIGHTFEED_HTTP_HOST and FREIGHTFEED_HTTP_PORT"
        raise ConfigError(f"cannot listen on {host}:{port}: {error.strerror}; {advice}") from None
    threading.Thread(target=server.serve_forever, args=(0.1,), name="http", daemon=True).start()
    return server
