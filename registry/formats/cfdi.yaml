# The Mexican CFDI 3.3 and 4.0, with the Carta Porte complement 1.0 to 3.1.
record: Comprobante
namespaces:
  cfdi: http://www.sat.gob.mx/cfd/4
  cfdi3: http://www.sat.gob.mx/cfd/3
thousands_separator: ""
# Transfers, payroll and payment receipts bill nothing.
skip_when: "@TipoDeComprobante[. = 'T' or . = 'N' or . = 'P']"

# An egreso states what it gives back as positive amounts.
negate_when: {path: "@TipoDeComprobante", is: E, otherwise: I}

lookups:
  document_type: {I: invoice, E: credit_note}

fields:
  invoice_id:
    - join: [{path: "@Serie", optional: true}, "@Folio"]
      separator: "-"
    - Complemento/TimbreFiscalDigital/@UUID
  bill_date: "@Fecha"
  document_type:
    # Relation 04 replaces an earlier invoice.
    - value: correction
      when: "@TipoDeComprobante = 'I' and CfdiRelacionados/@TipoRelacion = '04'"
    - {path: "@TipoDeComprobante", lookup: document_type}
  currency: "@Moneda"
  total_amount: "@Total"
  amount_due: "@Total"
  tax_amount:
    optional: true
    path:
      - add:
          - Impuestos/@TotalImpuestosTrasladados
          - {path: &local Complemento/ImpuestosLocales/@TotaldeTraslados, optional: true}
      - *local

line_items:
  - each: Conceptos/Concepto
    code: ["@NoIdentificacion", "@ClaveProdServ"]
    description: "@Descripcion"
    amount: "@Importe"
    # The product catalogue's family 7810 is cargo transport, 7812 handling and 7813 storage.
    # 78121603 is a freight rate.
    category:
      optional: true
      path:
        - value: freight
          when: starts-with(normalize-space(@ClaveProdServ), '7810') or @ClaveProdServ = '78121603'
        - value: accessorial
          when: "@ClaveProdServ >= 78120000 and @ClaveProdServ < 78140000"
  - each: Conceptos/Concepto[@Descuento != 0]
    optional: true
    code: ["@NoIdentificacion", "@ClaveProdServ"]
    description: "@Descripcion"
    amount: {path: "@Descuento", negate_when: true()}
    category: {value: discount}

# A trip's lane runs from its first origin to its last destination. Version 1.0 tells them apart
# by a child element.
shipments:
  each: Complemento/CartaPorte
  pro_number:
    optional: true
    path:
      - Mercancias/TransporteAereo/@NumeroGuia
      - Mercancias/TransporteMaritimo/@NumConocimientoEmbarque
      - "@IdCCP"
  ship_date:
    optional: true
    path:
      - Ubicaciones/Ubicacion[@TipoUbicacion = 'Origen'][1]/@FechaHoraSalidaLlegada
      - Ubicaciones/Ubicacion[Origen][1]/Origen/@FechaHoraSalida
  origin_zip:
    optional: true
    path: Ubicaciones/Ubicacion[@TipoUbicacion = 'Origen' or Origen][1]/Domicilio/@CodigoPostal
  origin_country:
    optional: true
    path: Ubicaciones/Ubicacion[@TipoUbicacion = 'Origen' or Origen][1]/Domicilio/@Pais
  dest_zip:
    optional: true
    path: Ubicaciones/Ubicacion[@TipoUbicacion = 'Destino' or Destino][last()]/Domicilio/@CodigoPostal
  dest_country:
    optional: true
    path: Ubicaciones/Ubicacion[@TipoUbicacion = 'Destino' or Destino][last()]/Domicilio/@Pais
  # The gross weight's unit may be a kind of package. Each good also has its weight in kilograms.
  weight_lbs:
    optional: true
    path:
      - path: Mercancias/@PesoBrutoTotal
        unit: Mercancias/@UnidadPeso
        when: >-
          Mercancias/@UnidadPeso[. = 'KGM' or . = 'TNE' or . = 'LBR' or . = 'GRM' or
          . = 'STN' or . = 'LTN' or . = 'ONZ'] or not(Mercancias/Mercancia/@PesoEnKg)
      - {path: Mercancias/Mercancia/@PesoEnKg, pick: sum, unit: {value: kg}}

shape:
  ignore: [Addenda]
