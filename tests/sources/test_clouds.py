"""Google's and Azure's drivers against emulators, from a notification to the file's bytes."""

import json
import re

import fsspec
import pytest

from freightfeed.delivery.arrivals.events import read_event
from freightfeed.limits import MIB, Limits
from freightfeed.sources import Sources
from freightfeed.sources.folder import Folder
from tests.harness.batches import batch
from tests.harness.clouds import Azure, Google
from tests.harness.deployment import wait_for


@pytest.fixture(scope="module", params=[Google, Azure])
def cloud(request, tmp_path_factory):
    emulator = request.param(tmp_path_factory.mktemp("cloud"))
    with pytest.MonkeyPatch.context() as patch:
        for name, value in emulator.more_env.items():
            patch.setenv(name, value)
        patch.setitem(fsspec.config.conf, emulator.scheme, emulator.options)
        with emulator:
            yield emulator


@pytest.fixture
def read(cloud, fetch):
    def read(event):
        [found] = read_event(json.dumps(event).encode(), re.compile("^(?P<carrier>[^/]+)/"))
        announced = found.arrival.model_dump(exclude={"carrier"})
        return fetch(Sources([cloud.root], Limits()), **announced)

    return read


def test_the_announced_object_is_read_and_an_overwrite_is_noticed(cloud, read):
    content = bytes(range(256)) * (5 * MIB // 256)
    first = cloud.store("DEMO/a.xml", content)
    assert read(first) == content
    second = cloud.store("DEMO/a.xml", b"<b/>")
    assert (read(first), read(second)) == ("checksum_mismatch", b"<b/>")
    cloud.files.rm_file("inbox/DEMO/a.xml")
    assert read(second) == "not_found"


@pytest.mark.parametrize("name", ["a b+é.xml", "a#1.xml", "a?b=c.xml", "a%41.xml", "a[1]*.xml"])
def test_an_odd_name_is_listed_and_read_literally(name, cloud, read):
    cloud.store("ODD/a", b"another")
    assert read(cloud.store(f"ODD/{name}", name.encode())) == name.encode()
    folder = Folder(f"{cloud.root}/ODD")
    [listed] = [file for file in folder.files() if file.name == name]
    assert not folder.has_changed(listed)


def test_the_service_publishes_what_a_notification_announces(cloud, deployment):
    deployment.env |= cloud.env | {"FREIGHTFEED_SOURCES": cloud.root}
    deployment.start(pool_size=1)
    deployment.send(cloud.store("DEMO/whole.xml", batch("a")))
    deployment.send({"source": "aws.s3", "detail-type": "AWS API Call via CloudTrail"})
    wait_for(lambda: len(deployment.read("deliveries")) == 2)
    outcomes = {each["reason"] or each["outcome"] for each in deployment.read("deliveries")}
    assert (outcomes, deployment.invoice_ids()) == ({"published", "bad_event"}, ["a-0"])
    assert len(deployment.read("quarantine")) == 1
