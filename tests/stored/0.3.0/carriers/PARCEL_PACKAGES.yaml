# yaml-language-server: $schema=../../schemas/mapping.schema.json
#
# An example parcel carrier, whose CSV has a row for each package. The row ends in repeated pairs
# of columns, Charge Description and Charge Amount. Its fixtures are in ../fixtures/PARCEL_PACKAGES/.

# A mapping whose record is `row` reads tables. The title "Invoice Number" is `invoice_number`.
record: row
group_by: invoice_number

date_formats: ["%m/%d/%Y"]

lookups:
  category:
    fuel: [Fuel Surcharge]
    discount: [Volume Discount]
    accessorial: [Residential Delivery, Additional Handling]
    "*": other

# These paths start at the group of rows that have one invoice number.
fields:
  account_number: row/account_number
  invoice_id: row/invoice_number
  bill_date: row/invoice_date
  total_amount: row/invoice_total
  currency: {value: USD}

# A package has a second row if its charges are corrected, so rows are merged by tracking number.
shipments:
  each: row
  merge_by: pro_number
  pro_number: tracking_id
  ship_date: ship_date
  service: service
  zone: zone
  weight_lbs: rated_weight_lbs
  origin_zip: shipper_zip
  dest_zip: recipient_zip

line_items:
  # The freight has a column of its own.
  - each: row/transportation_charge[. != '']
    category: {value: freight}
    amount: .
  # A title that repeats is a repeated element. A pair that is not used has empty cells.
  - each: row/charge_amount[. != '']
    description: preceding-sibling::charge_description[1]
    category: {path: "preceding-sibling::charge_description[1]", lookup: category}
    amount: .
