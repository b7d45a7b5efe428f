"""What a node does for the pods on a real API server, as far as Helm can tell."""

import threading
from collections import defaultdict
from contextlib import suppress
from urllib.error import HTTPError

from tests.helm.kubelet import Pod

# Ready since long ago, so that no test waits for a Deployment's minReadySeconds.
RUNNING = {
    "phase": "Running",
    "conditions": [
        {"type": "Ready", "status": "True", "lastTransitionTime": "2020-01-01T00:00:00Z"}
    ],
}


class Node:
    """It runs the Job that checks mappings on the API server's ConfigMaps, and reports the result.

    The other pods need Kafka, and test_pods.py runs them. Here they succeed or are ready at once.
    """

    def __init__(self, kubernetes):
        self._kubernetes = kubernetes
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._serve)
        self.last_check = None
        """The log of the latest check."""

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._thread.join()

    def pod(self, found):
        """The processes of a pod that the API server has."""
        metadata = found["metadata"]
        listed = self._kubernetes.request(f"/api/v1/namespaces/{metadata['namespace']}/configmaps")
        config_maps = [each | {"kind": "ConfigMap"} for each in listed["items"]]
        folder = self._kubernetes.folder / metadata["uid"]
        empty_secrets = defaultdict(lambda: defaultdict(str))
        return Pod(config_maps, {"spec": {"template": found}}, folder, empty_secrets)

    def _serve(self):
        while not self._stopping.wait(0.1):
            pending = self._kubernetes.request("/api/v1/pods?fieldSelector=status.phase=Pending")
            for pod in pending["items"]:
                path = "/api/v1/namespaces/{namespace}/pods/{name}/status".format(**pod["metadata"])
                status = self._status(pod)
                with suppress(HTTPError):  # The pod was deleted meanwhile.
                    self._kubernetes.request(path, {"status": status}, "PATCH")

    def _status(self, pod):
        if pod["spec"]["restartPolicy"] == "Always":
            return RUNNING
        status = 0
        if pod["metadata"]["labels"]["app.kubernetes.io/component"] == "check":
            status, self.last_check = self.pod(pod).run()
        return {"phase": "Failed" if status else "Succeeded"}
