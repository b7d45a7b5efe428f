"""A real Prometheus on loopback, with the chart's rules, that scrapes four times a second."""

import json
import subprocess
import time
import urllib.parse
import urllib.request
from contextlib import suppress

import yaml

from tests.harness.broker import free_port
from tests.harness.deployment import wait_for
from tests.helm.chart import RELEASE, rule_file


class Prometheus:
    def __init__(self, folder, ports):
        self._folder, self._address = folder, f"127.0.0.1:{free_port()}"
        targets = [
            {"targets": [f"127.0.0.1:{port}"], "labels": RELEASE | {"pod": f"pod-{port}"}}
            for port in ports
        ]
        config = {
            "global": {"evaluation_interval": "500ms"},
            "rule_files": ["rules.yaml"],
            "scrape_configs": [
                {"job_name": "pods", "scrape_interval": "250ms", "static_configs": targets}
            ],
        }
        folder.mkdir()
        (folder / "rules.yaml").write_text(yaml.safe_dump(rule_file()))
        (folder / "prometheus.yml").write_text(yaml.safe_dump(config))

    def __enter__(self):
        self._started = time.time()
        command = ["prometheus", f"--web.listen-address={self._address}"]
        command += ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--log.level=warn"]
        self._process = subprocess.Popen(command, cwd=self._folder)
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def await_scrape(self, replica):
        """Wait until Prometheus has seen the replica as it is now."""
        since = time.time()
        query = f'timestamp(process_start_time_seconds{{pod="pod-{replica.port}"}}) > {since}'

        def is_seen():
            with suppress(OSError):  # Prometheus is still starting.
                return self.now(query)

        wait_for(is_seen)

    def get(self, path, **parameters):
        url = f"http://{self._address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        with urllib.request.urlopen(url) as response:
            return json.load(response)["data"]

    def now(self, query, *labels):
        """Each series' value, by its values for these labels."""
        return {
            tuple(found["metric"].get(label) for label in labels): float(found["value"][1])
            for found in self.get("query", query=query)["result"]
        }

    def ever(self, query):
        """All the query's values since the start, in steps too short to miss a scrape."""
        span = {"start": self._started, "end": time.time(), "step": 0.1}
        found = self.get("query_range", query=query, **span)["result"]
        return [float(value) for series in found for _, value in series["values"]]

    def firing(self):
        alerts = self.get("alerts")["alerts"]
        return [alert for alert in alerts if alert["state"] == "firing"]
