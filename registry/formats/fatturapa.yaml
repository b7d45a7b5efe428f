# The Italian FatturaPA 1.1 and 1.2, ordinary and simplified. Each body is one invoice.
record: FatturaElettronicaBody
thousands_separator: ""

# A credit note should state positive amounts, but the exchange system also accepts negative ones.
negate_when: &credit
  path: DatiGenerali/DatiGeneraliDocumento/TipoDocumento
  lookup: document_type
  is: credit_note
  otherwise: [invoice, correction]
  unless: &stated_negative >-
    DatiGenerali/DatiGeneraliDocumento/ImportoTotaleDocumento < 0 or
    not(DatiGenerali/DatiGeneraliDocumento/ImportoTotaleDocumento) and
    sum(DatiBeniServizi/DatiRiepilogo/ImponibileImporto | DatiBeniServizi/Importo) < 0

lookups:
  document_type: {
    TD04: credit_note, TD08: credit_note,
    TD01: invoice, TD02: invoice, TD03: invoice, TD05: invoice, TD06: invoice, TD07: invoice,
    TD09: invoice, TD16: invoice, TD17: invoice, TD18: invoice, TD19: invoice, TD20: invoice,
    TD21: invoice, TD22: invoice, TD23: invoice, TD24: invoice, TD25: invoice, TD26: invoice,
    TD27: invoice, TD28: invoice, TD29: invoice}
  category: {SC: discount, PR: discount, AB: discount, AC: accessorial}

fields:
  invoice_id: DatiGenerali/DatiGeneraliDocumento/Numero
  bill_date: DatiGenerali/DatiGeneraliDocumento/Data
  document_type: {path: DatiGenerali/DatiGeneraliDocumento/TipoDocumento, lookup: document_type}
  currency: DatiGenerali/DatiGeneraliDocumento/Divisa
  total_amount:
    - DatiGenerali/DatiGeneraliDocumento/ImportoTotaleDocumento
    - add: [DatiBeniServizi/DatiRiepilogo/ImponibileImporto, DatiBeniServizi/DatiRiepilogo/Imposta]
      pick: sum
    # A simplified invoice's amounts include tax.
    - {path: DatiBeniServizi/Importo, pick: sum}
  tax_amount:
    optional: true
    pick: sum
    path:
      - DatiBeniServizi/DatiRiepilogo/Imposta
      # A simplified invoice may give only the rate.
      - path: DatiBeniServizi/DatiIVA/Imposta
        when: not(DatiBeniServizi/DatiIVA[not(Imposta)][Aliquota != 0])
  # Payments are often unsigned where the total is negative, or negative in a positive credit note.
  amount_due:
    optional: true
    path:
      - path: DatiPagamento/DettaglioPagamento/ImportoPagamento
        when: sum(DatiPagamento/DettaglioPagamento/ImportoPagamento) > 0
        negate_when: *stated_negative
      - path: DatiPagamento/DettaglioPagamento/ImportoPagamento
        negate_when: *credit
    pick: sum
  pro_number: {path: DatiGenerali/DatiDDT/NumeroDDT, optional: true}
  ship_date:
    optional: true
    path: [DatiGenerali/DatiTrasporto/DataInizioTrasporto, DatiGenerali/DatiTrasporto/DataOraRitiro]
  dest_zip: {path: DatiGenerali/DatiTrasporto/IndirizzoResa/CAP, optional: true}
  dest_country: {path: DatiGenerali/DatiTrasporto/IndirizzoResa/Nazione, optional: true}
  weight_lbs:
    optional: true
    path:
      - DatiGenerali/DatiTrasporto/PesoLordo[not(. = 0)]
      - DatiGenerali/DatiTrasporto/PesoNetto[not(. = 0)]
    unit: DatiGenerali/DatiTrasporto/UnitaMisuraPeso

line_items:
  each: DatiBeniServizi/DettaglioLinee | DatiBeniServizi[Importo]
  code: {path: CodiceArticolo/CodiceValore, pick: first, optional: true}
  description: Descrizione
  amount: [PrezzoTotale, Importo]
  category: {path: TipoCessionePrestazione, lookup: category, optional: true}

# Transport data are those of the whole invoice, and would be lost if it were split.
shipments:
  each: DatiGenerali/DatiDDT
  when: >-
    not(DatiGenerali/DatiTrasporto[PesoLordo > 0 or PesoNetto > 0 or
    IndirizzoResa or DataInizioTrasporto or DataOraRitiro])
  merge_by: pro_number
  pro_number: NumeroDDT

shape:
  ignore: [Signature]
