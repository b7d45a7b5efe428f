"""What the chart renders, without running it."""

import json
import tarfile
import tomllib

import kubernetes_validate
import pytest

from freightfeed.settings import Settings
from tests.harness import programs
from tests.helm.chart import CHART, copy_with_registry, dashboard, example, find, helm, render

OPERATOR_KINDS = {"ServiceMonitor", "PrometheusRule"}


@pytest.fixture(scope="module")
def everything():
    return render(example("everything"))


def pod_of(manifests, kind="Deployment", name="freightfeed"):
    return find(manifests, kind, name)["spec"]["template"]


def variables(pod):
    env = pod["spec"]["containers"][0]["env"]
    found = {v["name"]: v.get("value") or v["valueFrom"]["secretKeyRef"]["name"] for v in env}
    assert len(found) == len(env)
    return found


@pytest.mark.parametrize("name", ["default", "minimal", "everything"])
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
    for pod in (pod_of(everything), pod_of(everything, "Job", "freightfeed-topics")):
        spec = pod["spec"]
        assert spec["enableServiceLinks"] is spec["automountServiceAccountToken"] is False
        assert spec["securityContext"]["runAsNonRoot"] is True
        assert spec["securityContext"]["seccompProfile"] == {"type": "RuntimeDefault"}
        assert spec["containers"][0]["securityContext"] == {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        }


def test_selectors_find_the_service_and_not_the_job(everything):
    service = find(everything, "Service")
    ours = pod_of(everything)["metadata"]["labels"].items()
    jobs = pod_of(everything, "Job", "freightfeed-topics")["metadata"]["labels"].items()
    for selector in (
        service["spec"]["selector"],
        find(everything, "PodDisruptionBudget")["spec"]["selector"]["matchLabels"],
        find(everything, "NetworkPolicy")["spec"]["podSelector"]["matchLabels"],
    ):
        assert (selector.items() <= ours, selector.items() <= jobs) == (True, False)
    monitor = find(everything, "ServiceMonitor")["spec"]
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert monitor["endpoints"][0]["port"] == service["spec"]["ports"][0]["name"]
    assert service["spec"]["publishNotReadyAddresses"] is True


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
    password = "FREIGHTFEED_KAFKA__SASL_PASSWORD"
    assert (ours[password], jobs[password]) == ("kafka-user", "kafka-admin")


def test_every_setting_has_its_place_in_the_values():
    schema = json.loads((CHART / "values.schema.json").read_text())
    elsewhere = {"bootstrap_servers", "topic_prefix", "kafka", "registry", "sources", "spool_dir"}
    elsewhere |= {f"schema_registry_{name}" for name in ("url", "username", "password", "token")}
    elsewhere |= {"http_host", "http_port"}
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
    ],
)
def test_misspelt_values_and_plain_secrets_are_refused(values, named):
    done = helm("template", CHART, values=values)
    assert (done.returncode, named in done.stderr) == (1, True)


def test_a_changed_mapping_rolls_the_pods_and_a_changed_fixture_does_not(tmp_path):
    chart, registry = copy_with_registry(tmp_path)
    before = pod_of(render({}, chart))
    (registry / "fixtures/DEMO/new.xml").write_text("<Batch/>")
    assert pod_of(render({}, chart)) == before
    with (registry / "carriers/DEMO.yaml").open("a") as mapping:
        mapping.write("allow_empty: true\n")
    assert pod_of(render({}, chart))["metadata"] != before["metadata"]


def test_fixtures_and_hidden_files_stay_out_of_the_package(tmp_path):
    chart, registry = copy_with_registry(tmp_path)
    (registry / ".env").write_text("secret")
    programs.require("helm")
    programs.run(["helm", "package", chart, "--destination", tmp_path])
    with tarfile.open(next(tmp_path.glob("*.tgz"))) as package:
        folders = {name.split("/")[2] for name in package.getnames() if "/registry/" in name}
    assert "carriers" in folders
    assert not folders & {"fixtures", "formats", ".env"}


def test_a_registry_too_large_for_a_config_map_needs_a_volume(tmp_path):
    chart, registry = copy_with_registry(tmp_path)
    (registry / "large.xsd").write_bytes(b" " * 2**20)
    assert "set registry.volume" in helm("template", chart, values={}).stderr
    volume = {"persistentVolumeClaim": {"claimName": "registry"}}
    manifests = render({"registry": {"volume": volume}}, chart)
    assert {"name": "registry"} | volume in pod_of(manifests)["spec"]["volumes"]


def test_the_dashboard_is_deployed_whole_and_every_panel_explains_itself(everything):
    deployed = find(everything, "ConfigMap", "freightfeed-dashboard")["data"]["freightfeed.json"]
    assert json.loads(deployed) == dashboard()
    for panel in dashboard()["panels"]:
        if panel["type"] != "row":
            assert panel["title"] and panel["fieldConfig"]["defaults"]["unit"]
            assert panel["datasource"]["uid"] == "${datasource}"
            is_filtered = all("$carrier" in target["expr"] for target in panel["targets"])
            assert is_filtered != ("filter does not apply" in panel["description"]), panel["title"]
