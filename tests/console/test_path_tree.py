from contextlib import closing

import pytest
from lxml import etree

from freightfeed.console.path_tree import trees
from tests.formats.sample import FORMATS, sample
from tests.harness.desk import Desk
from tests.harness.extraction import mapping_of

MAPPING = """
record: Bill
required: [invoice_id]
fields:
  invoice_id: Id
  account_number: /File/Head/Id
  pro_number: "Ref[@type='PRO']"
  currency: .//@currency
  total_amount: {path: Line/Amount, pick: sum}
shape: {qualifiers: {Ref: "@type"}}
"""
FILE = """<File><Head><Id>1</Id></Head>
<Bill><Id>1</Id><Ref type="PRO">1</Ref><Ref type="PO">1</Ref>
  <Line><Id>1</Id><Amount currency="USD">1</Amount></Line><Note><To>x</To></Note></Bill>
<Bill><Id>2</Id><Line><Amount currency="USD">1</Amount></Line></Bill></File>"""


def flat(branches):
    return [each for branch in branches for each in (branch, *flat(branch.children))]


@pytest.fixture
def branches_of(tmp_path):
    def learn(text, file):
        with closing(Desk(tmp_path)) as desk:
            mapping = desk.carriers.mappings["ACME"] = mapping_of(text)
            desk.deliver("file", file.encode(), carrier="ACME")
            found = trees(desk.ledger.baseline("ACME"), mapping)
        return [branch for tree in found for branch in flat(tree.roots)]

    return learn


def test_each_path_has_its_share_of_all_records_and_only_the_fields_that_end_there(branches_of):
    assert [(b.name, b.share, *b.fields) for b in branches_of(MAPPING, FILE)] == [
        ("/File/Bill", 1),
        ("Id", 1, "invoice_id"),
        ("Ref[@type=PO]", 0.5),
        ("Ref[@type=PRO]", 0.5, "pro_number"),
        ("Line", 1),
        ("Id", 0.5),
        ("Amount", 1, "total_amount"),
        ("@currency", 1, "currency"),
        ("Note", 0.5),
        ("To", 0.5),
        ("/File", 1),
        ("Head", 1),
        ("Id", 1, "account_number"),
    ]


DECIDING = """
record: Bill
required: [invoice_id]
skip_when: Test = 'Y'
negate_when: Kind = 'credit'
fields:
  invoice_id: Id
  pro_number: "Ref[@type != 'PO']"
  account_number: "*[local-name() = 'Account']"
  purpose: {value: copy, when: Again, optional: true}
  weight_lbs: {path: "Weight[Basis = 'gross']/Value", unit: Unit}
  total_amount: Total
line_items: {each: "Line[Proof]", amount: Amount, description: Text}
shape: {qualifiers: {Ref: "@type"}}
"""
DECIDED = """<Bill><Id>1</Id><Test>N</Test><Kind>debit</Kind><Ref type="PRO">1</Ref><Again/>
<Account>1</Account><Weight><Basis>gross</Basis><Value>1</Value></Weight><Unit>kg</Unit>
<Total ccy="USD" note="x">1</Total><Line><Amount>1</Amount><Text>a <b>b</b></Text>
<Proof><At>x</At></Proof></Line>
<Note><To>x</To></Note></Bill>"""


def test_a_path_that_decides_something_says_what_and_only_the_others_are_not_read(branches_of):
    found = branches_of(DECIDING, DECIDED)
    assert {branch.name: branch.decides for branch in found if branch.decides} == {
        "Test": ["whether the record is skipped"],
        "Kind": ["the sign of all amounts"],
        "Again": ["purpose"],
        "Basis": ["weight_lbs"],
        "Unit": ["the unit of weight_lbs"],
        "@ccy": ["the currency of total_amount"],
        "Proof": ["which line_items there are"],
    }
    assert [branch.name for branch in found if branch.is_unread] == ["@note", "At", "Note", "To"]


def test_paths_that_nest_as_deep_as_a_file_may_are_listed_flat_in_the_end(branches_of):
    file = f"<Bill><Id>1</Id>{'<a>' * 90}{'</a>' * 90}</Bill>"
    found = branches_of("record: Bill\nrequired: [invoice_id]\nfields: {invoice_id: Id}", file)
    assert (len(found), found[-1].name.count("a")) == (92, 76)


def profile_path(element):
    steps = []
    for each in (element, *element.iterancestors()):
        name = etree.QName(each).localname
        is_x12 = name in ("segment", "element")
        steps += [f"{name}[@Id={each.get('Id')}]" if is_x12 else name] * (name != "loop")
    return "/" + "/".join(reversed(steps))


def values_in(desk, content):
    assert desk.deliver("file", content, carrier="ACME").outcome == "published"
    own = ("record_id", "key", "source", "audit_trace_id", "arrived_at", "ingested_at")
    return [{k: v for k, v in record.items() if k not in own} for record in desk.last_records()]


@pytest.mark.parametrize("form", FORMATS)
def test_a_file_without_the_paths_that_are_not_read_gives_the_same_records(tmp_path, form):
    root = etree.fromstring(sample(form).encode())
    with closing(Desk(tmp_path)) as desk:
        mapping = desk.carriers.mappings["ACME"] = mapping_of(f"extends: {form}")
        before = values_in(desk, etree.tostring(root))
        found = trees(desk.ledger.baseline("ACME"), mapping)
    unread = {branch.path for tree in found for branch in flat(tree.roots) if branch.is_unread}
    assert unread
    for element in list(root.iter("{*}*")):
        for name in element.attrib:
            if f"{profile_path(element)}/@{etree.QName(name).localname}" in unread:
                del element.attrib[name]
        if profile_path(element) in unread and element.tag != "loop":
            element.getparent().remove(element)
    with closing(Desk(tmp_path)) as desk:
        desk.carriers.mappings["ACME"] = mapping
        assert values_in(desk, etree.tostring(root)) == before


@pytest.mark.parametrize(
    ("form", "ending", "fields"),
    [
        ("ubl", "/Invoice/ID", ["invoice_id"]),
        ("ubl", "/InvoiceLine/ID", []),
        ("ubl", "/DespatchAddress/PostalZone", ["origin_zip", "parties.zip"]),
        ("x12", "[@Id=B302]", ["invoice_id"]),
        ("x12", "[@Id=N401]", ["parties.city"]),
    ],
)
def test_the_built_in_formats_are_followed_too(branches_of, form, ending, fields):
    found = branches_of(f"extends: {form}", sample(form))
    assert [branch.fields for branch in found if branch.path.endswith(ending)] == [fields]


def test_x12s_codes_and_ubls_currencies_say_what_they_decide(branches_of):
    segment = '<segment Id="B3A"><element Id="B3A02">1</element><element Id="B3A01">DI</element>'
    file = sample("x12", '<segment Id="B3">', f'{segment}</segment><segment Id="B3">')
    found = {branch.name: branch for branch in branches_of("extends: x12", file)}
    assert "purpose" in found["B3A01"].fields
    assert "the sign of all amounts" in found["B3A01"].decides
    assert [(b.name, b.is_unread) for b in found["B3A"].children] == [
        ("B3A01", False),
        ("B3A02", True),
    ]
    assert not found["B3A01"].children

    found = branches_of("extends: ubl", sample("ubl"))
    [mark] = [b for b in found if b.path.endswith("/LineExtensionAmount/@currencyID")]
    assert mark.decides == ["the currency of line_items.amount"]
