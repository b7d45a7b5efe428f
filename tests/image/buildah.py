"""Building the Dockerfile and running its image, as root and without a container engine."""

import json
import os
import shutil
import ssl
from pathlib import Path

from tests.harness import programs

STORE = programs.CHECKOUT / ".cache" / "image"
TAG = "localhost/freightfeed:test"
_NAMES = "{{.Name}}:{{.Tag}}"
# The chart's pod: a read-only root, no capabilities, and only /tmp and the spool to write to.
CONFINE = """
root=$1 user=$2 registry=$3 inbox=$4; shift 4
mount --bind "$root" "$root"
mkdir -p "$root/etc/freightfeed/registry" "$root/mnt/inbox"
mount --bind -o ro "$registry" "$root/etc/freightfeed/registry"
mount --bind -o ro "$inbox" "$root/mnt/inbox"
mount -t proc proc "$root/proc"
mount --rbind /dev "$root/dev"
for folder in tmp var/spool/freightfeed; do mount -t tmpfs -o mode=1777 none "$root/$folder"; done
mount -o remount,bind,ro "$root"
exec chroot "$root" setpriv --reuid "$user" --regid "$user" --clear-groups --no-new-privs \
  --bounding-set -all env --ignore-environment "$@"
"""


def buildah(*arguments):
    store = ["--root", STORE / "store", "--runroot", STORE / "run", "--storage-driver", "vfs"]
    return programs.run(["env", "BUILDAH_ISOLATION=chroot", "buildah", *store, *arguments]).strip()


def make_debian_bases():
    """Debian 12, which has Python 3.11, under the names of the Dockerfile's two base images."""
    programs.require("debootstrap")
    root = STORE / "debian"
    shutil.rmtree(root, ignore_errors=True)
    packages = "--include=python3,python3-venv,python3-pip,ca-certificates"
    programs.run(["debootstrap", "--variant=minbase", packages, "bookworm", root])
    # Like the real base images, it has `python`, and a pip that may install packages.
    (root / "usr/bin/python").symlink_to("python3")
    (root / "usr/lib/python3.11/EXTERNALLY-MANAGED").unlink()
    # pip trusts what this machine trusts, which matters behind a proxy.
    trusted = Path("etc/ssl/certs/ca-certificates.crt")
    shutil.copy(ssl.get_default_verify_paths().cafile or "/" / trusted, root / trusted)
    container = buildah("from", "scratch")
    buildah("add", container, root, "/")
    path = "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
    buildah("config", "--env", path, "--env", f"PIP_CERT=/{trusted}", container)
    buildah("commit", container, "localhost/python:3.11-slim")
    install = (
        "apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev python3-dev"
    )
    buildah("run", container, "--", "sh", "-c", install)
    buildah("commit", "--rm", container, "localhost/python:3.11")
    shutil.rmtree(root)


class Image:
    """With IMAGE_BASES=debian, the base images are made here instead of being pulled."""

    def __enter__(self):
        programs.require("buildah", "unshare")
        assert os.geteuid() == 0, "building and running the image needs root"
        pull = []
        if os.environ.get("IMAGE_BASES") == "debian":
            pull = ["--pull-never"]
            if "localhost/python:3.11" not in buildah("images", "-n", "--format", _NAMES).split():
                make_debian_bases()
        buildah("build", *pull, "--tag", TAG, programs.CHECKOUT)
        self._config = json.loads(buildah("inspect", "--type", "image", TAG))["OCIv1"]["config"]
        self._container = buildah("from", "--pull-never", TAG)
        self._root = buildah("mount", self._container)
        return self

    def __exit__(self, *_):
        buildah("rm", self._container)
        buildah("rmi", TAG)

    def command(self, registry, inbox, env, program=None):
        """Runs `program`, or else the image's own command, as its user and with its variables."""
        variables = [*self._config["Env"], *(f"{name}={value}" for name, value in env.items())]
        program = program or self._config["Entrypoint"] + self._config["Cmd"]
        places = [self._root, self._config["User"], registry, inbox]
        return ["unshare", "--mount", "sh", "-ec", CONFINE, "sh", *places, *variables, *program]
