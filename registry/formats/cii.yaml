# UN/CEFACT Cross Industry Invoice, with its profiles EN 16931, ZUGFeRD 2 and Factur-X.
# ZUGFeRD 1 is a CrossIndustryDocument with other names, which come second in each list.
record: [CrossIndustryInvoice, CrossIndustryDocument]
namespaces:
  rsm: urn:un:unece:uncefact:data:standard:CrossIndustryInvoice:100
  ram: urn:un:unece:uncefact:data:standard:ReusableAggregateBusinessInformationEntity:100
  udt: urn:un:unece:uncefact:data:standard:UnqualifiedDataType:100
  qdt: urn:un:unece:uncefact:data:standard:QualifiedDataType:100
  ferd: urn:ferd:CrossIndustryDocument:invoice:1p0
thousands_separator: ""
date_formats: ["%Y%m%d", "%Y%m%d%H%M", "%Y%m%d%H%M%S"]

# A credit note states what it gives back as positive amounts. A negative one is a debit by the
# standard and a credit to many senders, so it is flagged.
negate_when:
  path: ExchangedDocument/TypeCode | HeaderExchangedDocument/TypeCode
  lookup: document_type
  is: credit_note
  otherwise: [invoice, correction]
  ambiguous_when: "*/*/*/GrandTotalAmount < 0"

lookups:
  # UNTDID 1001.
  document_type: {
    81: credit_note, 83: credit_note, 261: credit_note, 262: credit_note, 296: credit_note,
    308: credit_note, 381: credit_note, 396: credit_note, 420: credit_note, 458: credit_note,
    502: credit_note, 503: credit_note, 532: credit_note,
    384: correction, 471: correction, 472: correction, 473: correction,
    71: invoice, 80: invoice, 82: invoice, 84: invoice, 102: invoice, 130: invoice, 202: invoice,
    203: invoice, 204: invoice, 211: invoice, 218: invoice, 219: invoice, 295: invoice,
    325: invoice, 326: invoice, 331: invoice, 380: invoice, 382: invoice, 383: invoice,
    385: invoice, 386: invoice, 387: invoice, 388: invoice, 389: invoice, 390: invoice,
    393: invoice, 394: invoice, 395: invoice, 456: invoice, 457: invoice, 480: invoice,
    500: invoice, 501: invoice, 527: invoice, 553: invoice, 575: invoice, 623: invoice,
    633: invoice, 751: invoice, 780: invoice, 817: invoice, 870: invoice, 875: invoice,
    876: invoice, 877: invoice, 935: invoice}
  # UNTDID 7161.
  category: {
    FC: freight, CAB: freight, TT: freight, TV: freight,
    AAT: accessorial, ABA: accessorial, ABL: accessorial, ABN: accessorial, ABR: accessorial,
    ADC: accessorial, ADE: accessorial, ADT: accessorial, AEA: accessorial, AED: accessorial,
    AEK: accessorial, CD: accessorial, DAD: accessorial, DL: accessorial, EP: accessorial,
    FAC: accessorial, HD: accessorial, HH: accessorial, ID: accessorial, LA: accessorial,
    PC: accessorial, PL: accessorial, RE: accessorial, RV: accessorial, SAA: accessorial,
    SAI: accessorial, SH: accessorial, WH: accessorial, YY: accessorial,
    "*": other}

fields:
  invoice_id: [ExchangedDocument/ID, HeaderExchangedDocument/ID]
  bill_date:
    - ExchangedDocument/IssueDateTime/DateTimeString
    - ExchangedDocument/IssueDateTime/DateTime
    - HeaderExchangedDocument/IssueDateTime/DateTimeString
  document_type:
    path: [ExchangedDocument/TypeCode, HeaderExchangedDocument/TypeCode]
    lookup: document_type
  currency:
    - SupplyChainTradeTransaction/ApplicableHeaderTradeSettlement/InvoiceCurrencyCode
    - SpecifiedSupplyChainTradeTransaction/ApplicableSupplyChainTradeSettlement/InvoiceCurrencyCode
  # A total may come again in the tax currency.
  total_amount:
    - >-
      SupplyChainTradeTransaction/ApplicableHeaderTradeSettlement/SpecifiedTradeSettlementHeaderMonetarySummation
      /GrandTotalAmount[not(@currencyID) or @currencyID = ../../InvoiceCurrencyCode]
    - >-
      SpecifiedSupplyChainTradeTransaction/ApplicableSupplyChainTradeSettlement/SpecifiedTradeSettlementMonetarySummation
      /GrandTotalAmount[not(@currencyID) or @currencyID = ../../InvoiceCurrencyCode]
  tax_amount:
    optional: true
    path:
      - >-
        SupplyChainTradeTransaction/ApplicableHeaderTradeSettlement/SpecifiedTradeSettlementHeaderMonetarySummation
        /TaxTotalAmount[not(@currencyID) or @currencyID = ../../InvoiceCurrencyCode]
      - >-
        SpecifiedSupplyChainTradeTransaction/ApplicableSupplyChainTradeSettlement/SpecifiedTradeSettlementMonetarySummation
        /TaxTotalAmount[not(@currencyID) or @currencyID = ../../InvoiceCurrencyCode]
  amount_due:
    optional: true
    path:
      - >-
        SupplyChainTradeTransaction/ApplicableHeaderTradeSettlement/SpecifiedTradeSettlementHeaderMonetarySummation
        /DuePayableAmount[not(@currencyID) or @currencyID = ../../InvoiceCurrencyCode]
      - >-
        SpecifiedSupplyChainTradeTransaction/ApplicableSupplyChainTradeSettlement/SpecifiedTradeSettlementMonetarySummation
        /DuePayableAmount[not(@currencyID) or @currencyID = ../../InvoiceCurrencyCode]
  scac:
    optional: true
    path: SupplyChainTradeTransaction/ApplicableHeaderTradeAgreement/SellerTradeParty/*[@schemeID = 'SCAC']
  account_number:
    optional: true
    path:
      - SupplyChainTradeTransaction/ApplicableHeaderTradeAgreement/BuyerTradeParty/ID
      - SpecifiedSupplyChainTradeTransaction/ApplicableSupplyChainTradeAgreement/BuyerTradeParty/ID
    pick: first
  # EN 16931 has no consignment, only a reference whose type (UNTDID 1153) may be a waybill.
  pro_number:
    optional: true
    path:
      - SupplyChainTradeTransaction/ApplicableHeaderTradeDelivery/RelatedSupplyChainConsignment/CarrierAssignedID
      - SupplyChainTradeTransaction/ApplicableHeaderTradeDelivery/ConsignmentNoteReferencedDocument/IssuerAssignedID
      - >-
        SupplyChainTradeTransaction/ApplicableHeaderTradeAgreement/AdditionalReferencedDocument[ReferenceTypeCode
        [. = 'CN' or . = 'AAM' or . = 'AAS' or . = 'CMR' or . = 'AWB' or . = 'HWB' or . = 'BM']]/IssuerAssignedID
      - SupplyChainTradeTransaction/ApplicableHeaderTradeDelivery/RelatedSupplyChainConsignment/ID
  ship_date:
    optional: true
    path: SupplyChainTradeTransaction/ApplicableHeaderTradeDelivery/ActualDespatchSupplyChainEvent/OccurrenceDateTime/*
  origin_zip:
    optional: true
    path:
      - SupplyChainTradeTransaction/ApplicableHeaderTradeDelivery/ShipFromTradeParty/PostalTradeAddress/PostcodeCode
      - SpecifiedSupplyChainTradeTransaction/ApplicableSupplyChainTradeDelivery/ShipFromTradeParty/PostalTradeAddress/PostcodeCode
  origin_country:
    optional: true
    path:
      - SupplyChainTradeTransaction/ApplicableHeaderTradeDelivery/ShipFromTradeParty/PostalTradeAddress/CountryID
      - SpecifiedSupplyChainTradeTransaction/ApplicableSupplyChainTradeDelivery/ShipFromTradeParty/PostalTradeAddress/CountryID
  dest_zip:
    optional: true
    path:
      - SupplyChainTradeTransaction/ApplicableHeaderTradeDelivery/ShipToTradeParty/PostalTradeAddress/PostcodeCode
      - SpecifiedSupplyChainTradeTransaction/ApplicableSupplyChainTradeDelivery/ShipToTradeParty/PostalTradeAddress/PostcodeCode
  dest_country:
    optional: true
    path:
      - SupplyChainTradeTransaction/ApplicableHeaderTradeDelivery/ShipToTradeParty/PostalTradeAddress/CountryID
      - SpecifiedSupplyChainTradeTransaction/ApplicableSupplyChainTradeDelivery/ShipToTradeParty/PostalTradeAddress/CountryID
  weight_lbs:
    optional: true
    path: SupplyChainTradeTransaction/ApplicableHeaderTradeDelivery/RelatedSupplyChainConsignment/GrossWeightMeasure
    unit: SupplyChainTradeTransaction/ApplicableHeaderTradeDelivery/RelatedSupplyChainConsignment/GrossWeightMeasure/@unitCode

# The profiles MINIMUM and BASIC WL have no lines. A GROUP line is the sum of its detail lines.
line_items:
  - &line
    each: >-
      SupplyChainTradeTransaction/IncludedSupplyChainTradeLineItem
      [not(AssociatedDocumentLineDocument/LineStatusReasonCode[. = 'GROUP' or . = 'INFORMATION'])]
    optional: true
    code:
      optional: true
      path: [SpecifiedTradeProduct/SellerAssignedID, SpecifiedTradeProduct/GlobalID]
      pick: first
    description:
      optional: true
      path: [SpecifiedTradeProduct/Name, SpecifiedTradeProduct/Description]
      pick: first
    amount: SpecifiedLineTradeSettlement/SpecifiedTradeSettlementLineMonetarySummation/LineTotalAmount
  # A line may be only a note.
  - <<: *line
    each: >-
      SpecifiedSupplyChainTradeTransaction/IncludedSupplyChainTradeLineItem
      [SpecifiedTradeProduct/Name or */SpecifiedTradeSettlementMonetarySummation]
    amount: SpecifiedSupplyChainTradeSettlement/SpecifiedTradeSettlementMonetarySummation/LineTotalAmount
  - each: >-
      SupplyChainTradeTransaction/ApplicableHeaderTradeSettlement/SpecifiedTradeAllowanceCharge |
      SpecifiedSupplyChainTradeTransaction/ApplicableSupplyChainTradeSettlement/SpecifiedTradeAllowanceCharge
    optional: true
    code: {path: ReasonCode, optional: true}
    description: {path: Reason, optional: true}
    amount:
      path: ActualAmount
      negate_when:
        path: ChargeIndicator/*
        is: [false, 0]
        otherwise: [true, 1]
        # Where the allowances' total contradicts them, they are written as what they add. ZUGFeRD 1
        # has both a deduction with a minus sign, and one that is taken back without.
        unless: >-
          ChargeIndicator/*[. = 'false' or . = '0'] and (ActualAmount < 0 or BasisAmount < 0) and
          ../*/AllowanceTotalAmount *
          sum(../SpecifiedTradeAllowanceCharge[ChargeIndicator/*[. = 'false' or . = '0']]/ActualAmount) < 0
    category:
      optional: true
      path:
        - {value: discount, when: "ChargeIndicator/*[. = 'false' or . = '0']"}
        - {path: ReasonCode, lookup: category}
  - each: >-
      SupplyChainTradeTransaction/ApplicableHeaderTradeSettlement/SpecifiedLogisticsServiceCharge |
      SpecifiedSupplyChainTradeTransaction/ApplicableSupplyChainTradeSettlement/SpecifiedLogisticsServiceCharge
    optional: true
    description: {path: Description, pick: first, optional: true}
    amount: AppliedAmount
    category: {value: freight}

shipments:
  each: >-
    SupplyChainTradeTransaction/IncludedSupplyChainTradeLineItem
    [SpecifiedLineTradeDelivery/ConsignmentNoteReferencedDocument or
    */AdditionalReferencedDocument/ReferenceTypeCode
    [. = 'CN' or . = 'AAM' or . = 'AAS' or . = 'CMR' or . = 'AWB' or . = 'HWB' or . = 'BM']]
  merge_by: pro_number
  pro_number:
    - SpecifiedLineTradeDelivery/ConsignmentNoteReferencedDocument/IssuerAssignedID
    - >-
      */AdditionalReferencedDocument[ReferenceTypeCode
      [. = 'CN' or . = 'AAM' or . = 'AAS' or . = 'CMR' or . = 'AWB' or . = 'HWB' or . = 'BM']]/IssuerAssignedID
  ship_date:
    optional: true
    path: SpecifiedLineTradeDelivery/ActualDespatchSupplyChainEvent/OccurrenceDateTime/*
  origin_zip:
    optional: true
    path:
      - SpecifiedLineTradeDelivery/ShipFromTradeParty/PostalTradeAddress/PostcodeCode
      - ../ApplicableHeaderTradeDelivery/ShipFromTradeParty/PostalTradeAddress/PostcodeCode
  origin_country:
    optional: true
    path:
      - SpecifiedLineTradeDelivery/ShipFromTradeParty/PostalTradeAddress/CountryID
      - ../ApplicableHeaderTradeDelivery/ShipFromTradeParty/PostalTradeAddress/CountryID
  dest_zip:
    optional: true
    path:
      - SpecifiedLineTradeDelivery/ShipToTradeParty/PostalTradeAddress/PostcodeCode
      - ../ApplicableHeaderTradeDelivery/ShipToTradeParty/PostalTradeAddress/PostcodeCode
  dest_country:
    optional: true
    path:
      - SpecifiedLineTradeDelivery/ShipToTradeParty/PostalTradeAddress/CountryID
      - ../ApplicableHeaderTradeDelivery/ShipToTradeParty/PostalTradeAddress/CountryID
  weight_lbs:
    optional: true
    path: SpecifiedLineTradeDelivery/GrossWeightMeasure
    unit: SpecifiedLineTradeDelivery/GrossWeightMeasure/@unitCode
