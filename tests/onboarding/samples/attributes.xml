<Export account="88120" password="hunter2">
  <FreightBill number="FB-100" date="03/25/2026" pro="0012345" total="1,150.00" currency="USD">
    <Shipper zip="02110" country="US"/><Consignee zip="30301" country="US"/>
    <Weight uom="kg">100</Weight>
    <Charge code="LH" description="Linehaul" amount="1,000.00"/>
    <Charge code="FS" description="Fuel" amount="150.00"/>
  </FreightBill>
  <FreightBill number="FB-101" date="03/04/2026" total="80.00" currency="USD">
    <Shipper zip="02110" country="US"/><Consignee zip="10001" country="US"/>
    <Weight uom="lb">40</Weight>
    <Charge code="LH" description="Linehaul" amount="80.00"/>
  </FreightBill>
</Export>
