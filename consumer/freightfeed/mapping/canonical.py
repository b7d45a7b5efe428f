"""The canonical fields that a mapping can fill, and the kind of value each holds."""

from typing import Literal

FieldName = Literal[
    "invoice_id",
    "scac",
    "pro_number",
    "origin_zip",
    "dest_zip",
    "currency",
    "bill_date",
    "ship_date",
    "weight_lbs",
    "freight_class",
    "total_amount",
    "tax_amount",
    "amount_due",
    "document_type",
    "account_number",
    "origin_country",
    "dest_country",
]

# `code` is text whose letter case means nothing; `prose` may hold markup.
Kind = Literal["text", "code", "prose", "date", "amount", "weight", "number"]

INVOICE_FIELDS: dict[str, Kind] = {
    "invoice_id": "text",
    "scac": "code",
    "pro_number": "text",
    "origin_zip": "text",
    "dest_zip": "text",
    "currency": "code",
    "bill_date": "date",
    "ship_date": "date",
    "weight_lbs": "weight",
    "freight_class": "number",
    "total_amount": "amount",
    "tax_amount": "amount",
    "amount_due": "amount",
    "document_type": "code",
    "account_number": "text",
    "origin_country": "code",
    "dest_country": "code",
}
LINE_FIELDS: dict[str, Kind] = {
    "code": "text",
    "description": "prose",
    "amount": "amount",
    "category": "code",
}
SHIPMENT_FIELDS: dict[str, Kind] = {
    name: INVOICE_FIELDS[name]
    for name in (
        "pro_number",
        "ship_date",
        "origin_zip",
        "dest_zip",
        "origin_country",
        "dest_country",
        "weight_lbs",
        "freight_class",
    )
}

COUNTRY_FIELDS = ("origin_country", "dest_country")

# Fields that take only these values.
CHOICES = {
    "document_type": ("invoice", "credit_note", "correction"),
    "category": ("freight", "fuel", "accessorial", "discount", "tax", "other"),
}
