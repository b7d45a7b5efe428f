import pytest

from tests.shape.carrier import INVOICE, batch, invoice, listed


def coded(*codes):
    return "".join(invoice("LHL", code) for code in codes)


@pytest.fixture
def long_tailed(newcomer):
    newcomer.send(coded(*(f"R{i}" for i in range(20))))
    return newcomer.learn()


def test_a_watched_path_warns_of_a_new_value(newcomer):
    carrier = newcomer.remap(more="shape: {watch: [Status, Sent]}").learn()
    changes = carrier.send(batch(invoice("open", "void")).replace("today", "late")).changes
    assert [(change.kind, change.path, change.after) for change in changes] == [
        ("new_code", "/Batch/Header/Sent", "late"),
        ("new_code", "/Batch/Invoice/Status", "void"),
    ]


def test_a_long_tailed_list_is_silent_on_rare_values_but_not_on_common_ones(long_tailed):
    assert long_tailed.send(coded("X1", "X2") + INVOICE * 200).action == "unchanged"
    assert [c.after for c in long_tailed.send(coded("X1") * 20 + INVOICE * 200).changes] == ["X1"]


def test_small_files_add_up_to_a_common_new_value_in_a_long_tailed_list(long_tailed):
    verdicts = [long_tailed.send(coded("X1")) for _ in range(30)]
    assert [change.after for verdict in verdicts for change in verdict.changes] == ["X1"]


def test_a_list_that_keeps_gaining_values_falls_silent(carrier):
    actions = [carrier.send(coded(f"X{i}") + INVOICE * 99).action for i in range(12)]
    assert actions == ["warn"] * 9 + ["unchanged"] * 3


def test_a_new_namespace_names_the_one_it_replaces(carrier):
    verdict = carrier.send(batch(INVOICE).replace("<Batch>", '<Batch xmlns="urn:v2">'))
    assert listed(verdict) == [("warn", "namespace", "/")]
    assert (verdict.changes[0].before, verdict.changes[0].after) == ("(none)", "urn:v2")
