<billing_file>
  <header><batch_id>9</batch_id><date>2026-03-09</date><account_no>A-17</account_no></header>
  <invoices>
    <invoice>
      <invoice_no>C1</invoice_no><invoice_date>08-Mar-2026</invoice_date>
      <shipments>
        <shipment>
          <tracking_number>1Z01</tracking_number><from_zip>01001</from_zip><to_zip>02002</to_zip>
          <weight>12.5 lb</weight>
          <charges><charge><code>BAS</code><amount>$20.00</amount></charge></charges>
        </shipment>
        <shipment>
          <tracking_number>1Z02</tracking_number><from_zip>01001</from_zip><to_zip>03003</to_zip>
          <weight>32 oz</weight>
          <charges><charge><code>BAS</code><amount>$11.00</amount></charge></charges>
        </shipment>
      </shipments>
      <fees><fee><code>SVC</code><amount>$4.00</amount></fee></fees>
      <invoice_total>$35.00</invoice_total>
    </invoice>
  </invoices>
</billing_file>
