# X12 210 (motor), 110 (air) and 310 (ocean) freight invoices, and the general invoice 810. They
# are raw, or in the XML that EDIReader writes. A freight invoice starts with a B3, and an 810 with a BIG.
# Paths call segments and elements by their ids, as in B3/B302, in or out of loops.
extends: charge_words
record: transaction
named_by: {segment: "@Id", element: "@Id"}
see_through: loop
skip_when: "@DocType != ('210', '110', '310', '810')"
# Other sets that bill or adjust a bill. Acknowledgements, statuses and the like are only skipped.
unreadable_when: >-
  @DocType = ('223', '224', '410', '412', '426', '811', '812', '819', '857', '859', '880')
  or @DocType = ('INVOIC', 'IFTFCC') or ((B3 or BIG) and @DocType != ('210', '110', '310', '810'))
date_formats: ["%Y%m%d", "%y%m%d"]
thousands_separator: ""

define:
  B3: record()/B3
  REF: REF[record()/BIG]
  net_total: B3/B307 | TDS/TDS01
  # The loops: the heading, each stop-off, and each line or shipment.
  loop: {starts_at: "*[1] | S5 | LX | IT1", ends_before: L3 | TDS}
  party: {starts_at: N1, ends_before: N7}
  own_party: $loop[not(S5)]/$party
  payer: $own_party[lookup('party_role', N1/N101) = 'buyer']
  # This starts at a reference. One that follows the carrier's or the payee's N1 is that party's own.
  is_carriers: >-
    lookup('party_role', preceding-sibling::*[self::N1 or self::LX][1]/N101) = ('seller', 'payee')
  # A lading line is the L5, L0 and L7 that have one number, with the L10 and L4 that follow.
  lading_line: {each: L5 | L0 | L10 | L7 | L4, by: L501 | L001 | L701}
  # A shipment with at most one weight or count is its own only line, which is quicker to find.
  lines: ["self::node()[count(L0 | L10) < 2]", $loop/$lading_line]
  # The lane is where the goods went. In a list, the first that the file has is used.
  origin:
    - $own_party[N1/N101 = 'SF']
    # Beside a shipper in an LX loop, the heading's may be only the account holder.
    - $loop[LX and N1]/$party[N1/N101 = 'SH']
    - $own_party[N1/N101 = 'SH']
    - $loop[S5/S502 = ('LD', 'CL', 'PL')][1]/$party
  destination:
    - $own_party[N1/N101 = 'ST']
    - $own_party[N1/N101 = 'CN']
    - $loop[S5/S502 = ('UL', 'CU', 'PU')][last()]/$party
  # An address that a truck cannot reach from the North American mainland.
  overseas: N4[N404 != ('US', 'USA', 'CA', 'CAN', 'MX', 'MEX') or N402 = ('HI', 'PR')]
  # Carriers fill a required element with a word, zeros or Xs when they have no number for it.
  is_number: not(lookup('filler', .)) and translate(., '0Xx-.*? ', '')
  # Later releases have L11 in place of N9.
  tracking:
    - N9[N901 = 'CN']/N902[$is_number]
    - N9[N901 = 'AW']/N902[$is_number]
    - N9[N901 = '2I']/N902[$is_number]
    - L11[L1102 = 'CN']/L1101[$is_number]
    - L11[L1102 = ('AW', '2I')]/L1101[$is_number]
    - $REF[REF01 = 'CN']/REF02[$is_number]
    - $REF[REF01 = ('AW', '2I')]/REF02[$is_number]
  # Element 187. These start at a lading line, which may list its goods once for each kind of
  # weight, and in both an L0 and an L10. Only one of those listings counts.
  weight: L0[L004] | L10
  weight_kind: L005 | L1002
  billed_kinds: ('B', 'A1', 'Z')
  is_reweigh: $weight_kind = ('RG', 'RN', 'A2')
  actual_kinds: ('G', 'N', 'RG', 'RN', 'A2', 'CE', 'A3', 'E', 'A', 'FR', 'L')
  best_kind:
    - $weight[$weight_kind = 'G']
    - $weight[$weight_kind = 'N']
    - $weight[$weight_kind = 'RG']
    - $weight[$weight_kind = 'RN']
    - $weight[$weight_kind = 'A2']
    - $weight[not($weight_kind)]
    - $weight[$weight_kind = 'CE']
    - $weight[$weight_kind = 'A3']
    - $weight[$weight_kind = 'E']
    - $weight[$weight_kind = $actual_kinds]
  actual: ["$best_kind[self::L0]", $best_kind]
  billed:
    - L0[L004][L005 = 'B']
    - L10[L1002 = 'B']
    - L0[L004][L005 = $billed_kinds]
    - L10[L1002 = $billed_kinds]
  pieces: [$actual/L008, "L0[not(L004)]/L008", "(L0/L008)[1]"]
  distance: L0[L003 = ('DM', 'MR', 'DK')]/L002 | L1[L118 = ('DM', 'MR', 'DK')]/L117
  # Element 184 can also count barges, loads, cars or containers. Such a count is no volume, and
  # neither is a zero. A lading line may repeat its volume beside each kind of weight.
  counted_units: ('B', 'L', 'R', 'T', 'U')
  line_volume: L0[L006][not(L006 = 0 or L007 = $counted_units)][1]
  line_volumes: ["$lines[L5 or $actual or not($weight)]/$line_volume", $lines/$line_volume]
  total_volume: L3[not(L309 = 0 or L310 = $counted_units)]
  loaded_volume: N7[not(N708 = 0 or N709 = $counted_units)]
  # The heading's equipment carries every shipment that names none of its own.
  equipment: [N7/N722, Y2/Y204, N7/N711]
  equipment_types: [$equipment, "record()/$loop[1]/$equipment"]
  last_airport: [R113, R111, R109, R107, R105]
  # A carrier that writes its zone in another element can define this name again.
  zone: CD3/CD303
  # These start at a charge. The L0 before it in its loop may say what it was rated as.
  rated: preceding-sibling::*[self::L0 or self::LX][1][L002]
  code: L108 | ACS02
  words: words('charge_words', L112 | ACS03)
  is_tax: lookup('category', $code) = 'tax' or not(lookup('category', $code)) and $words = 'tax'
  # The 810's lines, its summary, and its allowances and charges. Some of those are not part of the
  # bill: one that says that there is none (N), and one that is settled in another way (element 331).
  item: $loop[IT1]
  summary: {starts_at: TDS, ends_before: SAC}
  adjustment: SAC[not(SAC01 = 'N' or SAC12 = ('01', '03', '04', '05', '11', '12', '15', '18'))]
  is_tax_charge: lookup('category', SAC02) = 'tax'
  # The summary's taxes repeat those of the lines. TX is all taxes together, and O is for information.
  taxes:
    - $summary/TXI[TXI01 = 'TX'][TXI02][not(TXI07 = 'O')]
    - $summary/TXI[TXI02][not(TXI07 = 'O')]
    - TXI[TXI02][not(TXI07 = 'O')]
  # Three codes say what the document is for. Any of them may be absent.
  has_codes: B3/B308 or B3A or B2A or BIG
  type_code: B3A/B3A01 | BIG/BIG07
  set_code: B2A/B2A01 | BIG/BIG08
  by_correction: lookup('correction_purpose', B3/B308)
  by_type: lookup('type_purpose', $type_code)
  by_set: lookup('set_purpose', $set_code)
  corrects: ('supplement', 'replacement', 'cancellation')
  is_correction: $by_correction = $corrects or $by_type = $corrects or $by_set = $corrects
  bills_nothing: ('copy', 'pro_forma', 'test', 'rejected')
  unlisted_correction: B3/B308[not(lookup('correction_purpose', .))]
  unlisted_type: $type_code[not(lookup('type_purpose', .))]
  unlisted_set: $set_code[not(lookup('set_purpose', .))]
  # On a prepaid bill, L307 may simply repeat what the shipper owes.
  ignores_prepayment: >-
    L3/L307 > 0 and B3/B307 + L3/L307 > sum(L1/L104 | ACS/ACS01)
    and not(lookup('payment_terms', B3/B304) = 'prepaid' and number(L3/L307) = number(B3/B307))
  # LX loops have lanes of their own if two name the same end, or one names a party and a number.
  own_lanes: >-
    $loop[LX][N1/N101 = ('SH', 'SF')][2] or $loop[LX][N1/N101 = ('CN', 'ST')][2]
    or $loop[LX][$tracking]/N1/N101 = ('SH', 'SF', 'CN', 'ST')
  lanes_differ: >-
    $loop[LX]/$origin/N4/N403 != $loop[LX]/$origin/N4/N403
    or $loop[LX]/$destination/N4/N403 != $loop[LX]/$destination/N4/N403

# A freight invoice's amounts carry their own signs. An 810 may also state a credit as positive
# amounts. A code that is not in its list leaves the sign open, so the amounts are flagged.
negate_when:
  path: >-
    $unlisted_correction | $unlisted_type | $unlisted_set |
    @DocType[lookup('credit_type', ../BIG/BIG07) and ../TDS/TDS01 > 0]
  is: [810]
  otherwise: [""]
  unless: not($has_codes)

balance:
  may_include: [{path: L3/L307, implied_decimals: 2, negate_when: true()}]

lookups:
  # The next five lists are closed: any other code is flagged. The purposes leave out the
  # standard's codes that do not say whether to pay, such as a dispute or a transaction on hold.
  # Element I14, usage indicator: production, test or information.
  usage_purpose: {"": [P], test: [T], copy: [I]}
  # Element 202, correction indicator.
  correction_purpose:
    original: [MB]
    supplement: [AD, AR, BD]
    replacement: [AI, BE, CO, CP, CS, D1, DC, DV, RB, RC, RE, RF, RP, TL]
    cancellation: [BO, CA, CM, CT]
    reminder: [PD]
  # Element 640, transaction type. A credit is an original too.
  type_purpose:
    original: [
      20, 21, 22, 23, 24, 25, 26, 27, 33, CD, CI, DI, FB, FD, MM, PR, SM, SS, VJ, X1,
      CC, CE, CG, CN, CR, MC]
    supplement: [6S, BA, CF, DR, SV]
    replacement: [6R, AI, CO, RE, RG]
    copy: [DU]
    reminder: [FL, SB]
    pro_forma: [EM, P1]
    test: [38]
  # Element 353, transaction set purpose.
  set_purpose:
    original: [00, 02, 33, 49]
    replacement: [04, 05, 15, 18, 19, 41, CO]
    cancellation: [01, 03, 17, 46]
    copy: [07, 22]
    pro_forma: [14, 16, 24, 42]
    test: [77]
    rejected: [44]
  # Element 146, method of payment. The record has no word for the codes under "".
  payment_terms:
    prepaid: [PP, PA, PC, PO]
    collect: [CC, CA]
    third_party: [TP]
    "": [11, BP, CD, CF, CN, DD, DE, DF, FO, HP, MX, NC, NR, PB, PD, PE, PL, PS, PU, RC, RF, RS, SD, WC]
  # The credits of element 640.
  credit_type: {credit_note: [CC, CE, CG, CN, CR, MC]}
  # Element 248. The list is closed: an amount under any other code is flagged.
  adjustment_kind: {allowance: [A, P, S], charge: [C]}
  # Element 639, basis of unit price, as what the price must be multiplied by. It leaves out the
  # prices per dozen, since a twelfth is no exact decimal.
  share_of_price:
    0: [NC]
    0.1: [PN]
    0.01: [HF, HP, LC, QH, RC, TC, WC]
    0.001: [LM, PS, QS, RM, TF, TM, TP, WM]
    0.0001: [TT]
    0.00001: [HT]
    1: [
      AA, AB, AP, AW, BD, BR, BW, CA, CP, CR, CT, DI, DP, DR, DS, EC, EH, ES, FB, FO, FX, KA, KP, KR,
      LE, LR, ME, ML, NE, NQ, NS, NT, PA, PB, PE, PF, PG, PK, PL, PM, PO, PP, PQ, PR, PT, PU, PV, PY,
      QE, QR, QT, RE, RS, RT, SA, SC, SM, SR, ST, SW, TB, TE, UM, VQ, WE, WH, WI]
  # Texts that stand in for a tracking number.
  filler:
    filler: [
      "1", NA, N/A, "#N/A", N.A., NONE, "NULL", NAN, NIL, NS, TBA, TBD, UNK, UNKNOWN, NO PRO, NOPRO,
      NOT AVAILABLE, NOT PROVIDED, NOT SUPPLIED]
  # Element 91, transportation method, and the two transaction sets that imply one.
  transport_mode:
    road: [E, FL, HH, J, LT, M, MB, MP, PT, SR, TT, VA]
    air: [110, A, AC, AE, AF, AH, AP, FA, PA]
    rail: [PG, PR, R, RC, RR, ST, X]
    sea: [310, BB, CC, O, Q, S, SS, VE, Y1, Y2]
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
  # In an 810 the vendor bills, and a carrier only moved the goods.
  trade_role: {seller: [SE, SU, VN], buyer: [BY], other: [CA]}
  # Elements 188, 90, 221 and 184.
  unit: {L: lb, K: kg, G: g, O: oz, E: tne, S: stn, T: ltn}
  length_unit: {N: in, E: ft, C: cm, X: m}
  distance_unit: {DM: mi, MR: mi, DK: km}
  volume_unit: {E: ft3, N: in3, X: m3, M: dm3, C: cm3, V: ltr, G: gll}
  # Element 150, special charge, in which PST is postage. FSC, HST, QST and VAT are not in it.
  # The codes of four characters are the 810's, from element 1300.
  accessorial:
    liftgate: [LFT]
    residential: [RES, REP]
    inside_delivery: [IDL]
    detention: [DEP, DET, DEW, DPU, DTB, DTL, DTU, DTV, DWP, WTG]
    demurrage: [DEA, DEM, DES]
    storage: [SRG, STR, H430]
    redelivery: [RCL]
    reweigh: [WTV]
    hazmat: [DGS, HAZ, HMA, HMI, HZC]
    appointment: [APT]
    toll: [BRD]
    insurance: [EVC, INS, D920]
    customs: [CSE, CSF, CTX, CUS]
  category:
    freight: [080, 400, 490, AIR, AMC, BAS, COF, DAA, FFR, LHS, MIC, MIN, TCM, D200, D240]
    fuel: [405, BSC, BU2, BU4, BUA, ENS, FSC, FUE, D260, D270]
    discount: [270, 275, 280, 285, 290, 295, CAC, DSC, GRD, TAL, TTD, VAB, C310]
    tax: [
      090, 095, 335, 340, 750, CGT, GST, HST, LLS, QST, SST, SSX, TAD, TAX, TAY, TTL, TTS, VAT, D360,
      H680, H730, H740, H750, H770, H850]
    accessorial: [
      010, 015, 020, 100, 205, 240, 260, 310, 360, 420, 425, 445, 520, 540, 665, 670, 690, BKA, COL,
      CTG, DEL, DIV, DRC, EXL, EXW, HHB, HOL, IPU, LAB, LAY, LDG, MNC, MSC, NFY, OVR, PSC, PSH, PUC,
      RCC, REF, SAT, SEG, SOC, TAR, TDT, UND, UNL, VOR, C040, D500]
    other: ["*"]

fields:
  invoice_id: [B3/B302, BIG/BIG02]
  bill_date: [B3/B306, BIG/BIG01]
  due_date: {path: ITD/ITD06, pick: first, optional: true}
  # An 810 has no place for its sender's SCAC, apart from a party's code.
  scac: {path: [B3/B311, "N1[record()/BIG][N101 = ('SE', 'SU', 'VN', 'II')][N103 = '2']/N104"], optional: true}
  currency: {path: ['C3[not(preceding-sibling::*[1][self::L1])]/C301', C3/C301, L1/L120, '$loop[1]/CUR/CUR02', CUR/CUR02], optional: true}
  total_amount: &total {path: [B3/B307, TDS/TDS01], implied_decimals: 2}
  amount_due:
    - path: B3[B307 != 0]/B304[. = ('NC', 'NR')]
      flag: ambiguous
      hint: the bill has an amount, but its terms say that the freight is free of charge
    - path: L3/L307
      when: $ignores_prepayment
      flag: ambiguous
      hint: the bill states a prepayment that its net amount due does not deduct
    - *total
  tax_amount:
    optional: true
    pick: sum
    path:
      - path: (L1 | ACS)[$is_tax]/(L104 | ACS01)
        currency_at: &charge_currency [../L120, "../following-sibling::*[1][self::C3]/C301"]
        implied_decimals: 2
      - when: BIG
        add:
          - {path: $taxes/TXI02, optional: true}
          - {path: "$adjustment[$is_tax_charge]/SAC05", implied_decimals: 2, optional: true}
  # The tax in an 810's TXI comes on top of the charges, unless the total balances only without it.
  tax_included: {value: true, when: "not(BIG) or $adjustment[$is_tax_charge]", optional: true}
  freight_terms: {path: [B3/B304, "$loop[1][BIG]/FOB/FOB01"], lookup: payment_terms, optional: true}
  document_type:
    optional: true
    path:
      - {value: credit_note, when: $net_total < 0}
      - lookup('credit_type', $type_code)
      - {value: correction, when: $has_codes and $is_correction}
  # Where the codes differ, one that says not to pay comes first.
  purpose:
    optional: true
    path:
      - {path: ../../@TestIndicator, lookup: usage_purpose}
      - when: $has_codes
        path:
          - {path: $unlisted_correction, lookup: correction_purpose}
          - {path: $unlisted_type, lookup: type_purpose}
          - {path: $unlisted_set, lookup: set_purpose}
          - {path: $by_set, when: $by_set = $bills_nothing}
          - {path: $by_type, when: $by_type = $bills_nothing}
          - value: cancellation
            when: $by_correction = 'cancellation' or $by_set = 'cancellation'
          - {value: reminder, when: $by_correction = 'reminder' or $by_type = 'reminder'}
          # A correction with a negative total takes part of a bill back, and does not replace it.
          - {value: supplement, when: "$is_correction and ($net_total < 0 or lookup('credit_type', BIG/BIG07))"}
          - {path: $by_correction, when: $by_correction != 'original'}
          - {path: $by_type, when: $by_type != 'original'}
          - $by_set
  account_number:
    optional: true
    pick: first
    path:
      - N9[N901 = '11'][not($is_carriers)]/N902
      - L11[L1102 = '11'][not($is_carriers)]/L1101
      - $REF[REF01 = ('11', '12')]/REF02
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
        - DTM[DTM01 = '011'][record()/BIG]/DTM02
    delivery_date:
      optional: true
      pick: last
      path: ["G62[G6201 = '35']/G6202", POD/POD01, "B3[B310 = '035']/B309", "DTM[DTM01 = '035'][record()/BIG]/DTM02"]
    origin_zip: {path: $origin/N4/N403, optional: true}
    origin_country: {path: $origin/N4/N404, optional: true}
    dest_zip: {path: $destination/N4/N403, optional: true}
    dest_country: {path: $destination/N4/N404, optional: true}
    freight_class: &class {path: L7/L707, null_values: FAK, optional: true}
    service:
      optional: true
      path:
        - {path: [SL1/SL101, R3/R310], pick: first}
        # ZZ is "mutually defined", which a parcel carrier writes where the standard has no code.
        - {path: CD3/CD305, null_values: ZZ}
    zone: {path: $zone, null_values: [0, 00, 000, NA], optional: true}
    # An air route lists its airports in order. An ocean invoice has its ports in the heading:
    # those of loading and discharge, else the ones that the bill of lading names.
    origin_port:
      optional: true
      path: [R1/R103, "record()/R4[R401 = 'L']/R403", "record()/R4[R401 = 'J']/R403"]
    dest_port:
      optional: true
      path: [R1/$last_airport, "record()/R4[R401 = 'D']/R403", "record()/R4[R401 = 'K']/R403"]
    equipment_type:
      optional: true
      path: $equipment_types
      when: not($equipment_types != $equipment_types)
    volume_ft3:
      optional: true
      pick: sum
      path:
        - path: $line_volumes/L006
          unit: {path: $line_volumes/L007, lookup: volume_unit}
          when: L0/L006 and not($lines[$actual][not($line_volume)])
        - {path: $total_volume/L309, unit: {path: $total_volume/L310, lookup: volume_unit}}
        - {path: $loaded_volume/N708, unit: {path: $loaded_volume/N709, lookup: volume_unit}}
        - {path: "ISS[ISS05 != 0]/ISS05", unit: ISS/ISS06}
        - {path: $line_volume/L006, flag: ambiguous, hint: only some lading lines state a volume}
    distance_miles: {path: $distance, unit: {path: $distance/../(L003 | L118), lookup: distance_unit}, optional: true}
    mode:
      optional: true
      path:
        - lookup('transport_mode', record()/R3[not(R304 != ../R3/R304)]/R304)
        - lookup('transport_mode', record()/CAD[not(CAD01 != ../CAD/CAD01)]/CAD01)
        - {value: rail, when: record()/N7/N711 = 'RR'}
        - lookup('transport_mode', record()/@DocType)
        # That leaves the 210. Parcel carriers bill their air packages in it too, each with a CD3.
        - value: road
          when: >-
            not(record()/R3/R304 or record()/BIG) and (not(record()/CD3) or CD3/CD305 = ('CG', 'SG', 'SI'))
            and not($overseas and ($origin | $destination)/$overseas)
    pro_number: {path: [$tracking, "B3/B303[$is_number]", "CAD[CAD07 = ('CN', '2I', 'AW')]/CAD08[$is_number]"], optional: true}
    # A line with only a billed weight, and no goods of its own, lists another line's pieces again.
    pieces:
      optional: true
      pick: sum
      path:
        - L3/L311
        - {path: ["$lines[L5 or $actual or not($weight)]/$pieces", $lines/$pieces], when: L0/L008}
        - ISS/ISS01
    weight_lbs:
      optional: true
      path:
        - path: L3[not(L302 != $actual_kinds)]/L301
          unit: &summary_unit {path: [L3/L312, $B3/B305, L0/L011], lookup: unit}
          pick: sum
        # A reweigh on a line of its own may be of the same goods, so such weights must agree.
        - &line_weights
          path: $lines/$actual/(L004 | L1001)
          unit: {path: [$lines/$actual/(L011 | L1003), $B3/B305], lookup: unit}
          when: $weight[$is_reweigh] and $lines/$actual[$is_reweigh] and $lines/$actual[not($is_reweigh)]
        - {<<: *line_weights, when: true(), pick: sum}
        - path: CD3[not(CD301 != $actual_kinds)]/CD302
          unit: &bill_unit {path: $B3/B305, lookup: unit}
          pick: sum
        - when: record()/BIG
          pick: sum
          path:
            - {path: ISS/ISS03, unit: ISS/ISS04}
            - {path: "MEA[MEA02 = ('G', 'WT')]/MEA03", unit: "MEA[MEA02 = ('G', 'WT')]/MEA04"}
    billed_weight_lbs:
      optional: true
      pick: sum
      path:
        - {path: "L3[L302 = $billed_kinds]/L301", unit: *summary_unit}
        - path: $lines/$billed/(L004 | L1001)
          unit: {path: [$lines/$billed/(L011 | L1003), $B3/B305], lookup: unit}
          when: L0/L005 = $billed_kinds or L10
        - {path: "L0[L003 = ('LB', 'KG')]/L002", unit: "L0[L003 = ('LB', 'KG')]/L003"}
        - {path: "CD3[CD301 = $billed_kinds]/CD302", unit: *bill_unit}

# LX loops are one shipment's lines, unless their tracking numbers or their lanes differ. If the
# heading has no tracking number, it is enough that they have lanes of their own.
# A loop with nothing but charges is never a shipment, and its charges are on the whole invoice.
# The lines of an 810 are shipments if their tracking numbers differ.
shipments:
  starts_at: $loop[N9 or N1 or N7 or L11 or CD3 or L10 or L0/L004 or L0/L008]/LX | $item[$tracking]/IT1
  ends_before: LX | L3 | IT1 | TDS
  when: >-
    $loop[LX or IT1]/$tracking != (. | $loop)/$tracking
    or self::*[$loop[LX]/N1][$lanes_differ or not($loop[1]/$tracking) and $own_lanes]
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
      null_values: &categories [freight, fuel, accessorial, discount, tax, other]
      path:
        - lookup('accessorial', $code)
        # Beside a code for freight, a text such as "storage tanks" names the cargo.
        - path: $words
          when: (L112 or ACS03) and lookup('category', $code) = ('', 'accessorial')
  - {<<: *charge, each: ACS, code: ACS02, optional: true}
  # A line of an 810 states no amount. One without a price only heads the charges that follow it.
  - each: $item[IT1/IT104 or not(SAC)]
    optional: true
    code: {path: IT1/IT107, optional: true}
    description: {path: PID/PID05, pick: join, optional: true}
    amount:
      currency_at: &line_currency ["../following-sibling::*[1][self::CUR]/CUR02"]
      multiply:
        - IT1/IT102
        - IT1/IT104
        # A quantity in dozens, hundreds or thousands already matches a price for that many.
        - {path: "IT1[not(IT103 = ('DZ', 'CW', 'HU', 'TH'))]/IT105", lookup: share_of_price, optional: true}
    quantity: {path: IT1/IT102, optional: true}
    unit: {path: IT1/IT103, optional: true}
    rate: {path: IT1/IT104, currency_at: *line_currency, optional: true}
    rate_basis: {path: IT1/IT105, optional: true}
    category: {path: &item_words "words('charge_words', PID/PID05 | IT1/IT107)", lookup: category_of_words, optional: true}
    accessorial: {path: *item_words, null_values: *categories, optional: true}
  - each: $adjustment
    optional: true
    code: {path: [SAC02, SAC04], optional: true}
    description: {path: SAC15, optional: true}
    amount:
      path: [{path: SAC05, implied_decimals: 2}, {multiply: [SAC08, SAC10]}]
      negate_when: {path: SAC01, lookup: adjustment_kind, is: allowance, otherwise: charge}
    quantity: {path: SAC10, optional: true}
    unit: {path: SAC09, optional: true}
    rate: {path: [SAC08, SAC07], optional: true}
    category:
      optional: true
      path:
        - {value: discount, when: "lookup('adjustment_kind', SAC01) = 'allowance'"}
        - lookup('category', SAC02)
        - {value: accessorial, when: "lookup('accessorial', SAC02)"}
        - {path: &adjustment_words "words('charge_words', SAC15)", lookup: category_of_words}
        - {path: SAC02, lookup: category}
    accessorial: {path: ["lookup('accessorial', SAC02)", *adjustment_words], null_values: *categories, optional: true}
  # If some of the tax is among the charges, all of it must be.
  - {each: $taxes, when: "$adjustment[$is_tax_charge]", optional: true, code: TXI01, amount: TXI02, category: {value: tax}}

# A reference, party or item within one of several shipments goes with that shipment.
references:
  - each: N9 | L11
    optional: true
    type: {path: "lookup('reference_type', N901 | L1102)", default: other}
    number: {path: N902 | L1101, null_values: NA}
    code: N901 | L1102
    date: {path: N904 | L1104, null_values: [0, 000000, 00000000]}
  - {each: B3/B303, type: {value: other}, number: {path: ., null_values: NA}, code: {value: B303}}
  - {each: SPO/SPO01, type: {value: purchase_order}, number: .}
  - {each: N7, type: {value: equipment}, number: {join: [{path: N701, optional: true}, N702]}}
  - {each: $REF, optional: true, type: {path: "lookup('reference_type', REF01)", default: other}, number: REF02, code: REF01}
  - {each: BIG, optional: true, type: {value: purchase_order}, number: BIG04, date: "self::*[BIG04]/BIG03"}
  - {each: BIG/BIG10, type: {value: original_invoice}, number: .}

parties:
  - &party
    each: $own_party
    optional: true
    role: {path: ["lookup('trade_role', N1[record()/BIG]/N101)", "lookup('party_role', N1/N101)"], default: other}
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
    weight_lbs:
      path: $actual/(L004 | L1001)
      unit: {path: [$actual/(L011 | L1003), $B3/B305], lookup: unit}
      pick: sum
    pieces: {path: $pieces, pick: sum}
    length_in: {path: L4/L401, unit: &length_unit {path: L4/L404, lookup: length_unit}}
    width_in: {path: L4/L402, unit: *length_unit}
    height_in: {path: L4/L403, unit: *length_unit}

shape:
  qualifiers: {segment: "@Id", element: "@Id", loop: "@Id"}
  record_type: "@DocType"
