"""A stand-in for a Schema Registry, written from Confluent's documented REST API."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.harness.broker import free_port

_PROMOTIONS = {
    "int": {"long", "float", "double"},
    "long": {"float", "double"},
    "float": {"double"},
    "string": {"bytes"},
    "bytes": {"string"},
}


def misreadings(reader, writer, at="$"):
    """Why `reader` cannot read all that `writer` writes; empty if it can.

    These are Avro's resolution rules, and one more: a logical type never changes. Avro would
    let a changed scale through, and every amount would be misread.
    """
    if isinstance(writer, list):
        return [fault for branch in writer for fault in misreadings(reader, branch, at)]
    if isinstance(reader, list):
        return min((misreadings(branch, writer, at) for branch in reader), key=len)
    reader, writer = ({"type": s} if isinstance(s, str) else s for s in (reader, writer))
    if reader["type"] not in {writer["type"], *_PROMOTIONS.get(writer["type"], ())}:
        return [f"{at}: {writer['type']} cannot be read as {reader['type']}"]
    faults = [
        f"{at}: {key} changed"
        for key in ("name", "namespace", "size", "logicalType", "precision", "scale")
        if reader.get(key) != writer.get(key)
    ]
    if set(writer.get("symbols", ())) - set(reader.get("symbols", ())) and "default" not in reader:
        faults.append(f"{at}: a symbol is unknown")
    for key in {"items", "values"} & reader.keys():
        faults += misreadings(reader[key], writer[key], f"{at}[]")
    written = {field["name"]: field["type"] for field in writer.get("fields", ())}
    for field in reader.get("fields", ()):
        name = field["name"]
        if name in written:
            faults += misreadings(field["type"], written[name], f"{at}.{name}")
        elif "default" not in field:
            faults.append(f"{at}.{name}: not written, and has no default")
    return faults


class StandInRegistry:
    """Keeps its schemas and its port through `stop` and `start`.

    `authorization` is the header that every request must carry, and `tls` a server's
    SSLContext. Set `canned` to (status, headers, body) to answer everything with that.
    """

    def __init__(self, authorization=None, tls=None):
        self.authorization = authorization
        self.canned = None
        self.subjects = {}
        self.requests = []
        self.last_headers = {}
        self._schemas = {}
        self._lock = threading.Lock()
        self._tls = tls
        self._port = free_port()
        self._server = None
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._port}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", self._port), _Handler)
        self._server.registry = self
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    def add(self, subject, schema):
        """Register a schema unchecked, and return its id."""
        known = (number for number, other in self._schemas.items() if other == schema)
        # Ids past 255 show a mistake in byte order.
        schema_id = next(known, 100_001 + len(self._schemas))
        self._schemas[schema_id] = schema
        versions = self.subjects.setdefault(subject, [])
        if schema_id not in versions:
            versions.append(schema_id)
        return schema_id

    def answer(self, method, path, authorization, body):
        self.requests.append((method, path))
        if self.canned:
            return self.canned
        with self._lock:
            if self.authorization not in (None, authorization):
                status, content = _error(401, "Unauthorized")
            else:
                status, content = self._route(f"{method} {path.partition('?')[0]}", body)
        headers = {"Content-Type": "application/vnd.schemaregistry.v1+json"}
        return status, headers, json.dumps(content).encode()

    def _route(self, request, body):
        if match := re.fullmatch(r"GET /schemas/ids/(\d+)", request):
            if schema := self._schemas.get(int(match[1])):
                return 200, {"schema": json.dumps(schema)}
            return _error(40403, "Schema not found")
        if match := re.fullmatch(r"POST /subjects/([^/]+)(/versions)?", request):
            action = self._register if match[2] else self._look_up
            return action(match[1], json.loads(json.loads(body)["schema"]))
        return _error(404, "Not Found")

    def _register(self, subject, schema):
        # BACKWARD, the default level: the new schema must read the latest one's data.
        for latest in self.subjects.get(subject, [])[-1:]:
            if faults := misreadings(schema, self._schemas[latest]):
                return _error(409, f"Incompatible with an earlier schema: {faults}")
        return 200, {"id": self.add(subject, schema)}

    def _look_up(self, subject, schema):
        if subject not in self.subjects:
            return _error(40401, "Subject not found")
        for version, schema_id in enumerate(self.subjects[subject], 1):
            if self._schemas[schema_id] == schema:
                found = {"subject": subject, "id": schema_id, "version": version}
                return 200, {**found, "schema": json.dumps(schema)}
        return _error(40403, "Schema not found")


def _error(code, message):
    return int(str(code)[:3]), {"error_code": code, "message": message}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.registry.last_headers = self.headers
        status, headers, content = self.server.registry.answer(
            self.command, self.path, self.headers.get("Authorization"), body
        )
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass
