# X12 210 (motor) and 110 (air) freight invoices, in the XML that EDIReader writes.
# Segments may or may not be wrapped in loops, so paths look for them at any depth.
record: transaction
skip_when: "@DocType != '210' and @DocType != '110'"
date_formats: ["%Y%m%d", "%y%m%d"]
thousands_separator: ""

# Amounts carry their own signs. A cancellation (B308 CA, BO, CM or CT, or B2A01 01, 03 or 17) and
# an unsigned credit do not say what is owed, so their amounts are flagged, as with any unlisted code.
negate_when:
  path: >-
    segment[@Id='B3']/element[@Id='B308'] |
    segment[@Id='B2A']/element[@Id='B2A01'][. = '01' or . = '03' or . = '17'] |
    segment[@Id='B3A']/element[@Id='B3A01'][. = 'CR' or . = 'CN']
  is: []
  otherwise: ["", AD, AI, AR, BD, BE, CO, CP, CS, D1, DC, MB, PD, RB, RC, RE, RF, RP, TL]
  unless: segment[@Id='B3']/element[@Id='B307'] < 0

lookups:
  # Element 202.
  document_type: {MB: invoice, PD: invoice, "*": correction}
  # Element 188.
  unit: {L: lb, K: kg, G: g, O: oz, E: tne, S: stn, T: ltn}
  # Element 150, in which PST is postage. FSC, HST, QST and VAT are not in it.
  category: {
    080: freight, 400: freight, 490: freight, AIR: freight, AMC: freight, BAS: freight,
    COF: freight, DAA: freight, FFR: freight, LHS: freight, MIC: freight, MIN: freight,
    TCM: freight,
    405: fuel, BSC: fuel, BU2: fuel, BU4: fuel, BUA: fuel, ENS: fuel, FSC: fuel, FUE: fuel,
    270: discount, 275: discount, 280: discount, 285: discount, 290: discount, 295: discount,
    CAC: discount, DSC: discount, GRD: discount, TAL: discount, TTD: discount, VAB: discount,
    090: tax, 095: tax, 335: tax, 340: tax, 750: tax, CGT: tax, GST: tax, HST: tax, LLS: tax,
    QST: tax, SST: tax, SSX: tax, TAD: tax, TAX: tax, TAY: tax, TTL: tax, TTS: tax, VAT: tax,
    010: accessorial, 015: accessorial, 020: accessorial, 100: accessorial, 205: accessorial,
    240: accessorial, 260: accessorial, 310: accessorial, 360: accessorial, 420: accessorial,
    425: accessorial, 445: accessorial, 520: accessorial, 540: accessorial, 665: accessorial,
    670: accessorial, 690: accessorial, APT: accessorial, BKA: accessorial, COL: accessorial,
    CTG: accessorial, DEL: accessorial, DEM: accessorial, DEP: accessorial, DET: accessorial,
    DIV: accessorial, DRC: accessorial, DTL: accessorial, DTU: accessorial, DTV: accessorial,
    EVC: accessorial, EXL: accessorial, EXW: accessorial, HAZ: accessorial, HHB: accessorial,
    HOL: accessorial, IDL: accessorial, INS: accessorial, IPU: accessorial, LAB: accessorial,
    LAY: accessorial, LDG: accessorial, LFT: accessorial, MNC: accessorial, MSC: accessorial,
    NFY: accessorial, OVR: accessorial, PSC: accessorial, PSH: accessorial, PUC: accessorial,
    RCC: accessorial, RCL: accessorial, REF: accessorial, REP: accessorial, RES: accessorial,
    SAT: accessorial, SEG: accessorial, SOC: accessorial, SRG: accessorial, STR: accessorial,
    TAR: accessorial, TDT: accessorial, UND: accessorial, UNL: accessorial, VOR: accessorial,
    WTG: accessorial, WTV: accessorial,
    "*": other}

fields:
  invoice_id: segment[@Id='B3']/element[@Id='B302']
  bill_date: segment[@Id='B3']/element[@Id='B306']
  total_amount: &total
    path: segment[@Id='B3']/element[@Id='B307']
    implied_decimals: 2
  amount_due: *total
  tax_amount:
    optional: true
    path: >-
      .//segment[@Id='L1' or @Id='ACS'][element[@Id='L108' or @Id='ACS02'][
      . = '090' or . = '095' or . = '335' or . = '340' or . = '750' or . = 'CGT' or
      . = 'GST' or . = 'HST' or . = 'LLS' or . = 'QST' or . = 'SST' or . = 'SSX' or
      . = 'TAD' or . = 'TAX' or . = 'TAY' or . = 'TTL' or . = 'TTS' or . = 'VAT'
      ]]/element[@Id='L104' or @Id='ACS01']
    implied_decimals: 2
    pick: sum
  document_type:
    optional: true
    path:
      - value: credit_note
        when: segment[@Id='B3']/element[@Id='B307'] < 0
      - path: segment[@Id='B3']/element[@Id='B308']
        lookup: document_type
      - value: correction
        when: segment[@Id='B2A']/element[@Id='B2A01'][. = '01' or . = '03' or . = '04' or . = '05' or . = '17']
  scac: segment[@Id='B3']/element[@Id='B311']
  currency:
    optional: true
    path:
      - segment[@Id='C3']/element[@Id='C301']
      - .//segment[@Id='L1']/element[@Id='L120']
  account_number:
    optional: true
    pick: first
    path:
      - segment[@Id='N9'][element[@Id='N901'] = '11']/element[@Id='N902']
      - segment[@Id='L11'][element[@Id='L1102'] = '11']/element[@Id='L1101']
      - .//segment[@Id='N1'][element[@Id='N101'][. = 'BT' or . = 'PR']]/element[@Id='N104']
      - >-
        (.//segment[@Id='N1'][element[@Id='N101'][. = 'BT' or . = 'PR']])[1]
        /following-sibling::segment[@Id='N1' or @Id='LX' or element[@Id='N901'] = 'IT'][1]/element[@Id='N902']
      # The shipper pays a prepaid bill.
      - path: (.//segment[@Id='N1'][element[@Id='N101'] = 'SH'])[1][element[@Id='N103'] = '25']/element[@Id='N104']
        when: segment[@Id='B3']/element[@Id='B304'] = 'PP'
  pro_number:
    optional: true
    null_values: NA
    path:
      - &pro_number
        optional: true
        null_values: NA
        path:
          - .//segment[@Id='N9'][element[@Id='N901'] = 'CN']/element[@Id='N902']
          - .//segment[@Id='N9'][element[@Id='N901'] = 'AW']/element[@Id='N902']
          - .//segment[@Id='N9'][element[@Id='N901'] = '2I']/element[@Id='N902']
          # Later releases have L11 in place of N9.
          - .//segment[@Id='L11'][element[@Id='L1102'] = 'CN']/element[@Id='L1101']
          - .//segment[@Id='L11'][element[@Id='L1102'][. = 'AW' or . = '2I']]/element[@Id='L1101']
      - segment[@Id='B3']/element[@Id='B303']
  ship_date: &ship_date
    optional: true
    path:
      - .//segment[@Id='G62'][element[@Id='G6201'] = '86']/element[@Id='G6202']
      - .//segment[@Id='G62'][element[@Id='G6201'] = '11']/element[@Id='G6202']
      - .//segment[@Id='P1']/element[@Id='P102']
      - .//segment[@Id='N9'][element[@Id='N901'] = 'P8']/element[@Id='N904']
      - segment[@Id='B3'][element[@Id='B310'] = '011']/element[@Id='B309']
  # An address is the first N4 after its party's N1.
  origin_zip: &origin_zip
    optional: true
    path:
      - >-
        .//segment[@Id='N1'][element[@Id='N101'] = 'SH']
        /following-sibling::segment[@Id='N1' or @Id='N4'][1]/element[@Id='N403']
      - >-
        .//segment[@Id='N1'][element[@Id='N101'] = 'SF']
        /following-sibling::segment[@Id='N1' or @Id='N4'][1]/element[@Id='N403']
  origin_country: &origin_country
    optional: true
    path:
      - >-
        .//segment[@Id='N1'][element[@Id='N101'] = 'SH']
        /following-sibling::segment[@Id='N1' or @Id='N4'][1]/element[@Id='N404']
      - >-
        .//segment[@Id='N1'][element[@Id='N101'] = 'SF']
        /following-sibling::segment[@Id='N1' or @Id='N4'][1]/element[@Id='N404']
  dest_zip: &dest_zip
    optional: true
    path:
      - >-
        .//segment[@Id='N1'][element[@Id='N101'] = 'CN']
        /following-sibling::segment[@Id='N1' or @Id='N4'][1]/element[@Id='N403']
      - >-
        .//segment[@Id='N1'][element[@Id='N101'] = 'ST']
        /following-sibling::segment[@Id='N1' or @Id='N4'][1]/element[@Id='N403']
  dest_country: &dest_country
    optional: true
    path:
      - >-
        .//segment[@Id='N1'][element[@Id='N101'] = 'CN']
        /following-sibling::segment[@Id='N1' or @Id='N4'][1]/element[@Id='N404']
      - >-
        .//segment[@Id='N1'][element[@Id='N101'] = 'ST']
        /following-sibling::segment[@Id='N1' or @Id='N4'][1]/element[@Id='N404']
  weight_lbs:
    optional: true
    path:
      - path: segment[@Id='L3']/element[@Id='L301']
        unit:
          lookup: unit
          path:
            - segment[@Id='L3']/element[@Id='L312']
            - segment[@Id='B3']/element[@Id='B305']
            - .//segment[@Id='L0']/element[@Id='L011']
      # The pieces may be listed once for each kind of weight: gross, net, reweighed, as the shipper
      # states it, and billed. Other kinds, such as tare, deficit and dimensional, are not the load's.
      - &weight_lbs
        optional: true
        pick: sum
        path:
          - path: .//segment[@Id='L0'][element[@Id='L005'] = 'G']/element[@Id='L004']
            unit:
              lookup: unit
              path:
                - .//segment[@Id='L0'][element[@Id='L005'] = 'G']/element[@Id='L011']
                # B305 is among the record's segments, and so above a shipment's.
                - &invoice_unit
                  - segment[@Id='B3']/element[@Id='B305']
                  - ../segment[@Id='B3']/element[@Id='B305']
          - path: .//segment[@Id='L0'][element[@Id='L005'] = 'N']/element[@Id='L004']
            unit:
              lookup: unit
              path:
                - .//segment[@Id='L0'][element[@Id='L005'] = 'N']/element[@Id='L011']
                - *invoice_unit
          - path: .//segment[@Id='L0'][element[@Id='L005'][. = 'A2' or . = 'RG']]/element[@Id='L004']
            unit:
              lookup: unit
              path:
                - .//segment[@Id='L0'][element[@Id='L005'][. = 'A2' or . = 'RG']]/element[@Id='L011']
                - *invoice_unit
          - path: .//segment[@Id='L0'][not(element[@Id='L005'][. != 'A' and . != 'A3' and . != 'E' and . != 'L'])]/element[@Id='L004']
            unit:
              lookup: unit
              path:
                - .//segment[@Id='L0'][not(element[@Id='L005'][. != 'A' and . != 'A3' and . != 'E' and . != 'L'])]/element[@Id='L011']
                - *invoice_unit
          - path: .//segment[@Id='L0'][element[@Id='L005'] = 'B']/element[@Id='L004']
            unit:
              lookup: unit
              path:
                - .//segment[@Id='L0'][element[@Id='L005'] = 'B']/element[@Id='L011']
                - *invoice_unit
          - path: .//segment[@Id='CD3'][not(element[@Id='CD301'][. = 'B' or . = 'Z'])]/element[@Id='CD302']
            unit:
              lookup: unit
              path:
                - *invoice_unit
          - path: .//segment[@Id='CD3'][element[@Id='CD301'] = 'B']/element[@Id='CD302']
            unit:
              lookup: unit
              path:
                - *invoice_unit
  freight_class: &freight_class
    optional: true
    path: .//segment[@Id='L7']/element[@Id='L707']
    null_values: FAK
    min: 50
    max: 500

line_items:
  - each: .//segment[@Id='L1']
    code:
      optional: true
      path: element[@Id='L108']
    description:
      optional: true
      path: element[@Id='L112']
    amount:
      path: element[@Id='L104']
      implied_decimals: 2
    category:
      optional: true
      path:
        - path: element[@Id='L108']
          lookup: category
        # What is not named as a special charge is the rated freight.
        - value: freight
          when: not(element[@Id='L112'])
  - each: .//segment[@Id='ACS']
    optional: true
    code: element[@Id='ACS02']
    description:
      optional: true
      path: element[@Id='ACS03']
    amount:
      path: element[@Id='ACS01']
      implied_decimals: 2
    category:
      path: element[@Id='ACS02']
      lookup: category

# LX groups are one shipment's commodity lines, unless they name parties or tracking numbers.
shipments:
  starts_at: "*[@Id='LX']"
  ends_before: segment[@Id='L3']
  when: >-
    (*[@Id='LX'][1] | *[@Id='LX'][1]/following-sibling::*)
    [descendant-or-self::segment[@Id='N1']/element[@Id='N101'][. = 'SH' or . = 'CN' or . = 'SF' or . = 'ST']]
    or
    (*[@Id='LX'][1] | *[@Id='LX'][1]/following-sibling::*)
    [descendant-or-self::segment[@Id='N9' or @Id='L11']/element[@Id='N901' or @Id='L1102'][. = 'CN' or . = 'AW' or . = '2I']]
    and
    .//segment[@Id='N9' or @Id='L11'][element[@Id='N901' or @Id='L1102'][. = 'CN' or . = 'AW' or . = '2I']]
    /element[@Id='N902' or @Id='L1101'] != string(
    .//segment[@Id='N9' or @Id='L11'][element[@Id='N901' or @Id='L1102'][. = 'CN' or . = 'AW' or . = '2I']]
    /element[@Id='N902' or @Id='L1101'])
  pro_number: *pro_number
  ship_date: *ship_date
  origin_zip: *origin_zip
  origin_country: *origin_country
  dest_zip: *dest_zip
  dest_country: *dest_country
  weight_lbs: *weight_lbs
  freight_class: *freight_class

shape:
  qualifiers: {segment: "@Id", element: "@Id", loop: "@Id"}
  record_type: "@DocType"
