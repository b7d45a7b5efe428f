<?xml version="1.0" encoding="UTF-8"?>
<r:Rechnung xmlns:r="urn:example:spedition:1">
  <r:Kopf>
    <r:Rechnungsnummer>2026-0042</r:Rechnungsnummer><r:Rechnungsdatum>04.03.2026</r:Rechnungsdatum>
    <r:Kundennummer>00731</r:Kundennummer><r:Währung>EUR</r:Währung>
  </r:Kopf>
  <r:Sendung>
    <r:Absender><r:PLZ>01067</r:PLZ></r:Absender><r:Empfänger><r:PLZ>80331</r:PLZ></r:Empfänger>
    <r:GewichtKg>1.250</r:GewichtKg>
  </r:Sendung>
  <r:Positionen>
    <r:Position><r:Bezeichnung>Fracht</r:Bezeichnung><r:Betrag>1.100,00</r:Betrag></r:Position>
    <r:Position><r:Bezeichnung>Maut</r:Bezeichnung><r:Betrag>100,00</r:Betrag></r:Position>
  </r:Positionen>
  <r:Nettobetrag>1.200,00</r:Nettobetrag><r:MwSt>228,00</r:MwSt><r:Bruttobetrag>1.428,00</r:Bruttobetrag>
</r:Rechnung>
