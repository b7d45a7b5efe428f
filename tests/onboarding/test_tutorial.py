"""The commands of docs/tutorial.md give the output that the page shows, on real Kafka."""

import doctest
import os
import re
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack
from pathlib import Path

from tests.harness.programs import CHECKOUT

PAGE = (CHECKOUT / "docs/tutorial.md").read_text()
# The page tells its reader to run these again if the service has not caught up.
REPEATABLE = ("freightfeed status", "freightfeed accept")
# A delivery's id depends on its file's path, so the reader's differs from the page's.
DELIVERY_ID = re.compile(r"\b[0-9a-f]{24}\b")


def steps():
    """Each command on the page, with the output that is shown below it."""
    for block in re.findall(r"```console\n(.*?)```", PAGE, re.DOTALL):
        yield from re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE)


def matches(shown, printed):
    options = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(DELIVERY_ID.sub("...", shown), printed, options)


def test_the_tutorial_leads_from_a_folder_of_files_to_the_amount_owed(cluster, tmp_path):
    env = {name: value for name, value in os.environ.items() if not name.startswith("FREIGHTFEED_")}
    env |= {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}",
        "FREIGHTFEED_BOOTSTRAP_SERVERS": cluster.bootstrap,
        "FREIGHTFEED_TOPIC_PREFIX": f"t{uuid.uuid4().hex[:10]}",
        "FREIGHTFEED_HTTP_PORT": "0",
    }
    folder = tmp_path / "tutorial"
    _activate, copy, _cd = re.search(r"```sh\n(.*?)```", PAGE, re.DOTALL)[1].splitlines()
    subprocess.run([*copy.split()[:-1], folder], cwd=CHECKOUT, check=True)

    def start(command):
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(["bash", "-c", f"exec {command}"], cwd=folder, env=env, **output)

    on_page, own_id = DELIVERY_ID.search(PAGE)[0][:6], ""
    with ExitStack() as background:
        for command, shown in steps():
            if command.endswith("&"):
                service = background.enter_context(start(command.removesuffix("&")))
                background.callback(service.terminate)
                continue
            deadline = time.monotonic() + (60 if command.startswith(REPEATABLE) else 0)
            while True:
                process = start(command.replace(on_page, own_id))
                printed, _ = process.communicate()
                if process.returncode == 0 and matches(shown, printed):
                    break
                assert time.monotonic() < deadline, f"$ {command}\n{printed}"
            if DELIVERY_ID.search(shown):
                own_id = DELIVERY_ID.search(printed)[0][:6]
    assert (service.returncode, printed) == (0, "930\n")
