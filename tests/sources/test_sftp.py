"""Reading from OpenSSH."""

import os
import random
from contextlib import suppress

import asyncssh
import fsspec
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from freightfeed.errors import ConfigError, Outage
from freightfeed.limits import MIB, Limits
from freightfeed.sources import Sources, describe
from freightfeed.sources.folder import Folder
from freightfeed.sources.sftp import names, sessions
from tests.harness import programs
from tests.harness.sftp import KEY_TYPES, SftpServer, make_key


@pytest.fixture
def server(tmp_path, monkeypatch):
    with SftpServer(tmp_path) as running:
        monkeypatch.setenv("HOME", running.env["HOME"])
        monkeypatch.setitem(fsspec.config.conf, "sftp", running.options)
        yield running


@pytest.fixture
def root(server, inbox):
    return server.uri(inbox)


@pytest.fixture
def sources(root):
    return Sources([root], Limits())


@pytest.mark.parametrize("kind", KEY_TYPES)
def test_any_one_of_the_servers_keys_is_enough_whatever_else_known_hosts_holds(
    kind, server, sources, root, fetch
):
    other = make_key(server.folder / "other")
    server.known_hosts.write_text(
        f"@cert-authority *.example.com {other}\n@revoked * {other}\n# A comment\nhalf-a-line\n"
        f"@unknown marker {other}\n{server.host} {server.host_keys[kind]}\n"
    )
    assert fetch(sources, f"{root}/DEMO/a.xml") == b"<a/>"


def test_a_hashed_host_name_is_known(server, sources, root, fetch):
    programs.run(["ssh-keygen", "-H", "-f", server.known_hosts])
    assert "127.0.0.1" not in server.known_hosts.read_text()
    assert fetch(sources, f"{root}/DEMO/a.xml") == b"<a/>"


def test_a_host_certificate_from_a_known_authority_is_trusted(server, sources, root, fetch):
    authority, key = make_key(server.folder / "authority"), server.folder / "ed25519"
    signing = ["-s", server.folder / "authority", "-I", "host", "-h", "-n", "127.0.0.1"]
    programs.run(["ssh-keygen", *signing, f"{key}.pub"])
    server.config.append(f"HostCertificate {key}-cert.pub")
    server.stop()
    server.start()
    server.known_hosts.write_text(f"@cert-authority {server.host} {authority}")
    assert fetch(sources, f"{root}/DEMO/a.xml") == b"<a/>"


def test_any_other_server_is_an_outage_and_gets_no_credentials(server, sources, root):
    own, other = server.host_keys["ed25519"], make_key(server.folder / "other")
    programs.run(["ssh-keygen", "-q", "-t", "ecdsa", "-b384", "-N", "", "-f", server.folder / "p"])
    of_another_type = (server.folder / "p.pub").read_text()
    for known in (
        "",
        f"{server.host} {other}",
        f"{server.host} {of_another_type}",
        f"files.example.com {own}",
        f"{server.host} {own}\n@revoked * {own}",
    ):
        server.known_hosts.write_text(known)
        with pytest.raises(Outage, match="HostKeyNotInKnownHosts"):
            sources.probe(root)
    assert server.user not in (server.folder / "log").read_text()
    server.known_hosts.write_text(f"{server.host} {own}")
    sources.probe(root)


def test_a_key_with_a_passphrase_signs_in_and_a_wrong_key_is_an_outage(server, root):
    locked = make_key(server.folder / "locked", passphrase="dummy-passphrase")
    server.options |= {"key_filename": str(server.folder / "locked")}
    server.options |= {"passphrase": "dummy-passphrase"}
    with pytest.raises(Outage, match="PermissionDenied"):
        Sources([root], Limits()).probe(root)
    server.key_file.with_suffix(".pub").write_text(locked)
    Sources([root], Limits()).probe(root)


def test_a_password_signs_in(tmp_path, inbox, monkeypatch, fetch):
    """OpenSSH checks passwords only as root, so this server is the library's own."""

    class Checking(asyncssh.SSHServer):
        def password_auth_supported(self):
            return True

        def validate_password(self, username, password):
            return (username, password) == ("audit", "1234")

    key = asyncssh.generate_private_key("ssh-ed25519")
    listening = asyncssh.listen(
        "127.0.0.1", 0, server_factory=Checking, server_host_keys=[key], sftp_factory=True
    )
    listener = sessions.ask(listening)
    (tmp_path / ".ssh").mkdir()
    (tmp_path / ".ssh/known_hosts").write_bytes(b"* " + key.export_public_key())
    monkeypatch.setenv("HOME", str(tmp_path))
    options = {"username": "audit", "password": 1234, "allow_agent": False}
    monkeypatch.setitem(fsspec.config.conf, "sftp", options)
    root = f"sftp://127.0.0.1:{listener.get_port()}{inbox}"
    try:
        assert fetch(Sources([root], Limits()), f"{root}/DEMO/a.xml") == b"<a/>"
    finally:
        listener.get_loop().call_soon_threadsafe(listener.close)


def test_an_unknown_option_is_refused_without_its_value(monkeypatch):
    monkeypatch.setitem(fsspec.config.conf, "sftp", {"pasword": "dummy-password"})
    with pytest.raises(ConfigError, match=r"pasword: .* The options are username") as refused:
        Sources(["sftp://files.example.com/in"], Limits())
    assert "dummy-password" not in str(refused.value)


def test_names_that_are_not_utf_8_are_listed_and_read(inbox, sources, root, fetch):
    spellings = {
        b"DEMO/M\xfcller.xml": "DEMO/M%FCller.xml",
        b"DEMO/100%25 \xe9t\xc3\xa9.xml": "DEMO/100%2525 %E9té.xml",
        b"DEMO/M\xe4rz/a%20b.xml": "DEMO/M%E4rz/a%20b.xml",
        b"DEMO/literal %FC.xml": "DEMO/literal %FC.xml",
        "DEMO/Müller?#*.xml".encode(): "DEMO/Müller?#*.xml",
    }
    for name in spellings:
        (inbox / os.fsdecode(name)).parent.mkdir(exist_ok=True)
        (inbox / os.fsdecode(name)).write_bytes(name)
    listed = {uri.removeprefix(f"{root}/") for uri in sources.files_under(f"{root}/")}
    assert listed == {"DEMO/a.xml", *spellings.values()}
    for name, spelling in spellings.items():
        assert fetch(sources, **describe(f"{root}/{spelling}")) == name


def test_of_two_files_with_one_spelling_the_literal_one_is_read_and_the_other_reported(
    inbox, sources, root, fetch
):
    (inbox / "%FC.xml").write_bytes(b"literal")
    (inbox / os.fsdecode(b"\xfc.xml")).write_bytes(b"Latin-1")
    assert fetch(sources, f"{root}/%FC.xml") == b"literal"
    problems = [file.problem for file in Folder(root).files() if file.problem]
    assert problems == ["its name is not UTF-8, and another file is named %FC.xml"]


@given(st.lists(st.sampled_from([b"%", b"F", b"C", b"2", b"5", b"\xfc", b"\xc3", b"\xbc"])))
def test_every_name_is_among_the_meanings_of_its_spelling(parts):
    name = b"".join(parts)
    assert name in names.meanings(names.spell(name))


def test_a_spelling_cannot_hide_a_slash():
    assert names.meanings("/in/%FC%2Fa") == [b"/in/%FC%2Fa"]


def test_a_files_own_faults_are_refusals(inbox, sources, root, fetch):
    os.mkfifo(inbox / "pipe")
    (inbox / "denied.xml").touch(0)
    (inbox / "empty.xml").touch()
    (inbox / "closed").mkdir(0)
    assert fetch(sources, f"{root}/missing.xml") == "not_found"
    assert {fetch(sources, f"{root}/{n}") for n in ("pipe", "denied.xml", "DEMO")} == {"unreadable"}
    assert fetch(sources, f"{root}/empty.xml") == b""
    assert [file.name for file in Folder(root).files() if file.problem] == ["closed/"]


def test_a_folder_of_thousands_is_listed_whole_with_the_stamps_that_opening_gives(inbox, root):
    for number in range(2500):
        (inbox / "DEMO" / f"{number}.xml").touch()
    folder = Folder(root)
    files = folder.files()
    assert len({file.name for file in files}) == 2501
    assert not folder.has_changed(files[0])


@pytest.mark.parametrize("size", [20 * MIB + 1, 3 * MIB])
def test_a_file_rewritten_in_mid_read_is_read_again(size, inbox, sources, root, fetch):
    (inbox / "big").write_bytes(bytes(20 * MIB))
    content = random.randbytes(size)
    rewrites = [content]

    def rewrite():
        if rewrites:
            (inbox / "big").write_bytes(rewrites.pop())

    assert fetch(sources, f"{root}/big", rewrite) == content


@pytest.mark.parametrize("fault", ["kill", "suspend"])
def test_a_server_that_dies_or_hangs_in_mid_read_is_an_outage_that_ends(
    fault, server, inbox, sources, root, fetch, monkeypatch
):
    (inbox / "big").write_bytes(bytes(40 * MIB))
    sources.probe(root)
    serving = server.sessions()

    def strike():
        monkeypatch.setattr(sessions, "SILENCE_SECONDS", 2)
        while serving:
            with suppress(psutil.NoSuchProcess):  # One of a session's processes ends with another.
                getattr(serving.pop(), fault)()

    with pytest.raises(Outage, match="storage"):
        fetch(sources, f"{root}/big", strike)
    assert fetch(sources, f"{root}/DEMO/a.xml") == b"<a/>"
