"""The command as a process: its streams, its statuses and what it imports."""

import errno
import json
import os
import pickle
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest

from freightfeed.cli.commands import COMMANDS
from freightfeed.cli.output import private_output, whole_output
from freightfeed.errors import ConfigError
from freightfeed.settings import load_settings
from tests.harness.commands import freightfeed
from tests.harness.programs import CHECKOUT

SAMPLE = CHECKOUT / "registry/fixtures/DEMO/clean.xml"
PARSE = ["parse", SAMPLE, "--mapping", CHECKOUT / "registry/carriers/DEMO.yaml"]


def process(arguments, *, env=None, **streams):
    return subprocess.run(
        [sys.executable, "-m", "freightfeed", *arguments],
        env=env or {},
        text=True,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams,
    )


@pytest.mark.parametrize(
    ("arguments", "also_spared"), [(PARSE, set()), (["--help"], {"pydantic", "lxml"})]
)
def test_a_command_imports_only_what_it_needs(arguments, also_spared):
    report = process(arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = set(re.findall(r"\| +(\S+)$", report, re.MULTILINE))
    assert "typer" in imported
    assert not imported & {"confluent_kafka", "fsspec", "freightfeed.onboarding", *also_spared}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_is_listed_and_has_help(name):
    assert f"\n  {name} " in freightfeed("--help").out
    result = freightfeed(name, "-h")
    assert (result.status, result.out.startswith(f"Usage: freightfeed {name} ")) == (0, True)
    assert not re.search(r"[a-z,]\.\.\.$", result.out, re.MULTILINE), "a summary is cut short"


def test_the_version_is_shown():
    result = freightfeed("--version")
    assert (result.status, bool(re.fullmatch(r"freightfeed \d\S+\n", result.out))) == (0, True)


@pytest.mark.parametrize(
    "arguments", [PARSE, [*PARSE, "-o", "/dev/stdout"], ["shape", "show", SAMPLE]]
)
def test_a_closed_pipe_is_silent_and_no_refusal(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        result = process(arguments, stdout=pipe)
    assert (result.returncode, result.stderr) == (141, "")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [PARSE, ["shape", "show", SAMPLE], ["--help"]])
def test_a_full_disk_is_one_line_and_status_2(arguments):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        result = process(arguments, stdout=full)
    assert result.returncode == 2
    assert re.fullmatch("error: .*No space left on device\n", result.stderr)


def test_a_closed_standard_output_is_named():
    result = process(PARSE, preexec_fn=lambda: os.close(1))
    assert (result.returncode, result.stderr) == (2, "error: standard output is closed\n")


def test_a_name_that_the_system_refuses_is_a_message():
    result = freightfeed(*PARSE, "--output", "a" * 300)
    assert (result.status, "too long" in result.err) == (2, True)


def test_a_dash_is_the_standard_stream(tmp_path):
    arguments = ["parse", "-", *PARSE[2:], "--output", "-"]
    result = process(arguments, input=SAMPLE.read_text(), cwd=tmp_path)
    assert json.loads(result.stdout)["invoice_id"] == "D-1001"
    assert list(tmp_path.iterdir()) == []


def test_a_name_that_the_terminal_cannot_show_is_spelt_out(tmp_path):
    (tmp_path / "a.xml").write_text("<Gebühr/>", "utf-8")
    result = process(["shape", "show", tmp_path / "a.xml"], env={"PYTHONIOENCODING": "ascii"})
    assert (result.returncode, "/Geb\\xfchr" in result.stdout) == (0, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["status", "--topic-prefix", "a b"], "error: --topic-prefix: "),
        (["status", "abcdef", "--carrier", "DEMO"], "not both"),
        (["run", "--http-port", "99999"], "error: --http-port: "),
        (["submit", SAMPLE, "--carrier", ""], "error: --carrier: "),
        (["replay", "--until", "today"], "error: --until: 'today'"),
        (["topics", "create", "--partitions", "99999999999"], "--partitions"),
    ],
)
def test_a_wrong_value_is_named_by_its_option(arguments, message):
    result = freightfeed(*arguments)
    assert (result.status, message in result.err) == (2, True), result.err


def test_the_carriers_folder_is_not_taken_for_the_registry(tmp_path):
    carriers = tmp_path / "carriers"
    assert freightfeed("registry", "init", "A", SAMPLE, "--registry", tmp_path).status == 0
    result = freightfeed("registry", "init", "B", SAMPLE, "--registry", carriers)
    assert (result.status, f"{tmp_path}, not {carriers}" in result.err) == (2, True)
    assert [path.name for path in carriers.iterdir()] == ["A.yaml"]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [("KEY_PATTERN", "SECRET", "needs a group"), ("KAFKA", "SECRET", "kafka")],
)
def test_a_wrong_setting_is_named_without_its_value(monkeypatch, name, value, message):
    monkeypatch.setenv(f"FREIGHTFEED_{name}", value)
    with pytest.raises(ConfigError, match=message) as raised:
        load_settings()
    assert value not in str(raised.value)


def test_a_child_process_gets_no_secret_with_its_limits():
    limits = load_settings(schema_registry_password="SECRET", max_depth=7).only_limits()
    assert (limits.max_depth, b"SECRET" in pickle.dumps(limits)) == (7, False)


def test_an_input_that_cannot_be_opened_is_named(tmp_path):
    result = freightfeed("shape", "show", tmp_path / "gone.xml")
    assert (result.status, "cannot read" in result.err) == (2, True)


def test_raw_data_is_not_written_to_a_terminal():
    ends = pty.openpty()
    try:
        with (
            pytest.raises(ConfigError, match="is a terminal"),
            private_output(Path(os.ttyname(ends[1]))),
        ):
            pass
    finally:
        for end in ends:
            os.close(end)


def test_raw_data_is_private_and_is_synced_with_its_folder(tmp_path, monkeypatch):
    synced, file = [], tmp_path / "raw"
    monkeypatch.setattr(os, "fsync", lambda fd: synced.append((os.fstat(fd).st_ino, file.exists())))
    with private_output(file) as out:
        out.write(b"data")
    assert file.stat().st_mode & 0o777 == 0o600
    assert synced == [(file.stat().st_ino, False), (tmp_path.stat().st_ino, True)]


def test_an_output_that_fails_halfway_leaves_nothing(tmp_path):
    with pytest.raises(ConfigError, match="cannot write"), whole_output(tmp_path / "out") as out:
        out.write(b"half")
        raise OSError(errno.EIO, "failed")
    assert list(tmp_path.iterdir()) == []
