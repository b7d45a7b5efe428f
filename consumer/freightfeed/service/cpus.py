"""How many CPUs this process may use. In a container, that is seldom all that it can see."""

import math
import os
from contextlib import suppress
from pathlib import Path


def usable_cpus(cgroups: Path = Path("/sys/fs/cgroup")) -> int:
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    version_1 = [cgroups / "cpu" / f"cpu.cfs_{name}_us" for name in ("quota", "period")]
    counts = [visible or 1]
    for files in ([cgroups / "cpu.max"], version_1):
        with suppress(OSError, ValueError):  # Without a limit, the quota is "max" or -1.
            quota, period = map(int, " ".join(file.read_text() for file in files).split())
            counts += [math.ceil(quota / period)] * (quota > 0)
    return min(counts)
