import json
import shutil
from pathlib import Path

import pytest

from freightfeed.mapping.registry import Registry
from tests.harness.batches import batch
from tests.harness.commands import freightfeed

ROOT = Path(__file__).parents[2]


@pytest.fixture
def registry(tmp_path):
    for folder in ("carriers", "fixtures"):
        shutil.copytree(ROOT / "registry" / folder, tmp_path / folder)
    return tmp_path


def check(registry, *arguments):
    return freightfeed("registry", "check", *arguments, "--registry", registry)


def edit(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def test_the_projects_registry_passes_with_every_path_exercised():
    result = check(ROOT / "registry")
    assert (result.status, result.err) == (0, ""), result.out
    assert "note:" not in result.out


def test_a_changed_value_fails_with_its_place_and_both_values(registry):
    edit(registry / "fixtures/DEMO/clean.xml", "74.25", "75.25")
    result = check(registry)
    assert result.status == 1
    assert "fixtures/DEMO/clean.xml: not as expected" in result.out
    assert 'records[0] (D-1001).line_items[1].amount: expected "74.25", got "75.25"' in result.out


def test_an_unexpected_refusal_fails_with_its_cause(registry):
    edit(registry / "fixtures/DEMO/clean.xml", "</Batch>", "")
    result = check(registry)
    assert result.status == 1
    assert "expected 1 record(s), got refusal (truncated)" in result.out


def test_a_refusal_for_another_reason_fails(registry):
    (registry / "fixtures/DEMO/truncated.xml").write_text("<Batch/>")
    assert 'refused: expected "truncated", got "no_records"' in check(registry).out


def test_update_rewrites_only_what_changed_and_says_what(registry):
    edit(registry / "fixtures/DEMO/clean.xml", "07105", "07106")
    result = check(registry, "--update")
    assert (result.status, result.out.count("updated:")) == (0, 1)
    assert 'origin_zip: was "07105", now "07106"' in result.out
    assert check(registry).status == 0


def test_an_expected_file_from_before_a_field_existed_passes_until_update_adds_it(registry):
    expected = registry / "fixtures/DEMO/clean.xml.expected.json"
    whole = expected.read_text()
    edit(expected, '"purpose": "original",', "")
    assert check(registry).status == 0
    assert check(registry, "--update").status == 0
    assert expected.read_text() == whole


@pytest.mark.parametrize("content", [None, b"{", b"[]", b"{}", b"\xff\xfe\xfd"])
def test_an_absent_or_broken_expected_file_fails_until_updated(registry, content):
    expected = registry / "fixtures/DEMO/clean.xml.expected.json"
    original = expected.read_bytes()
    expected.unlink() if content is None else expected.write_bytes(content)
    result = check(registry)
    assert result.status == 1
    assert "clean.xml.expected.json" in result.out
    assert check(registry, "--update").status == 0
    assert expected.read_bytes() == original


def test_a_carrier_without_a_fixture_fails_even_on_update(registry):
    shutil.rmtree(registry / "fixtures/DEMO")
    result = check(registry, "--update")
    assert result.status == 1
    assert "no fixture; put a sample file in fixtures/DEMO/" in result.out


def test_refusals_alone_do_not_test_a_mapping(registry):
    edit(registry / "carriers/DEMO.yaml", "record: Invoice", "record: Bill")
    result = check(registry, "--update")
    assert result.status == 1
    assert "no fixture yields a record" in result.out


def test_fixtures_of_no_carrier_fail_unless_carriers_are_named(registry):
    (registry / "carriers/SAP_IDOC.yaml").unlink()
    result = check(registry)
    assert result.status == 1
    assert "fixtures/SAP_IDOC belongs to no carrier" in result.out
    assert check(registry, "DEMO").status == 0


def test_an_expected_file_whose_fixture_is_gone_fails(registry):
    (registry / "fixtures/DEMO/clean.xml").unlink()
    result = check(registry)
    assert result.status == 1
    assert "clean.xml.expected.json: its fixture is gone" in result.out


def test_notes_and_hidden_files_are_no_fixtures(registry):
    for name in ("README.md", ".gitkeep", "DEMO/README.md", "DEMO/.DS_Store"):
        (registry / "fixtures" / name).write_text("x")
    assert check(registry).status == 0


def test_every_wrong_mapping_is_reported_and_the_others_still_run(registry):
    (registry / "carriers/A.yaml").write_text("extends: DEMO\nrecrod: X")
    (registry / "carriers/B.yaml").write_text("extends: DEMO\nfields: {scac: 'a['}")
    result = check(registry)
    assert result.status == 2
    assert "carriers/A.yaml:2" in result.err
    assert "carriers/B.yaml:2" in result.err
    assert "DEMO: ok" in result.out


def test_an_unexercised_path_is_reported_with_its_line_and_fails_nothing(registry):
    mapping = registry / "carriers/DEMO.yaml"
    line = mapping.read_text().split("\n").index("  total_amount: Total") + 1
    edit(mapping, "total_amount: Total", "total_amount: [Total, Sum]")
    result = check(registry)
    assert result.status == 0
    assert f"DEMO.yaml:{line}: no fixture exercises fields.total_amount.1: Sum" in result.out


def test_an_unknown_carrier_or_an_empty_registry_is_wrong_usage(registry):
    assert check(registry, "NOPE").status == 2
    assert check(registry / "absent").status == 2


def test_a_fixtures_text_cannot_act_on_the_terminal(registry):
    edit(registry / "fixtures/DEMO/clean.xml.expected.json", "D-1001", "\\u009b2J\\nforged")
    edit(registry / "fixtures/DEMO/clean.xml", "D-1001", "&#x9b;2J&#10;x")
    result = check(registry)
    assert (result.status, "\nforged" in result.out) == (1, False)
    assert all(line.isprintable() for line in result.out.split("\n"))


@pytest.mark.parametrize(
    ("file", "content", "flags"),
    [
        ("fixtures/DEMO/a\nforged.xml", "<Batch/>", ()),
        ("carriers/A.yaml", 'extends: "a\\nforged"', ()),
        ("carriers/A.yaml", 'extends: "a\\nforged"', ("--mappings-only",)),
    ],
)
def test_a_name_cannot_add_a_line_to_the_terminal(registry, file, content, flags):
    (registry / file).write_text(content)
    result = check(registry, *flags)
    assert "a\\nforged" in result.out + result.err
    assert "\nforged" not in result.out + result.err


def test_inits_summary_cannot_add_a_line_to_the_terminal(tmp_path):
    sample = ROOT / "registry/fixtures/DEMO/clean.xml"
    result = freightfeed("registry", "init", "A", sample, "--registry", tmp_path / "a\nforged")
    assert (result.status, "\nforged" in result.err) == (0, False)


def test_many_differences_are_cut_short(registry):
    (registry / "fixtures/DEMO/clean.xml").write_bytes(batch("more", 30))
    lines = check(registry).out.splitlines()
    details = [line for line in lines if line.startswith("    ")]
    assert len(details) == 21 and details[-1].endswith(" more")
    assert max(map(len, details)) < 250


def test_a_fixture_that_cannot_be_opened_fails_and_the_others_still_run(registry):
    (registry / "fixtures/DEMO/link.xml").symlink_to("absent")
    result = check(registry)
    assert result.status == 1
    assert "fixtures/DEMO/link.xml: No such file" in result.out
    assert "SAP_IDOC: ok" in result.out


def test_init_says_what_is_left_and_its_carrier_passes_the_check(tmp_path):
    sample = ROOT / "registry/fixtures/DEMO/non_iso_date.xml"
    result = freightfeed("registry", "init", "ACME", sample, "--registry", tmp_path)
    assert result.status == 0
    assert "TODO date_formats" in result.err
    assert "bill_date: bad_date (1)" in result.err
    assert "The samples are now fixtures" in result.err
    checked = check(tmp_path)
    assert checked.status == 0
    assert "TODO date_formats" in checked.out


@pytest.mark.parametrize("options", [[], ["--mappings-only"]])
def test_check_shows_a_question_with_its_line_until_it_is_deleted(registry, options):
    file = registry / "carriers/DEMO.yaml"
    answered = file.read_text()
    file.write_text("questions:\n  void: {ask: Is X void, affects: purpose, when: X}\n" + answered)
    result = check(registry, *options)
    assert result.status == 0
    assert "note: carriers/DEMO.yaml:2: TODO void: Is X void" in result.out
    assert "no fixture exercises" not in result.out
    file.write_text(answered)
    assert "TODO" not in check(registry, *options).out


def test_a_draft_that_asks_only_in_comments_still_loads_and_is_listed(registry):
    file = registry / "carriers/DEMO.yaml"
    file.write_text("# TODO negate_when: are credit notes positive?\n" + file.read_text())
    result = check(registry)
    assert result.status == 0
    assert "DEMO: ok, 8 fixture(s), 1 open question(s)" in result.out
    assert "carriers/DEMO.yaml:1: TODO negate_when" in result.out


def test_init_names_a_sample_that_it_leaves_out(tmp_path):
    samples = [ROOT / "registry/fixtures/DEMO" / name for name in ("truncated.xml", "clean.xml")]
    result = freightfeed("registry", "init", "ACME", *samples, "--registry", tmp_path)
    assert (result.status, f"Left out {samples[0]}: truncated" in result.err) == (0, True)
    assert check(tmp_path).status == 0


@pytest.mark.parametrize("sample", ["absent.xml", "."])
def test_init_with_an_unreadable_sample_is_wrong_usage(tmp_path, sample):
    result = freightfeed("registry", "init", "A", tmp_path / sample, "--registry", tmp_path / "r")
    assert result.status == 2
    assert not (tmp_path / "r").exists()


def test_schema_prints_json():
    assert "extends" in json.loads(freightfeed("registry", "schema").out)["properties"]


def test_mappings_only_needs_no_fixtures_and_names_every_wrong_mapping(registry):
    shutil.rmtree(registry / "fixtures")
    result = check(registry, "--mappings-only")
    assert (result.status, result.err) == (0, "")
    assert f"DEMO: version {Registry(registry).find('DEMO').version}" in result.out
    for name in ("A", "B"):
        (registry / f"carriers/{name}.yaml").write_text("extends: nothing\n")
    result = check(registry, "--mappings-only")
    assert result.status == 2
    assert "carriers/A.yaml:1" in result.err and "carriers/B.yaml:1" in result.err
    assert "4 loaded, 2 with a wrong mapping." in result.out


@pytest.mark.parametrize("argument", ["DEMO", "--update"])
def test_mappings_only_refuses_what_it_would_ignore(registry, argument):
    result = check(registry, "--mappings-only", argument)
    assert (result.status, "takes neither" in result.err) == (2, True)
