"""Installs, upgrades and rollbacks on a real API server, under the `restricted` standard."""

import json
import random
import shlex
import subprocess
import uuid

import pytest

from tests.harness import programs
from tests.harness.deployment import wait_for
from tests.harness.kubernetes import Kubernetes
from tests.helm.chart import WATCHING, copy_with_registry, example, files_in
from tests.helm.node import Node
from tests.upgrade.releases import check_out

QUOTA = "requests.cpu=50,limits.cpu=50,requests.memory=1Ti,limits.memory=1Ti"
NO_JOBS = {"registry": {"check": False}}
# The operators that define these kinds are not installed.
NO_OPERATORS = {k: {"enabled": False} for k in ("autoscaling", "serviceMonitor", "prometheusRule")}


@pytest.fixture(scope="module")
def kubernetes(tmp_path_factory):
    programs.require("helm")
    with Kubernetes(tmp_path_factory.mktemp("kubernetes")) as running:
        yield running


@pytest.fixture(scope="module")
def node(kubernetes):
    with Node(kubernetes) as running:
        yield running


@pytest.fixture
def release(kubernetes, node, tmp_path):
    return Release(kubernetes, node, tmp_path)


class Release:
    """A copy of the chart and its registry, and a namespace that enforces `restricted`."""

    def __init__(self, kubernetes, node, folder):
        self._kubernetes, self._node = kubernetes, node
        self.chart, self.registry = copy_with_registry(folder)
        self.namespace = f"t{uuid.uuid4().hex[:10]}"
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        kubernetes.request(
            "/api/v1/namespaces", {"metadata": {"name": self.namespace, "labels": labels}}
        )
        wait_for(lambda: self.get("serviceaccounts")["items"])

    def helm(self, *arguments, stdin=""):
        return self._run("helm", arguments, stdin)

    def kubectl(self, *arguments):
        done = self._run("kubectl", arguments)
        assert done.returncode == 0, done.stderr

    def _run(self, program, arguments, stdin=""):
        command, env = [program, "--namespace", self.namespace, *arguments], self._kubernetes.env
        return subprocess.run(command, env=env, input=stdin, capture_output=True, text=True)

    def try_upgrade(self, values, *options, chart=None):
        command = ["upgrade", "--install", "freightfeed", chart or self.chart, "--timeout=60s"]
        values = json.dumps({"sources": ["s3://inbox"]} | values)
        return self.helm(*command, "--values=-", *options, stdin=values)

    def upgrade(self, *arguments, **options):
        done = self.try_upgrade(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def roll_back(self, *arguments):
        return self.helm("rollback", "freightfeed", *arguments, "--timeout=60s")

    def get(self, path):
        group = "apis/apps/v1" if path.startswith("deployments") else "api/v1"
        return self._kubernetes.request(f"/{group}/namespaces/{self.namespace}/{path}")

    def replicas(self, name="freightfeed"):
        return self.get(f"deployments/{name}")["spec"]["replicas"]

    def await_rollout(self):
        """The API server has then admitted every Deployment's pods."""

        def is_done(deployment):
            wanted = dict.fromkeys(("updatedReplicas", "replicas"), deployment["spec"]["replicas"])
            wanted["observedGeneration"] = deployment["metadata"]["generation"]
            return wanted.items() <= deployment["status"].items()

        wait_for(lambda: all(map(is_done, self.get("deployments")["items"])))

    def edit_mapping(self, line):
        """Gives the registry's files."""
        with (self.registry / "carriers/DEMO.yaml").open("a") as mapping:
            mapping.write(f"{line}\n")
        return files_in(self.registry)

    def deployed_files(self):
        """The registry as a replica that starts now would find it."""
        deployment = self.get("deployments/freightfeed")
        metadata = {"namespace": self.namespace, "uid": uuid.uuid4().hex}
        pod = self._node.pod(deployment["spec"]["template"] | {"metadata": metadata})
        pod.initialise()
        return files_in(pod.path("/etc/freightfeed/registry/current"))


def test_every_pod_is_admitted_under_a_quota_and_a_rollback_restores_the_release(release):
    release.kubectl("create", "quota", "all", f"--hard={QUOTA}")
    wait_for(lambda: release.get("resourcequotas/all")["status"].get("used"))
    release.kubectl("create", "priorityclass", "business")
    values = example("everything") | NO_OPERATORS | {"dashboard": {"enabled": True}}
    release.upgrade(values)
    release.await_rollout()
    first = files_in(release.registry)

    # The second revision has the example's git-sync containers, and no ConfigMaps of mappings.
    git = {"registry": example("git-registry")["registry"] | {"check": False}}
    release.upgrade(values | git | {"topics": {"create": False}, "replicaCount": 1})
    release.await_rollout()
    assert release.replicas() == 1

    assert release.roll_back().returncode == 0
    release.await_rollout()
    assert (release.replicas(), release.deployed_files()) == (3, first)


def test_a_mapping_that_the_check_refused_is_deployed_by_no_upgrade_or_rollback(release, node):
    mapping = release.registry / "carriers/DEMO.yaml"
    first, good = files_in(release.registry), mapping.read_text()
    release.upgrade(NO_JOBS)

    release.edit_mapping("fields: [BROKEN")
    assert release.try_upgrade({}).returncode == 1
    assert "carriers/DEMO.yaml:" in node.last_check
    assert release.deployed_files() == first

    mapping.write_text(good)
    third = release.edit_mapping("# Fixed.")
    release.upgrade(NO_JOBS)
    refused = release.roll_back()  # Without a number, Helm takes the refused revision.
    assert (refused.returncode, "freightfeed-check" in refused.stderr) == (1, True)
    assert release.deployed_files() == third

    # Helm leaves a refused rollback pending, until the runbook's rollback to a revision that ran.
    assert release.roll_back("1", "--force-conflicts").returncode == 0
    assert release.deployed_files() == first
    release.upgrade(NO_JOBS)


def test_numbers_set_with_kubectl_scale_outlast_upgrades_until_the_values_change(release):
    values = NO_JOBS | WATCHING | {"console": {"enabled": True}}
    release.upgrade(values)
    scaled = {"freightfeed": 4, "freightfeed-watch-sftp": 0, "freightfeed-console": 2}
    for name, number in scaled.items():
        release.kubectl("scale", f"deploy/{name}", f"--replicas={number}")
    second = release.edit_mapping("# Second.")
    assert "keeps the 4 replica(s)" in release.upgrade(values)
    assert {name: release.replicas(name) for name in scaled} == scaled
    assert release.deployed_files() == second

    # Helm cannot take the number back by itself, so it stops before it has changed the mappings.
    third = release.edit_mapping("# Third.")
    refused = release.try_upgrade(values | {"replicaCount": 0})
    assert (refused.returncode, release.deployed_files()) == (1, second)
    [command] = [line for line in refused.stderr.splitlines() if line.startswith("kubectl")]
    release.kubectl(*shlex.split(command)[1:])
    release.upgrade(values | {"replicaCount": 0})
    assert (release.replicas(), release.deployed_files()) == (0, third)
    release.upgrade(values)
    assert release.replicas() == 2

    # The documented commands override whatever else was changed by hand.
    release.kubectl("set", "image", "deploy/freightfeed", "freightfeed=other")
    release.upgrade(values, "--force-conflicts")
    release.kubectl("scale", "deploy/freightfeed", "--replicas=5")
    assert release.roll_back("1", "--force-conflicts").returncode == 0
    assert release.replicas() == 2


def test_kubectl_applies_a_registry_of_nearly_the_largest_size(release, tmp_path):
    text = (release.registry / "carriers/DEMO.yaml").read_text()
    for number in range(300):
        (release.registry / f"carriers/C{number}.yaml").write_text(f"{text}# <{number}>\n\n")
    (release.registry / "large.xsd").write_bytes(
        random.Random(0).randbytes(996_000 - 300 * len(text))
    )
    (release.registry / "empty.xsd").touch()
    values = "--set=sources={s3://inbox},dashboard.enabled=true"
    rendered = release.helm("template", "freightfeed", release.chart, values, "--no-hooks")
    assert rendered.returncode == 0, rendered.stderr
    manifests = tmp_path / "manifests.yaml"
    manifests.write_text(rendered.stdout)
    release.kubectl("apply", "--filename", manifests)
    assert release.deployed_files() == files_in(release.registry)


def test_a_release_of_the_last_chart_that_was_scaled_by_hand_upgrades_and_rolls_back(
    release, tmp_path
):
    old = check_out("0.2.0", tmp_path / "old")
    # This request is above the CPU limit that the watch now has by default.
    watch = WATCHING["watch"] | {"resources": {"requests": {"cpu": "1500m"}}}
    values = NO_JOBS | {"watch": watch, "console": {"enabled": True}}
    release.upgrade(values, chart=old / "helm/freightfeed")
    release.kubectl("scale", "deploy/freightfeed", "--replicas=3")

    release.upgrade(values)
    release.await_rollout()
    assert (release.replicas(), release.replicas("freightfeed-watch-sftp")) == (3, 1)
    assert release.deployed_files() == files_in(release.registry)

    assert release.roll_back("1", "--force-conflicts").returncode == 0
    assert release.deployed_files() == files_in(old / "registry")
