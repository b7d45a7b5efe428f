<?xml version="1.0" encoding="UTF-8"?>
<cfdi:Comprobante xmlns:cfdi="http://www.sat.gob.mx/cfd/4" xmlns:cp="http://www.sat.gob.mx/CartaPorte31"
  xmlns:tfd="http://www.sat.gob.mx/TimbreFiscalDigital"
  Version="4.0" Serie="F" Folio="5005" Fecha="2026-03-04T10:00:00" Moneda="MXN" Total="1500.00" TipoDeComprobante="I">
  <cfdi:CfdiRelacionados TipoRelacion="07"><cfdi:CfdiRelacionado UUID="OTHER"/></cfdi:CfdiRelacionados>
  <cfdi:Conceptos>
    <cfdi:Concepto ClaveProdServ="78101802" Descripcion="Flete Querétaro" Importe="1250.00" Descuento="80.00"/>
    <cfdi:Concepto ClaveProdServ="78121601" NoIdentificacion="MAN" Descripcion="Maniobras" Importe="30.00"/>
  </cfdi:Conceptos>
  <cfdi:Impuestos TotalImpuestosTrasladados="300.00"/>
  <cfdi:Complemento>
    <cp:CartaPorte Version="3.1" IdCCP="CCC-77">
      <cp:Ubicaciones>
        <cp:Ubicacion TipoUbicacion="Destino"><cp:Domicilio Pais="MEX" CodigoPostal="64000"/></cp:Ubicacion>
        <cp:Ubicacion TipoUbicacion="Origen" FechaHoraSalidaLlegada="2026-03-01T06:00:00"><cp:Domicilio Pais="MEX" CodigoPostal="06600"/></cp:Ubicacion>
        <cp:Ubicacion TipoUbicacion="Destino"><cp:Domicilio Pais="USA" CodigoPostal="78040"/></cp:Ubicacion>
      </cp:Ubicaciones>
      <cp:Mercancias PesoBrutoTotal="120.5" UnidadPeso="KGM"><cp:Mercancia PesoEnKg="100"/><cp:Mercancia PesoEnKg="10"/></cp:Mercancias>
    </cp:CartaPorte>
    <tfd:TimbreFiscalDigital UUID="OWN"/>
  </cfdi:Complemento>
</cfdi:Comprobante>
