"""The rendered pods, run on a broker that grants only the documented ACLs."""

import re
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

from confluent_kafka.admin import AclBinding, AclBindingFilter, AdminClient

from tests.harness import programs
from tests.harness.batches import batch
from tests.harness.broker import Cluster, free_port
from tests.harness.commands import freightfeed
from tests.harness.deployment import wait_for
from tests.helm.chart import find, render
from tests.helm.kubelet import Pod

AUTHORIZER = {
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "super.users": "User:ANONYMOUS",  # The plain listener, through which the test grants ACLs.
}
SOON = {"intervalSeconds": 0.1, "settleSeconds": 0}
RESOURCES = {"Topic": "TOPIC", "Group": "GROUP", "Transactional id": "TRANSACTIONAL_ID"}


def documented_acls(who, user):
    guide = (programs.CHECKOUT / "docs/deployment.md").read_text()
    rows = re.findall(rf"^\| {who} \| (.+) \| (.+) \| (.+) \|$", guide, re.MULTILINE)
    return [
        AclBinding(
            RESOURCES[resource],
            name.rstrip("*"),
            "PREFIXED" if name.endswith("*") else "LITERAL",
            f"User:{user}",
            "*",
            re.sub("(?<=.)(?=[A-Z])", "_", operation),
            "ALLOW",
        )
        for resource, names, operations in rows
        for name in re.findall("`(.+?)`", names)
        for operation in operations.split(", ")
    ]


def grant(cluster, *roles):
    """The user gets these roles' rows of the table, and loses all others."""
    admin = AdminClient({"bootstrap.servers": cluster.bootstrap})
    wanted = {acl for who in roles for acl in documented_acls(who, cluster.sasl_username)}
    anything = AclBindingFilter("ANY", None, "ANY", None, None, "ANY", "ANY")

    def granted():
        return set(admin.describe_acls(anything).result())

    before = granted()
    answers = list(admin.create_acls(list(wanted)).values())
    for acl in before - wanted:
        answers += admin.delete_acls([AclBindingFilter(**vars_of(acl))]).values()
    for answer in answers:
        answer.result()
    wait_for(lambda: granted() == wanted)


def vars_of(acl):
    names = ("restype", "name", "resource_pattern_type", "principal", "host", "operation")
    return {name: getattr(acl, name) for name in (*names, "permission_type")}


def values_for(cluster, inbox):
    properties = cluster.sasl_config | {"ssl.ca.location": "/etc/freightfeed/secrets/ca/ca.crt"}
    del properties["sasl.password"]
    return {
        "kafka": {
            "bootstrapServers": cluster.sasl_bootstrap,
            "properties": properties,
            "secretProperties": {"sasl.password": {"name": "kafka", "key": "password"}},
        },
        "subscriberGroups": ["payments"],
        "secretMounts": ["ca"],
        "sources": ["/mnt/inbox"],
        "extraVolumes": [{"name": "inbox", "hostPath": {"path": str(inbox)}}],
        "extraVolumeMounts": [{"name": "inbox", "mountPath": "/mnt/inbox"}],
        "http": {"host": "127.0.0.1", "port": free_port()},
        "settings": {"max_file_bytes": 2**33, "key_pattern": "^(?P<carrier>[^$]+)/.*$"},
        "topics": {"create": True, "partitions": 2},
        "watch": {"roots": [{"name": "a", "root": "/mnt/inbox", "carrier": "DEMO"} | SOON]},
        "console": {"enabled": True, "port": free_port(), "url": "https://freight.example.com"},
    }


def test_the_rendered_pods_work_with_the_documented_acls(tmp_path):
    programs.require("helm", "java", "mvn")
    with Cluster(tmp_path / "kafka", properties=AUTHORIZER) as cluster:
        values = values_for(cluster, tmp_path / "inbox")
        manifests = render(values)
        secrets = {
            "kafka": {"password": cluster.sasl_password},
            "ca": {"ca.crt": cluster.ca_file.read_text()},
        }

        def pod_of(kind, name):
            return Pod(manifests, find(manifests, kind, name), tmp_path / name, secrets)

        job, pod = pod_of("Job", "freightfeed-topics"), pod_of("Deployment", "freightfeed")
        assert pod.env["FREIGHTFEED_KEY_PATTERN"] == values["settings"]["key_pattern"]

        grant(cluster, "Topic creation")
        status, log = job.run()
        assert status == 0, log

        grant(cluster, "Watch")
        assert_announces(pod_of("Deployment", "freightfeed-watch-a"))

        grant(cluster, "Service")
        with pod as replica:
            assert_serves(pod, replica.ready())
            replica.assert_metric("open_deliveries", 2)
            replica.assert_metric("invoices_total", 20)
            wait_for(lambda: 'subscriber_waiting_seconds{group="pay' in replica.get("/metrics")[1])
            [held] = [line["delivery_id"] for line in replica.logs("held")]
            assert held in execute(pod, "status").out
            execute(pod, "release", held)
            replica.stop()

        grant(cluster, "Operator")
        execute(pod, "submit", pod.path("/mnt/inbox/a-good"), "--carrier", "DEMO")
        assert len(execute(pod, "tail", "invoices").records) == 40
        assert held[:12] in execute(pod, "find", "b-0", "--carrier", "DEMO").out
        assert "DEMO" in execute(pod, "status").out

        grant(cluster, "Console")
        assert_shows(pod_of("Deployment", "freightfeed-console"), held)


def assert_serves(pod, replica):
    ports = {port["name"]: port["containerPort"] for port in pod.container["ports"]}
    for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
        request = pod.container[probe]["httpGet"]
        assert ports[request["port"]] == replica.port
        assert replica.get(request["path"]) == (200, "ok\n")


def execute(pod, *command):
    done = freightfeed(*command, env=pod.env)
    assert done.status == 0, done.err
    return done


def assert_announces(pod):
    inbox = pod.path("/mnt/inbox")
    (inbox / "a-good").write_bytes(batch("a", 20))
    (inbox / "b-held").write_bytes(batch("b", 20).replace(b"Total", b"Cost"))
    (inbox / "c-cut").write_bytes(b"<Batch>")
    with pod as watch:
        wait_for(lambda: watch.metric("watch_last_scan_timestamp_seconds"))
        watch.assert_metric("watch_announced_total", 3)
        assert_serves(pod, watch)
        watch.stop()
    assert "c-cut" in execute(pod, "watch", inbox, "--dry-run", "--carrier", "DEMO").out


def assert_shows(pod, delivery):
    [port] = pod.container["ports"]

    def get(path, host):
        url = f"http://127.0.0.1:{port['containerPort']}{path}"
        try:
            with urlopen(Request(url, headers={"Host": host})) as response:
                return response.status, response.read().decode()
        except HTTPError as error:
            return error.code, ""
        except URLError:  # It is still starting.
            return None, ""

    with pod:
        wait_for(lambda: "b-held" in get(f"/deliveries/{delivery}", "freight.example.com")[1])
        # Each topic is read by its own thread, so the baseline may come after the delivery.
        service_host = "freightfeed-console.audit.svc"
        wait_for(lambda: "total_amount" in get("/carriers/DEMO", service_host)[1])
        assert get(pod.container["readinessProbe"]["httpGet"]["path"], "10.0.0.7")[0] == 200
        assert get("/", "other.example.com")[0] >= 400
