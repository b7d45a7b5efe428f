"""Reads invoices as a subscriber on the JVM would."""

import json

from tests.harness import programs


def read_invoices(bootstrap, topic, count, registry_url=None, release=None):
    """At least `count` committed invoices, with amounts and ISO dates as text.

    The keys are invoice_id, record_id, carrier, total_amount, tax_amount, amount_due,
    line_amounts, bill_date, ship_date and ingested_at. Without `registry_url`, a message in
    Confluent framing is taken to be of the current schema. With `release`, the subscriber is built
    on that release's schema, and is given the current one as a writer's.
    """
    source = programs.POM.with_name("Subscriber.java")
    current = programs.CHECKOUT / "schemas" / "invoice.avsc"
    own = current.parent / "released" / release / current.name if release else current
    arguments = [bootstrap, topic, str(count), own, current]
    if registry_url:
        arguments.append(registry_url)
    output = programs.run([*programs.java(), "-Dfile.encoding=UTF-8", source, *arguments])
    return [json.loads(line) for line in output.split("\n") if line.startswith("{")]
