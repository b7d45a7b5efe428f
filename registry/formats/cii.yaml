# UN/CEFACT Cross Industry Invoice, with its profiles EN 16931, ZUGFeRD 2 and Factur-X.
record: CrossIndustryInvoice
namespaces:
  rsm: urn:un:unece:uncefact:data:standard:CrossIndustryInvoice:100
  ram: urn:un:unece:uncefact:data:standard:ReusableAggregateBusinessInformationEntity:100
  udt: urn:un:unece:uncefact:data:standard:UnqualifiedDataType:100
  qdt: urn:un:unece:uncefact:data:standard:QualifiedDataType:100
thousands_separator: ""
date_formats: ["%Y%m%d", "%Y%m%d%H%M", "%Y%m%d%H%M%S"]

# A credit note states what it gives back as positive amounts.
negate_when:
  path: ExchangedDocument/TypeCode
  lookup: document_type
  is: credit_note
  otherwise: [invoice, correction]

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
    FC: freight, DL: accessorial, HD: accessorial, SH: accessorial, SAA: accessorial,
    IN: accessorial, PC: accessorial, ABL: accessorial, LA: accessorial, WH: accessorial,
    "*": other}

fields:
  invoice_id: ExchangedDocument/ID
  bill_date: [ExchangedDocument/IssueDateTime/DateTimeString, ExchangedDocument/IssueDateTime/DateTime]
  document_type: {path: ExchangedDocument/TypeCode, lookup: document_type}
  currency: SupplyChainTradeTransaction/ApplicableHeaderTradeSettlement/InvoiceCurrencyCode
  # A total may come again in the tax currency.
  total_amount: >-
    SupplyChainTradeTransaction/ApplicableHeaderTradeSettlement/SpecifiedTradeSettlementHeaderMonetarySummation
    /GrandTotalAmount[not(@currencyID) or @currencyID = ../../InvoiceCurrencyCode]
  tax_amount:
    optional: true
    path: >-
      SupplyChainTradeTransaction/ApplicableHeaderTradeSettlement/SpecifiedTradeSettlementHeaderMonetarySummation
      /TaxTotalAmount[not(@currencyID) or @currencyID = ../../InvoiceCurrencyCode]
  amount_due:
    optional: true
    path: >-
      SupplyChainTradeTransaction/ApplicableHeaderTradeSettlement/SpecifiedTradeSettlementHeaderMonetarySummation
      /DuePayableAmount[not(@currencyID) or @currencyID = ../../InvoiceCurrencyCode]
  scac:
    optional: true
    path: SupplyChainTradeTransaction/ApplicableHeaderTradeAgreement/SellerTradeParty/*[@schemeID = 'SCAC']
  account_number:
    optional: true
    path: SupplyChainTradeTransaction/ApplicableHeaderTradeAgreement/BuyerTradeParty/ID
    pick: first
  pro_number:
    optional: true
    path:
      - SupplyChainTradeTransaction/ApplicableHeaderTradeDelivery/RelatedSupplyChainConsignment/CarrierAssignedID
      - SupplyChainTradeTransaction/ApplicableHeaderTradeDelivery/ConsignmentNoteReferencedDocument/IssuerAssignedID
      - SupplyChainTradeTransaction/ApplicableHeaderTradeDelivery/RelatedSupplyChainConsignment/ID
  ship_date:
    optional: true
    path: SupplyChainTradeTransaction/ApplicableHeaderTradeDelivery/ActualDespatchSupplyChainEvent/OccurrenceDateTime/*
  origin_zip:
    optional: true
    path: SupplyChainTradeTransaction/ApplicableHeaderTradeDelivery/ShipFromTradeParty/PostalTradeAddress/PostcodeCode
  origin_country:
    optional: true
    path: SupplyChainTradeTransaction/ApplicableHeaderTradeDelivery/ShipFromTradeParty/PostalTradeAddress/CountryID
  dest_zip:
    optional: true
    path: SupplyChainTradeTransaction/ApplicableHeaderTradeDelivery/ShipToTradeParty/PostalTradeAddress/PostcodeCode
  dest_country:
    optional: true
    path: SupplyChainTradeTransaction/ApplicableHeaderTradeDelivery/ShipToTradeParty/PostalTradeAddress/CountryID
  weight_lbs:
    optional: true
    path: SupplyChainTradeTransaction/ApplicableHeaderTradeDelivery/RelatedSupplyChainConsignment/GrossWeightMeasure
    unit: SupplyChainTradeTransaction/ApplicableHeaderTradeDelivery/RelatedSupplyChainConsignment/GrossWeightMeasure/@unitCode

# The profiles MINIMUM and BASIC WL have no lines. A GROUP line is the sum of its detail lines.
line_items:
  - each: >-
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
  - each: SupplyChainTradeTransaction/ApplicableHeaderTradeSettlement/SpecifiedTradeAllowanceCharge
    optional: true
    code: {path: ReasonCode, optional: true}
    description: {path: Reason, optional: true}
    amount:
      path: ActualAmount
      negate_when: {path: ChargeIndicator/*, is: [false, 0], otherwise: [true, 1]}
    category:
      optional: true
      path:
        - {value: discount, when: "ChargeIndicator/*[. = 'false' or . = '0']"}
        - {path: ReasonCode, lookup: category}
  - each: SupplyChainTradeTransaction/ApplicableHeaderTradeSettlement/SpecifiedLogisticsServiceCharge
    optional: true
    description: {path: Description, pick: first, optional: true}
    amount: AppliedAmount
    category: {value: freight}

shipments:
  each: >-
    SupplyChainTradeTransaction/IncludedSupplyChainTradeLineItem
    [SpecifiedLineTradeDelivery/ConsignmentNoteReferencedDocument]
  merge_by: pro_number
  pro_number: SpecifiedLineTradeDelivery/ConsignmentNoteReferencedDocument/IssuerAssignedID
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
