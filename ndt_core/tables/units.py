"""The currencies and units that can be told apart within one column, and the spellings of each."""

from collections.abc import Iterable

# The signs, and then the ISO 4217 codes of the currencies that are most traded.
_CURRENCIES = """
    $ € £ ¥ ₹ ₩ ₽ ₺ ₪ ₫ ₱ ₦ ₴ ฿ US$ R$ A$ C$ AU$ CA$ NZ$ HK$ S$ MX$ NT$ CN¥ kr Fr Rs Rp Ft zł Kč
    USD EUR GBP JPY CHF CAD AUD NZD CNY RMB HKD SGD TWD KRW INR PKR BDT LKR IDR MYR THB VND PHP
    SEK NOK DKK ISK PLN CZK HUF RON BGN RSD UAH RUB TRY KZT ILS AED SAR QAR KWD BHD OMR JOD
    EGP MAD ZAR NGN KES GHS TZS UGX XOF XAF MXN BRL ARS CLP COP PEN UYU
"""
# The units within one column must all measure the same thing, which "5 m" beside "5 kg" would not.
_UNITS_OF_QUANTITY = {
    "money": _CURRENCIES,
    "mass": "kg g mg lb lbs oz",
    "length": "km m cm mm mi yd ft in",
    "volume": "l ml cl dl gal",
    "temperature": "°C °F",
    "data": "kB MB GB TB",
}
_USUAL_SPELLINGS = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹", "lbs": "lb"}
_USUAL_SPELLINGS |= {"AUD": "A$", "AU$": "A$", "CAD": "C$", "CA$": "C$", "BRL": "R$", "KRW": "₩", "RUB": "₽"}
_USUAL_SPELLINGS |= {"TRY": "₺", "PLN": "zł", "CZK": "Kč", "RMB": "CNY", "CN¥": "CNY"}
_USUAL_KEYS = {spelling.lower(): usual.lower() for spelling, usual in _USUAL_SPELLINGS.items()}


def unit_key(unit: str) -> str:
    """Return what the spellings of one currency or unit have in common.

    >>> unit_key("usd"), unit_key("$"), unit_key("Kr.")
    ('$', '$', 'kr')
    """
    lowered = unit.lower().removesuffix(".")
    return _USUAL_KEYS.get(lowered, lowered)


def spellings_of(unit: str) -> list[str]:
    """Return every spelling of a currency or unit, in lower case and with no final point."""
    key = unit_key(unit)
    return [key, *(spelling for spelling, usual in _USUAL_KEYS.items() if usual == key)]


def quantities_of(units: Iterable[str]) -> list[str]:
    """Return each quantity, such as "money", that all of these measure. "ft" is feet and also forints."""
    keys = {unit_key(unit) for unit in units}
    return [quantity for quantity, known in _KEYS_OF_QUANTITY.items() if keys <= known]


def noun_for(units: Iterable[str]) -> str:
    """Return "currency" or "unit", whichever these are."""
    return "currency" if "money" in quantities_of(units) else "unit"


_KEYS_OF_QUANTITY = {
    quantity: {unit_key(unit) for unit in units.split()} for quantity, units in _UNITS_OF_QUANTITY.items()
}
