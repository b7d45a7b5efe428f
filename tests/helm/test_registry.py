"""How mappings reach the pods: without a rollout, and only if they load."""

import signal
import tarfile

import pytest

from tests.harness import programs
from tests.harness.batches import batch
from tests.harness.commands import freightfeed
from tests.harness.deployment import wait_for
from tests.harness.extraction import mappings_in
from tests.helm.chart import (
    copy_with_registry,
    example,
    files_in,
    find,
    helm,
    hooks,
    render,
    values_on,
)
from tests.helm.kubelet import Pod

XSD = '<?xml version="1.0" encoding="ISO-8859-1"?><!--\xe9-->\r\n<schema xmlns="{}">{}</schema>'


@pytest.fixture
def chart(tmp_path):
    return copy_with_registry(tmp_path / "checkout")[0]


@pytest.fixture
def registry(chart):
    return (chart / "registry").resolve()


def add_carrier_with_xsd(registry):
    """Its two schema files share a name, and are neither UTF-8 nor free of carriage returns."""
    (registry / "xsd/$(in) côm'mon").mkdir(parents=True)
    for name, body in (
        ("a.xsd", '<include schemaLocation="$(in)%20c%C3%B4m%27mon/a.xsd"/>'),
        ("$(in) côm'mon/a.xsd", '<element name="Batch"/>'),
    ):
        text = XSD.format("http://www.w3.org/2001/XMLSchema", body)
        (registry / "xsd" / name).write_bytes(text.encode("latin-1"))
    mapping = "# Spédition {{ .Values }}\r\nextends: DEMO\r\nxsd: ../xsd/a.xsd"
    (registry / "carriers/CHECKED.yml").write_bytes(mapping.encode())


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def await_mappings(replica, registry):
    """Until it runs these versions, and no other carrier."""
    wanted = mappings_in(registry)
    wait_for(
        lambda: (
            all(
                replica.metric("mapping_info", carrier=c, version=m.version)
                for c, m in wanted.items()
            )
            and replica.metric("mapping_info") == len(wanted)
        )
    )


def check(manifests, folder):
    """Run the hook where only the hooks before it exist."""
    job = find(manifests, "Job", "freightfeed-check")
    return Pod(hooks(manifests)[: hooks(manifests).index(job)], job, folder).run()


def test_no_change_to_the_registry_changes_a_pod(chart, registry):
    def workloads():
        return [m for m in render(example("everything"), chart) if m["kind"] == "Deployment"]

    before = workloads()
    edit(registry / "carriers/DEMO.yaml", "scac: DEMO", "scac: OMED")
    (registry / "carriers/SAP_IDOC.yaml").unlink()
    add_carrier_with_xsd(registry)
    assert workloads() == before != []


def test_a_rename_takes_status_one_edit_and_accept_and_no_restart(deployment, chart, registry):
    values = values_on(deployment)
    manifests = render(values, chart)
    pod = Pod(manifests, find(manifests, "Deployment"), deployment.folder / "pod")
    with pod as replica:
        replica.ready()
        assert deployment.deliver("usual", batch("usual", 20))["outcome"] == "published"
        held = deployment.deliver("renamed", batch("renamed", 20).replace(b"Total", b"Cost"))
        assert held["outcome"] == "held"
        assert "carriers/DEMO.yaml:" in freightfeed("status", held["delivery_id"], env=pod.env).out

        assert freightfeed("accept", held["delivery_id"], env=pod.env).status == 1

        edit(registry / "carriers/DEMO.yaml", "total_amount: Total", "total_amount: [Total, Cost]")
        edit(
            registry / "carriers/DEMO.yaml", "Total/@currency", "[Total/@currency, Cost/@currency]"
        )
        pod.update(render(values, chart))
        await_mappings(replica, registry)
        assert freightfeed("accept", held["delivery_id"], env=pod.env).status == 0
        assert deployment.outcome("renamed", 1)["outcome"] == "published"

        add_carrier_with_xsd(registry)
        (registry / "carriers/SAP_IDOC.yaml").unlink()
        pod.update(render(values, chart))
        await_mappings(replica, registry)
        assert deployment.deliver("other", b"<Other/>", "CHECKED")["reason"] == "schema_invalid"

        assert replica.logs("mapping_broken") == []
        copies = [p for p in pod.path("/etc/freightfeed/registry").iterdir() if not p.is_symlink()]
        assert len(copies) == 2
        for container in pod.running:
            container.process.send_signal(signal.SIGTERM)
            assert container.process.wait(60) == 0


def test_a_broken_mapping_stops_the_release(chart, registry, tmp_path):
    add_carrier_with_xsd(registry)
    assert check(render({}, chart), tmp_path / "good") == (0, "")
    (registry / "xsd/a.xsd").unlink()
    status, log = check(render({}, chart), tmp_path / "bad")
    assert (status, "carriers/CHECKED.yml:3" in log) == (2, True), log


def test_the_check_comes_before_an_install_or_upgrade_changes_anything():
    ordered = hooks(render(example("everything")))
    assert [(m["kind"], m["metadata"]["name"]) for m in ordered] == [
        ("ConfigMap", "freightfeed-check"),
        ("Job", "freightfeed-check"),
        ("Job", "freightfeed-topics"),
    ]
    events = [hook["metadata"]["annotations"]["helm.sh/hook"] for hook in ordered]
    assert events == ["pre-install,pre-upgrade,pre-rollback"] * 2 + ["pre-install,pre-upgrade"]
    assert "serviceAccountName" not in ordered[1]["spec"]["template"]["spec"]
    assert hooks(render({"registry": {"check": False}})) == []


def test_a_pod_keeps_its_mappings_until_every_config_map_of_an_upgrade_has_arrived(
    chart, registry, tmp_path
):
    def with_mappings(comment):
        for number in range(6):
            text = f"extends: DEMO\n# {number} {comment * 60_000}\n\n"
            (registry / f"carriers/C{number}.yaml").write_text(text)
        return render({"registry": {"check": False}}, chart), files_in(registry)

    (old, old_files), (new, new_files) = with_mappings("a"), with_mappings("b")
    workload = find(old, "Deployment")
    workload["spec"]["template"]["spec"]["containers"][0] |= {"command": ["true"], "args": []}
    pod = Pod(old, workload, tmp_path / "pod")
    with pod:
        log, current = pod.running[1].log_file, pod.path("/etc/freightfeed/registry/current")
        names = ("freightfeed", "freightfeed-mappings-2")
        for waits, sources in enumerate([(new, old), (old, new)], 1):
            pod.update([find(m, "ConfigMap", name) for m, name in zip(sources, names, strict=True)])
            wait_for(lambda waits=waits: log.read_text().count("waiting for the rest") == waits)
            assert files_in(current) == old_files
        pod.update(new)
        wait_for(lambda: "laid out" in log.read_text())
        assert files_in(current) == new_files


def test_an_empty_registry_is_refused(chart, registry):
    for mapping in (registry / "carriers").iterdir():
        mapping.unlink()
    done = helm("template", chart, values={})
    assert (done.returncode, "no mappings" in done.stderr) == (1, True)


def test_a_registry_too_large_for_a_config_map_is_checked_on_its_volume(chart, registry, tmp_path):
    (registry / "large.xsd").write_bytes(b" " * 2**20)
    assert "set registry.volume" in helm("template", chart, values={}).stderr
    (registry / "carriers/LATE.yaml").write_text("extends: nothing\n")
    volume = {"volume": {"hostPath": {"path": str(tmp_path)}}, "path": "checkout/registry"}
    manifests = render({"registry": volume}, chart)
    assert "ConfigMap" not in {manifest["kind"] for manifest in manifests}
    status, log = check(manifests, tmp_path / "pod")
    assert (status, "carriers/LATE.yaml:1" in log) == (2, True), log


def test_a_users_containers_fill_the_volume_for_every_pod_that_reads_mappings(registry, tmp_path):
    values = example("git-registry") | {"console": {"enabled": True}}
    manifests = render(values)
    for name in ("freightfeed", "freightfeed-console"):
        spec = find(manifests, "Deployment", name)["spec"]["template"]["spec"]
        assert spec["initContainers"] == values["registry"]["initContainers"]
        assert spec["containers"][1:] == values["registry"]["sidecars"]
    job = find(manifests, "Job", "freightfeed-check")["spec"]["template"]["spec"]
    assert len(job["containers"]) == 1  # A sidecar would never let it end.

    # In place of git-sync, which also publishes a checkout behind a link.
    script = 'mkdir "$2/a1" && cp -r "$1" "$2/a1/registry" && ln -s a1 "$2/current"'
    job["initContainers"][0] |= {"command": ["sh", "-c", script, "clone"]}
    job["initContainers"][0] |= {"args": [str(registry), "/git"]}
    job["initContainers"][0]["volumeMounts"].pop()  # Its /tmp would hide the test's.
    assert check(manifests, tmp_path / "pod") == (0, "")


def test_fixtures_and_hidden_files_stay_out_of_the_package(chart, registry, tmp_path):
    (registry / ".env").write_text("secret")
    programs.require("helm")
    programs.run(["helm", "package", chart, "--destination", tmp_path])
    with tarfile.open(next(tmp_path.glob("*.tgz"))) as package:
        folders = {name.split("/")[2] for name in package.getnames() if "/registry/" in name}
    assert "carriers" in folders
    assert not folders & {"fixtures", "formats", ".env"}
