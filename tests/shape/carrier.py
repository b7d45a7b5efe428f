"""A carrier whose XML goes through the real extractor and is judged as the service would."""

import io
from datetime import UTC, datetime

from freightfeed.extract.reader import profile_file
from freightfeed.limits import Limits
from freightfeed.mapping.registry import load_mapping
from freightfeed.shape.accept import accept
from freightfeed.shape.baseline import Baseline, Evidence
from freightfeed.shape.comparison import FileToJudge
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


def kinds(verdict):
    return {change.kind for change in verdict.changes}


def listed(verdict):
    return [(change.action, change.kind, change.path) for change in verdict.changes]


def through_storage(baseline):
    evidence = Evidence.model_validate_json(baseline.evidence.model_dump_json())
    opened = Baseline.model_validate_json(baseline.model_dump_json())
    return opened.model_copy(update={"evidence": evidence})


class Carrier:
    def __init__(self, folder):
        self.file = folder / "TEST.yaml"
        self.baseline = Baseline()
        self.now = NOW
        self.sent = 0
        self.remap()

    def remap(self, old="", new="", *, more="", text=YAML):
        self.file.write_text(text.replace(old, new) + more)
        self.mapping = load_mapping(self.file)
        return self

    def profile(self, xml):
        xml = xml if xml.startswith("<Batch") else batch(xml)
        return profile_file(io.BytesIO(xml.encode()), self.mapping, Limits()).by_format[None]

    def arrived(self, xml, seen_before=False):
        self.sent += 1
        return FileToJudge(
            profile=self.profile(xml),
            mapping=self.mapping,
            at=self.now,
            name=f"file{self.sent}",
            seen_before=seen_before,
        )

    def send(self, xml, seen_before=False):
        """Also checks that the baseline passed in stays as it was, and survives storage."""
        before = through_storage(self.baseline)
        verdict = judge(self.arrived(xml, seen_before), self.baseline)
        assert self.baseline == before
        self.baseline = through_storage(verdict.baseline)
        assert self.baseline == verdict.baseline
        return verdict

    def learn(self, xml=INVOICE * 100):
        file = self.arrived(xml)
        while self.baseline.learning:
            verdict = judge(file, self.baseline)
            assert verdict.action != "hold"
            self.baseline = verdict.baseline
        return self

    def send_until_held(self, xml, most=25):
        for _ in range(most):
            if (verdict := self.send(xml)).action == "hold":
                return verdict
        raise AssertionError(f"not held in {most} files")

    def accept(self, xml, verdict, *on_purpose):
        stored, before = through_storage(self.baseline), self.baseline
        self.baseline = accept(self.arrived(xml, True), before, verdict.changes, on_purpose)
        assert before == stored
