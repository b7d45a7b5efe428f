import json
import os
from dataclasses import replace

import pytest

from benchmarks.feeds import FEEDS
from tests.harness.commands import freightfeed
from tests.harness.programs import CHECKOUT


def backtest(*arguments):
    registry = CHECKOUT / "tests/cases/registry"
    return freightfeed("shape", "backtest", *arguments, "-m", "DEMO", "--registry", registry)


def write(folder, name, names="{:02}.xml".format, dated=True):
    files = []
    for index, file in enumerate(replace(FEEDS[name], before=15, during=8, after=2).files(1)):
        files.append(folder / names(index))
        files[-1].write_text(file.xml())
        os.utime(files[-1], (file.arrived_at.timestamp() if dated else 1e9 + 10 - index / 10,) * 2)
    return files


def held(result):
    return [file["file"] for file in json.loads(result.out)["files"] if file["verdict"] == "hold"]


def test_it_shows_what_would_be_held_and_why_and_what_went_out_before(tmp_path):
    files = write(tmp_path, "fuel moves to another element")
    result = backtest(tmp_path)
    assert result.status == 1
    assert result.out.count("do not add up to their total") == 1
    assert f"hold: {files[19]}" in result.out
    assert f"Published while the evidence built up:\n  {files[15]}\n" in result.out
    assert f"Held for the same reason:\n  {files[20]}\n" in result.out
    assert "25 file(s): 21 published" in result.out.splitlines()[-1]


@pytest.mark.parametrize("dated", [True, False], ids=["by time", "by name, if copied at once"])
def test_a_folders_files_go_in_order(tmp_path, dated):
    files = write(tmp_path, "cents", lambda n: f"{99 - n if dated else n:02}.xml", dated)
    assert held(backtest(tmp_path, "--json")) == list(map(str, files[15:23]))


def test_sound_files_give_the_exit_status_zero(tmp_path):
    result = backtest(*write(tmp_path, "a run of small fees"), "--json")
    assert (result.status, json.loads(result.out)["published"]) == (0, 25)


def test_a_refused_file_is_named_and_the_others_go_on(tmp_path):
    files = write(tmp_path, "a run of small fees")
    (tmp_path / ".hidden").write_text("no invoice")
    (tmp_path / "cut\x1b.xml").write_text(files[0].read_text()[:200])
    result = backtest(tmp_path)
    assert (result.status, "truncated" in result.out) == (1, True)
    assert f"refused: {tmp_path}/cut\\x1b.xml" in result.out
    assert result.out.endswith("0 held, 1 refused.\n")


@pytest.mark.parametrize(("name", "problem"), [("", "holds no files"), ("gone", "no such file")])
def test_nothing_to_read_is_an_error(tmp_path, name, problem):
    result = backtest(tmp_path / name)
    assert (result.status, problem in result.err) == (2, True)
