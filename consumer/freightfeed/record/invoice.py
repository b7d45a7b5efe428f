"""The invoice record, declared once.

To add a field, declare it here and fill it in the formats that have it. Give it
`in_fingerprint=False`, so that an invoice from before the upgrade is still known when it is sent
again. Then run `python -m tests.references`, which rewrites the schemas and the reference tables.
"""

from freightfeed.record.fields import Field, Group

NOT_PAYABLE = ("copy", "reminder", "pro_forma", "test", "rejected")

_CLASSES = (50, 500)
_EXTRA = Field("extra", "map", "Further texts, under keys that the mapping chooses.")
_WEIGHT = Field("weight_lbs", "weight", "The actual weight in pounds.", statistic="sizes")
_PIECES = Field("pieces", "count", "The number of pieces or handling units.")
_CHARGED = (
    Field("code", "text", "The carrier's own code.", statistic="codes"),
    Field("description", "prose", "The carrier's own words."),
    Field(
        "amount",
        "amount",
        "What is charged; negative for a discount.",
        statistic="sizes",
        needed=True,
    ),
    Field(
        "category",
        "word",
        "The kind of charge.",
        choices=("freight", "fuel", "accessorial", "discount", "tax", "other"),
        statistic="codes",
        label=True,
    ),
)

REFERENCES = Group(
    "references",
    "Other documents and numbers that it names.",
    "Reference",
    "One number that ties an invoice or a shipment to something else.",
    (
        Field(
            "type",
            "word",
            "What the number is.",
            choices=(
                *("bill_of_lading", "waybill", "tracking", "booking", "purchase_order"),
                *("contract", "equipment", "original_invoice", "customer", "payment", "other"),
            ),
            label=True,
        ),
        Field("number", "text", "The number. Leading zeros stay.", role="identifier", needed=True),
        Field("code", "text", "The file's own code for the type.", label=True),
        Field(
            "date",
            "date",
            "The date of the document that it names.",
            label=True,
            in_fingerprint=False,
        ),
    ),
    distinct=True,
)

PARTIES = Group(
    "parties",
    "The companies, people and places that it names. This is personal and bank data.",
    "Party",
    "One party in one role.",
    (
        Field(
            "role",
            "word",
            "The party's part in the invoice or the shipment.",
            choices=(
                *("seller", "buyer", "payee", "shipper", "consignee"),
                *("ship_from", "ship_to", "stop", "other"),
            ),
            label=True,
        ),
        Field("name", "text", "The party's name."),
        Field("id", "text", "The file's own identifier for it.", role="identifier"),
        Field("tax_id", "text", "Its VAT or other tax number.", role="identifier"),
        Field("street", "text", "The lines of its address before the city."),
        Field("city", "text", "Its city or town."),
        Field("region", "text", "Its state or province, as written."),
        Field("zip", "text", "Its postal code."),
        Field("country", "country", "Its country."),
        Field("bank_account", "text", "Its IBAN or other account number.", role="identifier"),
    ),
    distinct=True,
)

ITEMS = Group(
    "items",
    "The goods that were carried.",
    "Item",
    "One commodity or package.",
    (
        Field("description", "prose", "The goods, in the file's words."),
        Field(
            "commodity_code",
            "text",
            "The NMFC, STCC, HS or other code of the goods.",
            role="identifier",
        ),
        Field("freight_class", "number", "Their NMFC class.", limits=_CLASSES),
        _WEIGHT,
        _PIECES,
        Field("length_in", "length", "The length in inches."),
        Field("width_in", "length", "The width in inches."),
        Field("height_in", "length", "The height in inches."),
    ),
)

PARTS = Group(
    "parts",
    "A breakdown of the charge. Its amount already includes these parts, so never add them to it.",
    "Part",
    "One part of a charge.",
    _CHARGED,
)

LINE_ITEMS = Group(
    "line_items",
    "Every charge, once.",
    "LineItem",
    "One charge or discount.",
    (
        *_CHARGED,
        Field(
            "shipment_index",
            "count",
            "The charge's position in shipments, from 0. Null for a charge on the whole invoice.",
            mapped=False,
        ),
        Field("quantity", "decimal", "How much was charged for, as written."),
        Field("unit", "text", "The file's code for the quantity's unit."),
        Field("rate", "price", "The price, as written. A credit note does not negate it."),
        Field("rate_basis", "text", "The file's code for what the rate is per."),
        Field(
            "accessorial",
            "word",
            "Which service: liftgate, residential, inside_delivery, detention, demurrage, storage, "
            "redelivery, reweigh, hazmat, appointment, toll, insurance, customs, or a word of the "
            "mapping's own.",
            statistic="codes",
            label=True,
        ),
        Field(
            "original_amount",
            "decimal",
            "The amount as written, if it is in another currency or has more than six "
            "decimals, so that amount is null. It has the sign that amount would have.",
            mapped=False,
        ),
        Field(
            "original_currency",
            "text",
            "The currency of original_amount: a code, or a sign that several currencies share.",
            mapped=False,
        ),
        PARTS,
        _EXTRA,
    ),
    expected=True,
    keeps_empty=True,
    profiled_as="line_items.",
)

_SHIPPED = (
    Field(
        "pro_number",
        "text",
        "The PRO, waybill or tracking number. Leading zeros stay.",
        role="own_number",
    ),
    Field("ship_date", "date", "The shipping date."),
    Field("origin_zip", "text", "The postal code from which the goods left.", role="postal_code"),
    Field("dest_zip", "text", "The postal code to which the goods went.", role="postal_code"),
    Field("origin_country", "country", "The origin's country.", statistic="codes"),
    Field("dest_country", "country", "The destination's country.", statistic="codes"),
    _WEIGHT,
    Field(
        "freight_class",
        "number",
        "The NMFC class; 77.5 and 92.5 are real classes. Null if the items have several.",
        statistic="codes",
        limits=_CLASSES,
        agreed_by="items",
    ),
    Field(
        "mode",
        "word",
        "How the goods went.",
        choices=("road", "rail", "air", "sea"),
        statistic="codes",
    ),
    Field("service", "text", "The service level, in the carrier's own code or words."),
    Field("delivery_date", "date", "The date of delivery."),
    _PIECES,
    Field("distance_miles", "distance", "The distance in statute miles."),
    Field(
        "billed_weight_lbs",
        "weight",
        "The billed, chargeable or dimensional weight in pounds.",
        statistic="sizes",
    ),
    Field("zone", "text", "The carrier's zone. Leading zeros stay.", in_fingerprint=False),
    Field(
        "origin_port",
        "text",
        "The port or airport at which the goods were loaded, by the file's own code.",
        in_fingerprint=False,
    ),
    Field(
        "dest_port",
        "text",
        "The port or airport at which the goods were unloaded, by the file's own code.",
        in_fingerprint=False,
    ),
    Field(
        "equipment_type",
        "text",
        "The container's or trailer's type, by the file's own code. Null if there are several.",
        in_fingerprint=False,
    ),
    Field("volume_ft3", "volume", "The volume in cubic feet.", in_fingerprint=False),
    ITEMS,
    REFERENCES,
    PARTIES,
    _EXTRA,
)

SHIPMENTS = Group(
    "shipments",
    "Filled only when the invoice covers two or more shipments. The invoice's "
    "own shipment fields are then null, without flags.",
    "Shipment",
    "One shipment of a consolidated invoice.",
    _SHIPPED,
    keeps_empty=True,
    profiled_as="",
)

INVOICE = Group(
    "",
    "",
    "Invoice",
    "One invoice. A mapped value that is absent or unreadable is null and has a flag, unless the "
    "mapping calls it optional and it is absent.",
    (
        Field(
            "invoice_id",
            "text",
            "The carrier's invoice number. Leading zeros stay.",
            role="own_number",
        ),
        Field(
            "document_key",
            "text",
            "Identifies the document among the carrier's. If the format has its own "
            "key, such as a UUID, that is used. Otherwise it is invoice_id, which may "
            "follow the seller's tax id, as in DE123456:1001. A correction with its "
            "bill's number also has its bill's key.",
            role="identifier",
        ),
        Field(
            "scac",
            "code",
            "The carrier's SCAC, from the file or else from the mapping.",
            statistic="codes",
        ),
        Field("bill_date", "date", "The invoice date.", role="bill_date"),
        Field("due_date", "date", "When payment is due; the first date, if there are several."),
        Field(
            "document_type",
            "word",
            "The kind of document. If the mapping does not read it, a record whose "
            "amounts were negated is a credit note, and any other is an invoice.",
            choices=("invoice", "credit_note", "correction"),
            statistic="codes",
        ),
        Field(
            "purpose",
            "word",
            "Says whether the document is a new bill, corrects an earlier one, or is "
            "not to be paid. If the mapping does not read it, it is original.",
            choices=("original", "supplement", "replacement", "cancellation", *NOT_PAYABLE),
            statistic="codes",
        ),
        Field("account_number", "text", "The payer's account with the carrier.", role="identifier"),
        Field(
            "freight_terms",
            "word",
            "Who pays the freight.",
            choices=("prepaid", "collect", "third_party"),
            statistic="codes",
        ),
        Field("currency", "currency", "The currency of every amount.", statistic="codes"),
        Field(
            "total_amount",
            "amount",
            "The total, tax included. Positive means that the payer owes, so a credit note's is "
            "negative.",
            statistic="sizes",
        ),
        Field("tax_amount", "amount", "The tax within the total.", statistic="sizes"),
        Field("tax_included", "boolean", "Whether the charges' amounts already include the tax."),
        Field(
            "withheld_amount",
            "amount",
            "Tax that the payer withholds. The totals stay as the file states them.",
            statistic="sizes",
        ),
        Field(
            "amount_due",
            "amount",
            "What the payer sends to the carrier, after prepayments, withheld tax and rounding.",
            statistic="sizes",
        ),
        Field(
            "unexplained_amount",
            "amount",
            "The total, less the charges, less the tax unless they include it.",
            mapped=False,
        ),
        *_SHIPPED,
        LINE_ITEMS,
        SHIPMENTS,
    ),
    profiled_as="",
)

PROFILED = {
    f"{group.profiled_as}{name}": field
    for group in (INVOICE, *INVOICE.groups.values())
    if group.profiled_as is not None
    for name, field in group.values.items()
}
"""Each field that a profile counts, by its name there."""
