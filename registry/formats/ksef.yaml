# The Polish structured invoice of KSeF, in the schemas FA(2) and FA(3).
extends: checks
record: Faktura
namespaces:
  fa2: http://crd.gov.pl/wzor/2023/06/29/12648/
  fa3: http://crd.gov.pl/wzor/2025/06/25/13775/
thousands_separator: ""

define:
  # The net amount and the VAT at each rate. P_14_1W and its like repeat the VAT in zlotys.
  net: >-
    Fa/(P_13_1 | P_13_2 | P_13_3 | P_13_4 | P_13_5 | P_13_6_1 | P_13_6_2 | P_13_6_3 | P_13_7 |
    P_13_8 | P_13_9 | P_13_10 | P_13_11)
  vat: Fa/(P_14_1 | P_14_2 | P_14_3 | P_14_4 | P_14_5)
  is_advance: Fa/RodzajFaktury = ('ZAL', 'KOR_ZAL')
  is_settlement: Fa/RodzajFaktury = ('ROZ', 'KOR_ROZ') or Fa/FakturaZaliczkowa and not($is_advance)

  # A row states a net value (P_11) or price (P_9A), a gross value (P_11A) or price (P_9B), or both.
  is_priced: P_11 or P_11A or P_9A or P_9B
  is_only_net: not(P_11A) and (P_11 or P_9A and not(P_9B))
  is_only_gross: not(P_11) and (P_11A or P_9B and not(P_9A))
  rows_are_gross: record()/Fa[FaWiersz[$is_only_gross]][not(FaWiersz[$is_only_net])]
  # A simplified invoice and a correction need not price their rows, and the rows of an advance
  # invoice describe the whole order. Their charges are the net amounts at each rate of VAT.
  has_no_priced_rows: >-
    $is_advance or Fa/RodzajFaktury = ('UPR', 'KOR', 'KOR_ROZ') and not(Fa/FaWiersz[$is_priced])
  has_only_total: $has_no_priced_rows and not($net)
  # A correction may show a row twice: as it was, marked StanPrzed, and as it is now.
  row_values: Fa/FaWiersz/(P_11[not($rows_are_gross)] | P_11A[$rows_are_gross or not(../P_11)])
  values_before: $row_values[../StanPrzed = '1']
  values_now: $row_values[not(../StanPrzed = '1')]
  vat_in_rows: $vat[$rows_are_gross]
  rows_sum: sum($values_now) - sum($values_before)
  # A settlement invoice lists the whole order, but its totals are what the advances leave to pay.
  advanced: $rows_sum - sum($net | $vat_in_rows)
  deducts_advances: >-
    $is_settlement and $row_values and round(10 * $advanced) != 0 and
    $advanced * round(100 * $rows_sum) >= 0

  # Rozliczenie adds amounts to the total, such as customs duty that the seller paid, and deducts others.
  additions: [Fa/Rozliczenie/Obciazenia/Kwota, Fa/Rozliczenie/SumaObciazen]
  deductions: [Fa/Rozliczenie/Odliczenia/Kwota, Fa/Rozliczenie/SumaOdliczen]
  payments: [Fa/Platnosc/ZaplataCzesciowa/KwotaZaplatyCzesciowej, Fa/ZaliczkaCzesciowa/P_15Z]
  # By the schema they are outside the total, but some senders put them into it.
  total_is_adjusted: >-
    $net and round(10 * (sum($net | $vat) + sum($additions) - sum($deductions) - Fa/P_15)) = 0 and
    round(10 * (sum($net | $vat) - Fa/P_15)) != 0
  owed: Fa/P_15 + not($total_is_adjusted) * (sum($additions) - sum($deductions))
  unpaid: $owed - sum($payments)
  # An advance invoice records money that the seller has received, unless it sets a date for paying.
  is_paid: >-
    Fa/Platnosc/Zaplacono = '1' or Fa/Platnosc/ZnacznikZaplatyCzesciowej = '2' or
    $is_advance and not(Fa/Platnosc/(TerminPlatnosci | ZaplataCzesciowa))

  # An address is two lines of free text. The second is usually like "00-950 Warszawa" or "01067 Dresden".
  with_zeros: "normalize-space(translate(., '123456789\u00a0', '000000000 '))"
  starts_with_zip: starts-with($with_zeros, '00-000 ') or starts-with($with_zeros, '00000 ')
  # A Polish address may also be all in the first line, as in "ul. Prosta 1, 00-950 Warszawa".
  holds_zip: ../KodKraju = 'PL' and contains(translate(., '123456789,', '000000000 '), ' 00-000 ')
  address: Adres | AdresPrzewoznika | self::*[AdresL1]
  transport: Fa/WarunkiTransakcji/Transport
  words: words('charge_words', P_7)

balance:
  includes:
    - &adjustments
      when: $total_is_adjusted
      pick: sum
      add: [{path: $additions, optional: true}, {path: $deductions, negate_when: true(), optional: true}]

lookups:
  document_type: {invoice: [VAT, UPR, ZAL, ROZ], correction: [KOR, KOR_ZAL, KOR_ROZ]}
  # A correction's amounts are the difference from the invoices that it corrects.
  document_purpose: {original: [VAT, UPR, ZAL, ROZ], supplement: [KOR, KOR_ZAL, KOR_ROZ]}
  # The other kinds of transport are post, pipelines and inland waterways.
  transport_mode: {1: sea, 2: rail, 3: road, 4: air}
  # A factor collects the payment. Roles 2, 8 and 10 are the units of the buyer that receive the supply.
  party_role: {payee: [1], consignee: [2, 8, 10]}
  arrears_words:
    arrears: ["zaległ*", "zalegl*", "niedopłat*", "niedoplat*", "zadłuż*", "zadluz*", saldo, "poprzedni*"]
  charge_words:
    "": [w tym, wraz z, oraz, bez]
    discount: [^rabat, upust, opust, "bonifikat*", zniżka]
    fuel: [^paliwo$, dopłata|doplata|opłata|oplata|korekta paliwowa, dodatek paliwowy]
    detention: [postój, postojowe, przestój]
    storage: [magazynowanie, składowanie, skladowanie]
    toll: [myto, opłata|oplata|opłaty|oplaty drogowa|drogowe]
    insurance: [ubezpieczenie]
    customs: [^cło, odprawa|obsługa|obsluga celna]
    accessorial: [załadunek, zaladunek, rozładunek, rozladunek, przeładunek, przeladunek]
    freight: [przewóz, spedycja, "transportow*", "spedycyjn*", "kuriersk*"]

seller_in_key: true
fields:
  invoice_id: Fa/P_2
  bill_date: Fa/P_1
  due_date: {path: Fa/Platnosc/TerminPlatnosci/Termin, pick: first, optional: true}
  document_type: {path: Fa/RodzajFaktury, lookup: document_type}
  purpose: {path: Fa/RodzajFaktury, lookup: document_purpose}
  account_number: {path: Podmiot2/NrKlienta, optional: true}
  currency: Fa/KodWaluty
  total_amount: Fa/P_15
  tax_amount: {path: $vat, pick: sum, optional: true}
  tax_included:
    - {value: true, when: $has_only_total or $rows_are_gross and not($is_advance)}
    - {value: false}
  amount_due:
    - path: Fa/Platnosc/(Zaplacono[. != '1'] | ZnacznikZaplatyCzesciowej[. != ('1', '2')])
      flag: unknown_code
      hint: Zaplacono is not 1, or ZnacznikZaplatyCzesciowej is not 1 or 2, so it is not known what was paid
    - path: Fa/Platnosc/(DataZaplaty | ZaplataCzesciowa/DataZaplatyCzesciowej)[. != record()/Fa/P_1]
      when: Fa/RodzajFaktury = ('KOR', 'KOR_ROZ') and Fa/P_15 != 0
      flag: ambiguous
      hint: the payment is older than the correction, so it may be the payment of the corrected invoice
    - {value: "0", when: $is_paid}
    - path: Fa/Platnosc/ZnacznikZaplatyCzesciowej
      when: not($payments)
      flag: ambiguous
      hint: the invoice is partly paid, but does not say how much
    - path: $payments
      when: >-
        $unpaid * $owed < 0 and round(10 * $unpaid) != 0 or
        sum($payments) != 0 and round(10 * (sum($payments) - sum($deductions))) = 0 or
        Fa/ZaliczkaCzesciowa and round(10 * (sum($payments) - sum(Fa/ZaliczkaCzesciowa/P_15Z))) != 0
      flag: ambiguous
      hint: the payments are more than is owed, or the invoice may list one payment in two places
    # Senders differ in whether the stated result deducts the payments, and in the sign of an overpayment.
    - path: Fa/Rozliczenie/DoZaplaty
      when: >-
        round(10 * (Fa/Rozliczenie/DoZaplaty - $owed)) != 0 and
        round(10 * (Fa/Rozliczenie/DoZaplaty - $unpaid)) != 0
      flag: ambiguous
      hint: it is not the total with the invoice's additions and deductions
    - path: Fa/Rozliczenie/DoRozliczenia
      when: round(10 * (translate(Fa/Rozliczenie/DoRozliczenia, '-', '') + $unpaid)) != 0
      flag: ambiguous
      hint: the overpayment is not the total with the invoice's additions and deductions
    - path: Fa/Rozliczenie/Obciazenia[words('arrears_words', Powod)]/Kwota[. != 0]
      flag: ambiguous
      hint: the invoice adds what is still owed on earlier invoices, which would then be paid twice
    - path: Fa/P_15[. > 0]
      when: >-
        $is_settlement and Fa/RodzajFaktury = ('ROZ', 'VAT') and round(10 * $advanced) = 0 and
        not($row_values < 0 or $deductions != 0 or $payments != 0)
      flag: ambiguous
      hint: the total is the whole value of the rows, so the advance may not have been deducted
    - path: Fa/Platnosc/ZaplataCzesciowa/KwotaZaplatyCzesciowej[. != 0] | $deductions[. != 0]
      when: $deducts_advances and not(round(10 * (Fa/Rozliczenie/DoZaplaty - $unpaid)) = 0)
      flag: ambiguous
      hint: the total already deducts the advances, and this payment or deduction may be one of them
    # An overpayment that covers this invoice is carried forward to the next.
    - {value: "0", when: Fa/Rozliczenie/DoRozliczenia and Fa/P_15 >= 0}
    - pick: sum
      add:
        - Fa/P_15
        - {<<: *adjustments, when: not($total_is_adjusted), optional: true}
        - {path: $payments, negate_when: true(), optional: true}
  # On an advance invoice, P_6 is the date of the payment.
  delivery_date: {path: Fa/P_6, when: not($is_advance), optional: true}

extra:
  invoice_kind: {path: Fa/RodzajFaktury, optional: true}
  period_start: {path: Fa/OkresFa/P_6_Od, optional: true}
  period_end: {path: Fa/OkresFa/P_6_Do, optional: true}
  correction_reason: {path: Fa/PrzyczynaKorekty, optional: true}
  corrected_period: {path: Fa/OkresFaKorygowanej, optional: true}
  delivery_terms: {path: Fa/WarunkiTransakcji/WarunkiDostawy, optional: true}
  payment_means: {path: Fa/Platnosc/FormaPlatnosci, optional: true}
  split_payment: {value: "true", when: "Fa/Adnotacje/P_18A = '1'", optional: true}
  additions: {path: Fa/Rozliczenie/SumaObciazen, optional: true}
  addition_reasons: {path: Fa/Rozliczenie/Obciazenia/Powod, pick: join, separator: "; ", optional: true}
  deductions: {path: Fa/Rozliczenie/SumaOdliczen, optional: true}
  deduction_reasons: {path: Fa/Rozliczenie/Odliczenia/Powod, pick: join, separator: "; ", optional: true}

line_items:
  - each: Fa/FaWiersz
    when: not($has_no_priced_rows)
    optional: true
    code: {path: [Indeks, GTIN, PKWiU, CN], optional: true}
    description: {path: P_7, optional: true}
    amount:
      negate_when: {path: StanPrzed, is: "1", otherwise: ""}
      path:
        - {path: P_11A, when: $rows_are_gross}
        - P_11
        - add: [P_11A, {path: P_11Vat, negate_when: true()}]
        - P_11A
        - add:
            - multiply: [P_8B, &price [{path: P_9B, when: $rows_are_gross}, P_9A, P_9B]]
            - {path: P_10, negate_when: true(), optional: true}
    quantity: {path: P_8B, optional: true}
    unit: {path: P_8A, optional: true}
    rate: {path: *price, optional: true}
    category:
      optional: true
      path: ["lookup('category', Indeks)", {path: $words, lookup: category_of_words}]
    accessorial:
      optional: true
      null_values: [freight, fuel, accessorial, discount, tax, other]
      path: ["lookup('accessorial', Indeks)", $words]
    parts:
      each: P_10[. != 0]
      optional: true
      amount: {path: ., negate_when: "not(../StanPrzed = '1')"}
      category: {value: discount}
    extra:
      vat_rate: {path: [P_12, P_12_XII], optional: true}
      date: {path: P_6A, optional: true}
      before_correction: {value: "true", when: "StanPrzed = '1'", optional: true}
  - each: $net[. != 0] | Fa/P_15[. != 0][record()[not($net)]]
    when: $has_no_priced_rows
    optional: true
    code: local-name()
    description:
      path: [../FaWiersz/P_7, ../Zamowienie/ZamowienieWiersz/P_7Z, ../PrzyczynaKorekty]
      pick: join
      separator: "; "
      optional: true
    amount: .
  # The advances are not stated. They are what the rows have beyond the totals.
  - when: $deducts_advances
    optional: true
    code: {value: ZAL}
    category: {value: other}
    amount:
      pick: sum
      add:
        - {path: $net | $vat_in_rows, optional: true}
        - {path: $values_now, negate_when: true(), optional: true}
        - {path: $values_before, optional: true}
  # Any other invoice must have rows, so one without them has a charge whose amount is missing.
  - {each: "Fa[not(FaWiersz)]", when: not($has_no_priced_rows), optional: true, amount: FaWiersz/P_11}

shipments:
  each: $transport
  optional: true
  pro_number: NrZleceniaTransportu[not($is_filler)]
  ship_date: DataGodzRozpTransportu
  delivery_date: DataGodzZakTransportu
  origin_zip:
    - substring-before(normalize-space(WysylkaZ/AdresL2[$starts_with_zip]), ' ')
    - >-
      substring(WysylkaZ/AdresL1[$holds_zip], 2 + string-length(substring-before(
      translate(WysylkaZ/AdresL1, '123456789,', '000000000 '), ' 00-000 ')), 6)
  origin_country: WysylkaZ/KodKraju
  dest_zip:
    - substring-before(normalize-space(WysylkaDo/AdresL2[$starts_with_zip]), ' ')
    - >-
      substring(WysylkaDo/AdresL1[$holds_zip], 2 + string-length(substring-before(
      translate(WysylkaDo/AdresL1, '123456789,', '000000000 '), ' 00-000 ')), 6)
  dest_country: WysylkaDo/KodKraju
  mode: lookup('transport_mode', RodzajTransportu)
  items: {each: OpisInnegoLadunku, description: .}
  extra:
    cargo_type: {path: OpisLadunku, optional: true}
    packaging: {path: JednostkaOpakowania, optional: true}
  parties:
    - each: WysylkaZ
      role: {value: ship_from}
      <<: &party
        optional: true
        name: DaneIdentyfikacyjne/Nazwa
        id: [NrKlienta, DaneIdentyfikacyjne/IDWew, $address/GLN, NrEORI]
        tax_id:
          - DaneIdentyfikacyjne/NIP
          - join: [DaneIdentyfikacyjne/KodUE, DaneIdentyfikacyjne/NrVatUE]
          - DaneIdentyfikacyjne/NrID
        street: {path: "$address/(AdresL1 | AdresL2[not($starts_with_zip)])", pick: join, separator: ", "}
        city: substring-after(normalize-space($address/AdresL2[$starts_with_zip]), ' ')
        zip:
          - substring-before(normalize-space($address/AdresL2[$starts_with_zip]), ' ')
          - >-
            substring($address/AdresL1[$holds_zip], 2 + string-length(substring-before(
            translate($address/AdresL1, '123456789,', '000000000 '), ' 00-000 ')), 6)
        country: $address/KodKraju
    - {each: WysylkaPrzez, role: {value: stop}, <<: *party}
    - {each: WysylkaDo, role: {value: ship_to}, <<: *party}
    - {each: Przewoznik, role: {value: other}, <<: *party}

references:
  # A file does not hold its own KSeF number, so a correction finds its invoices by the seller's numbers.
  - each: Fa/DaneFaKorygowanej
    type: {value: original_invoice}
    number: NrFaKorygowanej
    date: {path: DataWystFaKorygowanej, optional: true}
  - each: Fa/WarunkiTransakcji/Zamowienia[NrZamowienia]
    type: {value: purchase_order}
    number: NrZamowienia
    date: {path: DataZamowienia, optional: true}
  - each: Fa/WarunkiTransakcji/Umowy[NrUmowy]
    type: {value: contract}
    number: NrUmowy
    date: {path: DataUmowy, optional: true}
  - {each: Fa/Platnosc/IPKSeF, type: {value: payment}, number: .}
  # A settlement does not correct its advance invoices, so they are not its original invoices.
  - each: >-
      Fa/(WZ | DaneFaKorygowanej/NrKSeFFaKorygowanej | WarunkiTransakcji/NrPartiiTowaru |
      FakturaZaliczkowa/(NrFaZaliczkowej | NrKSeFFaZaliczkowej))
    type: {value: other}
    number: .
    code: local-name()

parties:
  - each: Podmiot1
    role: {value: seller}
    <<: *party
    bank_account: {path: ../Fa/Platnosc/RachunekBankowy/NrRB, pick: first}
  - {each: Podmiot2, role: {value: buyer}, <<: *party}
  - each: Podmiot3 | PodmiotUpowazniony
    role: {path: "lookup('party_role', Rola)", default: other}
    <<: *party
    bank_account: {path: ../Fa/Platnosc/RachunekBankowyFaktora/NrRB, pick: first, when: "Rola = '1'"}
  - each: Fa/Platnosc/RachunekBankowyFaktora[1]
    when: not(Podmiot3/Rola = '1')
    role: {value: payee}
    bank_account: NrRB

shape:
  ignore: [Zalacznik, Signature]
