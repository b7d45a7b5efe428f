# The United Nations' code lists that UBL, CII, Finvoice and EDIFACT share.
extends: checks

define:
  # The kinds of reference (UNTDID 1153) that a consignment is tracked by.
  waybill_codes: ('CN', 'AAM', 'AAS', 'CMR', 'AWB', 'HWB', 'BM')
  # These start at a type code. The unclear ones are notices, valuations, reports, bank advices and
  # booking aids, which may or may not ask for a payment.
  is_unknown_type: not(lookup('document_type', .))
  is_unclear_type: >-
    . = ('102', '202', '203', '204', '382', '395', '456', '457', '458', '553', '751', '817') and
    not(lookup('document_purpose', .))

lookups:
  # UNTDID 1001.
  document_type:
    credit_note: [81, 83, 261, 262, 296, 308, 381, 396, 420, 458, 502, 503, 532]
    correction: [384, 471, 472, 473]
    invoice: [
      71, 80, 82, 84, 102, 130, 202, 203, 204, 211, 218, 219, 295, 325, 326, 331, 380, 382, 383,
      385, 386, 387, 388, 389, 390, 393, 394, 395, 456, 457, 480, 500, 501, 527, 553, 575, 623,
      633, 751, 780, 817, 870, 875, 876, 877, 935]
  # The same list. A data sheet and the invoices for a consulate or for customs ask for no payment.
  # Debit notes and a price variation add to an invoice. 71 asks again for overdue invoices.
  document_purpose:
    {pro_forma: [130, 325, 870, 935], supplement: [80, 84, 295, 383, 527], reminder: [71]}
  # UNTDID 1225. An original (9) and a definitive message (47) leave the purpose to the type code.
  # Codes that do not say what is owed, such as a change to some items, are not listed.
  message_purpose:
    "": [9, 47]
    supplement: [2]
    replacement: [5]
    cancellation: [1, 17]
    copy: [7, 31, 35]
    reminder: [15]
    pro_forma: [14, 16, 46, 55]
    test: [53]
  copy_indicator: {copy: [true, 1], "": [false, 0]}
  # UNTDID 1153.
  reference_type:
    bill_of_lading: [BM, BH, MB]
    waybill: [AAM, AAS, AWB, CMR, HWB, MWB]
    tracking: [CN]
    booking: [BN]
    purchase_order: [ON, CO]
    contract: [CT]
    equipment: [EQ, AAQ]
    original_invoice: [OI]
    customer: [CR, CU]
    payment: [PQ]
  # Recommendation 19.
  transport_mode: {1: sea, 2: rail, 3: road, 4: air}
  # UNTDID 7161. These are reasons, so they do not apply to a seller's own article numbers.
  reason_category:
    freight: [FC, CAB, TT, TV]
    accessorial: [
      AAT, ABA, ABL, ABN, ABR, ADC, ADE, ADT, AEA, AED, AEK, CD, DAD, DL, EP, FAC, HD, HH, ID, LA,
      PC, PL, RE, RV, SAA, SAI, SH, WH, YY]
  reason_accessorial: {ID: inside_delivery, RE: redelivery, WH: storage}
  category: {FC: freight, "*": other}
