<Transmission>
  <Doc>
    <DocType>INVOICE</DocType>
    <Ref type="INV">Q1</Ref><Ref type="PRO">555001</Ref><Ref type="PO">77</Ref>
    <Date><Qualifier>Invoice</Qualifier><Value>20260304</Value></Date>
    <Date><Qualifier>Pickup</Qualifier><Value>20260301</Value></Date>
    <Party role="Shipper"><PostalCode>07960</PostalCode></Party>
    <Party role="Consignee"><PostalCode>94105</PostalCode></Party>
    <Party role="BillTo"><PostalCode>11111</PostalCode></Party>
    <Charge type="LH">90.00</Charge><Charge type="FS">10.00</Charge>
    <Amount type="Total">100.00</Amount>
  </Doc>
  <Doc>
    <DocType>CREDIT</DocType>
    <Ref type="INV">Q2</Ref><Ref type="PRO">555002</Ref>
    <Date><Qualifier>Invoice</Qualifier><Value>20260305</Value></Date>
    <Date><Qualifier>Pickup</Qualifier><Value>20260302</Value></Date>
    <Party role="Shipper"><PostalCode>07960</PostalCode></Party>
    <Party role="Consignee"><PostalCode>94105</PostalCode></Party>
    <Charge type="FS">10.00</Charge>
    <Amount type="Total">10.00</Amount>
  </Doc>
</Transmission>
