import shutil
import uuid

import fsspec
import pytest

from freightfeed.errors import Outage, Reason, Refusal
from freightfeed.sources.folder import Folder
from freightfeed.sources.store import Listed, walk


def problems(folder):
    return {file.name: file.problem for file in folder.files()}


def test_hidden_folders_are_not_entered_and_a_link_is_shown_unless_its_target_is(inbox):
    for name in (".snapshot/a.xml", "lost+found/a.xml", "DEMO/2026/.b.xml"):
        (inbox / name).parent.mkdir()
        (inbox / name).write_bytes(b"")
    (inbox / "latest.xml").symlink_to("DEMO/a.xml")
    (inbox / "out").symlink_to("../inbox-other")
    (inbox / "shy.xml").symlink_to(".snapshot/a.xml")
    assert problems(Folder(str(inbox))) == {
        "DEMO/a.xml": None,
        "DEMO/2026/.b.xml": None,
        "out": "links are not followed",
        "shy.xml": "links are not followed",
    }


def test_a_subfolder_that_cannot_be_entered_is_shown_and_one_that_is_gone_is_not():
    def entries_of(folder):
        if folder:
            reason = Reason.NOT_FOUND if folder == "gone/" else Reason.UNREADABLE
            raise Refusal(reason, "the file cannot be read")
        return [Listed(name="closed/"), Listed(name="gone/")]

    assert list(walk(entries_of)) == [Listed(name="closed/", problem="the folder cannot be read")]


def test_a_missing_file_is_its_own_fault_and_a_missing_folder_is_an_outage(inbox):
    folder = Folder(str(inbox))
    [file] = folder.files()
    (inbox / file.name).unlink()
    with pytest.raises(Refusal, match="not_found"), folder.open(file):
        pass
    shutil.rmtree(inbox)
    with pytest.raises(Outage, match=str(inbox)), folder.open(file):
        pass
    with pytest.raises(Outage, match=str(inbox)):
        folder.files()


def test_a_name_that_holds_a_credential_is_shown_masked():
    root = f"memory://{uuid.uuid4().hex}"
    fsspec.filesystem("memory").pipe_file(f"{root}/a.xml?token=hunter2", b"")
    folder = Folder(root)
    [file] = folder.files()
    assert folder.uri_of(file) == f"{root}/a.xml?token=***"
    assert "credentials" in file.problem
