"""Tells a title with a word in every column from a header, where the row below it could be a header too.

By their shapes, "Report;Sales;North" above "Date;Amount;Region" is like names above their descriptions. Only what the
words mean can tell them apart.
"""

from collections.abc import Sequence

from ndt_core.reading.layout.header import is_word, sample_columns
from ndt_core.reading.records import TextRecord, cells_of_full_rows
from ndt_core.reading.spellings.dates import is_date
from ndt_core.tables.kinds import name_words

_TITLE_WORDS = """
    report export overview summary extract statement list confidential internal draft printed generated
    bericht auswertung übersicht liste auszug intern vertraulich entwurf rapport aperçu relevé confidentiel interne
    informe reporte listado resumen confidencial interno relatório elenco rapporto riservato overzicht vertrouwelijk
    raport zestawienie отчет отчёт ltd inc llc gmbh plc
"""
_DATE_WORDS = "date datum fecha data dato day tag jour month monat mois mes time zeit timestamp дата"
_FIELD_WORDS = """
    id name amount price total count quantity qty age region city country status type category customer product
    value score target class outcome result income
    betrag preis menge anzahl alter stadt land kunde produkt wert ziel umsatz nom montant prix quantité âge région ville
    client nombre importe precio cantidad edad región ciudad cliente valor importo prezzo bedrag naam prijs aantal
    kwota сумма
"""
_MOST_WORDS_IN_A_NAME = 4
_ROWS_SEEN = 100


def is_title_above_names(upper: list[str], lower: list[str], rows_below: Sequence[TextRecord]) -> bool:
    """Tell whether `upper` is a title and `lower` the header.

    It takes two signs, and none to the contrary.
    """
    if len(upper) != len(lower) or not _could_be_names(lower):
        return False
    columns = sample_columns(cells_of_full_rows(rows_below[:_ROWS_SEEN], len(lower)))
    if any(lower[index] in cells for index, cells in columns.items()):
        return False  # It is data.
    if len(upper) > 2 and len(set(upper)) == 1:
        return True  # A merged title is copied into all its cells when it is unmerged.

    # A label such as "Region:" introduces the cell after it, and names no column.
    labels = [cell for cell in upper if cell.endswith(":")]
    n_fields_above = sum(_is_one_of(cell, f"{_FIELD_WORDS} {_DATE_WORDS}") for cell in upper if cell not in labels)
    n_title_words = sum(_has_one_of(cell, _TITLE_WORDS) for cell in upper)
    if n_fields_above > 0 or any("_" in cell for cell in upper):
        return False

    date_columns = [index for index, cells in columns.items() if all(map(is_date, cells[:5]))]
    signs_of_a_title = [
        n_title_words > 0,
        len(labels) > 0,
        any(cell in cells for cell in upper for cells in columns.values()),  # It names the part that was exported.
    ]
    signs_of_names = [
        any(_has_one_of(lower[index], _DATE_WORDS) for index in date_columns),
        2 * sum(_has_one_of(cell, f"{_FIELD_WORDS} {_DATE_WORDS}") for cell in lower) >= len(lower),
    ]
    # Descriptions look like names too, so at least one of the signs must be the upper row's own.
    n_title_signs = sum(signs_of_a_title) + (n_title_words > 1)
    return n_title_signs > 0 and n_title_signs + sum(signs_of_names) >= 2


def _could_be_names(cells: list[str]) -> bool:
    """Tell whether cells are short words that all differ, and are no units in brackets."""
    if len(set(cells)) < len(cells):
        return False
    return all(is_word(cell) and cell[0] not in "([" and len(cell.split()) <= _MOST_WORDS_IN_A_NAME for cell in cells)


def _has_one_of(cell: str, words: str) -> bool:
    return not set(words.split()).isdisjoint(name_words(cell))


def _is_one_of(cell: str, words: str) -> bool:
    return cell.lower() in words.split()
