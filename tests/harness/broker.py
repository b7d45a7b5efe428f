"""Real Apache Kafka on loopback. `python -m tests.harness.broker` runs one on port 9092."""

import base64
import contextlib
import random
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.harness import programs

_STORE_PASSWORD = "test-only"
_STARTED = b"Kafka Server started"
_LOGGING = """\
appender.out.type=Console
appender.out.name=out
appender.out.layout.type=PatternLayout
appender.out.layout.pattern=%d %p %c{1} %m%n
rootLogger.level=warn
rootLogger.appenderRef.out.ref=out
logger.started.name=kafka.server.KafkaRaftServer
logger.started.level=info
logger.refused.name=org.apache.kafka.common.network.Selector
logger.refused.level=info
"""
# Below the range that the kernel gives to clients, one of which could otherwise take a
# stopped server's port.
_PORTS = (15000, 32000)
_given_ports = set()


def is_free(port):
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


def free_port():
    while True:
        # Not the global generator: seeded test processes would all pick the same ports.
        port = random.SystemRandom().randrange(*_PORTS)
        if port not in _given_ports and is_free(port):
            _given_ports.add(port)
            return port


class Cluster:
    """Nodes are numbered from 0. `properties` override the brokers' own.

    `plug_ins` is a folder of classes for them.
    """

    sasl_username = "freightfeed"
    sasl_password = "broker-test-password"

    def __init__(self, folder, nodes=1, *, port=None, properties=None, heap="512m", plug_ins=""):
        self.folder = Path(folder)
        self.nodes = range(nodes)
        self.replication = min(nodes, 3)
        self.ca_file = self.folder / "ca.pem"
        self._properties = properties or {}
        self._java = programs.java(heap)
        self._java[-1] += f":{plug_ins}" if plug_ins else ""
        self._processes = {}
        self._ports = [
            {
                name: free_port()
                for name in ("PLAINTEXT", "SASL_SSL", "SASL_PLAINTEXT", "CONTROLLER")
            }
            for _ in self.nodes
        ]
        if port:
            self._ports[0]["PLAINTEXT"] = port
        self.bootstrap = self._addresses("PLAINTEXT")
        self.sasl_bootstrap_without_tls = self._addresses("SASL_PLAINTEXT")
        self.sasl_bootstrap = self._addresses("SASL_SSL")

    @property
    def sasl_config(self):
        """The librdkafka properties that go with `sasl_bootstrap`."""
        return {
            "security.protocol": "SASL_SSL",
            "sasl.mechanism": "PLAIN",
            "sasl.username": self.sasl_username,
            "sasl.password": self.sasl_password,
            "ssl.ca.location": str(self.ca_file),
        }

    def __enter__(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "log4j2.properties").write_text(_LOGGING)
        cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        with ThreadPoolExecutor() as pool:
            steps = [pool.submit(self._format, node, cluster_id) for node in self.nodes]
            self._make_certificate()
            for step in steps:
                step.result()
        with contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            # No node is ready until a majority of the controllers runs.
            for node in self.nodes:
                self.start(node, wait=False)
            for node in self.nodes:
                self.wait_for(node)
            on_failure.pop_all()
        return self

    def __exit__(self, *_):
        for node in list(self._processes):
            self.kill(node)

    def kill(self, node=0):
        """End a node as a crash would. Its data stays."""
        process = self._processes.pop(node)
        process.kill()
        process.wait()

    def stop(self, node=0):
        """End a node cleanly, so that it first hands on what it leads and coordinates."""
        self._processes[node].terminate()
        self._processes[node].wait(120)
        del self._processes[node]

    @contextlib.contextmanager
    def frozen(self, node=0):
        """Its connections stay open, and nothing answers on them."""
        self._processes[node].send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._processes[node].send_signal(signal.SIGCONT)

    def start(self, node=0, *, wait=True):
        """Start a node that is not running, on its own ports and data."""
        assert node not in self._processes, f"node {node} is running"
        logging = f"-Dlog4j2.configurationFile={self.folder / 'log4j2.properties'}"
        with self.log_file(node).open("wb") as log:
            self._processes[node] = subprocess.Popen(
                [*self._java, logging, "kafka.Kafka", self._config_file(node)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        if wait:
            self.wait_for(node)

    def wait_for(self, node):
        deadline = time.monotonic() + 180
        while _STARTED not in (log := self.log_file(node).read_bytes()):
            if self._processes[node].poll() is not None or time.monotonic() > deadline:
                tail = log[-4000:].decode(errors="replace")
                raise RuntimeError(f"Kafka node {node} did not start:\n{tail}")
            time.sleep(0.1)

    def log_file(self, node):
        return self.folder / f"node-{node}.log"

    def _config_file(self, node):
        return self.folder / f"node-{node}.properties"

    def _addresses(self, listener):
        return ",".join(f"127.0.0.1:{ports[listener]}" for ports in self._ports)

    def _format(self, node, cluster_id):
        config = self._config_file(node)
        config.write_text("".join(f"{key}={value}\n" for key, value in self._config(node).items()))
        tool = ["kafka.tools.StorageTool", "format", f"--cluster-id={cluster_id}", "-c", config]
        programs.run([*self._java, *tool])

    def _make_certificate(self):
        keytool = ["keytool", "-keystore", self.folder / "broker.p12", "-alias", "broker"]
        keytool += ["-storepass", _STORE_PASSWORD, *(f"-J{flag}" for flag in programs.QUICK_START)]
        subject = ["-dname", "CN=localhost", "-ext", "san=ip:127.0.0.1,dns:localhost"]
        programs.run([*keytool, "-genkeypair", "-keyalg", "EC", *subject])
        programs.run([*keytool, "-exportcert", "-rfc", "-file", self.ca_file])

    def _config(self, node):
        in_sync = max(1, self.replication - 1)
        users = "org.apache.kafka.common.security.plain.PlainLoginModule required "
        users += f'user_{self.sasl_username}="{self.sasl_password}";'
        return {
            "process.roles": "broker,controller",
            "node.id": node,
            "log.dirs": self.folder / f"node-{node}",
            "controller.quorum.voters": ",".join(
                f"{voter}@127.0.0.1:{self._ports[voter]['CONTROLLER']}" for voter in self.nodes
            ),
            "controller.listener.names": "CONTROLLER",
            "listeners": ",".join(
                f"{name}://127.0.0.1:{port}" for name, port in self._ports[node].items()
            ),
            "listener.security.protocol.map": ",".join(
                f"{name}:{name.replace('CONTROLLER', 'PLAINTEXT')}" for name in self._ports[node]
            ),
            "sasl.enabled.mechanisms": "PLAIN",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": users,
            "listener.name.sasl_plaintext.plain.sasl.jaas.config": users,
            "ssl.keystore.type": "PKCS12",
            "ssl.keystore.location": self.folder / "broker.p12",
            "ssl.keystore.password": _STORE_PASSWORD,
            "auto.create.topics.enable": "false",
            "default.replication.factor": self.replication,
            "min.insync.replicas": in_sync,
            "offsets.topic.replication.factor": self.replication,
            "offsets.topic.num.partitions": self.replication,
            "transaction.state.log.replication.factor": self.replication,
            "transaction.state.log.num.partitions": self.replication,
            "transaction.state.log.min.isr": in_sync,
            "transaction.abort.timed.out.transaction.cleanup.interval.ms": 500,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            # A killed node cannot register again, or lose its partitions, until its session ends.
            "broker.heartbeat.interval.ms": 500,
            "broker.session.timeout.ms": 4000,
            "log.cleaner.dedupe.buffer.size": 8 * 1024 * 1024,
            "log.index.size.max.bytes": 1024 * 1024,
            **self._properties,
        }


def main():
    if absent := programs.missing("java", "mvn"):
        sys.exit(f"The broker needs {' and '.join(absent)} on the PATH (Java 17 or later).")
    if not is_free(9092):
        sys.exit("Port 9092 is in use.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print("Starting Apache Kafka. The first run fetches its jars.", flush=True)
    with (
        contextlib.suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory(prefix="freightfeed-broker-") as folder,
        Cluster(folder, port=9092) as cluster,
    ):
        print(f"Kafka is ready on {cluster.bootstrap}. Ctrl-C stops it and drops its data.")
        sys.stdout.flush()
        signal.pause()


if __name__ == "__main__":
    main()
