"""A real Prometheus on loopback, with the chart's rules, that scrapes four times a second."""

import json
import os
import subprocess
import time
import urllib.parse
import urllib.request
from contextlib import suppress

import yaml

from tests.harness.broker import free_port
from tests.harness.deployment import wait_for
from tests.helm.chart import RELEASE, WATCH, WATCHING, rule_file


class Prometheus:
    def __init__(self, folder, ports, watch_port=None):
        self._folder, self._address = folder, f"127.0.0.1:{free_port()}"
        targets = [
            {"targets": [f"127.0.0.1:{port}"], "labels": RELEASE | {"pod": f"pod-{port}"}}
            for port in ports
        ]
        if watch_port:
            targets.append({"targets": [f"127.0.0.1:{watch_port}"], "labels": WATCH})
        config = {
            "global": {"evaluation_interval": "500ms"},
            "rule_files": ["rules.yaml"],
            "scrape_configs": [
                {"job_name": "pods", "scrape_interval": "250ms", "static_configs": targets}
            ],
        }
        folder.mkdir()
        (folder / "rules.yaml").write_text(
            yaml.safe_dump(rule_file(WATCHING if watch_port else {}))
        )
        (folder / "prometheus.yml").write_text(yaml.safe_dump(config))

    def __enter__(self):
        self._started = time.time()
        command = ["prometheus", f"--web.listen-address={self._address}"]
        command += ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--log.level=warn"]
        env = os.environ | {"GOGC": "400"}  # It then spends much less time collecting garbage.
        self._process = subprocess.Popen(command, cwd=self._folder, env=env)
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

    def await_rules(self):
        """Wait until the recording rules have been evaluated for a time after now."""
        since = time.time()
        [group] = self.get("rules")["groups"]
        last = [rule["name"] for rule in group["rules"] if rule["type"] == "recording"][-1]
        wait_for(lambda: self.now(f"timestamp({last}) > {since}"))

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

    def graph(self, query, step, label):
        """Each series' values from the start until a step from now, by its value for the label."""
        span = {"start": self._started, "end": time.time() + step, "step": step}
        return {
            (series["metric"][label],): [float(value) for _, value in series["values"]]
            for series in self.get("query_range", query=query, **span)["result"]
        }

    def firing(self):
        alerts = self.get("alerts")["alerts"]
        return [alert for alert in alerts if alert["state"] == "firing"]
