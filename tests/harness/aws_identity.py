"""The two ways in which EKS gives a pod its AWS identity, on loopback.

The security token that both hand out is the name of the role's session, which on MSK is part of
the principal. The credentials are about to expire, so that botocore asks again for each token.
"""

import json
import os
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

NO_OTHER_IDENTITY = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_DEFAULT_REGION": "eu-west-1",
}


class AwsIdentity(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Answer)
        self.sessions = []
        """The session's name in each answer so far."""
        self.pod_session = "first"
        self.is_down = False
        address = f"http://127.0.0.1:{self.server_port}"
        (folder / "token").write_text("dummy")
        own = NO_OTHER_IDENTITY | {"AWS_ENDPOINT_URL": address}
        self.web_identity = own | {
            "AWS_ROLE_ARN": "arn:aws:iam::123456789012:role/dummy",
            "AWS_WEB_IDENTITY_TOKEN_FILE": str(folder / "token"),
        }
        self.pod_identity = own | {"AWS_CONTAINER_CREDENTIALS_FULL_URI": address}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Answer(BaseHTTPRequestHandler):
    def do_POST(self):
        """STS's AssumeRoleWithWebIdentity, whose caller names the session."""
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        fields = self._credentials("SessionToken", form["RoleSessionName"][0])
        inside = "".join(f"<{name}>{value}</{name}>" for name, value in fields.items())
        result = "AssumeRoleWithWebIdentityResult"
        self._send(f"<R><{result}><Credentials>{inside}</Credentials></{result}></R>")

    def do_GET(self):
        """The Pod Identity agent, which names the session itself."""
        self._send(json.dumps(self._credentials("Token", self.server.pod_session)))

    def _credentials(self, key, session):
        self.server.sessions.append(session)
        expiry = datetime.now(UTC) + timedelta(minutes=5)
        fields = {"AccessKeyId": "dummy-key", "SecretAccessKey": "dummy-secret", key: session}
        return fields | {"Expiration": f"{expiry:%Y-%m-%dT%H:%M:%SZ}"}

    def _send(self, text):
        self.send_response(403 if self.server.is_down else 200)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
