"""`parse` without `--mapping`, where each file's path names its carrier."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.harness.batches import batch
from tests.harness.commands import freightfeed
from tests.harness.programs import CHECKOUT
from tests.harness.s3 import S3Server


@pytest.fixture
def parse(tmp_path):
    """The registry has DEMO, `TWO WORDS` and BROKEN. Every file has the same invoice."""
    (carriers := tmp_path / "registry/carriers").mkdir(parents=True)
    shutil.copy(CHECKOUT / "tests/cases/registry/carriers/DEMO.yaml", carriers)
    (carriers / "TWO WORDS.yaml").write_text("extends: DEMO\n")
    (carriers / "BROKEN.yaml").write_text("extends: nothing\n")

    def run(names, *more, root=tmp_path / "inbox"):
        for name in names:
            (file := tmp_path / "inbox" / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(batch("a"))
        return freightfeed("parse", root, "--registry", carriers.parent, *more)

    return run


def carriers_of(result):
    return [record["carrier"] for record in result.records]


@pytest.mark.parametrize("jobs", [1, 2])
def test_repeats_are_marked_within_each_carrier(parse, jobs):
    result = parse(["DEMO/1.xml", "DEMO/late/2.xml", "TWO WORDS/1.xml"], "--jobs", jobs)
    assert (result.status, carriers_of(result)) == (0, ["DEMO", "DEMO", "TWO WORDS"])
    first = result.records[0]["record_id"]
    assert [record["repeat_of"] for record in result.records] == [None, first, None]


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_file_without_a_working_mapping_is_refused_and_the_others_go_on(parse, jobs):
    result = parse(["BROKEN/1.xml", "DEMO/1.xml", "loose.xml", "ubl/1.xml"], "--jobs", jobs)
    assert (result.status, carriers_of(result)) == (1, ["DEMO"])
    broken, loose, unknown, _ = result.err.splitlines()
    assert "BROKEN/1.xml: unknown_carrier: the mapping of BROKEN does not load" in broken
    assert "loose.xml: unknown_carrier: its path names no carrier" in loose
    assert unknown.endswith("the registry has no mapping for the carrier ubl")


def test_a_lone_file_without_a_mapping_is_refused_too(parse):
    result = parse(["NEW/1.xml"])
    assert (result.status, result.out, "unknown_carrier" in result.err) == (1, "", True)


def test_a_key_pattern_finds_the_carrier_elsewhere_in_the_path(parse):
    result = parse(["2026/DEMO/1.xml"], "--key-pattern", r"^\d+/(?P<carrier>[^/]+)/")
    assert (result.status, carriers_of(result)) == (0, ["DEMO"])


def test_a_folder_may_be_given_as_a_uri(parse, tmp_path):
    root = f"{(tmp_path / 'inbox').as_uri()}/"
    result = parse(["TWO WORDS/1.xml"], "--sources", tmp_path, root=root)
    assert (result.status, carriers_of(result)) == (0, ["TWO WORDS"])


def test_a_buckets_prefix_is_not_taken_for_the_carrier(parse, tmp_path):
    with S3Server() as server:
        server.create_bucket("carriers")
        server.put("carriers", "edi/DEMO/1.xml", batch("a"))
        command = [sys.executable, "-m", "freightfeed", "parse", "s3://carriers/edi/"]
        command += ["--sources", "s3://carriers", "--registry", tmp_path / "registry"]
        done = subprocess.run(command, env=os.environ | server.env, capture_output=True, check=True)
    assert json.loads(done.stdout)["carrier"] == "DEMO"


def test_a_link_to_a_folder_elsewhere_is_refused_and_not_passed_over(parse, tmp_path):
    (tmp_path / "inbox").mkdir()
    (tmp_path / "inbox/TWO WORDS").symlink_to(tmp_path / "registry")
    result = parse(["DEMO/1.xml"])
    assert (result.status, carriers_of(result)) == (1, ["DEMO"])
    assert "TWO WORDS: unreadable: links are not followed" in result.err


def test_such_a_link_is_refused_with_one_mapping_for_all_files_too(parse, tmp_path):
    (tmp_path / "inbox").mkdir()
    (tmp_path / "inbox/elsewhere").symlink_to(tmp_path / "registry")
    (tmp_path / "inbox/again").symlink_to(tmp_path / "inbox/DEMO")
    result = parse(["DEMO/1.xml"], "--mapping", "DEMO")
    assert (result.status, carriers_of(result)) == (1, ["DEMO"])
    assert "elsewhere: unreadable: links are not followed" in result.err
    assert "1 refused" in result.err


def test_what_watch_ignores_is_counted_and_not_read(parse):
    assert parse(["DEMO/2.xml.part"]).status == 2
    result = parse(["DEMO/1.xml", "DEMO/1.xml.md5"])
    assert (result.status, carriers_of(result)) == (0, ["DEMO"])
    assert "Ignored 2 file(s)" in result.err


def test_a_file_that_is_named_by_itself_needs_a_mapping(parse, tmp_path):
    result = parse(["DEMO/1.xml"], root=tmp_path / "inbox/DEMO/1.xml")
    assert (result.status, "give --mapping" in result.err) == (2, True)


def test_a_mapping_and_a_key_pattern_exclude_each_other(parse):
    result = parse(["DEMO/1.xml"], "-m", "DEMO", "--key-pattern", "(?P<carrier>.)")
    assert (result.status, "not both" in result.err) == (2, True)
