"""What the chart renders, without running it."""

import json
import re
import tomllib

import kubernetes_validate
import pytest
import yaml

from freightfeed.settings import Settings
from tests.harness import programs
from tests.helm.chart import CHART, SYNC, WATCH, WATCHING, example, find, helm, render

OPERATOR_KINDS = {"ServiceMonitor", "PrometheusRule", "ScaledObject"}
SCALING = {"enabled": True, "prometheusUrl": "http://prometheus"}


@pytest.fixture(scope="module")
def everything():
    return render(example("everything"))


def pod_of(manifests, kind="Deployment", name="freightfeed"):
    return find(manifests, kind, name)["spec"]["template"]


def pods(manifests):
    workloads = [m for m in manifests if m["kind"] in ("Deployment", "Job")]
    return {
        m["metadata"]["name"].removeprefix("freightfeed"): m["spec"]["template"] for m in workloads
    }


def variables(pod):
    env = pod["spec"]["containers"][0]["env"]
    found = {v["name"]: v.get("value") or v["valueFrom"]["secretKeyRef"]["name"] for v in env}
    assert len(found) == len(env)
    return found


@pytest.mark.parametrize("name", ["default", "minimal", "everything", "git-registry"])
def test_the_chart_lints_and_fits_the_oldest_and_newest_kubernetes_schemas(name):
    linted = helm("lint", "--strict", CHART, values=example(name))
    assert linted.returncode == 0, linted.stdout
    for manifest in render(example(name)):
        if manifest["kind"] not in OPERATOR_KINDS:
            for version in ("1.27", "1.37"):
                kubernetes_validate.validate(manifest, version, strict=True)


def test_the_charts_version_is_the_packages(everything):
    project = tomllib.loads((programs.CHECKOUT / "pyproject.toml").read_text())["project"]
    labels = find(everything, "Deployment")["metadata"]["labels"]
    assert labels["app.kubernetes.io/version"] == project["version"]


def test_pods_are_confined_and_get_no_service_links(everything):
    assert len(pods(everything)) == 6
    for pod in pods(everything).values():
        spec = pod["spec"]
        assert spec["enableServiceLinks"] is spec["automountServiceAccountToken"] is False
        assert spec["securityContext"]["runAsNonRoot"] is True
        assert spec["securityContext"]["seccompProfile"] == {"type": "RuntimeDefault"}
        for container in spec["containers"] + spec.get("initContainers", []):
            assert container["securityContext"] == {
                "allowPrivilegeEscalation": False,
                "readOnlyRootFilesystem": True,
                "capabilities": {"drop": ["ALL"]},
            }


def test_the_values_set_the_resources_of_every_container():
    wanted = {"requests": {"cpu": "7m", "memory": "7Mi"}, "limits": {"cpu": 7, "memory": "77Mi"}}
    values = example("everything") | {"registry": {"resources": wanted, "checkResources": wanted}}
    values["resources"] = wanted | {"requests": wanted["requests"] | {"ephemeral-storage": None}}
    for section in ("watch", "console", "topics"):
        values[section]["resources"] = wanted
    for pod in pods(render(values)).values():
        for container in pod["spec"]["containers"] + pod["spec"].get("initContainers", []):
            assert container["resources"] == wanted, container["name"]


@pytest.mark.parametrize(
    ("resources", "limit"),
    [
        ({"requests": {"cpu": "900m"}}, 1),
        ({"requests": {"cpu": 1.5}}, 1.5),
        ({"requests": {"cpu": "2500m"}}, "2500m"),
        ({"limits": {"cpu": None}}, None),
    ],
)
def test_a_cpu_limit_is_never_below_the_request_and_can_be_removed(resources, limit):
    pod = pods(render({"console": {"enabled": True, "resources": resources}}))["-console"]
    assert pod["spec"]["containers"][0]["resources"]["limits"].get("cpu") == limit


def test_each_selector_finds_its_own_pods_and_no_others(everything):
    def found(selector):
        wanted = selector.get("matchLabels", selector).items()
        return {
            n for n, pod in pods(everything).items() if wanted <= pod["metadata"]["labels"].items()
        }

    for manifest in everything:
        name = manifest["metadata"]["name"].removeprefix("freightfeed")
        own = {"-watch-gateway", "-watch-demo"} if name == "-watch" else {name}
        if manifest["kind"] in ("Service", "Deployment", "PodDisruptionBudget", "NetworkPolicy"):
            spec = manifest["spec"]
            assert found(spec.get("selector") or spec["podSelector"]) == own, manifest["kind"]
    spread = pod_of(everything)["spec"]["topologySpreadConstraints"]
    assert [found(rule["labelSelector"]) for rule in spread] == [{""}, {""}]


def test_the_replicas_selector_never_changes(everything):
    assert find(everything, "Deployment")["spec"]["selector"]["matchLabels"] == {
        "app.kubernetes.io/name": "freightfeed",
        "app.kubernetes.io/instance": "freightfeed",
        "app.kubernetes.io/component": "service",
    }


@pytest.mark.parametrize(("job", "labels"), [("freightfeed", None), (WATCH["job"], ["watch"])])
def test_replicas_and_watches_are_scraped_as_jobs_of_their_own(everything, job, labels):
    monitor = find(everything, "ServiceMonitor", job)["spec"]
    wanted = monitor["selector"]["matchLabels"].items()
    services = [manifest for manifest in everything if manifest["kind"] == "Service"]
    [service] = [each for each in services if wanted <= each["metadata"]["labels"].items()]
    assert (service["metadata"]["name"], monitor.get("podTargetLabels")) == (job, labels)
    assert monitor["endpoints"][0]["port"] == service["spec"]["ports"][0]["name"]
    assert service["spec"]["publishNotReadyAddresses"] is True


def test_git_syncs_metrics_are_scraped_from_the_replicas_as_a_job_of_their_own():
    scraping = {"serviceMonitor": {"enabled": True}, "networkPolicy": {"enabled": True}}
    manifests = render(example("git-registry") | scraping)
    kinds = ("ServiceMonitor", "Service", "NetworkPolicy")
    monitor, service, policy = (find(manifests, kind, SYNC["job"]) for kind in kinds)
    assert (
        monitor["spec"]["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    )
    replicas = find(manifests, "Deployment")["spec"]["selector"]["matchLabels"]
    assert service["spec"]["selector"] == policy["spec"]["podSelector"]["matchLabels"] == replicas
    sidecar = pod_of(manifests)["spec"]["containers"][1]
    [port], [served] = sidecar["ports"], service["spec"]["ports"]
    assert {f"--http-bind=:{port['containerPort']}", "--http-metrics"} <= set(sidecar["args"])
    assert monitor["spec"]["endpoints"][0]["port"] == served["name"]
    assert policy["spec"]["ingress"][0]["ports"] == [{"port": port["name"]}]
    assert served["targetPort"] == port["name"]


def test_the_grace_period_follows_the_transaction_timeout(everything):
    default = Settings.model_fields["transaction_timeout_seconds"].default
    assert pod_of(render({}))["spec"]["terminationGracePeriodSeconds"] == default + 60
    assert pod_of(everything)["spec"]["terminationGracePeriodSeconds"] == 840 + 60


def test_settings_and_credentials_reach_their_variables(everything):
    ours = variables(pod_of(everything))
    jobs = variables(pod_of(everything, "Job", "freightfeed-topics"))
    assert ours["FREIGHTFEED_HTTP_HOST"] == "0.0.0.0"
    assert ours["FREIGHTFEED_MAX_FILE_BYTES"] == "8589934592"
    assert ours["FREIGHTFEED_SCHEMA_REGISTRY_REGISTER"] == "false"
    assert ours["FREIGHTFEED_SCHEMA_REGISTRY_PASSWORD"] == "schema-registry"
    assert ours["FREIGHTFEED_SUBSCRIBER_GROUPS"] == "payments,audit.rates"
    password = "FREIGHTFEED_KAFKA__SASL_PASSWORD"
    assert (ours[password], jobs[password]) == ("kafka-user", "kafka-admin")
    assert variables(pods(everything)["-console"])[password] == "kafka-console"


def test_every_setting_has_its_place_in_the_values():
    schema = json.loads((CHART / "values.schema.json").read_text())
    elsewhere = {"bootstrap_servers", "topic_prefix", "kafka", "registry", "sources", "spool_dir"}
    elsewhere |= {f"schema_registry_{name}" for name in ("url", "username", "password", "token")}
    elsewhere |= {"http_host", "http_port", "subscriber_groups"}
    listed = schema["properties"]["settings"]["properties"]
    assert set(listed) == set(Settings.model_fields) - elsewhere


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"replicas": 2}, "replicas"),
        ({"settings": {"max_file_byte": 1}}, "max_file_byte"),
        ({"kafka": {"properties": {"sasl.password": "x"}}}, "sasl.password"),
        ({"storage": {"env": {"AWS_SECRET_ACCESS_KEY": "x"}}}, "AWS_SECRET_ACCESS_KEY"),
        ({"schemaRegistry": {"url": "https://user:x@schemas.example.com"}}, "url"),
        ({"prometheusRule": {"enabled": True, "disabled": ["FileHeld"]}}, "FileHeld"),
        ({"sources": []}, "sources is empty"),
        ({"sources": [" "]}, "sources"),
        ({"subscriberGroups": ["a,b"]}, "subscriberGroups"),
        ({"registry": {"path": "mappings"}}, "needs registry.volume"),
        ({"registry": {"volume": {"emptyDir": {}}, "path": "../etc"}}, "path"),
        ({"autoscaling": {"enabled": True}}, "prometheusUrl"),
        ({"autoscaling": SCALING, "replicaCount": 7}, "from 1 to 6"),
        ({"watch": {"roots": WATCHING["watch"]["roots"] * 2}}, "two named sftp"),
        (
            {"watch": {"roots": [{"name": "a", "root": "/a", "carrier": "A", "keyPattern": "a"}]}},
            "not both",
        ),
        ({"console": {"url": "https://example.com/{{ $value }}"}}, "url"),
    ],
)
def test_wrong_values_and_plain_secrets_are_refused(values, named):
    done = helm("template", CHART, values=values)
    assert (done.returncode, named in done.stderr) == (1, True)


@pytest.mark.parametrize(("asked", "most"), [(0, 6), (4, 4), (50, 6)])
def test_autoscaling_owns_the_replicas_up_to_the_partitions(asked, most):
    manifests = render({"autoscaling": SCALING | {"maxReplicas": asked}})
    scaled = find(manifests, "ScaledObject")["spec"]
    assert (scaled["minReplicaCount"], scaled["maxReplicaCount"]) == (2, most)
    assert "replicas" not in find(manifests, "Deployment", scaled["scaleTargetRef"]["name"])["spec"]


def test_watch_the_console_and_autoscaling_are_off_by_default():
    manifests = render({"prometheusRule": {"enabled": True}})
    names = {manifest["metadata"]["name"] for manifest in manifests}
    assert names == {"freightfeed", "freightfeed-check"}
    assert find(manifests, "Deployment")["spec"]["replicas"] == 2
    assert not re.search(
        "ScaledObject|FreightfeedWatch|SyncStale|console_url", json.dumps(manifests)
    )


def test_the_console_has_no_ingress_or_storage_and_admits_only_whom_it_is_told_to(everything):
    assert "Ingress" not in {manifest["kind"] for manifest in everything}
    assert "type" not in find(everything, "Service", "freightfeed-console")["spec"]
    assert "envFrom" not in pod_of(everything, name="freightfeed-console")["spec"]["containers"][0]
    [rule] = find(everything, "NetworkPolicy", "freightfeed-console")["spec"]["ingress"]
    assert rule["from"] == example("everything")["networkPolicy"]["consoleFrom"]


@pytest.mark.parametrize("policy", [{}, {"enabled": True}, {"egress": [{"ports": [{"port": 1}]}]}])
def test_no_pod_reaches_the_console_by_default(policy):
    manifests = render({"console": {"enabled": True}, "networkPolicy": policy})
    closed = find(manifests, "NetworkPolicy", "freightfeed-console")["spec"]
    assert (closed["policyTypes"], closed.get("ingress")) == (["Ingress"], None)
    policies = [manifest for manifest in manifests if manifest["kind"] == "NetworkPolicy"]
    assert len(policies) == 1 + ("enabled" in policy)


def test_a_watchs_options_stay_text_and_only_one_runs():
    root = {"name": "1", "root": "s3://inbox/a: #b", "keyPattern": "^$(HOME)'(?P<carrier>\\w+)\"$"}
    manifests = render({"watch": {"roots": [root | {"settleSeconds": 0}]}})
    spec = find(manifests, "Deployment", "freightfeed-watch-1")["spec"]
    assert (spec.get("replicas", 1), spec["strategy"]) == (1, {"type": "Recreate"})
    assert spec["template"]["metadata"]["labels"]["watch"] == "1"
    assert spec["template"]["spec"]["containers"][0]["args"][2:] == [
        "--key-pattern=^$$(HOME)'(?P<carrier>\\w+)\"$$",
        "--settle=0",
        root["root"],
    ]


def test_the_guides_values_render():
    guide = (programs.CHECKOUT / "docs/deployment.md").read_text()
    blocks = re.findall("```yaml\n(.*?)```", guide, re.DOTALL)
    assert blocks
    for block in [block for block in blocks if not block.startswith("# alertmanager.yml")]:
        done = helm("template", CHART, values=yaml.safe_load(block))
        assert done.returncode == 0, done.stderr


def test_the_longest_name_leaves_room_for_every_suffix():
    manifests = render(example("everything") | {"fullnameOverride": "a" * 70})
    names = [m["metadata"]["name"] for m in manifests if m["kind"] in ("Service", "Job")]
    assert (len(set(names)), max(map(len, names))) == (5, 63)
