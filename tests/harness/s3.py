"""moto's S3 server on loopback, in this process, with the means to break it."""

import os
import threading

from moto.core import DEFAULT_ACCOUNT_ID
from moto.moto_server.werkzeug_app import create_backend_app
from moto.s3.models import s3_backends
from werkzeug.serving import WSGIRequestHandler, make_server

from tests.harness.broker import free_port


class S3Server:
    """Keeps its objects and its port through `stop` and `start`, and takes `put` while stopped.

    `fault`, if set, is called with each request's path and may return an (HTTP status, S3
    error code) pair, "hang" (no answer), or "cut" (half an answer). moto keeps one set of
    buckets for the whole process, so servers that run at once need different bucket names.
    """

    def __init__(self):
        self.fault = None
        self._port = free_port()
        self.endpoint = f"http://127.0.0.1:{self._port}"
        self._backend = s3_backends[DEFAULT_ACCOUNT_ID]["aws"]
        self._app = create_backend_app("s3")
        self._buckets = []
        self._server = None
        self._stopped = threading.Event()

    @property
    def env(self):
        """Variables that point a process at this server, and at nothing else."""
        return {
            "FSSPEC_S3_ENDPOINT_URL": self.endpoint,
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": "dummy-key",
            "AWS_SECRET_ACCESS_KEY": "dummy-secret",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        for bucket in self._buckets:
            self._backend.get_bucket(bucket).keys.clear()
            self._backend.delete_bucket(bucket)

    def start(self):
        self._stopped = threading.Event()
        self._server = make_server(
            "127.0.0.1", self._port, self._answer, threaded=True, request_handler=_Quiet
        )
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        if self._server:
            self._stopped.set()
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    def create_bucket(self, bucket, *, versioned=False):
        self._backend.create_bucket(bucket, "us-east-1")
        self._buckets.append(bucket)
        # moto loads its models at the first request, which should not use up a client's time-out.
        self._app.test_client().get(f"/{bucket}?list-type=2")
        if versioned:
            self._backend.put_bucket_versioning(bucket, "Enabled")

    def put(self, bucket, key, content):
        """Store an object, and return the arrival event's fields for it."""
        stored = self._backend.put_object(bucket, key, content)
        event = {
            "uri": f"s3://{bucket}/{key}",
            "size": len(content),
            "etag": stored.etag.strip('"'),
        }
        if self._backend.get_bucket(bucket).is_versioned:
            event["version"] = stored.version_id
        return event

    def _answer(self, environ, start_response):
        fault = self.fault and self.fault(environ["PATH_INFO"])
        if fault == "hang":
            self._stopped.wait()
            fault = (503, "ServiceUnavailable")
        if isinstance(fault, tuple):
            start_response(f"{fault[0]} Fault", [("Content-Type", "application/xml")])
            # Real servers quote the key and the signature in some of their messages.
            message = "<Message>dummy-secret</Message>"
            return [f"<Error><Code>{fault[1]}</Code>{message}</Error>".encode()]
        answer = self._app(environ, start_response)
        if fault == "cut":
            body = b"".join(answer)
            return [body[: len(body) // 2]]
        return answer


class _Quiet(WSGIRequestHandler):
    def log(self, *_):
        pass
