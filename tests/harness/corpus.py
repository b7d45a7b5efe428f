"""Public invoice files and their right values, kept beside the checkout and read in place."""

import csv
import json
from pathlib import Path

import pytest

CORPUS = Path(__file__).parents[3] / "shared" / "corpus"

needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="no corpus beside the checkout")


def audit_facts():
    """Each file's mapping and records, in the form of the cases."""
    tables = [CORPUS / f"{name}.json" for name in ("facts", "wrapped", "more") if CORPUS.is_dir()]
    return {name: case for table in tables for name, case in json.loads(table.read_bytes()).items()}


def expected_rows():
    """Each file's rows, by a name that starts with its format."""
    rows = {}
    if CORPUS.is_dir():
        with (CORPUS / "expected.tsv").open(encoding="utf-8") as table:
            for row in csv.DictReader(table, delimiter="\t"):
                rows.setdefault(row.pop("file"), []).append(row)
    return rows
