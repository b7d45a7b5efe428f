"""One invoice in each built-in format, written for these tests."""

import re
from pathlib import Path

FOLDER = Path(__file__).parent / "samples"
FORMATS = sorted(path.stem for path in FOLDER.glob("*.xml"))


def sample(name, *changes):
    """`changes` are texts in pairs: one that is there, and what replaces it everywhere."""
    return _changed(FOLDER / f"{name}.xml", changes)


def raw_sample(name, *changes):
    """A file of raw EDIFACT or X12, whose count of segments stays right after the changes."""
    text = _changed(FOLDER / "edi" / f"{name}.edi", changes)
    record = re.search(r"(?ms)^(?:UNH|ST)\W.*^(UNT|SE)\W", text)[0]
    count = len(re.findall(r"(?<!\?)['~]", record)) + 1
    return re.sub(r"(?m)^(UNT\+|SE\*)\d+", rf"\g<1>{count}", text)


def _changed(path, changes):
    text = path.read_text(encoding="utf-8")
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text, old
        text = text.replace(old, new)
    return text
