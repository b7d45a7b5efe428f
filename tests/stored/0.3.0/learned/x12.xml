<?xml version="1.0" encoding="UTF-8"?>
<ediroot><interchange><group>
<transaction DocType="997">
<segment Id="AK1"><element Id="AK101">IM</element><element Id="AK102">1</element></segment>
</transaction>
<transaction DocType="210">
<segment Id="B3"><element Id="B302">X-3003</element><element Id="B303">BOL9</element><element Id="B304">PP</element><element Id="B306">20260304</element><element Id="B307">150000</element><element Id="B311">ABCD</element></segment>
<segment Id="C3"><element Id="C301">CAD</element></segment>
<segment Id="N9"><element Id="N901">CN</element><element Id="N902">T-77</element></segment>
<segment Id="G62"><element Id="G6201">86</element><element Id="G6202">260301</element></segment>
<loop Id="N1"><segment Id="N1"><element Id="N101">BT</element><element Id="N102">Payer</element><element Id="N103">25</element><element Id="N104">0042</element></segment>
</loop>
<loop Id="N1"><segment Id="N1"><element Id="N101">SH</element><element Id="N102">Québec</element></segment>
<segment Id="N4"><element Id="N401">Laval</element><element Id="N402">QC</element><element Id="N403">H7T2T9</element><element Id="N404">CAN</element></segment>
</loop>
<loop Id="N1"><segment Id="N1"><element Id="N101">CN</element><element Id="N102">Depot</element></segment>
<segment Id="N4"><element Id="N401">Newark</element><element Id="N402">NJ</element><element Id="N403">07102</element><element Id="N404">US</element></segment>
</loop>
<loop Id="LX"><segment Id="LX"><element Id="LX01">1</element></segment>
<segment Id="L0"><element Id="L001">1</element><element Id="L004">100</element><element Id="L005">G</element><element Id="L011">K</element></segment>
<segment Id="L1"><element Id="L101">1</element><element Id="L104">125000</element></segment>
<segment Id="L7"><element Id="L701">1</element><element Id="L707">77.5</element></segment>
</loop>
<loop Id="LX"><segment Id="LX"><element Id="LX01">2</element></segment>
<segment Id="L0"><element Id="L001">2</element><element Id="L004">20.5</element><element Id="L005">G</element><element Id="L011">K</element></segment>
<segment Id="L1"><element Id="L101">2</element><element Id="L104">3000</element><element Id="L108">405</element><element Id="L112">Fuel</element></segment>
<segment Id="L1"><element Id="L101">2</element><element Id="L104">-8000</element><element Id="L108">DSC</element></segment>
<segment Id="L1"><element Id="L101">2</element><element Id="L104">30000</element><element Id="L108">GST</element></segment>
</loop>
<segment Id="L3"><element Id="L301">120.5</element><element Id="L302">G</element><element Id="L305">150000</element><element Id="L312">K</element></segment>
</transaction>
</group></interchange></ediroot>
