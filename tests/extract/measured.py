"""A program that reads one file under a memory cap, and prints how it went and its memory."""

import re
import resource
import sys
from pathlib import Path

from freightfeed.delivery.local import extract
from freightfeed.errors import Refusal
from freightfeed.limits import MIB, Limits
from freightfeed.mapping.registry import load_mapping


def peak_mib():
    # Unlike ru_maxrss, this does not start from the parent's peak.
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) // 1024


resource.setrlimit(resource.RLIMIT_AS, (1024 * MIB, 1024 * MIB))
mapping = load_mapping(Path(sys.argv[2]))
before = peak_mib()
with Path(sys.argv[1]).open("rb") as stored:
    try:
        with extract(stored, "file:///large", mapping, Limits(max_file_bytes=96 * MIB)) as read:
            outcome = f"records={read[0].records}"
    except Refusal as refusal:
        outcome = str(refusal)
print(peak_mib() - before, outcome)
