"""Rendering the chart."""

import json
import re
import shutil
import subprocess
from functools import cache

import yaml

from tests.harness import programs
from tests.harness.broker import free_port

CHART = programs.CHECKOUT / "helm" / "freightfeed"
DASHBOARD = CHART / "dashboards" / "freightfeed.json"
NAMESPACE = "audit"
RELEASE = {"job": "freightfeed", "namespace": NAMESPACE}
"""The labels that the Prometheus Operator gives the release's targets."""
WATCH = RELEASE | {"job": "freightfeed-watch", "watch": "sftp"}
WATCHING = {"watch": {"roots": [{"name": "sftp", "root": "s3://inbox"}]}}

SYNC = RELEASE | {"job": "freightfeed-sync"}


def helm(*arguments, values):
    programs.require("helm")
    command = ["helm", *map(str, arguments), "--namespace", NAMESPACE, "--values", "-"]
    values = {"sources": ["s3://inbox"]} | values
    return subprocess.run(command, input=json.dumps(values), capture_output=True, text=True)


def render(values, chart=CHART):
    done = helm("template", "freightfeed", chart, values=values)
    assert done.returncode == 0, done.stderr
    return [found for found in yaml.load_all(done.stdout, yaml.CSafeLoader) if found]


def find(manifests, kind, name="freightfeed"):
    [found] = [m for m in manifests if (m["kind"], m["metadata"]["name"]) == (kind, name)]
    return found


def hooks(manifests):
    """In the order in which Helm runs them."""
    found = [m for m in manifests if "helm.sh/hook" in m["metadata"].get("annotations", {})]
    return sorted(
        found, key=lambda m: int(m["metadata"]["annotations"].get("helm.sh/hook-weight", 0))
    )


def values_on(deployment):
    """For pods that use this deployment's topics, and find its inbox at /mnt/inbox."""
    return {
        "kafka": {
            "bootstrapServers": deployment.cluster.bootstrap,
            "topicPrefix": deployment.prefix,
        },
        "sources": ["/mnt/inbox"],
        "extraVolumes": [{"name": "inbox", "hostPath": {"path": str(deployment.inbox)}}],
        "extraVolumeMounts": [{"name": "inbox", "mountPath": "/mnt/inbox"}],
        "http": {"host": "127.0.0.1", "port": free_port()},
        "settings": {"grace_seconds": 0.5},
    }


def example(name):
    if name == "default":
        return {}
    return yaml.safe_load((CHART / "ci" / f"{name}-values.yaml").read_text())


def rule_file(values=None, **options):
    manifests = render((values or {}) | {"prometheusRule": {"enabled": True} | options})
    return find(manifests, "PrometheusRule")["spec"]


def with_every_alert():
    return WATCHING | example("git-registry")


@cache
def alerts():
    [group] = rule_file(with_every_alert())["groups"]
    return {rule["alert"]: rule for rule in group["rules"] if "alert" in rule}


def dashboard():
    return json.loads(DASHBOARD.read_text())


def panels(board=None):
    """All but the rows, whose panels lie inside them."""
    top = (board or dashboard())["panels"]
    return [panel for each in top for panel in each.get("panels", [each])]


def interpolated(query, **chosen):
    """A query with the dashboard's variables filled in, as Grafana would."""
    variables = RELEASE | {"carrier": ".*", "__rate_interval": "5s"}
    variables |= {"__interval": "5s", "__interval_ms": 5000, "__range": "10m", "__range_s": 600}
    return re.sub(r"\$(\w+)", lambda found: str((variables | chosen)[found[1]]), query)


def panel_query(title, **chosen):
    [panel] = [panel for panel in panels() if panel["title"] == title]
    return interpolated(panel["targets"][0]["expr"], **chosen)


def copy_with_registry(folder):
    """A copy of the chart, and the copy of the registry that it links to."""
    registry = shutil.copytree(programs.CHECKOUT / "registry", folder / "registry")
    return shutil.copytree(CHART, folder / "helm" / "freightfeed", symlinks=True), registry


def files_in(registry):
    """The bytes of each file that the chart deploys, by its path."""
    paths = (path.relative_to(registry) for path in registry.rglob("*") if path.is_file())
    kept = [path for path in paths if path.parts[0] not in ("fixtures", "formats")]
    return {str(path): (registry / path).read_bytes() for path in kept}
