<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE Finvoice SYSTEM "Finvoice.dtd">
<Finvoice Version="3.0">
  <DeliveryPartyDetails><DeliveryPostalAddressDetails><DeliveryPostCodeIdentifier>00100</DeliveryPostCodeIdentifier><CountryCode>FI</CountryCode></DeliveryPostalAddressDetails></DeliveryPartyDetails>
  <DeliveryDetails>
    <ShipmentPartyDetails><ShipmentPostalAddressDetails><ShipmentPostCodeIdentifier>10111</ShipmentPostCodeIdentifier><CountryCode>EE</CountryCode></ShipmentPostalAddressDetails></ShipmentPartyDetails>
    <WaybillIdentifier>T-77</WaybillIdentifier>
    <PackageDetails><PackageWeight QuantityUnitCode="kg">120,5</PackageWeight></PackageDetails>
  </DeliveryDetails>
  <InvoiceDetails>
    <InvoiceTypeCode>INV01</InvoiceTypeCode>
    <OriginCode>Original</OriginCode>
    <InvoiceNumber>7007</InvoiceNumber>
    <InvoiceDate Format="CCYYMMDD">20260304</InvoiceDate>
    <SellersBuyerIdentifier>0042</SellersBuyerIdentifier>
    <DiscountDetails><FreeText>Alennus</FreeText><Amount AmountCurrencyIdentifier="EUR">80,00</Amount></DiscountDetails>
    <InvoiceTotalVatAmount AmountCurrencyIdentifier="EUR">300,00</InvoiceTotalVatAmount>
    <InvoiceTotalVatIncludedAmount AmountCurrencyIdentifier="EUR">1500,00</InvoiceTotalVatIncludedAmount>
  </InvoiceDetails>
  <InvoiceRow><ArticleIdentifier>RAH</ArticleIdentifier><ArticleName>Rahti, pääkuljetus</ArticleName><RowVatExcludedAmount AmountCurrencyIdentifier="EUR">1250,00</RowVatExcludedAmount></InvoiceRow>
  <InvoiceRow><RowFreeText>Kiitos</RowFreeText></InvoiceRow>
  <InvoiceRow><ArticleName>Nouto</ArticleName><RowVatAmount AmountCurrencyIdentifier="EUR">7,50</RowVatAmount><RowAmount AmountCurrencyIdentifier="EUR">37,50</RowAmount></InvoiceRow>
  <EpiDetails><EpiPaymentInstructionDetails><EpiInstructedAmount AmountCurrencyIdentifier="EUR">1000,00</EpiInstructedAmount></EpiPaymentInstructionDetails></EpiDetails>
</Finvoice>
