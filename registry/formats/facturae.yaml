# The Spanish Facturae 3.2, 3.2.1 and 3.2.2, signed or not. A file may be a batch of invoices.
extends: checks
# Only the root element has a namespace, so the record is told by its place.
record: Facturae/Invoices/Invoice
thousands_separator: ""

define:
  class: InvoiceHeader/InvoiceClass
  corrective: InvoiceHeader/Corrective
  is_correction: $class = ('OR', 'CR') or $corrective
  is_negative: InvoiceTotals/InvoiceTotal < 0
  seller: ../../Parties/SellerParty
  buyer: ../../Parties/BuyerParty
  factoring: ../../FileHeader/FactoringAssignmentData
  installment: PaymentDetails/Installment

  withheld_tax: InvoiceTotals/TotalTaxesWithheld
  on_account:
    - InvoiceTotals/PaymentsOnAccount/PaymentOnAccount/PaymentOnAccountAmount
    - InvoiceTotals/TotalPaymentsOnAccount
  subsidies: InvoiceTotals/Subsidies/Subsidy/SubsidyAmount
  # A sum that the payer keeps as a guarantee. It is not a tax.
  retained: InvoiceTotals/AmountsWithheld/WithholdingAmount
  in_kind: InvoiceTotals/PaymentInKind/PaymentInKindAmount
  # What the seller paid in the buyer's name, such as customs duty.
  outlays:
    - InvoiceTotals/TotalReimbursableExpenses
    - InvoiceTotals/ReimbursableExpenses/ReimbursableExpenses/ReimbursableExpensesAmount
  # By the standard, the total deducts the withheld tax. Some senders deduct it only from the amount due.
  total_holds_withheld_tax: >-
    round(10 * (InvoiceTotals/InvoiceTotal - sum(InvoiceTotals/(TotalGrossAmountBeforeTaxes | TotalTaxOutputs)))) = 0
  owed: >-
    InvoiceTotals/InvoiceTotal - $total_holds_withheld_tax * sum($withheld_tax) -
    sum($on_account) - sum($subsidies | $retained | $in_kind) +
    sum($outlays) + sum(InvoiceTotals/TotalFinancialExpenses)

  delivery_notes: DeliveryNotesReferences/DeliveryNote/DeliveryNoteNumber[not($is_filler)]
  details: . | LegalEntity | Individual
  address: $details/(AddressInSpain | OverseasAddress)
  starts_with_zip: "starts-with(normalize-space(translate(., '123456789\u00a0', '000000000 ')), '00000 ')"
  words: words('charge_words', ItemDescription | ChargeReason)

balance:
  may_include: [{path: $withheld_tax, negate_when: true()}]

lookups:
  # OC is a summary invoice, which bills the services of a period together.
  document_type: {invoice: [OO, OC, CO, CC], correction: [OR, CR]}
  class_purpose: {"": [OO, OR, OC], copy: [CO, CR, CC]}
  # A complete invoice, a simplified one, and one that the buyer wrote.
  form_purpose: {"": [FC, FA, AF]}
  # Method 01 restates the whole invoice, and 02 states the difference. A volume discount (03) and a
  # method that the tax agency has authorised (04) are clear only if the total is negative.
  method_purpose: {replacement: [01], supplement: [02]}

seller_in_key: true
fields:
  invoice_id:
    join: [{path: InvoiceHeader/InvoiceSeriesCode, optional: true}, InvoiceHeader/InvoiceNumber]
    separator: "-"
  bill_date: InvoiceIssueData/IssueDate
  due_date: {path: [$installment/InstallmentDueDate, $factoring/$installment/InstallmentDueDate], pick: first, optional: true}
  document_type:
    - {value: credit_note, when: $is_negative and not($corrective/InvoiceNumber)}
    - {value: correction, when: $corrective}
    - {path: $class, lookup: document_type}
  purpose:
    optional: true
    path:
      - {path: $class, lookup: class_purpose}
      - {path: InvoiceHeader/InvoiceDocumentType, lookup: form_purpose}
      - path: InvoiceHeader/InvoiceNumber
        when: not($class[normalize-space()])
        flag: ambiguous
        hint: the invoice has no InvoiceClass, so it may be a copy or a correction
      # A self-invoice from a company to itself only settles VAT with the state.
      - value: pro_forma
        when: >-
          InvoiceHeader/InvoiceDocumentType = 'AF' and
          $seller/TaxIdentification/TaxIdentificationNumber = $buyer/TaxIdentification/TaxIdentificationNumber
      - path: $corrective/CorrectionMethod[. != ('01', '02', '03', '04')][not(lookup('method_purpose', .))]
        flag: unknown_code
        hint: not in `lookups.method_purpose`
      # A negative total only takes something back, whatever the method says. A credit that names no
      # invoice, such as a volume discount, is a document of its own.
      - when: $is_negative
        path: [{value: supplement, when: $corrective/InvoiceNumber}, {value: original}]
      - {path: "lookup('method_purpose', $corrective/CorrectionMethod)", when: "$class = 'OR'"}
      - path: $class
        when: $is_correction
        flag: ambiguous
        hint: the class and the method do not say whether the correction replaces its invoice or adds to it
  account_number: {path: $buyer/PartyIdentification, optional: true}
  currency: [InvoiceIssueData/InvoiceCurrencyCode, ../../FileHeader/Batch/InvoiceCurrencyCode]
  total_amount: InvoiceTotals/InvoiceTotal
  # This includes the equivalence surcharge.
  tax_amount: InvoiceTotals/TotalTaxOutputs
  tax_included: {value: false}
  withheld_amount: {path: "$withheld_tax[not(. = 0)]", optional: true}
  amount_due:
    - path: InvoiceTotals/TotalExecutableAmount
      when: InvoiceTotals/TotalExecutableAmount >= $owed + 0.05 or InvoiceTotals/TotalExecutableAmount <= $owed - 0.05
      flag: ambiguous
      hint: it is not the total with the invoice's withholdings, payments, subsidies and expenses
    - InvoiceTotals/TotalExecutableAmount
  pro_number: {path: Items/InvoiceLine/$delivery_notes, optional: true}
  delivery_date: {path: InvoiceIssueData/OperationDate, optional: true}

extra:
  period_start: {path: InvoiceIssueData/InvoicingPeriod/StartDate, optional: true}
  period_end: {path: InvoiceIssueData/InvoicingPeriod/EndDate, optional: true}
  correction_reason: {path: $corrective/ReasonDescription, optional: true}
  payment_means: {path: $installment/PaymentMeans, pick: first, optional: true}
  reimbursable_expenses: {path: InvoiceTotals/TotalReimbursableExpenses, optional: true}
  financial_expenses: {path: InvoiceTotals/TotalFinancialExpenses, optional: true}
  payments_on_account: {path: InvoiceTotals/TotalPaymentsOnAccount, optional: true}
  retained_amount: {path: $retained, optional: true}

line_items:
  - each: Items/InvoiceLine
    code: {path: ArticleCode, optional: true}
    description: ItemDescription
    amount: GrossAmount
    quantity: {path: Quantity, optional: true}
    unit: {path: UnitOfMeasure, optional: true}
    rate: {path: UnitPriceWithoutTax, optional: true}
    category: &category
      optional: true
      path: ["lookup('category', ArticleCode)", {path: $words, lookup: category_of_words}]
    accessorial: &accessorial
      optional: true
      null_values: [freight, fuel, accessorial, discount, tax, other]
      path: ["lookup('accessorial', ArticleCode)", $words]
    parts:
      - &discount
        each: DiscountsAndRebates/Discount
        description: {path: DiscountReason, optional: true}
        amount: {path: DiscountAmount, negate_when: true()}
        category: {value: discount}
      - &surcharge
        each: Charges/Charge
        description: {path: ChargeReason, optional: true}
        amount: ChargeAmount
        category: *category
    extra:
      date: {path: TransactionDate, optional: true}
      period_start: {path: LineItemPeriod/StartDate, optional: true}
      period_end: {path: LineItemPeriod/EndDate, optional: true}
  - <<: *discount
    each: InvoiceTotals/GeneralDiscounts/Discount
    rate: {path: DiscountRate, optional: true}
  - <<: *surcharge
    each: InvoiceTotals/GeneralSurcharges/Charge
    rate: {path: ChargeRate, optional: true}
    accessorial: *accessorial
  # Some senders give only the sums of the discounts and surcharges on the whole invoice.
  - each: InvoiceTotals[not(GeneralDiscounts/Discount)]/TotalGeneralDiscounts[. != 0]
    amount: {path: ., negate_when: true()}
    category: {value: discount}
  - each: InvoiceTotals[not(GeneralSurcharges/Charge)]/TotalGeneralSurcharges[. != 0]
    amount: .

# A line that names several delivery notes does not say what each costs, so it is on the whole invoice.
shipments:
  - each: Items/InvoiceLine[count($delivery_notes) = 1] | Items/InvoiceLine[count($delivery_notes) > 1]/$delivery_notes
    merge_by: pro_number
    pro_number: $delivery_notes | self::DeliveryNoteNumber

references:
  - each: $corrective[InvoiceNumber]
    type: {value: original_invoice}
    number: {join: [{path: InvoiceSeriesCode, optional: true}, InvoiceNumber], separator: "-"}
    date: {path: InvoiceIssueDate, optional: true}
  - each: (InvoiceIssueData | Items/InvoiceLine)/ReceiverTransactionReference
    type: {value: purchase_order}
    number: .
    date: {path: ../ReceiverTransactionDate, optional: true}
  - each: (InvoiceIssueData | Items/InvoiceLine)/ReceiverContractReference
    type: {value: contract}
    number: .
    date: {path: ../ReceiverContractDate, optional: true}
  - each: Items/InvoiceLine/IssuerContractReference
    type: {value: contract}
    number: .
    date: {path: ../IssuerContractDate, optional: true}
  - each: Items/InvoiceLine/$delivery_notes
    type: {value: waybill}
    number: .
    date: {path: ../DeliveryNoteDate, optional: true}
  - {each: $installment/PaymentReconciliationReference, type: {value: payment}, number: .}
  - each: >-
      (InvoiceIssueData | Items/InvoiceLine)/(FileReference | IssuerTransactionReference) |
      AdditionalData/RelatedInvoice
    type: {value: other}
    number: .
    code: local-name()

parties:
  - each: $seller
    role: {value: seller}
    <<: &party
      optional: true
      name: [LegalEntity/CorporateName, {path: $details/(Name | FirstSurname | SecondSurname), pick: join}]
      id: [PartyIdentification, CentreCode]
      tax_id: TaxIdentification/TaxIdentificationNumber
      street: $address/Address
      # An address abroad has its postal code and town in one text, such as "69002 Lyon".
      city:
        - $address/Town
        - substring-after(normalize-space($address/PostCodeAndTown[$starts_with_zip]), ' ')
        - $address/PostCodeAndTown
      region: $address/Province
      zip:
        - $address/PostCode
        - substring-before(normalize-space($address/PostCodeAndTown[$starts_with_zip]), ' ')
      country: $address/CountryCode
    bank_account: {path: record()/$installment/AccountToBeCredited/(IBAN | AccountNumber), pick: first}
  - each: $buyer
    role: {value: buyer}
    <<: *party
    bank_account: {path: record()/$installment/AccountToBeDebited/(IBAN | AccountNumber), pick: first}
  - each: $factoring/Assignee
    role: {value: payee}
    <<: *party
    bank_account: {path: ../$installment/AccountToBeCredited/(IBAN | AccountNumber), pick: first}
  - each: ../../FileHeader/ThirdParty | $buyer/AdministrativeCentres/AdministrativeCentre
    role: {value: other}
    <<: *party

shape:
  ignore: [Signature, Extensions, RelatedDocuments]
