# The Brazilian freight bill, layouts 2.00 to 4.00: CT-e, CT-e OS and simplified CT-e.
record: infCte
namespaces:
  cte: http://www.portalfiscal.inf.br/cte
thousands_separator: ""
# Model 64, GTV-e, accompanies valuables and bills nothing.
skip_when: ide/mod = '64'

# An annulment states what it takes back as positive amounts.
negate_when:
  path: ide/tpCTe
  lookup: document_type
  is: credit_note
  otherwise: [invoice, correction]

lookups:
  document_type:
    {0: invoice, 1: correction, 2: credit_note, 3: correction, 5: invoice, 6: correction}
  unit: {"01": kg, "02": tne}
  # Components have free names. These are the usual ones.
  category: {
    frete: freight, frete peso: freight, frete valor: freight, frete liquido: freight,
    frete líquido: freight, valor do frete: freight, valor frete: freight,
    pedagio: accessorial, pedágio: accessorial, gris: accessorial, ad valorem: accessorial,
    ad. valorem: accessorial, advalorem: accessorial, despacho: accessorial, coleta: accessorial,
    entrega: accessorial, seguro: accessorial, sec/cat: accessorial, tde: accessorial,
    icms: tax, desconto: discount, "*": other}
  # The central bank's codes for the Americas and Brazil's main partners, with and without a 0.
  country: {
    132: AF, 0132: AF, 175: AL, 0175: AL, 230: DE, 0230: DE, 370: AD, 0370: AD, 400: AO, 0400: AO,
    531: SA, 0531: SA, 590: DZ, 0590: DZ, 639: AR, 0639: AR, 698: AU, 0698: AU, 728: AT, 0728: AT,
    779: BS, 0779: BS, 817: BD, 0817: BD, 833: BB, 0833: BB, 876: BE, 0876: BE, 884: BZ, 0884: BZ,
    973: BO, 0973: BO, 1058: BR, 1112: BG, 1279: CV, 1490: CA, 1546: QA, 1589: CL, 1600: CN,
    1619: TW, 1694: CO, 1902: KR, 1961: CR, 1996: CU, 2321: DK, 2399: EC, 2402: EG, 2445: AE,
    2453: ES, 2496: US, 2674: PH, 2712: FI, 2755: FR, 2895: GH, 3018: GR, 3174: GT, 3255: GF,
    3379: GY, 3417: HT, 3450: HN, 3514: HK, 3557: HU, 3611: IN, 3654: ID, 3727: IR, 3751: IE,
    3832: IL, 3867: IT, 3913: JM, 3999: JP, 4456: LU, 4553: MY, 4740: MA, 4936: MX, 5053: MZ,
    5215: NI, 5282: NG, 5380: NO, 5487: NZ, 5738: NL, 5762: PK, 5800: PA, 5860: PY, 5894: PE,
    6033: PL, 6076: PT, 6114: PR, 6289: GB, 6475: DO, 6700: RO, 6769: RU, 6874: SV, 7412: SG,
    7560: ZA, 7641: SE, 7676: CH, 7706: SR, 7765: TH, 7919: CZ, 8150: TT, 8273: TR, 8311: UA,
    8451: UY, 8508: VE, 8583: VN, 434: AG, 0434: AG, 655: AW, 0655: AW, 1376: KY, 1635: CY, 1953: HR,
    2003: CW, 2356: DM, 2461: SI, 2470: SK, 2518: EE, 2976: GD, 4278: LV, 4421: LT, 4677: MT,
    6955: KN, 7056: VC, 7153: LC}

fields:
  invoice_id: {join: [ide/serie, ide/nCT], separator: "-"}
  pro_number: ide/nCT
  bill_date: ide/dhEmi
  document_type: {path: ide/tpCTe, lookup: document_type}
  currency: {value: BRL}
  total_amount: [vPrest/vTPrest, total/vTPrest]
  amount_due: [vPrest/vRec, total/vTRec]
  # IBS and CBS are part of the total from 2027. Before that they are only shown.
  tax_amount:
    optional: true
    path:
      - when: substring(normalize-space(ide/dhEmi), 1, 4) >= 2027
        add:
          - &icms {path: [imp/ICMS/*/vICMS, imp/ICMS/*/vICMSOutraUF, imp/ICMS/*/vICMSSTRet], optional: true}
          - [imp/IBSCBS/gIBSCBS/vIBS, total/IBSCBSTot/gIBS/vIBS]
          - [imp/IBSCBS/gIBSCBS/gCBS/vCBS, total/IBSCBSTot/gCBS/vCBS]
      - *icms
  origin_zip: {path: [exped/enderExped/CEP, rem/enderReme/CEP], optional: true}
  dest_zip: {path: [receb/enderReceb/CEP, dest/enderDest/CEP], optional: true}
  origin_country:
    optional: true
    lookup: country
    path:
      - exped/enderExped/cPais
      - {value: BR, when: exped/enderExped/UF != 'EX'}
      - rem/enderReme/cPais
      - {value: BR, when: rem/enderReme/UF != 'EX'}
  dest_country:
    optional: true
    lookup: country
    path:
      - receb/enderReceb/cPais
      - {value: BR, when: receb/enderReceb/UF != 'EX'}
      - dest/enderDest/cPais
      - {value: BR, when: dest/enderDest/UF != 'EX'}
  # The load is listed in several measures. The real weight goes before any other, and a
  # simplified CT-e has codes: 03 is the weight that the carrier took, and 02 the declared one.
  weight_lbs:
    optional: true
    path:
      - path: >-
          .//infQ[cUnid = '01' or cUnid = '02']
          [tpMed[. = 'PESO BRUTO' or . = 'PESO REAL' or . = '03']]/qCarga[not(. = 0)]
        unit:
          lookup: unit
          path: >-
            .//infQ[cUnid = '01' or cUnid = '02']
            [tpMed[. = 'PESO BRUTO' or . = 'PESO REAL' or . = '03']]/cUnid
      - path: >-
          .//infQ[cUnid = '01' or cUnid = '02']
          [tpMed[. = 'PESO AFERIDO' or . = '02']]/qCarga[not(. = 0)]
        unit:
          lookup: unit
          path: >-
            .//infQ[cUnid = '01' or cUnid = '02']
            [tpMed[. = 'PESO AFERIDO' or . = '02']]/cUnid
      - path: >-
          .//infQ[cUnid = '01' or cUnid = '02']
          [tpMed[. = 'PESO DECLARADO' or . = 'PESO']]/qCarga[not(. = 0)]
        unit:
          lookup: unit
          path: >-
            .//infQ[cUnid = '01' or cUnid = '02']
            [tpMed[. = 'PESO DECLARADO' or . = 'PESO']]/cUnid
      - path: .//infQ[cUnid = '01']/qCarga[not(. = 0)]
        unit: {path: ".//infQ[cUnid = '01']/cUnid", lookup: unit}
      - path: .//infQ[cUnid = '02']/qCarga[not(. = 0)]
        unit: {path: ".//infQ[cUnid = '02']/cUnid", lookup: unit}
      # A weight in a unit that is not one of weight is flagged.
      - path: .//infQ[tpMed = 'PESO BRUTO' or tpMed = 'PESO REAL']/qCarga[not(. = 0)]
        unit: {path: ".//infQ[tpMed = 'PESO BRUTO' or tpMed = 'PESO REAL']/cUnid", lookup: unit}

line_items:
  each: vPrest/Comp | det/Comp | det[not(Comp)]
  optional: true
  description: {path: xNome, optional: true}
  amount: [vComp, vPrest]
  category: {path: xNome, lookup: category, optional: true}
