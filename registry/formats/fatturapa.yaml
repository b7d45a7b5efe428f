# The Italian FatturaPA 1.1 and 1.2, ordinary and simplified. Each body is one invoice.
extends: charge_words
record: FatturaElettronicaBody
thousands_separator: ""

define:
  document: DatiGenerali/DatiGeneraliDocumento
  summary: DatiBeniServizi/DatiRiepilogo
  payment: DatiPagamento/DettaglioPagamento
  transport: DatiGenerali/DatiTrasporto
  is_negative: >-
    $document/ImportoTotaleDocumento < 0 or not($document/ImportoTotaleDocumento) and
    sum($summary/ImponibileImporto | DatiBeniServizi/Importo) < 0
  # A simplified invoice has its parties' details in other places.
  details: . | DatiAnagrafici | IdentificativiFiscali | AltriDatiIdentificativi
  names: $details/(. | Anagrafica)
  address: [$details/Sede, IndirizzoResa]
  words: words('charge_words', Descrizione)

# A credit note should state positive amounts, but the exchange system also accepts negative ones.
negate_when: &credit
  path: $document/TipoDocumento
  lookup: document_type
  is: credit_note
  otherwise: [invoice, correction]
  unless: $is_negative

# The exchange system does not check the total, so senders differ in what they put into it.
balance:
  includes:
    - {path: $document/DatiCassaPrevidenziale/ImportoContributoCassa, pick: sum}
    - {path: $summary/Arrotondamento, pick: sum}
  may_include:
    # Discounts and surcharges on the whole.
    - &discounts
      optional: true
      pick: sum
      add:
        - {path: "$document/ScontoMaggiorazione[Tipo = 'SC']/Importo[. > 0]", negate_when: true(), optional: true}
        - {path: "$document/ScontoMaggiorazione/Importo[../Tipo != 'SC' or . < 0]", optional: true}
    - $document/Arrotondamento
    - $document/DatiBollo/ImportoBollo
    - {path: $document/DatiRitenuta/ImportoRitenuta, pick: sum, negate_when: true()}
    # Under split payment, the buyer pays the tax to the state.
    - {path: "$summary[EsigibilitaIVA = 'S']/Imposta", pick: sum, negate_when: true()}

lookups:
  document_type:
    credit_note: [TD04, TD08]
    invoice: [
      TD01, TD02, TD03, TD05, TD06, TD07, TD09, TD16, TD17, TD18, TD19, TD20, TD21, TD22, TD23,
      TD24, TD25, TD26, TD27, TD28, TD29]
  # Debit notes.
  document_purpose: {supplement: [TD05, TD09]}
  # A line's TipoCessionePrestazione, to which a carrier may add its article codes.
  category: {discount: [SC, PR, AB], accessorial: [AC]}

seller_in_key: true
fields:
  invoice_id: $document/Numero
  bill_date: $document/Data
  due_date: {path: $payment/DataScadenzaPagamento, pick: first, optional: true}
  document_type: {path: $document/TipoDocumento, lookup: document_type}
  purpose: {path: "lookup('document_purpose', $document/TipoDocumento)", optional: true}
  currency: $document/Divisa
  total_amount:
    - $document/ImportoTotaleDocumento
    # A discount on the whole that gives only its percentage leaves the total unknown.
    - when: not($document/ScontoMaggiorazione[not(Importo)][Percentuale != 0])
      pick: sum
      add:
        - $summary/ImponibileImporto
        - $summary/Imposta
        - *discounts
        - {path: $document/Arrotondamento, optional: true}
    # A simplified invoice's amounts include tax.
    - {path: DatiBeniServizi/Importo, pick: sum}
  tax_amount:
    optional: true
    pick: sum
    path:
      - $summary/Imposta
      # A simplified invoice may give only the rate.
      - path: DatiBeniServizi/DatiIVA/Imposta
        when: not(DatiBeniServizi/DatiIVA[not(Imposta)][Aliquota != 0])
  tax_included: [{value: true, when: DatiBeniServizi/Importo}, {value: false}]
  withheld_amount:
    optional: true
    path: $document/DatiRitenuta/ImportoRitenuta
    pick: sum
    negate_when: $is_negative and sum($document/DatiRitenuta/ImportoRitenuta) > 0
  # Payments are often unsigned where the total is negative, or negative in a positive credit note.
  amount_due:
    optional: true
    pick: sum
    path:
      - {path: $payment/ImportoPagamento, when: sum($payment/ImportoPagamento) > 0, negate_when: $is_negative}
      - {path: $payment/ImportoPagamento, negate_when: *credit}
  pro_number: {path: DatiGenerali/DatiDDT/NumeroDDT, optional: true}
  ship_date: {path: [$transport/DataInizioTrasporto, $transport/DataOraRitiro], optional: true}
  delivery_date: {path: $transport/DataOraConsegna, optional: true}
  dest_zip: {path: $transport/IndirizzoResa/CAP, optional: true}
  dest_country: {path: $transport/IndirizzoResa/Nazione, optional: true}
  pieces: {path: $transport/NumeroColli, optional: true}
  weight_lbs:
    optional: true
    path: ["$transport/PesoLordo[not(. = 0)]", "$transport/PesoNetto[not(. = 0)]"]
    unit: $transport/UnitaMisuraPeso

line_items:
  each: DatiBeniServizi/DettaglioLinee | DatiBeniServizi[Importo]
  code: {path: CodiceArticolo/CodiceValore, pick: first, optional: true}
  description: Descrizione
  amount: [PrezzoTotale, Importo]
  quantity: {path: Quantita, optional: true}
  unit: {path: UnitaMisura, optional: true}
  rate: {path: PrezzoUnitario, optional: true}
  category:
    optional: true
    path:
      - lookup('category', CodiceArticolo/CodiceValore[. != ('SC', 'PR', 'AB', 'AC')])
      - lookup('category', TipoCessionePrestazione[. != 'AC'])
      - {path: $words, lookup: category_of_words}
      - {path: TipoCessionePrestazione, lookup: category}
  accessorial:
    optional: true
    null_values: [freight, fuel, accessorial, discount, tax, other]
    path: ["lookup('accessorial', CodiceArticolo/CodiceValore)", $words]

# Transport data are those of the whole invoice, and would be lost if it were split.
shipments:
  each: DatiGenerali/DatiDDT
  when: >-
    not($transport[PesoLordo > 0 or PesoNetto > 0 or NumeroColli or IndirizzoResa or
    DataInizioTrasporto or DataOraRitiro or DataOraConsegna])
  merge_by: pro_number
  pro_number: NumeroDDT

references:
  - {each: DatiGenerali/DatiOrdineAcquisto, type: {value: purchase_order}, number: IdDocumento}
  - {each: DatiGenerali/(DatiContratto | DatiConvenzione), type: {value: contract}, number: IdDocumento}
  - each: DatiGenerali/(DatiFattureCollegate/IdDocumento | DatiFatturaRettificata/NumeroFR)
    type: {value: original_invoice}
    number: .
  - {each: DatiGenerali/DatiDDT, type: {value: waybill}, number: NumeroDDT, code: {value: DDT}}
  - {each: $payment, type: {value: payment}, number: CodicePagamento}

parties:
  - each: ../FatturaElettronicaHeader/CedentePrestatore
    role: {value: seller}
    <<: &party
      optional: true
      name: [$names/Denominazione, {path: $names/(Nome | Cognome), pick: join}]
      tax_id: [{join: [$details/IdFiscaleIVA/IdPaese, $details/IdFiscaleIVA/IdCodice]}, $details/CodiceFiscale]
      street: {path: $address/(Indirizzo | NumeroCivico), pick: join}
      city: $address/Comune
      region: $address/Provincia
      zip: $address/CAP
      country: $address/Nazione
  - {each: ../FatturaElettronicaHeader/CessionarioCommittente, role: {value: buyer}, <<: *party}
  - {each: $payment, role: {value: payee}, optional: true, name: Beneficiario, bank_account: IBAN}
  - {each: $transport, role: {value: ship_to}, <<: *party}

items:
  - {each: $transport, description: Descrizione}

shape:
  ignore: [Signature]
