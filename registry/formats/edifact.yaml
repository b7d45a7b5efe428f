# Raw UN/EDIFACT: INVOIC from D.96A to the subset for EN 16931, and the freight invoice IFTFCC.
# Paths call segments and elements by their ids. MOA01 is the first component of a MOA's first
# element, and MOA01-2 is the second. Numbers reach this mapping with a decimal point.
extends: untdid
record: message
namespaces: {edifact: "urn:freightfeed:edifact"}
named_by: {segment: "@Id", element: "@Id"}
skip_when: "@DocType != ('INVOIC', 'IFTFCC')"
# Orders, statuses and the like are only skipped. Another message refuses its file if it calls itself
# a bill, or if it has amounts and does not say what it is.
unreadable_when: BGM/BGM01[not($is_unknown_type or $is_unclear_type)] or MOA and not(BGM)
date_formats: ["%Y%m%d", "%Y%m%d%H%M", "%Y%m%d%H%M%S", "%Y%m%d%H%M%z", "%y%m%d", "%y%m%d%H%M"]
thousands_separator: ""
currency_at: ../MOA01-3

define:
  # A file does not mark its segment groups. Each of these finds a group by its first segment, and
  # by the segments that the directory allows to follow the group.
  heading: {starts_at: "*[1]", ends_before: LIN | UNS | CNI}
  opening: {starts_at: "*[1]", ends_before: RFF | NAD | LOC | LIN | UNS}
  terms: {starts_at: "*[1]", ends_before: ALC | TCC | GID | CNI | LIN | UNS}
  party: {starts_at: NAD, ends_before: TAX | CUX | PAT | PYT | TDT | TOD | CPI | PAC | ALC | GID | EQD | CNI | LIN | UNS}
  line: {starts_at: LIN, ends_before: UNS}
  adjustment: {starts_at: ALC, ends_before: TAX | TDT | TOD | RCS | AJT | EFI | GIS | GEI | LIN | UNS}
  tax: {starts_at: TAX, ends_before: ALC | CUX}
  # These groups are IFTFCC's. It has no summary section, and states its totals before its charges.
  freight_charge: {starts_at: TCC, ends_before: NAD | TOD | CPI | PAT | PYT | TDT | GID | EQD | CNI}
  consignment: {starts_at: CNI}
  # A TCC under a consignment, goods or equipment only refers to a charge of the heading, and the
  # amount after a consignment's is its total. These count only if the heading has no charges.
  freight_charges: ["$heading/$freight_charge[MOA or PRI]", "$freight_charge[$charged]"]
  goods: {starts_at: GID, ends_before: EQD | CNI}
  after_lines: {starts_at: UNS, ends_before: ALC}
  before_charges: {starts_at: "self::*[@DocType = 'IFTFCC']/*[1]", ends_before: TCC | NAD | CPI | PAT | PYT | CNI}
  summary: [record()/$after_lines, record()/$before_charges]
  closing: {starts_at: UNS}

  # The invoicing currency (6343 code 4), else the reference currency (6347 code 2), else the first.
  currency:
    - record()/$terms/CUX[CUX01-3 = '4']/CUX01-2
    - record()/$terms/CUX[CUX02-3 = '4']/CUX02-2
    - record()/$terms/CUX[CUX01 = '2']/CUX01-2
    - record()/$terms/CUX[not(CUX01 = '6')]/CUX01-2
  # This starts at a MOA. A bill may state an amount twice, in its own currency and in another.
  is_in_currency: not(MOA01-3 != $currency)
  # This starts at a charge's amount or price, whose currency may be in a CUX that follows it.
  own_currency: [../MOA01-3, "../following-sibling::*[1][self::CUX]/CUX01-2"]

  # The kinds of amount (5025). Senders use five codes for the total, of which 388 is the clearest.
  any_total:
    - MOA[MOA01 = '388'][MOA01-2]
    - MOA[MOA01 = '77'][MOA01-2]
    - MOA[MOA01 = '39'][MOA01-2]
    - MOA[MOA01 = '86'][MOA01-2]
    - MOA[MOA01 = '128'][MOA01-2]
  total: ["$summary/$any_total[$is_in_currency]/MOA01-2", $summary/$any_total/MOA01-2]
  payable: ["$summary/MOA[MOA01 = '9'][$is_in_currency]/MOA01-2", "$summary/MOA[MOA01 = '9']/MOA01-2"]
  prepaid: $summary/MOA[MOA01 = '113'][$is_in_currency]/MOA01-2
  rounded_by: $summary/MOA[MOA01 = '165'][$is_in_currency]/MOA01-2
  any_tax: ["MOA[MOA01 = '176']", "MOA[MOA01 = '124']", "MOA[MOA01 = ('150', '161', '1')]"]
  tax_in: ["$any_tax[$is_in_currency]/MOA01-2", $any_tax/MOA01-2]
  before_taxes: {starts_at: "*[1]", ends_before: TAX}
  # Category B is Italy's split payment, under which the buyer pays the tax to the state.
  withheld: $summary/$tax[TAX/TAX06 = 'B']/$tax_in
  due: number($payable)
  owed: $total - sum($prepaid) - sum($withheld)
  rounding: sum($rounded_by)
  # A line's amount (203, 38) includes its allowances and charges. The others do not.
  net_amount: ["MOA[MOA01 = '203'][MOA01-2]", "MOA[MOA01 = '38'][MOA01-2]"]
  before_adjustments: {starts_at: "*[1]", ends_before: ALC | TAX | PAT | PYT}
  any_line_amount: [$net_amount, "MOA[MOA01 = '66'][MOA01-2]", $before_adjustments/$any_charge]
  line_amount: ["$any_line_amount[$is_in_currency]/MOA01-2", $any_line_amount/MOA01-2]
  any_charge: ["MOA[MOA01 = ('8', '23', '204')]", "MOA[MOA01 = ('131', '52', '64', '203', '38')]"]
  charged: ["$any_charge[$is_in_currency]/MOA01-2", $any_charge/MOA01-2]

  # These start at a line. The net price (AAA) includes the line's allowances and charges.
  price: ["PRI[PRI01 = 'AAA']", "PRI[PRI01 = ('INV', 'CAL')]", "PRI[PRI01 = 'AAB']"]
  quantity: ["QTY[QTY01 = '47']", "QTY[not(../QTY[2])]"]
  is_net: $net_amount or not($line_amount) and PRI/PRI01 = 'AAA'
  # A line with no amount or price of its own only heads its charges, as a container's line may.
  # A sub-line (LIN04) without an amount lists what its main line contains.
  is_billed: $line_amount or not(LIN/LIN04) and ($price or not(ALC))
  item_code: [LIN/LIN03, "PIA[PIA01 = '5']/PIA02", PIA/PIA02, IMD/IMD03]
  item_name: ["IMD[IMD03-4][1]/(IMD03-4 | IMD03-5)", "FTX[FTX01 = 'AAA'][1]/FTX04"]

  # These start at an allowance or charge. Some are not part of the bill: those that say that there
  # is none (5463), and those that are settled in another way or paid by the seller (4471).
  applies: not(ALC/ALC01 = ('N', 'V', 'W') or ALC/ALC03 = ('1', '3', '4', '5', '13') or MOA/MOA01 = '509')
  is_allowance: lookup('adjustment_kind', ALC/ALC01) = 'allowance'
  reason: [ALC/ALC05, ALC/ALC02-2]
  reason_text: [ALC/(ALC05-4 | ALC05-5), ALC/ALC02]
  # The summary's allowances and charges repeat the others. They count only if the heading gives
  # its own without amounts, or if nothing else has any.
  is_summary_alone: >-
    $closing/ALC and not($heading/$adjustment/$charged) and ($heading/ALC or not($line/ALC))

  # This starts at a DTM. For a format (2379) that does not start with the year, it gives the
  # format's code in place of the date, so that the date is flagged and not misread.
  day: ["DTM01-2[not(../DTM01-3 != ('101', '102', '201', '203', '204', '205'))]", "self::*[DTM01-2]/DTM01-3"]
  type_purpose: lookup('document_purpose', BGM/BGM01)

  # A carrier or forwarder is the seller of a bill that names no other.
  seller:
    - record()/$heading/$party[NAD/NAD01 = 'SE']
    - record()/$heading/$party[NAD/NAD01 = 'SU']
    - record()/$heading/$party[NAD/NAD01 = 'II']
    - record()/$heading/$party[NAD/NAD01 = 'FW']
    - record()/$heading/$party[NAD/NAD01 = 'CA']
  buyer: ["$heading/$party[NAD/NAD01 = 'IV']", "$heading/$party[lookup('party_role', NAD/NAD01) = 'buyer'][1]"]
  has_payee: record()/$heading/NAD[lookup('party_role', NAD01) = 'payee']
  # These references identify a party, and not a document.
  registrations: ('VA', 'FC', 'AHP', 'GN', 'XA', 'API', 'IA', 'IT', 'ADE', 'YC1')

  # These start at the invoice or at one of its shipments. For a shipment, $heading is all of it.
  number: RFF01-2[not($is_filler)]
  tracking:
    - RFF[RFF01 = 'CN']/$number
    - RFF[RFF01 = ('AAM', 'AAS', 'CMR', 'AWB', 'HWB')]/$number
    - RFF[RFF01 = ('BM', 'BH')]/$number
    - RFF[RFF01 = ('MB', 'MWB')]/$number
    - CNI/CNI02[not($is_filler)]
  origin: ["$heading/NAD[NAD01 = ('SF', 'PW')]", "$heading/NAD[NAD01 = ('CZ', 'OS')]"]
  destination: ["$heading/NAD[NAD01 = ('ST', 'DP')]", "$heading/NAD[NAD01 = 'CN']"]
  # A shipment that names no means of transport, ports or equipment has those of the heading.
  any_stages: ["TDT[TDT01 = '20'][TDT03]", "TDT[TDT03]"]
  modes: [$heading/$any_stages/TDT03, record()/$heading/$any_stages/TDT03]
  # Without a port of loading, code 11 is only the gate at which a truck unloads.
  any_ports: LOC[LOC01 = ('9', '76', '12') or LOC01 = '11' and ../LOC/LOC01 = ('9', '76')]
  ports: [$heading/$any_ports, record()/$heading/$any_ports]
  equipment_types: [EQD/EQD03, record()/$heading/EQD/EQD03]
  # The goods may be weighed as a whole, as goods items and again by container. One of these counts.
  gross: MEA[MEA02 = ('G', 'AAB', 'AAE', 'WT') or MEA01 = 'WT' and not(MEA02)]
  weights: ["$heading/MEA[MEA02 = 'AAD']", $heading/$goods/$gross, $heading/$gross]
  space: MEA[MEA01 = 'VOL' or MEA02 = ('AAW', 'ABJ')][not(MEA03-2 = 0)]
  volumes: [$heading/$goods/$space, $heading/$space]
  chargeable: QTY[QTY01 = ('100', '101')]
  payment_method: $heading/(TOD/TOD02 | CPI/CPI02)

# A credit note states what it gives back as positive amounts. IFTFCC also allows negative ones.
# A negative INVOIC credit note is a debit by EN 16931 and a credit to many senders, so it is flagged.
negate_when:
  path: BGM/BGM01
  lookup: document_type
  is: credit_note
  otherwise: [invoice, correction]
  unless: "@DocType = 'IFTFCC' and lookup('document_type', BGM/BGM01) and ($total | $payable) < 0"
  ambiguous_when: ($total | $payable) < 0

balance:
  may_include:
    - $rounded_by
    # Allowances and charges that are given only as totals.
    - {path: "$summary/MOA[MOA01 = '260']/MOA01-2", when: not(ALC/ALC01 = 'A'), negate_when: true()}
    - {path: "$summary/MOA[MOA01 = ('259', '131')]/MOA01-2", when: not(ALC/ALC01 = 'C'), pick: first}
    - {path: "$after_lines/MOA[MOA01 = '64']/MOA01-2", when: not(ALC)}

lookups:
  # The UNB's test indicator (0035).
  test_indicator: {test: [1, 2, 3, 4], "": [0]}
  # Element 5463. The list is closed: an amount under any other code is flagged.
  adjustment_kind: {allowance: [A, D, F, G, H, P, Q], charge: [C, E, K, L, M, R, S]}
  # What a price must be multiplied by if it is for this many units (5284).
  share_of_price: {1: 1, 1.0: 1, 1.00: 1, 1.000: 1, 10: 0.1, 100: 0.01, 1000: 0.001, 10000: 0.0001}
  # Element 3035.
  party_role:
    buyer: [BY, IV, BT, BS, FP, PR, PL]
    payee: [PE, BE]
    shipper: [CZ, OS]
    consignee: [CN]
    ship_from: [SF, PW]
    ship_to: [ST, DP]
  # Element 4215.
  payment_terms: {prepaid: [PP, PA, PC, PO], collect: [CC, CA], third_party: [TP]}
  # In a credit note or a correction, an invoice's number is that of the original.
  reference_type: {IV: original_invoice}
  # Older guides add a zero to the modes of Recommendation 19.
  transport_mode: {10: sea, 20: rail, 30: road, 40: air}
  # The basic freight in Recommendation 23.
  reason_category: {101000: freight, 101021: freight}

# A correction may leave out the seller's tax id, so the key is the invoice's number alone.
seller_in_key: false
fields:
  invoice_id: BGM/BGM02
  bill_date: ["$opening/DTM[DTM01 = '3']/$day", "$opening/DTM[DTM01 = '137']/$day", "$heading/DTM[DTM01 = '137']/$day"]
  due_date: {path: "$heading/DTM[DTM01 = ('13', '140')]/$day", pick: first, optional: true}
  document_type: {path: BGM/BGM01, lookup: document_type}
  purpose:
    optional: true
    path:
      - {path: ../@TestIndicator, lookup: test_indicator}
      # A new version of a pro forma or of a reminder is no more payable than the first.
      - {path: $type_purpose, when: "$type_purpose = ('pro_forma', 'reminder')"}
      - {path: "BGM/BGM01[$is_unknown_type]", flag: unknown_code, hint: not in `lookups.document_type`}
      - path: BGM/BGM01[$is_unclear_type]
        flag: ambiguous
        hint: this type of document may not be a bill; `lookups.document_purpose` can say what it is
      - {path: BGM/BGM03, lookup: message_purpose}
      - $type_purpose
      # A corrected invoice stands in for the first, unless it only takes something back.
      - when: lookup('document_type', BGM/BGM01) = 'correction'
        path: [{value: supplement, when: ($total | $payable) < 0}, {value: replacement}]
  currency: [$currency, ($total | $payable)/../MOA01-3]
  total_amount:
    - $total
    - add: [$payable, &prepaid {path: $prepaid, pick: sum, negate_when: sum($prepaid) * $payable < 0, optional: true}]
  tax_amount:
    optional: true
    path:
      - $summary/$before_taxes/$tax_in
      - {path: $summary/$tax/$tax_in, pick: sum}
      - {path: "MOA[MOA01 = '124'][$is_in_currency]/MOA01-2", pick: sum}
  tax_included: {value: false}
  withheld_amount: {path: $withheld, pick: sum, optional: true}
  amount_due:
    optional: true
    path:
      - path: $payment_method[. = ('IC', 'NC')]
        when: not($payment_method != ('IC', 'NC')) and ($total | $payable)[. != 0]
        flag: ambiguous
        hint: the bill has an amount, but its terms say that no payment is due
      - when: >-
          not($payable) or $withheld and not($prepaid != 0) and round(10 * ($due - $rounding - $total)) = 0
        add:
          - $total
          # Some senders write a prepayment with the sign of a deduction.
          - {<<: *prepaid, negate_when: sum($prepaid) * $total >= 0}
          - {path: $withheld, pick: sum, negate_when: true(), optional: true}
      - {path: $payable, when: $is_excessive, flag: ambiguous, hint: it is more than the invoice leaves to pay}
      - $payable
  # Agency 182 keeps the list of SCACs.
  scac: {path: "$seller/NAD[NAD02-3 = '182']/NAD02", optional: true}
  account_number: {path: ["$buyer/RFF[RFF01 = ('ADE', 'IT')]/RFF01-2", $buyer/NAD/NAD02], pick: first, optional: true}
  freight_terms: {path: "lookup('payment_terms', $payment_method)", when: not($payment_method != $payment_method), optional: true}
  # A shipment's fields, here and under `shipments`.
  <<: &shipment
    pro_number: {path: $heading/$tracking, optional: true}
    ship_date:
      optional: true
      pick: first
      path: ["$heading/DTM[DTM01 = ('11', '200')]/$day", "$heading/DTM[DTM01 = ('186', '136')]/$day"]
    delivery_date: {path: "$heading/DTM[DTM01 = '35']/$day", pick: last, optional: true}
    origin_zip: {path: $origin/NAD08, optional: true}
    origin_country: {path: $origin/NAD09, optional: true}
    dest_zip: {path: $destination/NAD08, optional: true}
    dest_country: {path: $destination/NAD09, optional: true}
    mode: {path: "lookup('transport_mode', $modes)", when: not($modes != $modes), optional: true}
    service: {path: [$heading/TSR/TSR02, $heading/TSR/TSR03], pick: first, optional: true}
    origin_port: {path: "$ports[LOC01 = ('9', '76')]/LOC02", pick: first, optional: true}
    dest_port: {path: "$ports[LOC01 = ('11', '12')]/LOC02", pick: last, optional: true}
    equipment_type: {path: $equipment_types, when: not($equipment_types != $equipment_types), optional: true}
    # The CNT has the totals of the whole invoice (6069).
    weight_lbs:
      optional: true
      path:
        - {path: "CNT[CNT01 = '7']/CNT01-2", unit: "CNT[CNT01 = '7']/CNT01-3"}
        - {path: $weights/MEA03-2, unit: $weights/MEA03, pick: sum}
    volume_ft3:
      optional: true
      path:
        - {path: "CNT[CNT01 = '15'][CNT01-2 != 0]/CNT01-2", unit: "CNT[CNT01 = '15']/CNT01-3"}
        - {path: $volumes/MEA03-2, unit: $volumes/MEA03, pick: sum}
    pieces: {path: ["CNT[CNT01 = '11']/CNT01-2", $heading/GID/GID02, $heading/PAC/PAC01], pick: sum, optional: true}
    billed_weight_lbs: {path: $heading/$chargeable/QTY01-2, unit: $heading/$chargeable/QTY01-3, optional: true}
    distance_miles: {path: "$heading/QTY[QTY01 = '49']/QTY01-2", unit: "$heading/QTY[QTY01 = '49']/QTY01-3", optional: true}

# Lines, charges and consignments with one tracking number are one shipment.
shipments:
  each: $line[$tracking] | $heading/$freight_charge[$tracking] | $consignment
  merge_by: pro_number
  <<: *shipment

line_items:
  - each: $line[$is_billed]
    code: {path: $item_code, pick: first, optional: true}
    description: {path: $item_name, pick: join, optional: true}
    amount:
      currency_at: $own_currency
      path:
        - $line_amount
        - multiply: [$quantity/QTY01-2, $price/PRI01-2, {path: $price/PRI01-5, lookup: share_of_price, optional: true}]
    category:
      optional: true
      path:
        - lookup('category', $item_code)
        - {path: &item_words "words('charge_words', $item_name | $item_code)", lookup: category_of_words}
    accessorial:
      optional: true
      null_values: &categories [freight, fuel, accessorial, discount, tax, other]
      path: ["lookup('accessorial', $item_code)", *item_words]
    quantity: &quantity {path: $quantity/QTY01-2, optional: true}
    unit: &unit {path: $quantity/QTY01-3, optional: true}
    rate: {path: $price/PRI01-2, currency_at: $own_currency, optional: true}
    # As in "100 KGM", where the price is for more than one.
    rate_basis: &rate_basis
      optional: true
      join: [{path: "$price/PRI01-5[. != 1]", optional: true}, {path: $price/PRI01-6, optional: true}]
      separator: " "
    parts: &part
      each: self::node()[$is_net]/$adjustment[$applies and $charged]
      code: {path: $reason, optional: true}
      description: {path: $reason_text, pick: join, optional: true}
      amount:
        path: $charged
        currency_at: $own_currency
        negate_when: {path: ALC/ALC01, lookup: adjustment_kind, is: allowance, otherwise: charge}
      category:
        optional: true
        path:
          - {value: discount, when: $is_allowance}
          - lookup('category', $reason)
          - lookup('reason_category', $reason)
          - {path: &reason_words "words('charge_words', $reason_text)", lookup: category_of_words}
          - {path: $reason, lookup: category}
  - &adjustment
    <<: *part
    each: $line[not($is_billed and $is_net)]/$adjustment[$applies]
    optional: true
    accessorial:
      optional: true
      when: not($is_allowance)
      null_values: *categories
      path: ["lookup('accessorial', $reason)", "lookup('reason_accessorial', $reason)", *reason_words]
    quantity: {path: ["MOA[MOA01 = '25']/MOA01-2", QTY/QTY01-2], pick: first, optional: true}
    rate: {path: [PCD/PCD01-2, RTE/RTE01-2], pick: first, optional: true}
  - {<<: *adjustment, each: "$heading/$adjustment[$applies]", when: not($is_summary_alone)}
  - {<<: *adjustment, each: "$closing/$adjustment[$applies]", when: $is_summary_alone}
  - each: $freight_charges
    optional: true
    code: {path: TCC/TCC01, optional: true}
    description: {path: [TCC/TCC01-4, FTX/FTX04], pick: join, optional: true}
    amount: {path: $charged, currency_at: $own_currency}
    category:
      optional: true
      path:
        - lookup('category', TCC/TCC01)
        - lookup('reason_category', TCC/TCC01)
        - {path: &freight_words "words('charge_words', TCC/TCC01-4 | FTX/FTX04)", lookup: category_of_words}
        - {value: freight, when: MOA/MOA01 = '64'}
        - {path: TCC/TCC01, lookup: category}
    accessorial: {path: ["lookup('accessorial', TCC/TCC01)", *freight_words], null_values: *categories, optional: true}
    quantity: *quantity
    unit: *unit
    rate: {path: [$price/PRI01-2, PRI/PRI01-2], currency_at: $own_currency, optional: true}
    rate_basis: *rate_basis

# A reference, party or item within one of several shipments goes with that shipment.
references:
  - each: RFF[RFF01 != $registrations]
    optional: true
    type: {path: "lookup('reference_type', RFF01)", default: other}
    number: RFF01-2
    code: RFF01
    date: following-sibling::*[1][self::DTM][DTM01 = ('171', '384', '4', '95')]/$day
  - {each: "CNI/CNI02[not($is_filler)]", type: {value: waybill}, number: .}
  - {each: EQD/EQD02, type: {value: equipment}, number: .}

parties:
  each: $party
  optional: true
  role:
    - {value: seller, when: NAD/NAD01 = $seller/NAD/NAD01}
    - {path: "lookup('party_role', NAD/NAD01)", default: other}
  # An address may be given as lines of text (NAD03), which do not say which line is the city.
  name: [NAD/NAD04, NAD/NAD03]
  id: NAD/NAD02
  tax_id: {path: ["RFF[RFF01 = 'VA']/RFF01-2", "RFF[RFF01 = ('FC', 'AHP')]/RFF01-2"], pick: first}
  street: {path: NAD/(NAD05 | NAD05-2 | NAD05-3 | NAD05-4), pick: join, separator: ", "}
  city: NAD/NAD06
  region: [NAD/NAD07, NAD/NAD07-4]
  zip: NAD/NAD08
  country: NAD/NAD09
  # The account that receives the payment is the payee's, if there is one, wherever its FII stands.
  bank_account:
    pick: first
    path:
      - path: record()/$heading/FII[FII01 = ('RB', 'BF', 'RH')]/FII02
        when: lookup('party_role', NAD/NAD01) = 'payee' or NAD/NAD01 = $seller/NAD/NAD01 and not($has_payee)
      - path: FII[FII01 = ('BI', 'BB', 'PB', 'PH', 'OR')]/FII02
        when: lookup('party_role', NAD/NAD01) = 'buyer'

items:
  each: $goods
  optional: true
  description: {path: "FTX[FTX01 = 'AAA']/(FTX04 | FTX04-2 | FTX04-3 | FTX04-4 | FTX04-5)", pick: join}
  commodity_code: {path: [PIA/PIA02, TCC/TCC03], pick: first}
  pieces: GID/GID02
  weight_lbs: {path: $gross/MEA03-2, unit: $gross/MEA03}
  length_in: {path: DIM/DIM02-2, unit: DIM/DIM02}
  width_in: {path: DIM/DIM02-3, unit: DIM/DIM02}
  height_in: {path: DIM/DIM02-4, unit: DIM/DIM02}

shape:
  qualifiers: {segment: "@Id", element: "@Id"}
  record_type: "@DocType"
