import re

import pytest

from freightfeed.sources.folder import carrier_of

DEFAULT = r"^(?P<carrier>[^/]+)/"


@pytest.mark.parametrize(
    ("prefix", "name", "pattern", "carrier"),
    [
        ("", "DEMO/2026/a.xml", DEFAULT, "DEMO"),
        ("", "a.xml", DEFAULT, ""),
        ("edi/", "DEMO/a.xml", DEFAULT, "DEMO"),
        ("edi/", "a.xml", DEFAULT, ""),
        ("edi/", "DEMO/a.xml", r"^edi/(?P<carrier>[^/]+)/", "DEMO"),
        ("edi/DEMO/", "2026/a.xml", r"^edi/(?P<carrier>[^/]+)/", "DEMO"),
        ("edi/", "DEMO_a.xml", r"^(?P<carrier>[A-Z]+)_", "DEMO"),
        ("", "a.xml", r"(?P<carrier>[A-Z]+)?", ""),
        ("", "\udcff\x1b/a.xml", DEFAULT, ""),
    ],
)
def test_the_carrier_is_never_the_prefixs_first_word(prefix, name, pattern, carrier):
    assert carrier_of(name, prefix, re.compile(pattern)) == carrier
