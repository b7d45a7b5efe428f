"""A real etcd, API server and controller manager on loopback. Nothing here runs pods."""

import json
import os
import secrets
import ssl
import subprocess
import urllib.request
from contextlib import ExitStack, suppress
from pathlib import Path

from tests.harness import programs
from tests.harness.broker import free_port
from tests.harness.deployment import wait_for

PROGRAMS = ("etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "openssl")
_CONTROLLERS = "deployment,replicaset,job,serviceaccount,garbagecollector,resourcequota"


class Kubernetes:
    """Give `env` to every client, so that none reaches a cluster of the developer's."""

    def __init__(self, folder):
        programs.require(*PROGRAMS)
        self.folder = Path(folder)
        self.kubeconfig = self.folder / "kubeconfig"
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("HELM_")}
        self.env |= {"KUBECONFIG": str(self.kubeconfig), "KUBECACHEDIR": str(self.folder / "cache")}
        self.env["GOGC"] = "400"  # These programs then spend much less time collecting garbage.
        self._port, self._token = free_port(), secrets.token_hex()
        self._url = f"https://127.0.0.1:{self._port}"
        self._processes = {}

    def __enter__(self):
        with ExitStack() as on_failure:
            on_failure.push(self)
            self._write_credentials()
            self._start_api_server(self._start_etcd())
            wait_for(self._is_ready)
            self._start(
                "kube-controller-manager",
                kubeconfig=self.kubeconfig,
                controllers=_CONTROLLERS,
                secure_port=0,
                leader_elect="false",
            )
            on_failure.pop_all()
        return self

    def __exit__(self, *_):
        for process in self._processes.values():
            process.kill()
            process.wait()

    def request(self, path, body=None, method=None):
        """The answer's JSON. A PATCH is a merge patch."""
        kind = "merge-patch+json" if method == "PATCH" else "json"
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": f"application/{kind}"}
        data = body and json.dumps(body).encode()
        request = urllib.request.Request(self._url + path, data, headers, method=method)
        with urllib.request.urlopen(request, context=self._tls, timeout=30) as response:
            return json.load(response)

    def _write_credentials(self):
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        command += " -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        certificate = self.folder / "tls.crt"
        programs.run([*command.split(), "-keyout", self.folder / "tls.key", "-out", certificate])
        self._tls = ssl.create_default_context(cafile=certificate)
        (self.folder / "tokens.csv").write_text(f"{self._token},admin,admin,system:masters\n")
        cluster = {"server": self._url, "certificate-authority": str(certificate)}
        config = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": self._token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        self.kubeconfig.touch(0o600)
        self.kubeconfig.write_text(json.dumps(config))

    def _start_etcd(self):
        clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self._start(
            "etcd",
            data_dir="etcd",
            listen_client_urls=clients,
            advertise_client_urls=clients,
            listen_peer_urls=peers,
            initial_advertise_peer_urls=peers,
            initial_cluster=f"default={peers}",
            unsafe_no_fsync="true",
        )
        return clients

    def _start_api_server(self, etcd):
        self._start(
            "kube-apiserver",
            etcd_servers=etcd,
            bind_address="127.0.0.1",
            advertise_address="127.0.0.1",
            endpoint_reconciler_type="none",  # It would refuse to advertise a loopback address.
            secure_port=self._port,
            tls_cert_file="tls.crt",
            tls_private_key_file="tls.key",
            token_auth_file="tokens.csv",
            authorization_mode="RBAC",
            enable_priority_and_fairness="false",
            service_cluster_ip_range="10.0.0.0/24",
            service_account_issuer=self._url,
            service_account_key_file="tls.crt",
            service_account_signing_key_file="tls.key",
        )

    def _start(self, program, **options):
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        with (self.folder / f"{program}.log").open("wb") as log:
            self._processes[program] = subprocess.Popen(
                [program, *flags], cwd=self.folder, env=self.env, stdout=log, stderr=log
            )

    def _is_ready(self):
        for program, process in self._processes.items():
            assert process.poll() is None, (self.folder / f"{program}.log").read_text()[-3000:]
        with suppress(OSError):
            return self.request("/api/v1/namespaces/default")
        return False
