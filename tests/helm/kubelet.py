"""Running a rendered pod's containers as processes, with volumes kept as a kubelet keeps them."""

import base64
import os
import shutil
import sys
import tempfile
from pathlib import Path

from tests.harness.deployment import Replica


def publish(folder, files):
    """Put the files in a new folder behind the link `..data`, and delete the old folder."""
    data = folder / "..data"
    old = data.resolve() if data.is_symlink() else None
    new = Path(tempfile.mkdtemp(prefix="..2026_", dir=folder))
    for name, content in files.items():
        (new / name).write_bytes(content)
    (folder / "..data_tmp").symlink_to(new.name)
    (folder / "..data_tmp").replace(data)
    for name in files:
        if not (folder / name).is_symlink():
            (folder / name).symlink_to(f"..data/{name}")
    for gone in [link for link in folder.iterdir() if not link.exists()]:
        gone.unlink()
    if old:
        shutil.rmtree(old)


class Pod:
    """Its volumes lie under `root`, or at their hostPath, and paths to them are moved there."""

    def __init__(self, manifests, workload, root, secrets=None):
        self.root, self._secrets = root, secrets
        self._spec = workload["spec"]["template"]["spec"]
        self.container, *self._sidecars = self._spec["containers"]
        self._folders = {
            volume["name"]: Path(volume.get("hostPath", {}).get("path", root / volume["name"]))
            for volume in self._spec["volumes"]
        }
        for folder in (root, *self._folders.values()):
            folder.mkdir(parents=True, exist_ok=True)
        self.update(manifests)
        self.env = self._environment(self.container)
        self.running = []

    def initialise(self):
        """Run the init containers to their ends."""
        for container in self._spec.get("initContainers", ()):
            init = self._start(container)
            assert init.process.wait(60) == 0, init.log_file.read_text()

    def __enter__(self):
        self.initialise()
        self.running = [self._start(each) for each in (self.container, *self._sidecars)]
        return self.running[0]

    def __exit__(self, *_):
        for each in self.running:
            each.kill()
            print(each.log_file.read_text()[-6000:])  # pytest shows it if the test fails.

    def run(self):
        """A Job's exit status and log."""
        with self as job:
            return job.process.wait(60), job.log_file.read_text()

    def update(self, manifests):
        """What a kubelet does for a running pod, some time after an upgrade."""
        for volume in self._spec["volumes"]:
            if files := self._files(volume, manifests):
                publish(self._folders[volume["name"]], files)

    def path(self, inside, container=None):
        for mount in (container or self.container)["volumeMounts"]:
            if Path(inside).is_relative_to(mount["mountPath"]):
                return self._folders[mount["name"]] / os.path.relpath(inside, mount["mountPath"])
        return None

    def _start(self, container):
        entry_point = [str(Path(sys.executable).with_name("freightfeed"))]
        command = [word.replace("$$", "$") for word in container.get("command", entry_point)]
        command += [self._moved(word, container) for word in container.get("args", ())]
        return Replica(
            command, self._environment(container), self.root / f"{container['name']}.log"
        )

    def _moved(self, text, container):
        text = text.replace("$$", "$")
        return str(self.path(text, container) or text)

    def _environment(self, container):
        found = {}
        for variable in container.get("env", ()):
            if reference := variable.get("valueFrom", {}).get("secretKeyRef"):
                found[variable["name"]] = self._secrets[reference["name"]][reference["key"]]
            else:
                found[variable["name"]] = self._moved(variable["value"], container)
        return found

    def _files(self, volume, manifests):
        if "secret" in volume:
            secret = self._secrets[volume["secret"]["secretName"]]
            return {key: text.encode() for key, text in secret.items()}
        existing = {m["metadata"]["name"]: m for m in manifests if m["kind"] == "ConfigMap"}
        files = {}
        for source in volume.get("projected", {}).get("sources", [volume]):
            if wanted := source.get("configMap"):
                assert "items" not in wanted
                assert wanted["name"] in existing or wanted.get("optional")
                found = existing.get(wanted["name"], {})
                files |= {key: text.encode() for key, text in found.get("data", {}).items()}
                files |= {k: base64.b64decode(v) for k, v in found.get("binaryData", {}).items()}
        return files
