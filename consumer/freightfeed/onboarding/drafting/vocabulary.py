"""Normalising paths, so that `InvNo`, `INVOICE_NUMBER` and `Rechnungsnummer` all read the same."""

import re
import unicodedata
from functools import lru_cache

# Each term, and what carriers write for it. The words under "" are dropped from names.
_SPELLINGS = {
    "": """header head hdr kopf entete cabecera encabezado testata summary details detail info
    information data general value val text totals summen amounts dates refs references field fields
    property attribute of the de freight frt fracht""",
    "invoice": "inv bill rechnung rechnungs facture factura fattura factuur faktura",
    "document": "doc beleg dokument documento",
    "credit": "creditnote creditmemo gutschrift avoir",
    "cancel": """cancels cancelled canceled cancellation void voided reversal reversed storno
    storniert stornierung annule annulee annulation anulada anulado anulacion cancelada cancelado
    annullata annullato geannuleerd""",
    "copy": "duplicate duplicated dup reprint duplikat kopie zweitschrift duplicata copie copia "
    "duplicado",
    "status": "stat sts zustand statut etat estado estatus stato situacao",
    "series": "serie prefix nummernkreis sezionale",
    "id": "no nr num nbr number nummer numero identifier",
    "ref": "reference referenz",
    "date": "dt datum fecha",
    "issue": "issued billing billed emission",
    "amount": "amt betrag montant importe importo bedrag",
    "total": "tot gesamt summe sum totale totaal",
    "gross": "grand brutto ttc",
    "net": "netto sub ht",
    "tax": "vat mwst ust steuer tva iva btw gst",
    "due": "payable balance",
    "currency": "curr cur ccy waehrung wahrung devise moneda valuta",
    "account": "acct kunden konto customer cust",
    "pro": "tracking waybill awb",
    "shipment": "consignment sendung sendungs envoi",
    "ship": "shipped shipping pickup pu versand abhol",
    "origin": "orig from shipper shpr sender consignor absender expediteur origen",
    "dest": """destination to consignee cnee receiver recipient empfaenger empfanger destinataire
    destino""",
    "zip": "zipcode postal postcode plz postleitzahl cp",
    "country": "land pays pais",
    "weight": "wt wgt gewicht poids peso",
    "unit": "units uom einheit unite",
    "class": "cls",
    "scac": "",
    "address": "addr adresse",
    "code": "cd",
    "type": "kind art typ tipo",
    "description": "desc descr name label bezeichnung beschreibung libelle descripcion",
    "line": "item position pos posten ligne linea riga",
    "charge": "fee surcharge accessorial zuschlag frais cargo",
    "price": "cost preis prix precio",
    "kg": "kgs",
    "lb": "lbs pounds",
}
_TERMS = {word: term for term, words in _SPELLINGS.items() for word in (term, *words.split())}
del _TERMS[""]
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_PREDICATE_KEY = re.compile(r"\[[^=\]]*=")
_MAX_COMPOUND = 30


@lru_cache(maxsize=4096)
def normalise(path: str) -> str:
    """`Header/Ref[@type='INV']/Nr` is "ref invoice id". A word is not repeated."""
    text = unicodedata.normalize("NFKD", _PREDICATE_KEY.sub(" ", path))
    names = re.findall("[A-Za-z0-9]+", "".join(c for c in text if not unicodedata.combining(c)))
    written = (w for n in names for w in ([n] if n.lower() in _TERMS else _WORD.findall(n)))
    words = (term for word in written for term in _split(word.lower()) or [word.lower()])
    return " ".join(dict.fromkeys(filter(None, words)))


def is_known(name: str) -> bool:
    """Whether the name has a word of this vocabulary."""
    return any(word in _SPELLINGS for word in normalise(name).split())


def _split(word: str) -> list[str] | None:
    """A word, or a compound such as INVOICENO or Rechnungsnummer, if all its parts are known."""
    if word in _TERMS:
        return [_TERMS[word]]
    for cut in range(min(len(word), _MAX_COMPOUND) - 2, 2, -1):
        if word[:cut] in _TERMS and len(word) <= _MAX_COMPOUND:
            rest = _split(word[cut:]) or _split(word[cut:].removeprefix("s"))
            if rest:
                return [_TERMS[word[:cut]], *rest]
    return None
