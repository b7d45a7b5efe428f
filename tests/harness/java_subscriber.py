"""Reads invoices as a subscriber on the JVM would."""

import json

from tests.harness import programs


def read_invoices(bootstrap, topic, count, registry_url=None):
    """At least `count` committed invoices, with amounts and ISO dates as text.

    The keys are invoice_id, record_id, carrier, total_amount, tax_amount, amount_due,
    line_amounts, bill_date, ship_date and ingested_at. Without `registry_url`, a message in
    Confluent framing is taken to be of the current schema.
    """
    source = programs.POM.with_name("Subscriber.java")
    arguments = [bootstrap, topic, str(count), programs.CHECKOUT / "schemas" / "invoice.avsc"]
    if registry_url:
        arguments.append(registry_url)
    output = programs.run([*programs.java(), "-Dfile.encoding=UTF-8", source, *arguments])
    return [json.loads(line) for line in output.split("\n") if line.startswith("{")]
