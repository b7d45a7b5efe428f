"""An operator's slips, against a service that has one quarantined file."""

import pytest

from tests.harness.deployment import Deployment, wait_for


@pytest.fixture(scope="module")
def service(cluster, tmp_path_factory):
    with Deployment(cluster, tmp_path_factory.mktemp("mistakes")) as deployment:
        deployment.start()
        yield deployment


@pytest.fixture(scope="module")
def cut(service):
    """The quarantined delivery's id."""
    identity = service.deliver("cut.xml", b"<Batch>")["delivery_id"]
    wait_for(lambda: identity in service.cli("status").out)
    return identity


@pytest.mark.parametrize("command", ["status", "replay"])
def test_a_mistyped_carrier_is_not_reported_as_untroubled(service, cut, command):
    result = service.cli(command, "--carrier", "demo")
    assert "No delivery from the carrier 'demo' is known. These have delivered: DEMO." in result.err
    assert result.out == ""
    assert "No delivery" not in service.cli(command, "--carrier", "DEMO").err


def test_a_wrong_registry_does_not_switch_off_the_check_of_the_mapping(service, cut, tmp_path):
    result = service.cli("accept", cut, "--registry", tmp_path)
    assert (result.status, "no mappings in" in result.err) == (2, True)


def test_a_delivery_outside_the_other_filters_is_skipped_and_not_denied(service, cut):
    result = service.cli("replay", "--delivery", cut, "--outcome", "held")
    assert (result.status, "Skipping 1: not matched by the other filters" in result.err) == (
        0,
        True,
    )


def test_a_name_that_is_not_utf8_still_reaches_the_service(service, cut):
    result = service.cli("accept", cut, "--by", "\udcff", "--field", "\udcff")
    assert (result.status, "it is quarantined" in result.err) == (1, True)


def test_ctrl_c_says_that_it_takes_no_command_back(service, cut, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("freightfeed.api.operator.send_commands", interrupt)
    result = service.cli("discard", cut)
    assert (result.status, "still runs" in result.err) == (130, True)


def test_a_number_of_partitions_that_cannot_apply_is_pointed_out(service):
    result = service.cli("topics", "create", "--partitions", 5)
    assert (result.status, "keeps its 2 partitions, not 5" in result.err) == (0, True)


@pytest.mark.parametrize(
    ("words", "says"),
    [
        ("discard", "name deliveries"),
        ("replay", "choose files by"),
        ("replay --since 2026-03-04 --until 2026-03-04", "must be earlier"),
        ("replay --since yesterday", "is not a time"),
        ("replay --carrier NONE --diff", "goes with --dry-run"),
        ("status abcdef --carrier DEMO", "not both"),
        ("watch {} --once --carrier DEMO --key-pattern (?P<carrier>.)", "not both"),
        ("watch {} --once --json", "goes with --dry-run"),
        ("submit {}/cut.xml --carrier=", "--carrier: "),
    ],
)
def test_options_that_make_no_sense_are_refused(service, cut, words, says):
    result = service.cli(*(word.format(service.inbox) for word in words.split()))
    assert (result.status, says in result.err) == (2, True), result.err


def test_a_user_without_a_name_must_give_one(service, cut, monkeypatch):
    monkeypatch.setattr("getpass.getuser", lambda: {}["uid"])
    result = service.cli("release", cut)
    assert (result.status, "with --by" in result.err) == (2, True)
