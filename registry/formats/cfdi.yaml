# The Mexican CFDI 3.3 and 4.0, with the Carta Porte complement 2.0 to 3.1.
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
  tax_amount: {path: Impuestos/@TotalImpuestosTrasladados, optional: true}

line_items:
  - each: Conceptos/Concepto
    code: ["@NoIdentificacion", "@ClaveProdServ"]
    description: "@Descripcion"
    amount: "@Importe"
    # The product catalogue's family 7810 is cargo transport, and 7812 is handling.
    category:
      optional: true
      path:
        - value: freight
          when: starts-with(normalize-space(@ClaveProdServ), '7810')
        - value: accessorial
          when: starts-with(normalize-space(@ClaveProdServ), '7812')
  - each: Conceptos/Concepto[@Descuento != 0]
    optional: true
    code: ["@NoIdentificacion", "@ClaveProdServ"]
    description: "@Descripcion"
    amount: {path: "@Descuento", negate_when: true()}
    category: {value: discount}

# A trip's lane runs from its first origin to its last destination.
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
    path: Ubicaciones/Ubicacion[@TipoUbicacion = 'Origen'][1]/@FechaHoraSalidaLlegada
  origin_zip:
    optional: true
    path: Ubicaciones/Ubicacion[@TipoUbicacion = 'Origen'][1]/Domicilio/@CodigoPostal
  origin_country:
    optional: true
    path: Ubicaciones/Ubicacion[@TipoUbicacion = 'Origen'][1]/Domicilio/@Pais
  dest_zip:
    optional: true
    path: Ubicaciones/Ubicacion[@TipoUbicacion = 'Destino'][last()]/Domicilio/@CodigoPostal
  dest_country:
    optional: true
    path: Ubicaciones/Ubicacion[@TipoUbicacion = 'Destino'][last()]/Domicilio/@Pais
  # The gross weight's unit may be a kind of package. Each good also has its weight in kilograms.
  weight_lbs:
    optional: true
    path:
      - path: Mercancias/@PesoBrutoTotal
        unit: Mercancias/@UnidadPeso
        when: >-
          Mercancias/@UnidadPeso[. = 'KGM' or . = 'TNE' or . = 'LBR' or . = 'GRM']
          or not(Mercancias/Mercancia/@PesoEnKg)
      - {path: Mercancias/Mercancia/@PesoEnKg, pick: sum, unit: {value: kg}}

shape:
  ignore: [Addenda]
