"""All that a field needs follows from its declaration."""

import json
import shutil
import subprocess
import sys

from tests.harness.programs import CHECKOUT

PROGRAM = """
from freightfeed.json_form import as_json
from freightfeed.onboarding.editor_schema import mapping_schema
from tests.harness.extraction import read
from tests.references import record_tables

found = read(
    "<I><Value>1.50</Value><L><A>1</A></L><Seal>7</Seal><Seal>8</Seal></I>",
    "{record: I, required: [], fields: {declared_value: Value}, seals: {each: Seal, mark: .},"
    " negate_when: true(), line_items: {each: L, amount: A}}",
)
profile = found.profile.types["I"]
print(as_json({
    "record": found.only,
    "counted": "declared_value" in profile.fills and "declared_value" in profile.magnitudes,
    "described": ["declared_value" in text for text in (record_tables(), str(mapping_schema()))],
}))
"""
ADDED = """Field("declared_value", "amount", "Insured worth.", statistic="sizes"),
        Group("seals", "Seals.", "Seal", "One seal.", (Field("mark", "count", "Its number."),)),
        LINE_ITEMS,"""


def test_a_field_and_a_group_that_are_only_declared_are_mapped_encoded_and_counted(tmp_path):
    shutil.copytree(CHECKOUT / "consumer/freightfeed", tmp_path / "freightfeed")
    declaration = tmp_path / "freightfeed/record/invoice.py"
    declaration.write_text(declaration.read_text().replace("        LINE_ITEMS,", ADDED))
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        cwd=tmp_path,
        env={"PYTHONPATH": f"{tmp_path}:{CHECKOUT}"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert result["record"]["declared_value"] == "-1.50"
    assert result["record"]["seals"] == [{"mark": 7}, {"mark": 8}]
    assert (result["counted"], result["described"]) == (True, [True, True])
