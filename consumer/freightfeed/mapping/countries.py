"""ISO 3166-1 country codes, of two letters or three, and the two-letter form of each."""

from iso3166 import countries

ALPHA_2 = {
    code: country.alpha2 for country in countries for code in (country.alpha2, country.alpha3)
}
# ISO does not list these codes, but EN 16931 and customs use them for Kosovo and Northern Ireland.
ALPHA_2 |= {"XK": "XK", "1A": "XK", "XI": "XI"}
