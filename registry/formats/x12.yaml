# X12 210 (motor), 110 (air) and 310 (ocean) invoices: raw, or in the XML that EDIReader writes.
# Paths call segments and elements by their ids, as in B3/B302, in or out of loops.
extends: charge_words
record: transaction
named_by: {segment: "@Id", element: "@Id"}
see_through: loop
skip_when: "@DocType != ('210', '110', '310')"
# Other sets that bill or adjust a bill. Acknowledgements, statuses and the like are only skipped.
unreadable_when: >-
  @DocType = ('223', '224', '410', '412', '426', '810', '811', '812', '819', '857', '859', '880')
  or (B3 and @DocType != ('210', '110', '310'))
date_formats: ["%Y%m%d", "%y%m%d"]
thousands_separator: ""

define:
  B3: record()/B3
  # The loops: the heading, each stop-off, and each line or shipment.
  loop: {starts_at: "*[1] | S5 | LX", ends_before: L3}
  party: {starts_at: N1, ends_before: N7}
  own_party: $loop[not(S5)]/$party
  payer: $own_party[lookup('party_role', N1/N101) = 'buyer']
  # A lading line is the L5, L0 and L7 that have one number, with the L4 that follows.
  lading_line: {each: L5 | L0 | L7 | L4, by: L501 | L001 | L701}
  # The lane is where the goods went. In a list, the first that the file has is used.
  origin:
    - $own_party[N1/N101 = 'SF']
    - $own_party[N1/N101 = 'SH']
    - $loop[S5/S502 = ('LD', 'CL', 'PL')][1]/$party
  destination:
    - $own_party[N1/N101 = 'ST']
    - $own_party[N1/N101 = 'CN']
    - $loop[S5/S502 = ('UL', 'CU', 'PU')][last()]/$party
  # Later releases have L11 in place of N9.
  tracking:
    - N9[N901 = 'CN']/N902[. != 'NA']
    - N9[N901 = 'AW']/N902[. != 'NA']
    - N9[N901 = '2I']/N902[. != 'NA']
    - L11[L1102 = 'CN']/L1101[. != 'NA']
    - L11[L1102 = ('AW', '2I')]/L1101[. != 'NA']
  # Element 187. The load may be listed once for each kind of weight, so only one kind is summed.
  weight: L0[L004] | L10
  weight_kind: L005 | L1002
  billed_kinds: ('B', 'A1', 'Z')
  actual_kinds: ('G', 'N', 'A2', 'RG', 'A', 'A3', 'E', 'L', 'FR')
  actual:
    - $weight[$weight_kind = 'G']
    - $weight[$weight_kind = 'N']
    - $weight[$weight_kind = ('A2', 'RG')]
    - $weight[not($weight_kind != $actual_kinds)]
  billed: ["$weight[$weight_kind = 'B']", "$weight[$weight_kind = $billed_kinds]"]
  distance: L0[L003 = ('DM', 'MR', 'DK')]/L002 | L1[L118 = ('DM', 'MR', 'DK')]/L117
  # These start at a charge. The L0 before it in its loop may say what it was rated as.
  rated: preceding-sibling::*[self::L0 or self::LX][1][L002]
  code: L108 | ACS02
  words: words('charge_words', L112 | ACS03)
  is_tax: lookup('category', $code) = 'tax' or not(lookup('category', $code)) and $words = 'tax'

# Amounts carry their own signs. A cancellation (B308 CA, BO, CM or CT, or B2A01 01, 03 or 17) and
# an unsigned credit do not say what is owed, so their amounts are flagged, as with any unlisted code.
negate_when:
  path: B3/B308 | B2A/B2A01[lookup('set_purpose', .) = 'cancellation'] | B3A/B3A01[. = ('CR', 'CN')]
  is: []
  otherwise: ["", AD, AI, AR, BD, BE, CO, CP, CS, D1, DC, MB, PD, RB, RC, RE, RF, RP, TL]
  unless: B3/B307 < 0

lookups:
  # Element 202, correction indicator.
  document_type: {invoice: [MB, PD], correction: ["*"]}
  correction_purpose:
    original: [MB]
    supplement: [AD, AR, BD]
    cancellation: [BO, CA, CM, CT]
    reminder: [PD]
    replacement: ["*"]
  # Element 353, transaction set purpose.
  set_purpose: {cancellation: [01, 03, 17], replacement: [04, 05], copy: [07, 22]}
  # Element 146, method of payment.
  payment_terms: {prepaid: [PP, PA, PC, PO], collect: [CC, CA], third_party: [TP]}
  # Element 91, transportation method, and the transaction set's own.
  transport_mode: {road: [210, M, J, LT], air: [110, A, AE], rail: [R, X], sea: [310, S, O]}
  # Element 128, reference qualifier.
  reference_type:
    bill_of_lading: [BM, MB, OB]
    waybill: [WY, AW]
    tracking: [CN, 2I]
    booking: [BN]
    purchase_order: [PO, CO]
    contract: [CT]
    equipment: [EQ, OC]
    original_invoice: [OI]
    customer: [CR, SI]
  # Element 98, entity identifier.
  party_role:
    seller: [CA, II]
    buyer: [BT, PR, PF]
    payee: [RI, PE, RE]
    shipper: [SH]
    consignee: [CN]
    ship_from: [SF]
    ship_to: [ST]
  # Elements 188, 90 and 221.
  unit: {L: lb, K: kg, G: g, O: oz, E: tne, S: stn, T: ltn}
  length_unit: {N: in, E: ft, C: cm, X: m}
  distance_unit: {DM: mi, MR: mi, DK: km}
  # Element 150, special charge, in which PST is postage. FSC, HST, QST and VAT are not in it.
  accessorial:
    liftgate: [LFT]
    residential: [RES, REP]
    inside_delivery: [IDL]
    detention: [DEP, DET, DEW, DPU, DTB, DTL, DTU, DTV, DWP, WTG]
    demurrage: [DEA, DEM, DES]
    storage: [SRG, STR]
    redelivery: [RCL]
    reweigh: [WTV]
    hazmat: [DGS, HAZ, HMA, HMI, HZC]
    appointment: [APT]
    toll: [BRD]
    insurance: [EVC, INS]
    customs: [CSE, CSF, CTX, CUS]
  category:
    freight: [080, 400, 490, AIR, AMC, BAS, COF, DAA, FFR, LHS, MIC, MIN, TCM]
    fuel: [405, BSC, BU2, BU4, BUA, ENS, FSC, FUE]
    discount: [270, 275, 280, 285, 290, 295, CAC, DSC, GRD, TAL, TTD, VAB]
    tax: [090, 095, 335, 340, 750, CGT, GST, HST, LLS, QST, SST, SSX, TAD, TAX, TAY, TTL, TTS, VAT]
    accessorial: [
      010, 015, 020, 100, 205, 240, 260, 310, 360, 420, 425, 445, 520, 540, 665, 670, 690, BKA, COL,
      CTG, DEL, DIV, DRC, EXL, EXW, HHB, HOL, IPU, LAB, LAY, LDG, MNC, MSC, NFY, OVR, PSC, PSH, PUC,
      RCC, REF, SAT, SEG, SOC, TAR, TDT, UND, UNL, VOR]
    other: ["*"]

fields:
  invoice_id: B3/B302
  bill_date: B3/B306
  due_date: {path: ITD/ITD06, pick: first, optional: true}
  scac: B3/B311
  currency: {path: ['C3[not(preceding-sibling::*[1][self::L1])]/C301', C3/C301, L1/L120], optional: true}
  total_amount: &total {path: B3/B307, implied_decimals: 2}
  amount_due: *total
  tax_amount:
    optional: true
    path: (L1 | ACS)[$is_tax]/(L104 | ACS01)
    currency_at: &charge_currency [../L120, "../following-sibling::*[1][self::C3]/C301"]
    implied_decimals: 2
    pick: sum
  tax_included: {value: true}
  freight_terms: {path: "lookup('payment_terms', B3/B304)", optional: true}
  document_type:
    optional: true
    path:
      - {value: credit_note, when: B3/B307 < 0}
      - {path: B3/B308, lookup: document_type}
      - {value: correction, when: "lookup('set_purpose', B2A/B2A01) = ('cancellation', 'replacement')"}
  purpose:
    optional: true
    path:
      - {value: test, when: "../../@TestIndicator = 'T'"}
      - lookup('set_purpose', B2A/B2A01[. != ('04', '05') or not($B3/B308)])
      - lookup('correction_purpose', B3/B308)
      # A correction with a negative total takes part of a bill back, and does not stand in for it.
      - {value: supplement, when: B3/B308 and B3/B307 < 0}
      - {path: B3/B308, lookup: correction_purpose}
  account_number:
    optional: true
    pick: first
    path:
      - N9[N901 = '11']/N902
      - L11[L1102 = '11']/L1101
      - $payer/N1/N104
      - $payer[1]/N9[N901 = 'IT']/N902
      # The shipper pays a prepaid bill.
      - {path: "N1[N101 = 'SH'][1][N103 = '25']/N104", when: B3/B304 = 'PP'}
  # A shipment's fields, here and under `shipments`.
  <<: &shipment
    ship_date:
      optional: true
      path:
        - G62[G6201 = '86']/G6202
        - G62[G6201 = '11']/G6202
        - P1/P102
        - N9[N901 = 'P8']/N904
        - B3[B310 = '011']/B309
    delivery_date: {path: ["G62[G6201 = '35']/G6202", POD/POD01, "B3[B310 = '035']/B309"], pick: last, optional: true}
    origin_zip: {path: $origin/N4/N403, optional: true}
    origin_country: {path: $origin/N4/N404, optional: true}
    dest_zip: {path: $destination/N4/N403, optional: true}
    dest_country: {path: $destination/N4/N404, optional: true}
    freight_class: &class {path: L7/L707, null_values: FAK, min: 50, max: 500, optional: true}
    service: {path: [SL1/SL101, R3/R310], pick: first, optional: true}
    distance_miles: {path: $distance, unit: {path: $distance/../(L003 | L118), lookup: distance_unit}, optional: true}
    mode:
      - lookup('transport_mode', record()/R3[not(R304 != ../R3/R304)]/R304)
      - {value: rail, when: record()/N7/N711 = 'RR'}
      - lookup('transport_mode', record()/@DocType)
    pro_number: {path: [$tracking, B3/B303], null_values: NA, optional: true}
    pieces: {path: [L3/L311, L0/L008], pick: sum, optional: true}
    weight_lbs:
      optional: true
      pick: sum
      path:
        - path: L3[not(L302 != $actual_kinds)]/L301
          unit: &summary_unit {path: [L3/L312, $B3/B305, L0/L011], lookup: unit}
        - &actual_weight
          path: $actual/(L004 | L1001)
          unit: {path: [$actual/(L011 | L1003), $B3/B305], lookup: unit}
          pick: sum
        - {path: "CD3[not(CD301 != $actual_kinds)]/CD302", unit: &bill_unit {path: $B3/B305, lookup: unit}}
    billed_weight_lbs:
      optional: true
      pick: sum
      path:
        - {path: "L3[L302 = $billed_kinds]/L301", unit: *summary_unit}
        - {path: $billed/(L004 | L1001), unit: {path: [$billed/(L011 | L1003), $B3/B305], lookup: unit}}
        - {path: "L0[L003 = ('LB', 'KG')]/L002", unit: "L0[L003 = ('LB', 'KG')]/L003"}
        - {path: "CD3[CD301 = $billed_kinds]/CD302", unit: *bill_unit}

# LX loops are one shipment's lines, unless they name a lane's parties or differing tracking numbers.
shipments:
  starts_at: LX
  ends_before: L3
  when: $loop[LX]/N1/N101 = ('SH', 'CN', 'SF', 'ST') or $loop[LX]/$tracking != (. | $loop)/$tracking
  <<: *shipment

line_items:
  - &charge
    each: L1
    code: {path: $code, optional: true}
    description: {path: L112 | ACS03, optional: true}
    amount: {path: L104 | ACS01, implied_decimals: 2, currency_at: *charge_currency}
    rate: {path: L102, optional: true}
    rate_basis: {path: L103, optional: true}
    quantity: {path: [L117, {path: $rated/L002, when: L101 = $rated/L001}], optional: true}
    unit: {path: [L118, {path: $rated/L003, when: L101 = $rated/L001}], optional: true}
    category:
      optional: true
      path:
        - lookup('category', $code)
        - {value: accessorial, when: "lookup('accessorial', $code)"}
        - {path: $words, lookup: category_of_words}
        - {path: $code, lookup: category}
        # What is not named as a special charge is the rated freight.
        - {value: freight, when: self::L1 and not(L112)}
    accessorial:
      optional: true
      null_values: [freight, fuel, accessorial, discount, tax, other]
      path: ["lookup('accessorial', $code)", $words]
  - {<<: *charge, each: ACS, code: ACS02, optional: true}

# A reference, party or item within one of several shipments goes with that shipment.
references:
  - each: N9 | L11
    optional: true
    type: {path: "lookup('reference_type', N901 | L1102)", default: other}
    number: {path: N902 | L1101, null_values: NA}
    code: N901 | L1102
  - {each: B3/B303, type: {value: other}, number: {path: ., null_values: NA}, code: {value: B303}}
  - {each: SPO/SPO01, type: {value: purchase_order}, number: .}
  - {each: N7, type: {value: equipment}, number: {join: [{path: N701, optional: true}, N702]}}

parties:
  - &party
    each: $own_party
    optional: true
    role: {path: "lookup('party_role', N1/N101)", default: other}
    name: {path: N1/N102, null_values: NA}
    id: N1/N104
    tax_id: {path: "N1[N103 = ('FI', '24')]/N104"}
    street: {path: N3/(N301 | N302), pick: join, separator: ", "}
    city: N4/N401
    region: N4/N402
    zip: N4/N403
    country: N4/N404
  - {<<: *party, each: "$loop[S5]/$party", role: {value: stop}}

items:
  - each: $loop[LX]/$lading_line
    optional: true
    description: {path: L5/L502, pick: join}
    commodity_code: {path: L5/L503, pick: first}
    freight_class: *class
    weight_lbs: *actual_weight
    pieces: {path: L0/L008, pick: sum}
    length_in: {path: L4/L401, unit: &length_unit {path: L4/L404, lookup: length_unit}}
    width_in: {path: L4/L402, unit: *length_unit}
    height_in: {path: L4/L403, unit: *length_unit}

shape:
  qualifiers: {segment: "@Id", element: "@Id", loop: "@Id"}
  record_type: "@DocType"
