"""`parse --table payables`."""

import shutil
from datetime import date
from decimal import Decimal

import pyarrow.parquet
import pytest

from freightfeed.subscriber import Document
from tests.harness.commands import freightfeed
from tests.harness.paged import LIMIT, MAPPING, file_of, invoice
from tests.harness.tables import MONTH, OWED, csv_rows, owed


@pytest.fixture
def inbox(tmp_path):
    return shutil.copytree(MONTH / "inbox", tmp_path / "inbox")


def payables(inbox, *more):
    return freightfeed(
        "parse", inbox, "--registry", MONTH / "registry", "--table", "payables", *more
    )


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_month_gives_what_is_owed(inbox, jobs):
    result = payables(inbox, "--jobs", jobs)
    assert (result.status, owed(csv_rows(result))) == (0, OWED)
    assert list(csv_rows(result)[0]) == [*Document._fields, "sequence", "arrived_at", "reversal"]
    assert result.err.endswith("0 of 12 document(s) need review.\n")


def test_the_tenth_correction_is_later_than_the_ninth(inbox):
    (inbox / "ACME/05_A1_corr1.edi").rename(inbox / "ACME/A1_corr9.edi")
    (inbox / "ACME/06_A1_corr2.edi").rename(inbox / "ACME/A1_corr10.edi")
    assert owed(csv_rows(payables(inbox))) == OWED


def test_an_output_that_is_named_parquet_is_parquet(inbox, tmp_path):
    assert payables(inbox, "-o", tmp_path / "owed.parquet").status == 0
    rows = pyarrow.parquet.read_table(tmp_path / "owed.parquet").to_pylist()
    assert owed(rows) == OWED
    first = rows[0]
    assert (first["payable_amount"], first["bill_date"]) == (Decimal(120), date(2026, 3, 2))
    assert (first["sequence"], first["arrived_at"].utcoffset().total_seconds()) == (7, 0)


def test_a_document_that_needs_review_has_a_reason_and_no_amount(inbox):
    (inbox / "ACME/03_A3.edi").unlink()
    result = payables(inbox)
    [row] = [row for row in csv_rows(result) if row["needs_review"]]
    assert (row["document_key"], row["payable_amount"]) == ("A3", "")
    assert "1 of 11 document(s) need review." in result.err


def test_a_supplement_that_is_resent_with_another_address_needs_review(inbox):
    resent = inbox / "ACME/09_A3_bd_resent.edi"
    resent.write_bytes(resent.read_bytes().replace(b"Shipper Co", b"Shipper Company"))
    rows = [row for row in csv_rows(payables(inbox)) if row["document_key"] == "A3"]
    assert [row["payable_amount"] for row in rows] == ["300.00", "", ""]


def test_a_refused_file_brings_a_warning_that_the_table_may_be_wrong(inbox):
    cancellation = inbox / "ACME/07_A2_cancel.edi"
    cancellation.write_bytes(cancellation.read_bytes()[:-40])
    result = payables(inbox)
    assert (result.status, owed(csv_rows(result)) == OWED) == (1, False)
    assert "The payables may be wrong" in result.err.splitlines()[-1]


def test_an_invoice_in_pages_is_one_row_and_its_number_stays_text(tmp_path):
    (tmp_path / "ACME.yaml").write_text(MAPPING)
    (tmp_path / "a.xml").write_bytes(file_of(invoice("=1+1")))
    arguments = tmp_path / "a.xml", "-m", tmp_path / "ACME.yaml", "--table", "payables"
    result = freightfeed("parse", *arguments, env={"FREIGHTFEED_MAX_MESSAGE_BYTES": str(LIMIT)})
    [row] = csv_rows(result)
    assert (row["document_key"], row["payable_amount"]) == ("'=1+1", "509.00")
