"""A carrier whose XML goes through the real extractor and is judged as the service would."""

import io
from datetime import UTC, datetime

from freightfeed.extract.reader import profile_file
from freightfeed.limits import Limits
from freightfeed.mapping.registry import load_mapping
from freightfeed.shape.accept import accept
from freightfeed.shape.baseline import Baseline
from freightfeed.shape.judge import judge

NOW = datetime(2026, 3, 4, tzinfo=UTC)
YAML = """\
record: [Invoice, CreditNote]
fields:
  invoice_id: ID
  bill_date: Date
  pro_number: Pro
  account_number: {path: ../Header/Account, optional: true}
  ship_date: {path: Shipped, optional: true}
  origin_zip: Shipment/Origin/Zip
  dest_zip: Shipment/Destination/Zip
  weight_lbs: {path: Shipment/Weight, max: 50000}
  total_amount: Total
  currency: Total/@currency
line_items:
  each: Charges/Line
  code: Code
  amount: Amount
"""
INVOICE = (
    "<Invoice><ID>1</ID><Date>2026-03-04</Date><Pro>7</Pro><Shipped>2026-03-01</Shipped>"
    "<Terms><Days>30</Days><Text>net</Text></Terms><Status>open</Status>"
    "<Shipment><Origin><Zip>07960</Zip></Origin><Destination><Zip>10001</Zip></Destination>"
    "<Weight>500</Weight></Shipment>"
    "<Charges><Line><Code>LHL</Code><Amount>90.00</Amount></Line></Charges>"
    '<Total currency="USD">120.00</Total></Invoice>'
)
TERMS = "<Terms><Days>30</Days><Text>net</Text></Terms>"
SHIPPED = "<Shipped>2026-03-01</Shipped>"
HEADER = "<Header><Account>9</Account><Sent>today</Sent></Header>"


def invoice(*swaps):
    """The usual invoice, with each of the old and new texts in `swaps` exchanged."""
    text = INVOICE
    for old, new in zip(swaps[::2], swaps[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


def batch(invoices, header=HEADER):
    return f"<Batch>{header}{invoices}</Batch>"


def listed(verdict):
    return [(change.action, change.kind, change.path) for change in verdict.changes]


class Carrier:
    def __init__(self, folder):
        self.file = folder / "TEST.yaml"
        self.baseline = Baseline()
        self.now = NOW
        self.remap()

    def remap(self, old="", new="", *, more="", text=YAML):
        self.file.write_text(text.replace(old, new) + more)
        self.mapping = load_mapping(self.file)
        return self

    def profile(self, xml):
        xml = xml if xml.startswith("<Batch") else batch(xml)
        return profile_file(io.BytesIO(xml.encode()), self.mapping, Limits())

    def send(self, xml, seen_before=False):
        """Also checks that the baseline passed in stays as it was, and survives storage."""
        stored = self.baseline.model_dump_json()
        before = self.baseline
        verdict = judge(self.profile(xml), before, self.mapping, self.now, seen_before=seen_before)
        assert before.model_dump_json() == stored
        self.baseline = Baseline.model_validate_json(verdict.baseline.model_dump_json())
        assert self.baseline == verdict.baseline
        return verdict

    def learn(self, xml=INVOICE * 100):
        profile = self.profile(xml)
        while self.baseline.learning:
            verdict = judge(profile, self.baseline, self.mapping, self.now)
            assert verdict.action != "hold"
            self.baseline = verdict.baseline
        return self

    def send_until_held(self, xml, most=25):
        for _ in range(most):
            if (verdict := self.send(xml)).action == "hold":
                return verdict
        raise AssertionError(f"not held in {most} files")

    def accept(self, xml, verdict, *on_purpose):
        stored, before = self.baseline.model_dump_json(), self.baseline
        self.baseline = accept(
            self.profile(xml), before, self.mapping, verdict.changes, NOW, on_purpose=on_purpose
        )
        assert before.model_dump_json() == stored
