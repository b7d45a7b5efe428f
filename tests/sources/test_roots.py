import fsspec
import pytest

from freightfeed.delivery.arrivals.redaction import redact
from freightfeed.errors import ConfigError, Refusal
from freightfeed.limits import Limits
from freightfeed.sources import Sources


@pytest.fixture
def sources(inbox):
    (inbox / "out").symlink_to(inbox.with_name("inbox-other"))
    (inbox / "out.xml").symlink_to("../inbox-other/secret.xml")
    (inbox / "in.xml").symlink_to("DEMO/a.xml")
    return Sources([str(inbox), "memory://bucket/inbox/"], Limits())


@pytest.mark.parametrize(
    "uri",
    [
        "{}/DEMO/a.xml",
        "{}//DEMO/./../DEMO/a.xml",
        "{}/in.xml",
        "file://{}/DEMO/%61.xml",
        "file:{}/DEMO/a.xml",
        "FILE://localhost{}/DEMO/a.xml",
    ],
)
def test_each_spelling_of_a_file_resolves_to_one_uri(uri, sources, inbox):
    assert sources.resolve(uri.format(inbox)) == f"file://{inbox}/DEMO/a.xml"


@pytest.mark.parametrize("name", ["a b", "%41", "%2e%2e", "a?b=c#d", "[a]*", "é@x", "a::b", "a\n"])
def test_a_path_is_literal_and_resolving_is_idempotent(name, sources, inbox, fetch):
    (inbox / name).write_bytes(b"mine")
    uri = sources.resolve(str(inbox / name))
    assert uri == (inbox / name).as_uri() == sources.resolve(uri) == redact(uri)
    assert fetch(sources, uri) == b"mine"


@pytest.mark.parametrize(
    "uri",
    [
        "{}",
        "{}-other/secret.xml",
        "{}/../inbox-other/secret.xml",
        "{}/out/secret.xml",
        "{}/out.xml",
        "{}/DEMO/a.xml\0",
        "file://{}/%2e%2e%2finbox-other/secret.xml",
        "file://{}/a%00",
        "file://elsewhere{}/DEMO/a.xml",
        "local://{}/DEMO/a.xml",
        "DEMO/a.xml",
        "simplecache::file://{}/DEMO/a.xml",
        "memory://bucket/inbox/a.zip::file://{}/out.xml",
        "memory://bucket/inbox-other/a.xml",
        "memory://bucket/inbox/../a.xml",
        "memory://bucket/inbox/%2E%2E/a.xml",
        "memory://bucket/inbox/..\\a.xml",
        "memory://bucket/inbox/a.xml/",
        "other://bucket/inbox/a.xml",
    ],
)
def test_nothing_outside_the_roots_is_allowed(uri, sources, inbox, monkeypatch):
    monkeypatch.chdir(inbox)
    with pytest.raises(Refusal, match="source_not_allowed"):
        sources.resolve(uri.format(inbox))


@pytest.mark.parametrize("mask", [str, redact])
@pytest.mark.parametrize(
    "uri", ["memory://key:hunter2@bucket/inbox/a.xml", "memory://bucket/inbox/a.xml?sig=hunter2"]
)
def test_a_uri_that_carried_credentials_is_refused(uri, mask, sources):
    with pytest.raises(Refusal, match=r"source_not_allowed.*belong in .* settings") as caught:
        sources.resolve(mask(uri))
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("roots", "says"),
    [
        ([], "FREIGHTFEED_SOURCES is not set"),
        (["/inbox", "s3://key:hunter2@inbox"], "root 2: .*credentials"),
        (["nope://inbox"], "no scheme nope://"),
        (["s3://"], "no bucket"),
        (["zip://a::memory://b"], "root 1"),
    ],
)
def test_wrong_roots_are_explained(roots, says):
    with pytest.raises(ConfigError, match=says) as caught:
        Sources(roots, Limits())
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("root", "says"),
    [
        ("s3://a", r"\[s3\]"),
        ("gs://a", r"\[gcs\]"),
        ("abfs://a", r"\[azure\]"),
        ("smb://a", "smbprotocol"),
    ],
)
def test_a_missing_package_is_named(root, says, monkeypatch):
    def missing(scheme):
        raise ImportError

    monkeypatch.setattr(fsspec, "get_filesystem_class", missing)
    with pytest.raises(ConfigError, match=says):
        Sources([root], Limits())


@pytest.mark.parametrize("root", ["local:///data", "file://host/data"])
def test_a_local_root_cannot_be_spelt_as_a_remote_one(root):
    with pytest.raises(ConfigError, match="must read file:///"):
        Sources([root], Limits())
