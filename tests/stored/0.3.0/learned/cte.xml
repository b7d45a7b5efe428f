<?xml version="1.0" encoding="UTF-8"?>
<cteProc xmlns="http://www.portalfiscal.inf.br/cte" versao="4.00">
  <CTe>
    <infCte versao="4.00">
      <ide><mod>57</mod><serie>2</serie><nCT>4004</nCT><dhEmi>2026-03-04T23:30:00-03:00</dhEmi><tpCTe>0</tpCTe></ide>
      <rem><enderReme><xMun>São Paulo</xMun><CEP>04000000</CEP><UF>SP</UF></enderReme></rem>
      <exped><enderExped><CEP>01310100</CEP><UF>SP</UF></enderExped></exped>
      <dest><enderDest><CEP>00001425</CEP><UF>EX</UF><cPais>0639</cPais></enderDest></dest>
      <vPrest>
        <vTPrest>1500.00</vTPrest>
        <vRec>1000.00</vRec>
        <Comp><xNome>FRETE PESO</xNome><vComp>1470.00</vComp></Comp>
        <Comp><xNome>Pedágio</xNome><vComp>30.00</vComp></Comp>
      </vPrest>
      <imp><ICMS><ICMS00><vICMS>300.00</vICMS></ICMS00></ICMS></imp>
      <infCTeNorm>
        <infCarga>
          <infQ><cUnid>03</cUnid><tpMed>VOLUMES</tpMed><qCarga>8.0000</qCarga></infQ>
          <infQ><cUnid>01</cUnid><tpMed>PESO CUBADO</tpMed><qCarga>300.0000</qCarga></infQ>
          <infQ><cUnid>02</cUnid><tpMed>PESO BRUTO</tpMed><qCarga>0.1205</qCarga></infQ>
          <infQ><cUnid>01</cUnid><tpMed>PESO BRUTO</tpMed><qCarga>120.5000</qCarga></infQ>
        </infCarga>
      </infCTeNorm>
    </infCte>
  </CTe>
</cteProc>
