# The words that carriers commonly use for their charges, in English, German, Dutch, French,
# Italian, Spanish, Portuguese, Finnish, Swedish, Danish and Norwegian. Every format extends this.
# Letter case and accents do not count. * stands for the rest of a word, | separates alternatives
# for one word, ^ is the text's start, and ^word$ is the whole text apart from its numbers.
#
# Goods and places must not give a category. A word that may be either, such as diesel or Rabat,
# is therefore listed only as the whole text, or in a phrase or compound that names a charge.
lookups:
  # A carrier's own codes, for all its charges.
  category: {}
  accessorial: {}

  # Each list is a category, or one kind of accessorial. Where a text has words from several
  # lists, the earlier list wins: "freight discount" is a discount.
  charge_words:
    # The rest of a text says what else the charge holds, as in "Freight incl. fuel".
    "": [
      incl, including, includes, inclusive, excl, excluding, with, without, after, less, net of,
      plus, and, inkl, inklusive, exkl, mit, ohne, zzgl, und, met, zonder, avec, sans, hors, et,
      con, senza, compreso, incluso, sin, "y", com, sem, sis, ilman, ja, med, och, og]
    discount: [
      discount, discounts, rebate, "*rabatt", "rabatt*", skonto, nachlass, korting, remise,
      rabais, ristourne, escompte, sconto, sconti, abbuono, descuento, bonificacion, desconto,
      "*alennus", ^rabat$]
    fuel: [
      fsc, baf, energy surcharge, energiezuschlag,
      ^fuel|diesel|bunker|treibstoff|kraftstoff|brandstof|carburant|gazole|gasoil|carburante$,
      ^gasolio|combustible|combustivel|polttoaine|drivmedel|bransle|brændstof|drivstoff$,
      fuel|diesel|bunker surcharge|surcharges|surchg|surch|sur|sc|charge|charges|chg|fee|levy,
      fuel|diesel|bunker adjustment|adj|supplement|index|escalator|recovery|cost|costs,
      fuel|diesel|bunker price adjustment|surcharge,
      diesel|treibstoff|kraftstoff|brandstof zuschlag|floater|toeslag,
      "diesel*zuschlag|diesel*floater|diesel*pauschale|diesel*kosten|diesel*anpassung",
      "treibstoff*zuschlag|treibstoff*kosten|kraftstoff*zuschlag|kraftstoff*kosten",
      "diesel*toeslag|brandstof*toeslag|brandstofkosten|dieselclausule|brandstofclausule",
      surcharge|surtaxe|supplement|indexation|taxe|ajustement carburant|gazole|gasoil|diesel,
      supplemento|addizionale|adeguamento|maggiorazione carburante|gasolio|fuel,
      recargo|suplemento|ajuste|sobretaxa|adicional|taxa combustible|combustivel|diesel,
      recargo|suplemento|ajuste|sobrecargo|sobretaxa|adicional|taxa de|por combustible|combustivel|diesel,
      cargo por combustible|diesel,
      "polttoaine*lisa*|diesel*lisa|drivmedel*tillagg|bransle*tillagg|diesel*tillagg",
      "brændstof*tillæg|diesel*tillæg|drivstoff*tillegg|diesel*tillegg"]
    liftgate: [
      liftgate, lift gate, tail lift, taillift, "*hebebuhne*", ladebordwand, laadklep, hayon,
      sponda, "peralauta*", "takalaita*", "bakgavel*"]
    residential: [residential, home delivery, privatzustellung, "kotiinkuljetus*", hemleverans]
    inside_delivery: [
      inside delivery, frei verwendungsstelle, consegna al piano, "sisaankanto*", inbarning]
    demurrage: [
      demurrage, liegegeld, surestarie, surestaries, controstallia, controstallie, demoras,
      sobrestadia, sobre estadia]
    detention: [
      detention, waiting time, wait time, "standgeld*", "wartezeit*", "standzeit*", "wachttijd*",
      wachturen, temps d attente, sosta, soste, estadia, estadias, tiempo de espera, "odotus*",
      vantetid, ventetid]
    storage: [
      storage, warehousing, lagergeld, lagerung, lagerkosten, opslagkosten, entreposage, stockage,
      magazzinaggio, giacenza, almacenaje, almacenamiento, armazenagem, "varastointi*", lagring]
    redelivery: [
      redelivery, re delivery, second delivery, zweitzustellung, zweite zustellung, relivraison,
      riconsegna, reentrega, "uudelleenjakelu*"]
    reweigh: [
      reweigh, re weigh, weighing, weight verification, "*wiegung", pesage, pesatura, pesaje,
      pesagem, "punnitus*"]
    hazmat: [
      ^hazmat|hazardous|adr|gefahrgut|vak$, ^hazardous|dangerous goods|material|materials$,
      ^gevaarlijke stoffen$, ^matieres dangereuses$, ^merci pericolose$, ^material peligroso$,
      ^carga perigosa$, ^farligt gods$,
      hazmat|hazardous|adr|gefahrgut|vak surcharge|charge|fee|handling|zuschlag|toeslag|lisa|tillagg,
      hazardous|dangerous goods|material|materials surcharge|charge|fee|handling,
      "gefahrgut*zuschlag|gefahrgut*pauschale|gefahrgut*gebuhr", farligt gods tillagg|tillæg,
      surcharge|supplement|supplemento|recargo|toeslag|zuschlag adr|gefahrgut,
      toeslag gevaarlijke stoffen, surcharge|supplement matieres dangereuses,
      supplemento merci pericolose, recargo|cargo por material peligroso,
      adicional|taxa de carga perigosa]
    appointment: [
      appointment, "terminzuschlag*", fixtermin, "avisierung*", rendez vous, appuntamento, cita,
      agendamento]
    toll: [
      toll, tolls, road toll, "*maut", "maut*kosten|maut*gebuhr*|maut*zuschlag|maut*pauschale",
      mautanteil, tolkosten, kilometerheffing, peage, peages, pedaggio, pedaggi, peaje, peajes,
      casetas, autopistas, pedagio, "tiemaksu*", "tietulli*", vagavgift, bompenger]
    insurance: [
      insurance, declared value, "*versicherung*", "*verzekering", assurance, assicurazione,
      ^seguro, de|por seguro, ad valorem, advalorem, "*vakuutus*", "*forsakring", "*forsikring"]
    customs: [
      customs, ^zoll, "zoll*abfertigung*|zoll*abwicklung|zoll*anmeldung|zoll*gebuhr*|zoll*kosten",
      "zollabgabe*|zolldokument*|zollpapiere|zollbeschau", "*verzollung", "douane*", dedouanement,
      dogana, doganale, doganali, sdoganamento, aduana, aduanal, aduanero, aduaneiro, "tullaus*",
      "tulliselvitys*", fortullning, fortolling, "^told", "told*behandling|told*gebyr|toldafgift*"]
    accessorial: [
      accessorial, surcharge, handling, loading, unloading, packing, packaging, layover, stop off,
      after hours, limited access, oversize, "*zuschlag", "verpackung*", "*toeslag", manutention,
      emballage, supplemento, facchinaggio, imballo, imballaggio, maniobras, recargo, descarga,
      "*lisamaksu", nouto, "kasittely*", "pakkaus*", "*tillagg", "*tillæg"]
    # "..." says that goods and places follow these words. An earlier list wins only with a word
    # that stands before them or directly after them. "Freight to Toll Bar" has no category.
    freight: [
      "...", freight, linehaul, line haul, haulage, carriage, cartage, drayage, transport,
      transportation, shipping, truckload, less than truckload, ltl, ftl, "*fracht", "fracht*",
      transportkosten, versandkosten, stuckgut, "vracht*", vervoer, fret, frais de port, trasporto,
      trasporti, spedizione, nolo, flete, fletes, transporte, frete, "*rahti", "rahti*", rahdit,
      kuljetus, kuljetusmaksu, "frakt*", "fragt*"]
    tax: [
      ^tax, sales tax, value added tax, ^vat, ^gst, ^hst, ^qst, ^mwst, ^umsatzsteuer, ^btw, ^tva,
      ^iva, imposta di bollo, ^icms, ^alv, ^moms]

  # From a list of charge_words to its category.
  category_of_words:
    {freight: freight, fuel: fuel, discount: discount, tax: tax, other: other, "*": accessorial}
