import pytest
import yaml

from freightfeed.onboarding.yaml_text import comment, entry

ODD = ["a\nb: c", "a\u2028b", "a\x85b", "a\u202eb", "a\u200db"]


@pytest.mark.parametrize("text", ODD)
def test_an_entry_is_one_printable_line_that_gives_its_value_back(text):
    line = entry("key", text)
    assert line.isprintable()
    assert yaml.safe_load(line) == {"key": text}


@pytest.mark.parametrize("text", ODD)
def test_a_comment_is_one_printable_line_that_says_nothing_to_yaml(text):
    line = comment(text)
    assert line.isprintable()
    assert yaml.safe_load(line) is None
