<?xml version="1.0" encoding="UTF-8"?>
<fe:Facturae xmlns:fe="http://www.facturae.es/Facturae/2014/v3.2.1/Facturae">
  <FileHeader>
    <SchemaVersion>3.2.1</SchemaVersion><Modality>I</Modality><InvoiceIssuerType>EM</InvoiceIssuerType>
    <Batch>
      <BatchIdentifier>B000000011R</BatchIdentifier>
      <InvoicesCount>1</InvoicesCount>
      <TotalInvoicesAmount><TotalAmount>-121.00</TotalAmount></TotalInvoicesAmount>
      <TotalOutstandingAmount><TotalAmount>-121.00</TotalAmount></TotalOutstandingAmount>
      <TotalExecutableAmount><TotalAmount>-121.00</TotalAmount></TotalExecutableAmount>
      <InvoiceCurrencyCode>EUR</InvoiceCurrencyCode>
    </Batch>
  </FileHeader>
  <Parties>
    <SellerParty>
      <TaxIdentification>
        <PersonTypeCode>J</PersonTypeCode><ResidenceTypeCode>R</ResidenceTypeCode>
        <TaxIdentificationNumber>B00000001</TaxIdentificationNumber>
      </TaxIdentification>
      <LegalEntity>
        <CorporateName>Portes de Prueba</CorporateName>
        <AddressInSpain>
          <Address>Calle del Muelle 3</Address><PostCode>24001</PostCode><Town>León</Town>
          <Province>León</Province><CountryCode>ESP</CountryCode>
        </AddressInSpain>
      </LegalEntity>
    </SellerParty>
    <BuyerParty>
      <TaxIdentification>
        <PersonTypeCode>J</PersonTypeCode><ResidenceTypeCode>U</ResidenceTypeCode>
        <TaxIdentificationNumber>FR00000000002</TaxIdentificationNumber>
      </TaxIdentification>
      <PartyIdentification>0042</PartyIdentification>
      <LegalEntity>
        <CorporateName>Atelier Essai</CorporateName>
        <OverseasAddress>
          <Address>8 quai Nord</Address><PostCodeAndTown>69002 Lyon</PostCodeAndTown>
          <Province>Rhône</Province><CountryCode>FRA</CountryCode>
        </OverseasAddress>
      </LegalEntity>
    </BuyerParty>
  </Parties>
  <Invoices>
    <Invoice>
      <InvoiceHeader>
        <InvoiceNumber>1</InvoiceNumber><InvoiceSeriesCode>R</InvoiceSeriesCode>
        <InvoiceDocumentType>FC</InvoiceDocumentType><InvoiceClass>OR</InvoiceClass>
        <Corrective>
          <InvoiceNumber>9009</InvoiceNumber><InvoiceSeriesCode>T</InvoiceSeriesCode>
          <ReasonCode>16</ReasonCode><ReasonDescription>Base imponible</ReasonDescription>
          <TaxPeriod><StartDate>2026-03-01</StartDate><EndDate>2026-03-31</EndDate></TaxPeriod>
          <CorrectionMethod>02</CorrectionMethod>
          <CorrectionMethodDescription>Rectificación por diferencias</CorrectionMethodDescription>
        </Corrective>
      </InvoiceHeader>
      <InvoiceIssueData>
        <IssueDate>2026-03-10</IssueDate>
        <InvoiceCurrencyCode>EUR</InvoiceCurrencyCode><TaxCurrencyCode>EUR</TaxCurrencyCode>
        <LanguageName>es</LanguageName>
      </InvoiceIssueData>
      <TaxesOutputs>
        <Tax>
          <TaxTypeCode>01</TaxTypeCode><TaxRate>21.00</TaxRate>
          <TaxableBase><TotalAmount>-100.00</TotalAmount></TaxableBase>
          <TaxAmount><TotalAmount>-21.00</TotalAmount></TaxAmount>
        </Tax>
      </TaxesOutputs>
      <InvoiceTotals>
        <TotalGrossAmount>-100.00</TotalGrossAmount>
        <TotalGrossAmountBeforeTaxes>-100.00</TotalGrossAmountBeforeTaxes>
        <TotalTaxOutputs>-21.00</TotalTaxOutputs>
        <TotalTaxesWithheld>0.00</TotalTaxesWithheld>
        <InvoiceTotal>-121.00</InvoiceTotal>
        <TotalOutstandingAmount>-121.00</TotalOutstandingAmount>
        <TotalExecutableAmount>-121.00</TotalExecutableAmount>
      </InvoiceTotals>
      <Items>
        <InvoiceLine>
          <ItemDescription>Transporte León - Lyon</ItemDescription>
          <Quantity>-80</Quantity><UnitPriceWithoutTax>1.25</UnitPriceWithoutTax>
          <TotalCost>-100.00</TotalCost><GrossAmount>-100.00</GrossAmount>
          <TaxesOutputs>
            <Tax>
              <TaxTypeCode>01</TaxTypeCode><TaxRate>21.00</TaxRate>
              <TaxableBase><TotalAmount>-100.00</TotalAmount></TaxableBase>
            </Tax>
          </TaxesOutputs>
        </InvoiceLine>
      </Items>
    </Invoice>
  </Invoices>
</fe:Facturae>
