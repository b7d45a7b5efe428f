from itertools import count

import pytest

from freightfeed.clock import Clock
from freightfeed.demo.sandbox import Sandbox
from freightfeed.errors import Outage


def test_settings_that_are_meant_for_a_real_service_are_ignored(tmp_path, monkeypatch):
    monkeypatch.setenv("FREIGHTFEED_TOPIC_PREFIX", "production")
    assert Sandbox(tmp_path, Clock()).settings.topic_prefix == "freight"


def test_waiting_for_a_service_that_does_not_run_ends(tmp_path):
    clock = Clock()
    clock.monotonic = count(step=40).__next__
    sandbox = Sandbox(tmp_path, clock)
    sandbox.add_file("DEMO", "a.xml", b"<Invoice/>")
    with pytest.raises(Outage, match="no outcome"):
        sandbox.outcomes()
