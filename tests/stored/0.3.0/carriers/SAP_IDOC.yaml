# yaml-language-server: $schema=../../schemas/mapping.schema.json
#
# An example carrier that sends SAP INVOIC02 IDocs. Segments of one name repeat, and a qualifier
# says what each means. Senders differ in the qualifiers they use, so this is no built-in format.

record: IDOC

# A credit memo's amounts are written as positive. With any other type the sign is unknown,
# so the amounts are null and flagged.
negate_when: {path: E1EDK01/BSART, is: CRME, otherwise: INVO}

lookups:
  document_type: {INVO: invoice, CRME: credit_note}
  category: {FRACHT: freight, DIESEL: fuel, MAUT: accessorial, RABATT: discount, "*": other}

fields:
  invoice_id: E1EDK02[QUALF='009']/BELNR
  document_type: {path: E1EDK01/BSART, lookup: document_type}
  bill_date: E1EDK03[IDDAT='012']/DATUM
  currency: E1EDK01/CURCY
  # 011 is the billed value. The line items add up to 010, which leaves out the tax.
  total_amount: E1EDS01[SUMID='011']/SUMME
  tax_amount: E1EDS01[SUMID='005']/SUMME
  account_number: E1EDKA1[PARVW='RG']/PARTN
  # This sender tracks a shipment by its delivery note, and collects from the sold-to party.
  pro_number: E1EDK02[QUALF='012']/BELNR
  ship_date: E1EDK03[IDDAT='001']/DATUM
  origin_zip: E1EDKA1[PARVW='AG']/PSTLZ
  origin_country: E1EDKA1[PARVW='AG']/LAND1
  dest_zip: E1EDKA1[PARVW='WE']/PSTLZ
  dest_country: E1EDKA1[PARVW='WE']/LAND1
  weight_lbs: {path: E1EDK01/BRGEW, unit: E1EDK01/GEWEI}

line_items:
  each: E1EDP01
  code: E1EDP19[QUALF='002']/IDTNR
  description: E1EDP19[QUALF='002']/KTEXT
  # SAP puts a minus after the number, which is read without any setting.
  amount: E1EDP26[QUALF='003']/BETRG
  category: {path: "E1EDP19[QUALF='002']/IDTNR", lookup: category}

shape:
  # With these, a qualifier's value that goes missing is a change of shape.
  qualifiers:
    {E1EDKA1: PARVW, E1EDK02: QUALF, E1EDK03: IDDAT, E1EDS01: SUMID, E1EDP19: QUALF, E1EDP26: QUALF}
