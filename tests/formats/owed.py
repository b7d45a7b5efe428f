"""What a subscriber would pay for some documents."""

from io import BytesIO

from freightfeed.delivery.local import extract
from freightfeed.limits import Limits
from freightfeed.subscriber import Payables
from tests.harness.containers import zipped
from tests.harness.extraction import mapping_of


def owed(name, *documents):
    """The payable amount of each document that stands, by its number. None needs review."""
    stored = BytesIO(zipped({f"{place}.xml": xml for place, xml in enumerate(documents)}))
    with (
        extract(stored, "file:///test.zip", mapping_of(name), Limits()) as (_, records),
        Payables() as payables,
    ):
        payables.add_all(records)
        return {each.invoice_id: each.payable_amount for each in payables.documents()}
