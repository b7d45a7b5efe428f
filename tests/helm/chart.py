"""Rendering the chart, and running what it renders as a kubelet would."""

import base64
import json
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import yaml

from tests.harness import programs
from tests.harness.deployment import Replica

CHART = programs.CHECKOUT / "helm" / "freightfeed"
NAMESPACE = "audit"
RELEASE = {"job": "freightfeed", "namespace": NAMESPACE}
"""The labels that the Prometheus Operator gives the release's targets."""


def helm(*arguments, values):
    programs.require("helm")
    command = ["helm", *map(str, arguments), "--namespace", NAMESPACE, "--values", "-"]
    return subprocess.run(command, input=json.dumps(values), capture_output=True, text=True)


def render(values, chart=CHART):
    done = helm("template", "freightfeed", chart, values=values)
    assert done.returncode == 0, done.stderr
    return [found for found in yaml.load_all(done.stdout, yaml.CSafeLoader) if found]


def find(manifests, kind, name="freightfeed"):
    [found] = [m for m in manifests if (m["kind"], m["metadata"]["name"]) == (kind, name)]
    return found


def example(name):
    if name == "default":
        return {}
    return yaml.safe_load((CHART / "ci" / f"{name}-values.yaml").read_text())


def rule_file(**options):
    manifests = render({"prometheusRule": {"enabled": True} | options})
    return find(manifests, "PrometheusRule")["spec"]


@cache
def alerts():
    [group] = rule_file()["groups"]
    return {rule["alert"]: rule for rule in group["rules"] if "alert" in rule}


def dashboard():
    return json.loads((CHART / "dashboards" / "freightfeed.json").read_text())


def copy_with_registry(folder):
    """A copy of the chart, and the copy of the registry that it links to."""
    registry = shutil.copytree(programs.CHECKOUT / "registry", folder / "registry")
    return shutil.copytree(CHART, folder / "helm" / "freightfeed", symlinks=True), registry


class Pod:
    """A workload's container. Its volumes lie under `root`, and paths to them are moved there."""

    def __init__(self, manifests, workload, secrets, root):
        self.root = root
        self._manifests, self._secrets = manifests, secrets
        spec = workload["spec"]["template"]["spec"]
        [self.container] = spec["containers"]
        volumes = {volume["name"]: volume for volume in spec["volumes"]}
        self._mounts = [mount["mountPath"] for mount in self.container["volumeMounts"]]
        for mount in self.container["volumeMounts"]:
            self._mount(volumes[mount["name"]], self.path(mount["mountPath"]))
        self.env = {variable["name"]: self._value(variable) for variable in self.container["env"]}

    def path(self, inside):
        return self.root / inside.lstrip("/")

    def start(self):
        command = [Path(sys.executable).with_name("freightfeed"), *self.container["args"]]
        return Replica(command, self.env, self.root / "log")

    def _value(self, variable):
        if "valueFrom" in variable:
            reference = variable["valueFrom"]["secretKeyRef"]
            return self._secrets[reference["name"]][reference["key"]]
        value = re.sub(r"\$\$", "$", variable["value"])
        is_mounted = any(Path(value).is_relative_to(mount) for mount in self._mounts)
        return str(self.path(value)) if is_mounted else value

    def _mount(self, volume, folder):
        """Like the kubelet, it puts files behind the link `..data`."""
        folder.mkdir(parents=True)
        for name, content in self._files(volume).items():
            stored = folder / "..2026" / name
            stored.parent.mkdir(parents=True, exist_ok=True)
            stored.write_bytes(content)
            top = Path(name).parts[0]
            for link, target in ((folder / "..data", "..2026"), (folder / top, f"..data/{top}")):
                if not link.is_symlink():
                    link.symlink_to(target)

    def _files(self, volume):
        if "secret" in volume:
            secret = self._secrets[volume["secret"]["secretName"]]
            return {key: text.encode() for key, text in secret.items()}
        if "configMap" in volume:
            source = find(self._manifests, "ConfigMap", volume["configMap"]["name"])
            data = {key: text.encode() for key, text in source["data"].items()}
            data |= {key: base64.b64decode(v) for key, v in source.get("binaryData", {}).items()}
            return {item["path"]: data[item["key"]] for item in volume["configMap"]["items"]}
        return {}
