# The Finnish Finvoice 1.0 to 3.0.
record: Finvoice
decimal_separator: ","
thousands_separator: ""
date_formats: ["%Y%m%d"]
# Quotations, orders, notices, receipts and test messages share the format.
skip_when: >-
  InvoiceDetails/InvoiceTypeCode[. = 'REQ01' or . = 'QUO01' or . = 'ORD01' or . = 'ORC01' or
  . = 'DEV01' or . = 'PRI01' or . = 'INF01' or . = 'DEN01' or . = 'TES01' or . = 'SDD01' or
  starts-with(normalize-space(), 'REC0') or starts-with(normalize-space(), 'RES0')]

# A credit note has its own minus signs, so only one that lacks them is negated. An invoice marked
# Cancel, or one that only its UNTDID code calls a credit, does not say what is owed and is flagged.
negate_when:
  path: >-
    InvoiceDetails/InvoiceTypeCode[. = 'INV02' or not(../OriginCode = 'Cancel')] |
    InvoiceDetails/OriginCode[. = 'Cancel'][not(../InvoiceTypeCode = 'INV02')] |
    InvoiceDetails[InvoiceTypeCode != 'INV02']/InvoiceTypeCodeUN[
    . = '81' or . = '83' or . = '261' or . = '262' or . = '381' or . = '396' or . = '532']
  lookup: document_type
  is: credit_note
  otherwise: [invoice, correction]
  unless: contains(InvoiceDetails/InvoiceTotalVatIncludedAmount, '-')

lookups:
  document_type: {
    INV02: credit_note, INV01: invoice, INV03: invoice, INV04: invoice, INV05: invoice,
    INV06: invoice, INV07: invoice, INV08: invoice, INV09: invoice}
  category: {FC: freight, "*": other}

fields:
  invoice_id: InvoiceDetails/InvoiceNumber
  bill_date: InvoiceDetails/InvoiceDate
  document_type:
    - {value: correction, when: "InvoiceDetails[OriginCode = 'Cancel'][InvoiceTypeCode != 'INV02']"}
    - {value: correction, when: "InvoiceDetails[InvoiceTypeCodeUN = '384'][InvoiceTypeCode = 'INV01']"}
    - {path: InvoiceDetails/InvoiceTypeCode, lookup: document_type}
  currency: InvoiceDetails/InvoiceTotalVatIncludedAmount/@AmountCurrencyIdentifier
  total_amount: InvoiceDetails/InvoiceTotalVatIncludedAmount
  tax_amount: {path: InvoiceDetails/InvoiceTotalVatAmount, optional: true}
  # In a credit, the payment instruction has the total's sign, however it is written.
  amount_due:
    path: >-
      EpiDetails/EpiPaymentInstructionDetails/EpiInstructedAmount[not(@AmountCurrencyIdentifier !=
      ../../../InvoiceDetails/InvoiceTotalVatIncludedAmount/@AmountCurrencyIdentifier)]
    negate_when: >-
      InvoiceDetails[InvoiceTypeCode = 'INV02' or contains(InvoiceTotalVatIncludedAmount, '-')] and
      contains(InvoiceDetails/InvoiceTotalVatIncludedAmount, '-') !=
      contains(EpiDetails/EpiPaymentInstructionDetails/EpiInstructedAmount, '-')
  account_number: {path: InvoiceDetails/SellersBuyerIdentifier, optional: true}
  pro_number:
    optional: true
    path: [DeliveryDetails/WaybillIdentifier, InvoiceRow/RowDeliveryDetails/RowWaybillIdentifier]
  origin_zip:
    optional: true
    path: DeliveryDetails/ShipmentPartyDetails/ShipmentPostalAddressDetails/ShipmentPostCodeIdentifier
  origin_country:
    optional: true
    path: DeliveryDetails/ShipmentPartyDetails/ShipmentPostalAddressDetails/CountryCode
  dest_zip:
    optional: true
    path: DeliveryPartyDetails/DeliveryPostalAddressDetails/DeliveryPostCodeIdentifier
  dest_country:
    optional: true
    path:
      - DeliveryPartyDetails/DeliveryPostalAddressDetails/CountryCode
      - DeliveryDetails/DestinationCountryCode
  weight_lbs:
    optional: true
    path:
      - path: DeliveryDetails/PackageDetails/PackageWeight
        unit: DeliveryDetails/PackageDetails/PackageWeight/@QuantityUnitCode
      - path: InvoiceRow/RowDeliveryDetails/RowPackageDetails/RowPackageWeight
        unit: InvoiceRow/RowDeliveryDetails/RowPackageDetails/RowPackageWeight/@QuantityUnitCode

# A row without amounts is text, and one that only deducts a RowAmount is a prepayment. A sub-row
# repeats other rows.
line_items:
  - each: >-
      InvoiceRow[RowVatExcludedAmount or RowAmount and (RowVatAmount or RowVatRatePercent) or
      not(RowAmount) and translate(UnitPriceAmount, '0,- ', '') or translate(RowAmount, '0,- ', '') and
      contains(RowAmount, '-') = contains(../InvoiceDetails/InvoiceTotalVatIncludedAmount, '-')]
    code: {path: ArticleIdentifier, optional: true}
    description: {path: [ArticleName, RowFreeText], pick: first, optional: true}
    amount:
      - RowVatExcludedAmount
      - add: [RowAmount, {path: RowVatAmount, negate_when: true()}]
      - path: RowAmount
        when: >-
          translate(RowVatRatePercent, ',', '.') = 0 or not(RowVatRatePercent) and
          translate(../InvoiceDetails/InvoiceTotalVatAmount, ',', '.') = 0
  - each: InvoiceDetails/DiscountDetails[Amount]
    optional: true
    code: {path: ReasonCode, optional: true}
    description: {path: FreeText, optional: true}
    amount: {path: Amount, negate_when: true()}
    category: {value: discount}
  - each: InvoiceDetails/ChargeDetails[Amount]
    optional: true
    code: {path: ReasonCode, optional: true}
    description: {path: ReasonText, optional: true}
    amount: Amount
    category: {path: ReasonCode, lookup: category, optional: true}

shipments:
  each: InvoiceRow[RowDeliveryDetails/RowWaybillIdentifier]
  when: >-
    InvoiceRow/RowDeliveryDetails/RowWaybillIdentifier !=
    string(InvoiceRow/RowDeliveryDetails/RowWaybillIdentifier)
  merge_by: pro_number
  pro_number: RowDeliveryDetails/RowWaybillIdentifier
  origin_zip:
    optional: true
    path: ../DeliveryDetails/ShipmentPartyDetails/ShipmentPostalAddressDetails/ShipmentPostCodeIdentifier
  origin_country:
    optional: true
    path: ../DeliveryDetails/ShipmentPartyDetails/ShipmentPostalAddressDetails/CountryCode
  dest_zip:
    optional: true
    path: ../DeliveryPartyDetails/DeliveryPostalAddressDetails/DeliveryPostCodeIdentifier
  dest_country:
    optional: true
    path: ../DeliveryPartyDetails/DeliveryPostalAddressDetails/CountryCode
  weight_lbs:
    optional: true
    path: RowDeliveryDetails/RowPackageDetails/RowPackageWeight
    unit: RowDeliveryDetails/RowPackageDetails/RowPackageWeight/@QuantityUnitCode
