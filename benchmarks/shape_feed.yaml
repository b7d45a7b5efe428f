# Reads the files of shape_feed.py.
record: [Invoice, CreditNote]
fields:
  invoice_id: InvoiceID
  bill_date: BillDate
  pro_number: ProNumber
  account_number: {path: Account, optional: true}
  ship_date: {path: ShipDate, optional: true}
  origin_zip: Shipment/Origin/Zip
  weight_lbs: Shipment/Weight
  total_amount: Total
  currency: Total/@currency
line_items:
  each: Charges/LineItem
  code: Code
  amount: Amount
