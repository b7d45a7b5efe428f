"""Spark's XML reader and xml2arrow, as contenders on the example carrier's batches.

Neither is a requirement: each runs if it is installed. They get the best terms: they are timed
warm, by wall time and without their start-up, and they write no output. Neither takes a profile or
flags a value.
"""

import os
import time
from collections import defaultdict
from contextlib import closing
from datetime import datetime
from decimal import Decimal
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import ANY

import yaml

# Paths start at an <Invoice>, and those of a charge at a <LineItem>.
_FIELDS = {
    "invoice_id": "InvoiceID",
    "pro_number": "ProNumber",
    "bill_date": "BillDate",
    "origin_zip": "Shipment/Origin/Zip",
    "dest_zip": "Shipment/Destination/Zip",
    "weight_lbs": "Shipment/Weight",
    "freight_class": "Shipment/Class",
    "total_amount": "Total",
    "currency": "Total/@currency",
}
_CHARGE_FIELDS = {"code": "Code", "description": "Description", "amount": "Amount"}


class Spark:
    """On one core, with the schema given, so that it needs no pass to infer one."""

    package = "pyspark"
    SCHEMA = """
        InvoiceID string, ProNumber string, BillDate date,
        Shipment struct<
            Origin struct<Zip string>, Destination struct<Zip string>,
            Weight struct<_VALUE double, _unit string>, Class double>,
        Charges struct<
            LineItem array<struct<Code string, Description string, Amount decimal(18, 6)>>>,
        Total struct<_VALUE decimal(18, 6), _currency string>
    """

    def __init__(self, folder):
        from pyspark.sql import SparkSession

        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        settings = {
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.host": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.log.level": "ERROR",
            "spark.sql.warehouse.dir": str(folder),
        }
        self.name = f"Spark {version(self.package)} (warm, wall time)"
        self.session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
        self._warmed_on = None

    def close(self):
        self.session.stop()

    def read(self, files):
        reader = self.session.read.schema(self.SCHEMA)
        reader = reader.options(rowTag="Invoice", dateFormat="MM/dd/yyyy")
        return reader.format("xml").load([str(file) for file in files])

    def seconds(self, mapping, files, folder):
        def run():
            self.read(files).write.format("noop").mode("overwrite").save()

        if self._warmed_on != files:
            self._warmed_on = files
            for _ in range(3):
                run()
        return _wall_seconds(run)

    def records(self, mapping, files, folder):
        for row in self.read(files).collect():
            yield {
                "invoice_id": row.InvoiceID,
                "pro_number": row.ProNumber,
                "bill_date": row.BillDate,
                "account_number": ANY,  # It is in the header, outside the rows.
                "origin_zip": row.Shipment.Origin.Zip,
                "dest_zip": row.Shipment.Destination.Zip,
                "weight_lbs": row.Shipment.Weight._VALUE,
                "freight_class": row.Shipment.Class,
                "total_amount": row.Total._VALUE,
                "currency": row.Total._currency,
                "line_items": [
                    {"code": item.Code, "description": item.Description, "amount": item.Amount}
                    for item in row.Charges.LineItem
                ],
            }


class Xml2Arrow:
    """It has no decimals or dates, so those stay text. Only the check converts them."""

    package = "xml2arrow"

    def __init__(self, folder):
        from xml2arrow import XmlToArrowParser

        def table(name, parent, row, levels, fields):
            columns = [
                {
                    "name": field,
                    "xml_path": f"{parent}/{row}/{path}",
                    "data_type": "Float64" if field in ("weight_lbs", "freight_class") else "Utf8",
                    "nullable": True,
                }
                for field, path in fields.items()
            ]
            return {"name": name, "xml_path": parent, "levels": levels, "fields": columns}

        # Each child of <Batch> is a row, so the header is the first one.
        invoices = table("invoices", "/Batch", "Invoice", ["row"], _FIELDS)
        header = table("invoices", "/Batch", "Header", ["row"], {"account_number": "Account"})
        invoices["fields"] += header["fields"]
        charges = table(
            "charges", "/Batch/Invoice/Charges", "LineItem", ["row", "line"], _CHARGE_FIELDS
        )
        (config := folder / "xml2arrow.yaml").write_text(yaml.dump({"tables": [invoices, charges]}))
        self.name = f"xml2arrow {version(self.package)} (warm, wall time)"
        self.parser = XmlToArrowParser(config)

    def close(self):
        pass

    def seconds(self, mapping, files, folder):
        return _wall_seconds(lambda: [self.parser.parse(file) for file in files])

    def records(self, mapping, files, folder):
        for tables in map(self.parser.parse, files):
            charges = defaultdict(list)
            for charge in tables["charges"].to_pylist():
                charges[charge["<row>"]].append(charge | {"amount": Decimal(charge["amount"])})
            header, *invoices = tables["invoices"].to_pylist()
            for row in invoices:
                yield row | {
                    "account_number": header["account_number"],
                    "bill_date": datetime.strptime(row["bill_date"], "%m/%d/%Y").date(),  # noqa: DTZ007
                    "total_amount": Decimal(row["total_amount"]),
                    "line_items": charges[row["<row>"]],
                }


def _wall_seconds(run):
    started = time.perf_counter()
    run()
    return time.perf_counter() - started


def start_those_installed(stack):
    folder, readers = Path(stack.enter_context(TemporaryDirectory())), []
    for reader in (Spark, Xml2Arrow):
        if find_spec(reader.package):
            readers.append(stack.enter_context(closing(reader(folder))))
        else:
            print(f"To compare with {reader.package} too: pip install {reader.package}")
    return readers
