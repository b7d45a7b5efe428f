# yaml-language-server: $schema=../../schemas/mapping.schema.json
#
# An example parcel carrier, whose CSV has a row for each charge and no header.
# Its fixtures are in ../fixtures/PARCEL_CHARGES/. The columns are:
#
#   c1 account           c6  invoice total     c11 billed weight      c16 charge description
#   c2 invoice number    c7  tracking number   c12 weight unit        c17 net amount
#   c3 invoice date      c8  ship date         c13 sender's ZIP
#   c4 invoice type      c9  service           c14 recipient's ZIP
#   c5 currency          c10 zone              c15 charge code

# A mapping whose record is `row` reads tables.
record: row
header: false

# All the rows with one invoice number become one record, wherever they are in the file.
group_by: c2

lookups:
  document_type: {INV: invoice, CRN: credit_note}
  unit: {L: lb, K: kg}
  category: {FRT: freight, FSC: fuel, accessorial: [RES, AHS], "*": other}

# The carrier writes a credit note's amounts without a sign.
negate_when: {path: row/c4, is: CRN, otherwise: INV}

# These paths start at the group. Every row repeats the value, and rows that disagree are flagged.
fields:
  account_number: row/c1
  invoice_id: row/c2
  bill_date: row/c3
  document_type: {path: row/c4, lookup: document_type}
  currency: row/c5
  total_amount: row/c6

# The rows with one tracking number are one package. A fee for the whole account has no package.
shipments:
  each: row[c7 != '']
  merge_by: pro_number
  pro_number: c7
  ship_date: c8
  service: c9
  zone: c10
  weight_lbs: {path: c11, unit: {path: c12, lookup: unit}}
  origin_zip: c13
  dest_zip: c14

line_items:
  each: row
  code: c15
  category: {path: c15, lookup: category}
  description: c16
  amount: c17
