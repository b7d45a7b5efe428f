"""One invoice in each built-in format, written for these tests."""

from pathlib import Path

FOLDER = Path(__file__).parent / "samples"
FORMATS = sorted(path.stem for path in FOLDER.glob("*.xml"))


def sample(name, *changes):
    """`changes` are texts in pairs: one that is there, and what replaces it everywhere."""
    xml = (FOLDER / f"{name}.xml").read_text(encoding="utf-8")
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in xml, old
        xml = xml.replace(old, new)
    return xml
