import pytest

from freightfeed.delivery.arrivals.arrival import Arrival
from freightfeed.errors import Refusal


@pytest.fixture
def fetch():
    """The bytes that `sources` gives for an arrival, or the reason why it refuses them."""

    def fetch(sources, uri, progress=lambda: None, **announced):
        arrival = Arrival(uri=str(uri), carrier="DEMO", **announced)
        try:
            with sources.fetch(sources.resolve(arrival.uri), arrival, progress) as fetched:
                return fetched.file.read()
        except Refusal as refusal:
            return refusal.reason

    return fetch


@pytest.fixture
def inbox(tmp_path):
    """A root that holds DEMO/a.xml, beside a sibling that holds secret.xml."""
    root = tmp_path.resolve() / "inbox"
    (root / "DEMO").mkdir(parents=True)
    (root / "DEMO" / "a.xml").write_bytes(b"<a/>")
    root.with_name("inbox-other").mkdir()
    (root.with_name("inbox-other") / "secret.xml").write_bytes(b"secret")
    return root
