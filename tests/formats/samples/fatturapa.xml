<?xml version="1.0" encoding="UTF-8"?>
<p:FatturaElettronica xmlns:p="http://ivaservizi.agenziaentrate.gov.it/docs/xsd/fatture/v1.2" versione="FPR12">
  <FatturaElettronicaHeader><CedentePrestatore><Sede><CAP>47121</CAP></Sede></CedentePrestatore></FatturaElettronicaHeader>
  <FatturaElettronicaBody>
    <DatiGenerali>
      <DatiGeneraliDocumento><TipoDocumento>TD01</TipoDocumento><Divisa>EUR</Divisa><Data>2026-03-04</Data><Numero>6/006</Numero><ImportoTotaleDocumento>1500.00</ImportoTotaleDocumento></DatiGeneraliDocumento>
      <DatiDDT><NumeroDDT>T-77</NumeroDDT></DatiDDT>
      <DatiTrasporto>
        <UnitaMisuraPeso>KG</UnitaMisuraPeso><PesoLordo>120.50</PesoLordo><DataInizioTrasporto>2026-03-01</DataInizioTrasporto>
        <IndirizzoResa><CAP>00184</CAP><Nazione>IT</Nazione></IndirizzoResa>
      </DatiTrasporto>
    </DatiGenerali>
    <DatiBeniServizi>
      <DettaglioLinee><CodiceArticolo><CodiceValore>TRA</CodiceValore></CodiceArticolo><Descrizione>Trasporto da Forlì</Descrizione><PrezzoTotale>1280.00000000</PrezzoTotale></DettaglioLinee>
      <DettaglioLinee><TipoCessionePrestazione>SC</TipoCessionePrestazione><Descrizione>Sconto</Descrizione><PrezzoTotale>-80.00</PrezzoTotale></DettaglioLinee>
      <DatiRiepilogo><ImponibileImporto>1000.10</ImponibileImporto><Imposta>250.10</Imposta></DatiRiepilogo>
      <DatiRiepilogo><ImponibileImporto>199.90</ImponibileImporto><Imposta>49.90</Imposta></DatiRiepilogo>
    </DatiBeniServizi>
    <DatiPagamento>
      <DettaglioPagamento><ImportoPagamento>500.00</ImportoPagamento></DettaglioPagamento>
      <DettaglioPagamento><ImportoPagamento>500.00</ImportoPagamento></DettaglioPagamento>
    </DatiPagamento>
  </FatturaElettronicaBody>
</p:FatturaElettronica>
