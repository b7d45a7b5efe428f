"""The real service as processes, on topics of its own, watched as a subscriber would."""

import io
import json
import os
import shutil
import signal
import subprocess
import sys
import time
import urllib.error
import urllib.request
import uuid
from collections import defaultdict
from pathlib import Path

import fastavro
import psutil
from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec
from prometheus_client.parser import text_string_to_metric_families

from freightfeed.avro.schemas import SCHEMA_OF_TOPIC, load_schema
from tests.harness.commands import freightfeed
from tests.harness.programs import CHECKOUT


def wait_for(condition, seconds=60):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        time.sleep(0.02)
    return value


def has_ended(process):
    """Where nothing collects an orphan's exit status, it stays listed as a zombie."""
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Replica:
    def __init__(self, command, env, log_file):
        self.log_file = log_file
        outer = {k: v for k, v in os.environ.items() if not k.startswith("FREIGHTFEED_")}
        with log_file.open("wb") as log:
            self.process = subprocess.Popen(
                command, env=outer | env, cwd=CHECKOUT, stdin=subprocess.DEVNULL, stderr=log
            )

    def logs(self, event=None):
        """Fails if any line is not JSON."""
        lines = self.log_file.read_text().split("\n")[:-1]
        assert all(line.startswith("{") for line in lines), "\n".join(lines)
        return [line for line in map(json.loads, lines) if event in (None, line["event"])]

    @property
    def port(self):
        return wait_for(lambda: self.logs("starting"))[0]["http_port"]

    def get(self, path):
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{path}") as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def ready(self):
        def is_ready():
            assert self.process.poll() is None, self.log_file.read_text()
            return self.get("/readyz")[0] == 200

        wait_for(is_ready)
        return self

    def metric(self, name, **labels):
        """The sum of the series that have these labels."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics")[1])
            for sample in family.samples
            if sample.name == f"freightfeed_{name}" and labels.items() <= sample.labels.items()
        )

    def assert_metric(self, name, expected, **labels):
        """Counters move after the commit, so a subscriber may be ahead of them."""
        wait_for(lambda: self.metric(name, **labels) >= expected)
        assert self.metric(name, **labels) == expected

    def children(self):
        """The processes of its pool."""
        return psutil.Process(self.process.pid).children(recursive=True)

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(60) == 0, self.log_file.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()


class Deployment:
    """Has the carrier DEMO. `env` is what the service and the command line get."""

    def __init__(self, cluster, folder, partitions=2, *, quiet=False):
        self._quiet = quiet
        self.cluster = cluster
        self.folder = Path(folder)
        self.prefix = f"t{uuid.uuid4().hex[:10]}"
        self.inbox, self.spool = self.folder / "inbox", self.folder / "spool"
        self.carriers = self.folder / "registry" / "carriers"
        for path in (self.inbox, self.spool, self.carriers):
            path.mkdir(parents=True)
        shutil.copy(CHECKOUT / "tests/cases/registry/carriers/DEMO.yaml", self.carriers)
        self.env = {
            "FREIGHTFEED_BOOTSTRAP_SERVERS": cluster.bootstrap,
            "FREIGHTFEED_TOPIC_PREFIX": self.prefix,
            "FREIGHTFEED_REGISTRY": str(self.carriers.parent),
            "FREIGHTFEED_SOURCES": str(self.inbox),
            "FREIGHTFEED_SPOOL_DIR": str(self.spool),
            "FREIGHTFEED_HTTP_PORT": "0",
            "FREIGHTFEED_GRACE_SECONDS": "0.5",
            "FREIGHTFEED_KAFKA__SESSION_TIMEOUT_MS": "3000",
            "FREIGHTFEED_KAFKA__HEARTBEAT_INTERVAL_MS": "200",
        }
        self.partitions = partitions
        self.replicas = []
        self._client = {"bootstrap.servers": cluster.bootstrap, "log_level": 0}
        self.producer = Producer(self._client | {"enable.idempotence": True, "linger.ms": 0})
        self.admin = AdminClient(self._client)
        self._consumers = {}
        self._seen = defaultdict(list)

    def __enter__(self):
        created = self.cli("topics", "create", "--partitions", self.partitions)
        assert created.status == 0, created.err
        self.producer.list_topics(self.topic("arrivals"), timeout=30)
        return self

    def __exit__(self, *_):
        for replica in self.replicas:
            replica.kill()
            if not self._quiet:  # pytest shows it if the test failed.
                print(replica.log_file.read_text()[-6000:])
        for consumer in self._consumers.values():
            consumer.close()

    def topic(self, name):
        return f"{self.prefix}.{name}"

    def cli(self, *arguments):
        return freightfeed(*arguments, env=self.env)

    def start(self, module="freightfeed", **settings):
        """Start a replica. `max_depth=5` sets FREIGHTFEED_MAX_DEPTH."""
        env = self.env | {f"FREIGHTFEED_{k.upper()}": str(v) for k, v in settings.items()}
        log_file = self.folder / f"replica-{len(self.replicas)}.log"
        self.replicas.append(Replica([sys.executable, "-m", module, "run"], env, log_file))
        return self.replicas[-1]

    def add_carrier(self, carrier, text="extends: DEMO\n"):
        (self.carriers / f"{carrier}.yaml").write_text(text)

    def send(self, event, partition=0):
        value = event if isinstance(event, bytes | None) else json.dumps(event).encode()
        self.producer.produce(self.topic("arrivals"), value, partition=partition)
        assert self.producer.flush(60) == 0

    def announce(self, name, content=None, carrier="DEMO", **more):
        """Store the file if there is content, and announce it. Its trace id is its name."""
        if content is not None:
            (self.inbox / name).write_bytes(content)
        uri = (self.inbox / name).as_uri()
        self.send({"uri": uri, "carrier": carrier, "audit_trace_id": name} | more)

    def deliver(self, name, content=None, carrier="DEMO", **more):
        """Announce a file, and return the outcome of this announcement."""
        trace = more.get("audit_trace_id", name)
        earlier = len(self.outcomes(trace))
        self.announce(name, content, carrier, **more)
        return self.outcome(trace, earlier)

    def outcomes(self, trace_id):
        found = (d for d in self.read("deliveries") if d["audit_trace_id"] == trace_id)
        return sorted(found, key=lambda delivery: delivery["decided_at"])

    def outcome(self, trace_id, index=0):
        return wait_for(lambda: self.outcomes(trace_id)[index:])[0]

    def read(self, name):
        """All that a `read_committed` subscriber gets, decoded without the product's help."""
        if name not in self._consumers:
            options = {"group.id": "test", "isolation.level": "read_committed"}
            options |= {"enable.auto.commit": False, "fetch.wait.max.ms": 20}
            self._consumers[name] = Consumer(self._client | options)
            self._consumers[name].assign(
                [TopicPartition(self.topic(name), n, 0) for n in range(self.partitions)]
            )
        consumer, schema = (
            self._consumers[name],
            fastavro.parse_schema(load_schema(SCHEMA_OF_TOPIC[name])),
        )
        # A partition's marker may come a moment after another's, so wait for the true end.
        places = [TopicPartition(self.topic(name), n) for n in range(self.partitions)]
        ends = wait_for(lambda: self._ends(places))
        deadline = time.monotonic() + 5
        while True:
            messages = consumer.consume(1000, 0.01)
            for message in messages:
                if not message.error():
                    body = message.value()[10 if message.value()[0] else 5 :]
                    record = fastavro.schemaless_reader(io.BytesIO(body), schema)
                    self._seen[name].append(record | {"_message": message})
                    deadline = time.monotonic() + 5
            reached = consumer.position(places)
            if time.monotonic() > deadline or all(
                max(p.offset, 0) >= ends[p.partition] for p in reached
            ):
                return list(self._seen[name])

    def _ends(self, places):
        answers = self.admin.list_offsets(
            dict.fromkeys(places, OffsetSpec.latest()), request_timeout=5
        )
        try:
            return {place.partition: answer.result(60).offset for place, answer in answers.items()}
        except KafkaException:  # A leader is being chosen, and this client may never learn which.
            self.admin = AdminClient(self._client)

    def invoice_ids(self):
        return sorted(invoice["invoice_id"] for invoice in self.read("invoices"))
