"""Compiles the modules that run for every invoice with mypyc. A plain build leaves this out.

Set HATCH_BUILD_HOOKS_ENABLE=true to build a wheel with it, which needs a C compiler.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Compile(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        # In a copy, since compiled modules would hide later edits to the source beside them.
        self._folder = folder = Path(tempfile.mkdtemp())
        shutil.copytree(Path(self.root, "consumer/freightfeed"), folder / "freightfeed")
        files = [f"freightfeed/{module}.py" for module in self.config["modules"]]
        settings = f"--config-file={Path(self.root, 'pyproject.toml')}"
        subprocess.run([sys.executable, "-m", "mypyc", settings, *files], cwd=folder, check=True)
        for library in (*folder.glob("*.so"), *folder.glob("freightfeed/**/*.so")):
            build_data["force_include"][str(library)] = str(library.relative_to(folder))
        build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if version != "editable":
            shutil.rmtree(self._folder)
