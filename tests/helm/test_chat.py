"""The guide's example of routing alerts to a chat channel, in a real Alertmanager."""

import json
import re
import subprocess
import threading
import urllib.request
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import yaml

from tests.harness import programs
from tests.harness.broker import free_port
from tests.harness.deployment import wait_for
from tests.helm.chart import alerts


@contextmanager
def channel():
    """Yields a webhook's URL and the messages posted to it. Like Slack's, it answers `ok`."""
    messages = []

    class Webhook(BaseHTTPRequestHandler):
        def do_POST(self):
            messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"ok")

    with HTTPServer(("127.0.0.1", 0), Webhook) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", messages
        finally:
            server.shutdown()


@contextmanager
def alertmanager(folder, webhook):
    """Yields a function that sends it alerts, and is false while it is still starting."""
    guide = (programs.CHECKOUT / "docs/deployment.md").read_text()
    config = yaml.safe_load(re.search("# alertmanager.yml\n(.*?)```", guide, re.DOTALL)[1])
    config["route"]["group_wait"] = "200ms"
    config["receivers"][1]["slack_configs"][0]["api_url_file"] = str(folder / "url")
    (folder / "url").write_text(webhook)
    (folder / "alertmanager.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"
    command = ["prometheus-alertmanager", "--config.file=alertmanager.yml", "--storage.path=data"]
    command += [f"--web.listen-address={address}", "--cluster.listen-address="]

    def send(firing):
        url, headers = f"http://{address}/api/v2/alerts", {"Content-Type": "application/json"}
        request = urllib.request.Request(url, json.dumps(firing).encode(), headers)
        with suppress(OSError), urllib.request.urlopen(request):
            return True
        return False

    with subprocess.Popen(command, cwd=folder) as process:
        try:
            yield send
        finally:
            process.kill()


def held(carrier):
    rule = alerts()["FreightfeedFileHeld"]
    notes = {"description": f"A file of {carrier} is held.", "console_url": f"https://c/{carrier}"}
    labels = {"alertname": rule["alert"], "carrier": carrier}
    return {"labels": rule["labels"] | labels, "annotations": rule["annotations"] | notes}


def test_one_message_has_every_carrier_of_an_alert_and_its_links(tmp_path):
    programs.require("prometheus-alertmanager")
    firing = [{"labels": {"alertname": "NodeDown"}}, held("ACME"), held("DEMO")]
    with channel() as (webhook, messages), alertmanager(tmp_path, webhook) as send:
        wait_for(lambda: send(firing))
        wait_for(lambda: messages)
    [[shown]] = [message["attachments"] for message in messages]
    assert shown["title"] == f"[firing] {firing[1]['annotations']['summary']}"
    assert shown["title_link"] == "docs/runbook.md#freightfeedfileheld"
    assert shown["text"].splitlines() == [
        "warning, firing: A file of ACME is held. <https://c/ACME|Console>",
        "warning, firing: A file of DEMO is held. <https://c/DEMO|Console>",
    ]
