# yaml-language-server: $schema=../../schemas/mapping.schema.json
#
# An example carrier, whose XML follows no standard. The file's name is the carrier id.
# Its fixtures are in ../fixtures/DEMO/; `freightfeed registry check DEMO` runs them.

# The files do not state the SCAC, so every record gets this one.
scac: DEMO

# One invoice is one <Invoice>, at any depth. The paths below start there.
record: Invoice

# A record in another namespace, or in none, is read and flagged `namespace_miss`.
# The paths have no prefixes, so it does not matter which prefix a file uses.
namespaces:
  d: urn:example:demo-freight:v2

# Month first: 03/04/2026 is in March. ISO 8601 dates are always read as well.
date_formats: ["%m/%d/%Y"]

# A field that is absent is null and flagged `missing`, unless it is optional.
fields:
  invoice_id: InvoiceID
  pro_number: ProNumber
  bill_date: BillDate
  # `..` leaves the record, for a header that comes before it in the file.
  account_number: {path: ../Header/Account, optional: true}
  origin_zip: Shipment/Origin/Zip
  dest_zip: Shipment/Destination/Zip
  # Converted to pounds from the unit that each invoice states.
  weight_lbs: {path: Shipment/Weight, unit: Shipment/Weight/@unit}
  freight_class: Shipment/Class
  total_amount: Total
  currency: Total/@currency
  # This carrier sends only original invoices. If yours also sends cancellations or copies, map
  # `purpose` too, or they will be paid. See "Purposes" in the mapping reference.

# `each` finds the charges, and the other paths start at one of them.
line_items:
  each: Charges/LineItem
  code: Code
  description: Description
  amount: Amount

# Shape paths start at the file's root.
shape:
  # Tracking events come and go, and nothing is mapped from them.
  ignore: [/Batch/Invoice/Tracking]
  # A status that the carrier has not sent before is worth a warning.
  watch: [/Batch/Invoice/Status]
skip_when: InvoiceID = 'b-1'
