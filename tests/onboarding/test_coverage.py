from freightfeed.limits import Limits
from freightfeed.mapping.registry import load_mapping
from freightfeed.onboarding.check import unexercised

MAPPING = """\
record: I
required: []
skip_when: Test
negate_when: Credit
fields:
  invoice_id: [Id, OldId]
  account_number: ../Head/Account
  currency: Blank
  scac: {path: OnlySkipped, optional: true}
  total_amount: {path: Total, when: "Kind = 'x'"}
line_items:
  each: L
  amount: "@a"
  code: Id
shipments:
  starts_at: S
  pro_number: Pro
  dest_zip: Zip
"""
SAMPLE = """<B><Head><Account>1</Account></Head><I><Test/><OnlySkipped>A</OnlySkipped></I>
<I><Id>1</Id><Blank> </Blank><Total>1</Total><L a="1"/><S/><Pro>1</Pro><S/><Pro>2</Pro></I></B>"""


def idle(tmp_path, mapping):
    file = tmp_path / "carriers" / "A.yaml"
    file.parent.mkdir()
    file.write_text(mapping)
    (tmp_path / "a.xml").write_text(SAMPLE)
    paths = unexercised(load_mapping(file), [tmp_path / "a.xml"], Limits())
    return [(path.line, path.xpath) for path in paths]


def test_each_path_is_judged_from_its_own_start_in_the_published_records(tmp_path):
    assert idle(tmp_path, MAPPING) == [
        *((4, "Credit"), (6, "OldId"), (8, "Blank"), (9, "OnlySkipped")),
        *((10, "Kind = 'x'"), (14, "Id"), (18, "Zip")),
    ]


def test_a_built_in_formats_paths_are_not_the_carriers_to_exercise(tmp_path):
    assert idle(tmp_path, "extends: ubl\nrecord: I\nfields: {pro_number: Note}") == [(3, "Note")]
