import pytest

from freightfeed.kafka.topics import _faults


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("state", "cleanup.policy", "delete"),
        ("work", "retention.ms", "1000"),
        ("work", "retention.bytes", "1000"),
        ("invoices", "max.message.bytes", "999"),
        ("invoices", "unclean.leader.election.enable", "true"),
        ("invoices", "min.insync.replicas", "1"),
    ],
)
def test_each_setting_that_would_lose_data_is_a_fault(name, key, value):
    assert [found for found, _ in _faults(name, {key: value}, 3, 1000)] == [key]
