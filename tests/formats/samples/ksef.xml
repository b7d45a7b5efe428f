<?xml version="1.0" encoding="UTF-8"?>
<Faktura xmlns="http://crd.gov.pl/wzor/2025/06/25/13775/">
  <Naglowek>
    <KodFormularza kodSystemowy="FA (3)" wersjaSchemy="1-0E">FA</KodFormularza>
    <WariantFormularza>3</WariantFormularza>
    <DataWytworzeniaFa>2026-03-04T09:00:00Z</DataWytworzeniaFa>
  </Naglowek>
  <Podmiot1>
    <DaneIdentyfikacyjne><NIP>5550001119</NIP><Nazwa>Przewozy Testowe</Nazwa></DaneIdentyfikacyjne>
    <Adres><KodKraju>PL</KodKraju><AdresL1>ul. Kolejowa 4</AdresL1><AdresL2>33-100 Tarnów</AdresL2></Adres>
  </Podmiot1>
  <Podmiot2>
    <DaneIdentyfikacyjne><KodUE>DE</KodUE><NrVatUE>123456789</NrVatUE><Nazwa>Testwerk</Nazwa></DaneIdentyfikacyjne>
    <NrKlienta>0042</NrKlienta>
    <JST>2</JST><GV>2</GV>
  </Podmiot2>
  <Fa>
    <KodWaluty>PLN</KodWaluty>
    <P_1>2026-03-04</P_1>
    <P_2>FV/8/008</P_2>
    <P_6>2026-03-03</P_6>
    <P_13_1>1200.00</P_13_1>
    <P_14_1>300.00</P_14_1>
    <P_15>1500.00</P_15>
    <Adnotacje>
      <P_16>2</P_16><P_17>2</P_17><P_18>2</P_18><P_18A>2</P_18A>
      <Zwolnienie><P_19N>1</P_19N></Zwolnienie>
      <NoweSrodkiTransportu><P_22N>1</P_22N></NoweSrodkiTransportu>
      <P_23>2</P_23>
      <PMarzy><P_PMarzyN>1</P_PMarzyN></PMarzy>
    </Adnotacje>
    <RodzajFaktury>VAT</RodzajFaktury>
    <FaWiersz>
      <NrWierszaFa>1</NrWierszaFa><P_7>Przewóz Kraków - Drezno</P_7><Indeks>PRZ</Indeks>
      <P_8A>km</P_8A><P_8B>520</P_8B><P_9A>2.50</P_9A><P_10>50.00</P_10><P_11>1250.00</P_11><P_12>23</P_12>
    </FaWiersz>
    <FaWiersz><NrWierszaFa>2</NrWierszaFa><P_7>Postój</P_7><P_11>30.00</P_11><P_12>23</P_12></FaWiersz>
    <FaWiersz><NrWierszaFa>3</NrWierszaFa><P_7>Rabat</P_7><P_11>-80.00</P_11><P_12>23</P_12></FaWiersz>
    <Platnosc>
      <ZnacznikZaplatyCzesciowej>1</ZnacznikZaplatyCzesciowej>
      <ZaplataCzesciowa>
        <KwotaZaplatyCzesciowej>500.00</KwotaZaplatyCzesciowej>
        <DataZaplatyCzesciowej>2026-03-01</DataZaplatyCzesciowej>
      </ZaplataCzesciowa>
      <TerminPlatnosci><Termin>2026-04-03</Termin></TerminPlatnosci>
      <FormaPlatnosci>6</FormaPlatnosci>
      <RachunekBankowy><NrRB>PL00999900000000000000000001</NrRB></RachunekBankowy>
    </Platnosc>
    <WarunkiTransakcji>
      <Umowy><NrUmowy>U-5</NrUmowy></Umowy>
      <Zamowienia><DataZamowienia>2026-02-20</DataZamowienia><NrZamowienia>PO-9</NrZamowienia></Zamowienia>
      <Transport>
        <RodzajTransportu>3</RodzajTransportu>
        <NrZleceniaTransportu>T-77</NrZleceniaTransportu>
        <LadunekInny>1</LadunekInny><OpisInnegoLadunku>Meble</OpisInnegoLadunku>
        <DataGodzRozpTransportu>2026-03-01T08:00:00Z</DataGodzRozpTransportu>
        <DataGodzZakTransportu>2026-03-02T15:00:00Z</DataGodzZakTransportu>
        <WysylkaZ><KodKraju>PL</KodKraju><AdresL1>ul. Magazynowa 12, 30-701 Kraków</AdresL1></WysylkaZ>
        <WysylkaDo><KodKraju>DE</KodKraju><AdresL1>Werkweg 2</AdresL1><AdresL2>01067 Dresden</AdresL2></WysylkaDo>
      </Transport>
    </WarunkiTransakcji>
  </Fa>
</Faktura>
