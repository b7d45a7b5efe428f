"""An example subscriber, which checks each invoice's arithmetic using only its record.

Run it as `python examples/audit.py 127.0.0.1:9092`. It prints a line of JSON for each invoice, with
what it found, and goes on waiting for new invoices until you stop it.
"""

import argparse
import json
from decimal import Decimal

from freightfeed.subscriber import Reader

CENT = Decimal("0.01")
POUNDS_RATED = {"PH": 100, "LB": 1}  # How many pounds an X12 rate is for, by its rate_basis.


def rated_quantities(invoice, charge):
    """The quantities that the carrier may have multiplied by the rate to get this charge."""
    if charge["rate_basis"] not in POUNDS_RATED:
        is_per_unit = charge["rate_basis"] in (None, charge["unit"], "PM")
        return [charge["quantity"]] if is_per_unit and charge["quantity"] else []
    index = charge["shipment_index"]
    shipment = invoice if index is None else invoice["shipments"][index]
    weights = [shipment["billed_weight_lbs"] or shipment["weight_lbs"]]
    weights += [item["weight_lbs"] for item in shipment["items"]]
    return [Decimal(weight) / POUNDS_RATED[charge["rate_basis"]] for weight in weights if weight]


def findings(invoice):
    if any(flag["field"] == "purpose" for flag in invoice["flags"]):
        yield "its purpose is unknown, so ask a person before paying it"
    if any(flag["code"] == "not_payable" for flag in invoice["flags"]):
        yield f"not payable: {invoice['purpose'] or 'see its first page'}"
    if any(flag["code"] == "unbalanced" for flag in invoice["flags"]):
        yield f"{invoice['unexplained_amount'] or 0:.2f} of the total is in no charge"
    for charge in invoice["line_items"]:
        if charge["category"] in ("freight", "fuel") and charge["rate"] and charge["amount"]:
            billed = abs(charge["amount"])
            rated = [abs(charge["rate"] * n) for n in rated_quantities(invoice, charge)]
            if rated:
                nearest = min(rated, key=lambda amount: abs(amount - billed))
                verdict = "agrees with" if abs(nearest - billed) < CENT else "differs from"
                yield f"{charge['category']} of {billed:.2f} {verdict} the rated {nearest:.2f}"


def main(bootstrap_servers, topic):
    prefix = topic.removesuffix(".invoices")
    for invoice in Reader(f"example-audit-{topic}", bootstrap_servers, topic_prefix=prefix):
        row = {key: invoice[key] for key in ("carrier", "document_key")}
        print(json.dumps(row | {"findings": list(findings(invoice))}), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bootstrap_servers")
    parser.add_argument("topic", nargs="?", default="freight.invoices")
    main(**vars(parser.parse_args()))
