# UN/CEFACT Cross Industry Invoice, with its profiles EN 16931, ZUGFeRD 2 and Factur-X.
extends: untdid
record: [CrossIndustryInvoice, CrossIndustryDocument]
namespaces:
  rsm: urn:un:unece:uncefact:data:standard:CrossIndustryInvoice:100
  ram: urn:un:unece:uncefact:data:standard:ReusableAggregateBusinessInformationEntity:100
  udt: urn:un:unece:uncefact:data:standard:UnqualifiedDataType:100
  qdt: urn:un:unece:uncefact:data:standard:QualifiedDataType:100
  ferd: urn:ferd:CrossIndustryDocument:invoice:1p0
thousands_separator: ""
date_formats: ["%Y%m%d", "%Y%m%d%H%M", "%Y%m%d%H%M%S"]
currency_at: "@currencyID"

# ZUGFeRD 1 is a CrossIndustryDocument with other names, which come last in each list.
define:
  document: [ExchangedDocument, HeaderExchangedDocument]
  context: [ExchangedDocumentContext, SpecifiedExchangedDocumentContext]
  trade: [record()/SupplyChainTradeTransaction, record()/SpecifiedSupplyChainTradeTransaction]
  agreement: [$trade/ApplicableHeaderTradeAgreement, $trade/ApplicableSupplyChainTradeAgreement]
  delivery: [$trade/ApplicableHeaderTradeDelivery, $trade/ApplicableSupplyChainTradeDelivery]
  settlement: [$trade/ApplicableHeaderTradeSettlement, $trade/ApplicableSupplyChainTradeSettlement]
  totals:
    - $settlement/SpecifiedTradeSettlementHeaderMonetarySummation
    - $settlement/SpecifiedTradeSettlementMonetarySummation
  consignment: $delivery/RelatedSupplyChainConsignment
  modes: $consignment/SpecifiedLogisticsTransportMovement/ModeCode
  equipment: $consignment/UtilizedLogisticsTransportEquipment
  equipment_types: [$equipment/CharacteristicCode, $equipment/CategoryCode]
  origin: [$delivery/ShipFromTradeParty/PostalTradeAddress, $consignment/ConsignorTradeParty/PostalTradeAddress]
  destination: [$delivery/ShipToTradeParty/PostalTradeAddress, $consignment/ConsigneeTradeParty/PostalTradeAddress]
  # A direct debit names the buyer's account, which some senders repeat as the payee's.
  means: $settlement/SpecifiedTradeSettlementPaymentMeans
  debited: $means/PayerPartyDebtorFinancialAccount/(IBANID | ProprietaryID)
  account: $means/PayeePartyCreditorFinancialAccount/(IBANID | ProprietaryID)[not(. = $debited)]
  # A total may come again in the tax currency. One that comes only so is flagged.
  is_in_currency: not(@currencyID) or @currencyID = $settlement/InvoiceCurrencyCode
  total: ["$totals/GrandTotalAmount[$is_in_currency]", $totals/GrandTotalAmount]
  payable: ["$totals/DuePayableAmount[$is_in_currency]", $totals/DuePayableAmount]
  prepaid: [$totals/TotalPrepaidAmount, $settlement/SpecifiedAdvancePayment/PaidAmount]
  # Category B is Italy's split payment, under which the buyer pays the tax to the state.
  withheld: $settlement/ApplicableTradeTax[CategoryCode = 'B']/CalculatedAmount
  due: number($totals/DuePayableAmount[$is_in_currency])
  owed: $totals/GrandTotalAmount[$is_in_currency] - sum($prepaid) - sum($withheld)
  rounding: sum($totals/RoundingAmount)
  type_purpose: lookup('document_purpose', $document/TypeCode)
  indicator: "* | self::*[not(*)]"
  is_allowance: ChargeIndicator/* = ('false', '0')
  # EN 16931 has no consignment, only a reference whose type may be a waybill.
  waybill: AdditionalReferencedDocument[ReferenceTypeCode = $waybill_codes]/IssuerAssignedID[not($is_filler)]
  number: [IssuerAssignedID, ID]
  issued: [FormattedIssueDateTime/*, IssueDateTime/*, IssueDateTime]

  # A GROUP line is the sum of its detail lines. In ZUGFeRD 1, a line may be only a note.
  line: >-
    SupplyChainTradeTransaction/IncludedSupplyChainTradeLineItem
    [not(AssociatedDocumentLineDocument/LineStatusReasonCode = ('GROUP', 'INFORMATION'))] |
    SpecifiedSupplyChainTradeTransaction/IncludedSupplyChainTradeLineItem
    [SpecifiedTradeProduct/Name or */SpecifiedTradeSettlementMonetarySummation]
  # These start at a line.
  line_agreement: [SpecifiedLineTradeAgreement, SpecifiedSupplyChainTradeAgreement]
  line_delivery: [SpecifiedLineTradeDelivery, SpecifiedSupplyChainTradeDelivery]
  line_settlement: [SpecifiedLineTradeSettlement, SpecifiedSupplyChainTradeSettlement]
  line_origin: [$line_delivery/ShipFromTradeParty/PostalTradeAddress, $origin]
  line_destination: [$line_delivery/ShipToTradeParty/PostalTradeAddress, $destination]
  price: [$line_agreement/NetPriceProductTradePrice, $line_agreement/GrossPriceProductTradePrice]
  item_code: [SpecifiedTradeProduct/SellerAssignedID, SpecifiedTradeProduct/GlobalID]
  item_name: [SpecifiedTradeProduct/Name, SpecifiedTradeProduct/Description]
  # The header's and each line's.
  agreements: $agreement | $line/$line_agreement
  deliveries: $delivery | $line/$line_delivery

# A credit note states what it gives back as positive amounts. A negative one is a debit by the
# standard and a credit to many senders, so it is flagged.
negate_when:
  path: $document/TypeCode
  lookup: document_type
  is: credit_note
  otherwise: [invoice, correction]
  ambiguous_when: $totals/GrandTotalAmount < 0

balance:
  may_include:
    # Some senders put the rounding into the grand total.
    - $totals/RoundingAmount
    # Allowances and charges that are given only as totals, as in ZUGFeRD 1's BASIC profile.
    - path: $totals/AllowanceTotalAmount[not(../../SpecifiedTradeAllowanceCharge[$is_allowance])]
      negate_when: true()
    - >-
      $totals/ChargeTotalAmount[not(../../SpecifiedTradeAllowanceCharge[not($is_allowance)] or
      ../../SpecifiedLogisticsServiceCharge)]

lookups:
  test_indicator: {test: [true, 1], "": [false, 0]}

seller_in_key: true
fields:
  invoice_id: $document/ID
  bill_date: [$document/IssueDateTime/DateTimeString, $document/IssueDateTime/DateTime]
  due_date: {path: $settlement/SpecifiedTradePaymentTerms/DueDateDateTime/*, pick: first, optional: true}
  document_type: {path: $document/TypeCode, lookup: document_type}
  purpose:
    optional: true
    path:
      - {path: $context/TestIndicator/$indicator, lookup: test_indicator}
      - {path: $document/CopyIndicator/$indicator, lookup: copy_indicator}
      # A new version of a pro forma or of a reminder is no more payable than the first.
      - {path: $type_purpose, when: "$type_purpose = ('pro_forma', 'reminder')"}
      - {path: "$document/TypeCode[$is_unknown_type]", flag: unknown_code, hint: not in `lookups.document_type`}
      - path: $document/TypeCode[$is_unclear_type]
        flag: ambiguous
        hint: this type of document may not be a bill; `lookups.document_purpose` can say what it is
      - {path: $document/PurposeCode, lookup: message_purpose}
      - $type_purpose
      # A corrected invoice stands in for the first, unless it only takes something back.
      - when: lookup('document_type', $document/TypeCode) = 'correction'
        path: [{value: supplement, when: $totals/GrandTotalAmount < 0}, {value: replacement}]
  currency: $settlement/InvoiceCurrencyCode
  total_amount: $total
  tax_amount:
    optional: true
    path: ["$totals/TaxTotalAmount[$is_in_currency]", {path: $totals/TaxTotalAmount, pick: first}]
  tax_included: {value: false}
  withheld_amount: {path: $withheld, pick: sum, optional: true}
  amount_due:
    optional: true
    path:
      - when: >-
          not($payable) or
          $withheld and not($prepaid != 0) and round(10 * ($due - $rounding - $total)) = 0
        add:
          - $total
          - {path: $totals/RoundingAmount, optional: true}
          # Some senders write a prepayment with the sign of a deduction.
          - {path: $prepaid, pick: sum, negate_when: sum($prepaid) * $total >= 0, optional: true}
          - {path: $withheld, pick: sum, negate_when: true(), optional: true}
      - path: $payable
        when: $is_excessive
        flag: ambiguous
        hint: it is more than the invoice leaves to pay
      - $payable
  scac: {path: "$agreement/SellerTradeParty/(ID | GlobalID)[@schemeID = 'SCAC']", optional: true}
  account_number: {path: $agreement/BuyerTradeParty/ID, pick: first, optional: true}
  pro_number:
    optional: true
    path:
      - $consignment/CarrierAssignedID[not($is_filler)]
      - $delivery/ConsignmentNoteReferencedDocument/IssuerAssignedID[not($is_filler)]
      - $agreement/$waybill
      # An ID of 1 only counts the consignment.
      - $consignment/ID[not($is_filler or . = 1)]
  ship_date: {path: $delivery/ActualDespatchSupplyChainEvent/OccurrenceDateTime/*, optional: true}
  delivery_date: {path: $delivery/ActualDeliverySupplyChainEvent/OccurrenceDateTime/*, optional: true}
  origin_zip: {path: $origin/PostcodeCode, optional: true}
  origin_country: {path: $origin/CountryID, optional: true}
  dest_zip: {path: $destination/PostcodeCode, optional: true}
  dest_country: {path: $destination/CountryID, optional: true}
  weight_lbs:
    optional: true
    path: $consignment/GrossWeightMeasure
    unit: $consignment/GrossWeightMeasure/@unitCode
  billed_weight_lbs:
    optional: true
    path: $consignment/ChargeableWeightMeasure
    unit: $consignment/ChargeableWeightMeasure/@unitCode
  pieces: {path: $consignment/PackageQuantity, optional: true}
  volume_ft3:
    optional: true
    path: $consignment/GrossVolumeMeasure[not(. = 0)]
    unit: $consignment/GrossVolumeMeasure/@unitCode
  # These hold for every shipment of the invoice.
  <<: &carriage
    mode: {path: "lookup('transport_mode', $modes)", when: not($modes != $modes), optional: true}
    origin_port: {path: $consignment/LoadingBaseportLocation/ID, optional: true}
    dest_port: {path: $consignment/UnloadingBaseportLocation/ID, optional: true}
    equipment_type: {path: $equipment_types, when: not($equipment_types != $equipment_types), optional: true}

# The profiles MINIMUM and BASIC WL have no lines.
line_items:
  - each: $line
    optional: true
    code: {path: $item_code, pick: first, optional: true}
    description: {path: $item_name, pick: first, optional: true}
    amount:
      - $line_settlement/SpecifiedTradeSettlementLineMonetarySummation/LineTotalAmount
      - $line_settlement/SpecifiedTradeSettlementMonetarySummation/LineTotalAmount
    category:
      optional: true
      path:
        - lookup('category', $item_code)
        - {path: &item_words "words('charge_words', $item_name | $item_code)", lookup: category_of_words}
    accessorial:
      optional: true
      null_values: &categories [freight, fuel, accessorial, discount, tax, other]
      path: ["lookup('accessorial', $item_code)", *item_words]
    quantity: {path: $line_delivery/BilledQuantity, optional: true}
    unit: {path: $line_delivery/BilledQuantity/@unitCode, optional: true}
    rate: {path: $price/ChargeAmount, optional: true}
    # As in "100 KGM", where the price is for more than one.
    rate_basis:
      optional: true
      join:
        - {path: "$price/BasisQuantity[. != 1]", optional: true}
        - {path: $price/BasisQuantity/@unitCode, optional: true}
      separator: " "
    parts: &allowance_or_charge
      each: $line_settlement/SpecifiedTradeAllowanceCharge
      code: {path: ReasonCode, optional: true}
      description: {path: Reason, optional: true}
      amount:
        path: ActualAmount
        negate_when:
          path: ChargeIndicator/*
          is: [false, 0]
          otherwise: [true, 1]
          # Where the allowances' total contradicts them, they are written as what they add.
          # ZUGFeRD 1 has both a deduction with a minus sign, and one that is taken back without.
          unless: >-
            $is_allowance and (ActualAmount < 0 or BasisAmount < 0) and ../*/AllowanceTotalAmount *
            sum(../SpecifiedTradeAllowanceCharge[$is_allowance]/ActualAmount) < 0
      category:
        optional: true
        path:
          - {value: discount, when: $is_allowance}
          - lookup('category', ReasonCode)
          - lookup('reason_category', ReasonCode)
          - {path: &reason_words "words('charge_words', Reason)", lookup: category_of_words}
          - {path: ReasonCode, lookup: category}
  - <<: *allowance_or_charge
    each: $settlement/SpecifiedTradeAllowanceCharge
    optional: true
    accessorial:
      optional: true
      when: not($is_allowance)
      null_values: *categories
      path: ["lookup('accessorial', ReasonCode)", "lookup('reason_accessorial', ReasonCode)", *reason_words]
    quantity: {path: BasisAmount, optional: true}
    rate: {path: CalculationPercent, optional: true}
  - each: $settlement/SpecifiedLogisticsServiceCharge
    optional: true
    description: {path: Description, pick: first, optional: true}
    amount: AppliedAmount
    category: {path: &service_words "words('charge_words', Description)", lookup: category_of_words, default: freight}
    accessorial: {path: *service_words, null_values: *categories, optional: true}

shipments:
  each: $line[SpecifiedLineTradeDelivery/ConsignmentNoteReferencedDocument[not(IssuerAssignedID[$is_filler])] or */$waybill]
  merge_by: pro_number
  pro_number: ["$line_delivery/ConsignmentNoteReferencedDocument/IssuerAssignedID[not($is_filler)]", "*/$waybill"]
  ship_date: {path: $line_delivery/ActualDespatchSupplyChainEvent/OccurrenceDateTime/*, optional: true}
  delivery_date: {path: $line_delivery/ActualDeliverySupplyChainEvent/OccurrenceDateTime/*, optional: true}
  origin_zip: {path: $line_origin/PostcodeCode, optional: true}
  origin_country: {path: $line_origin/CountryID, optional: true}
  dest_zip: {path: $line_destination/PostcodeCode, optional: true}
  dest_country: {path: $line_destination/CountryID, optional: true}
  weight_lbs:
    optional: true
    path: $line_delivery/GrossWeightMeasure
    unit: $line_delivery/GrossWeightMeasure/@unitCode
  pieces: {path: $line_delivery/PackageQuantity, optional: true}
  volume_ft3:
    optional: true
    path: $line_delivery/GrossVolumeMeasure[not(. = 0)]
    unit: $line_delivery/GrossVolumeMeasure/@unitCode
  <<: *carriage

# A reference or party that lies within one of several shipments goes with that shipment.
references:
  - each: $agreements/BuyerOrderReferencedDocument
    type: {value: purchase_order}
    <<: &document
      number: $number
      date: {path: $issued, optional: true}
  - each: $agreements/ContractReferencedDocument | $consignment/TransportContractReferencedDocument
    type: {value: contract}
    <<: *document
  - {each: $settlement/InvoiceReferencedDocument, type: {value: original_invoice}, <<: *document}
  - {each: $agreement/BuyerReference, type: {value: customer}, number: .}
  - {each: $settlement/PaymentReference, type: {value: payment}, number: .}
  - {each: $deliveries/ConsignmentNoteReferencedDocument, type: {value: waybill}, <<: *document}
  - {each: "$consignment/CarrierAssignedID[not($is_filler)]", type: {value: tracking}, number: .}
  - {each: $equipment/ID, type: {value: equipment}, number: .}
  - each: >-
      ($agreement | $line/*)/AdditionalReferencedDocument[not(AttachmentBinaryObject)] |
      $deliveries/(DespatchAdviceReferencedDocument | DeliveryNoteReferencedDocument)
    optional: true
    type: {path: "lookup('reference_type', ReferenceTypeCode)", default: other}
    <<: *document
    code: [ReferenceTypeCode, TypeCode]

parties:
  - each: $agreement/SellerTradeParty
    role: {value: seller}
    <<: &party
      optional: true
      name: Name
      id: {path: [ID, GlobalID], pick: first}
      tax_id: {path: ["SpecifiedTaxRegistration/ID[@schemeID = 'VA']", SpecifiedTaxRegistration/ID], pick: first}
      street: {path: PostalTradeAddress/(LineOne | LineTwo | LineThree), pick: join}
      city: PostalTradeAddress/CityName
      region: {path: PostalTradeAddress/CountrySubDivisionName, pick: first}
      zip: PostalTradeAddress/PostcodeCode
      country: PostalTradeAddress/CountryID
    bank_account: {path: $account, pick: first, when: not($settlement/PayeeTradeParty)}
  - each: $agreement/BuyerTradeParty
    role: {value: buyer}
    <<: *party
    bank_account: {path: $debited, pick: first}
  - each: $settlement/PayeeTradeParty
    role: {value: payee}
    <<: *party
    bank_account: {path: $account, pick: first}
  - {each: $consignment/ConsignorTradeParty, role: {value: shipper}, <<: *party}
  - {each: $consignment/ConsigneeTradeParty, role: {value: consignee}, <<: *party}
  - {each: $deliveries/ShipFromTradeParty, role: {value: ship_from}, <<: *party}
  - {each: $deliveries/ShipToTradeParty, role: {value: ship_to}, <<: *party}

items:
  - each: $consignment/IncludedSupplyChainConsignmentItem
    optional: true
    description: {path: NatureIdentificationTransportCargo/Identification, pick: first}
    commodity_code: TypeCode
    weight_lbs: {path: GrossWeightMeasure, unit: GrossWeightMeasure/@unitCode}
