"""The ways in which a table sets its totals apart from its other rows. A mark alone never makes a row a total."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Mask
from ndt_core.reading.spellings.markers import NUMBER_GAPS

_SUM_WORDS = (
    r"(sub|sous-|del)?total[a-z]{0,2}|(sub|eind)?totaal|sum|summ[ae]|suma|somm[ae]|soma|ergebnis|[a-z]*gesamt[a-z]*"
    r"|zwischensumme|razem|ogółem|celkem|spolu|ukupno|összesen|toplam|yhteensä|i alt|итого?|всего|разом|σύνολο|المجموع"
)
_MEAN_WORDS = r"average|avg|mean|mittelwert|durchschnitt|moyenne|promedio|média|gemiddelde?|średnia|среднее"
_NO_LETTER_BEFORE = r"(?<![^\W\d_])"
_NO_LETTER_AFTER = r"(?![^\W\d_])"
# Chinese, Japanese and Korean put no space around such a word.
_SAYS_SUM = re.compile(
    rf"{_NO_LETTER_BEFORE}({_SUM_WORDS}){_NO_LETTER_AFTER}|^(all|overall)$|[合小总總総][計计]|[합소총]계", re.IGNORECASE
)
_SAYS_MEAN = re.compile(rf"{_NO_LETTER_BEFORE}({_MEAN_WORDS}){_NO_LETTER_AFTER}|平均|평균", re.IGNORECASE)
_BARE_LABEL = re.compile(rf"(grand )?({_SUM_WORDS}|[合总總総][計计])[ :]*", re.IGNORECASE)
_HAS_A_WORD = r"[A-Za-z]{3}|[^\x00-\x7f]"
_DIGIT = re.compile("[0-9]")
_NUMBER = re.compile(r"[-+0-9.,e ]+")
_MOST_SHARE_MARKED = 0.5  # of a table's rows


@dataclass(frozen=True, eq=False)
class Mark:
    """The rows that differ from all others in one way. It counts only if every one of them adds up."""

    rows: Mask
    says_sum: bool = False
    says_mean: bool = False

    @property
    def is_a_word(self) -> bool:
        return self.says_sum or self.says_mean


def is_a_totals_label(text: str) -> bool:
    """Tell whether a text is just a label such as "Total" or "Grand total:", and no name that holds such a word."""
    return bool(_BARE_LABEL.fullmatch(text))


def _is_a_label(text: str) -> bool:
    """Tell whether a text is neither a gap nor a plain number."""
    return text.lower() not in NUMBER_GAPS and not _NUMBER.fullmatch(text)


def _is_a_label_without_digits(text: str) -> bool:
    return not _DIGIT.search(text) and _is_a_label(text)


def _says_sum(text: str) -> bool:
    return bool(_SAYS_SUM.search(text))


def _says_mean(text: str) -> bool:
    return bool(_SAYS_MEAN.search(text)) and not _says_sum(text)


def _marks_in_text(cells: pa.Array, ends: slice) -> Iterator[Mark]:
    """Yield each way in which some rows of a column of texts could stand out. Only the labels at `ends` are tried."""
    cells = pc.utf8_trim_whitespace(cells.fill_null(""))
    is_blank = np.asarray(pc.equal(cells, ""))
    yield Mark(is_blank)
    last_labels = set(filter(_is_a_label, cells[ends].to_pylist()))
    if not last_labels:
        return

    # Each distinct text is examined once, and `codes` carries the finding to its rows.
    encoded = cells.dictionary_encode()
    texts = encoded.dictionary
    codes = np.asarray(encoded.indices)

    def rows_that(has_trait: Callable[[str], bool], sieve: str) -> Mask:
        """Find the rows whose text has a trait, provided that one of the last labels has it.

        `sieve` is a pattern that any text with the trait has. It spares Python a million codes or dates.
        """
        text_has_trait = np.zeros(len(texts), bool)
        if any(map(has_trait, last_labels)):
            candidates = np.flatnonzero(np.asarray(pc.match_substring_regex(texts, sieve)))
            text_has_trait[candidates] = list(map(has_trait, texts.take(candidates).to_pylist()))
        return text_has_trait[codes]

    yield Mark(rows_that(_says_sum, _HAS_A_WORD), says_sum=True)
    yield Mark(rows_that(_says_mean, _HAS_A_WORD), says_mean=True)
    yield Mark(rows_that(_is_a_label_without_digits, "^[^0-9]+$"))  # among numbers, dates or codes such as C0042

    # Where labels repeat, one that does not stands out. Among names that all differ, none does.
    if 2 * len(texts) <= len(codes):
        text_occurs_once = np.bincount(codes) == 1
        yield Mark(rows_that(_is_a_label, ".") & text_occurs_once[codes])

    # The word may also be a part of some ordinary rows' names, as in "Total Oil", so each text counts on its own too.
    for label in sorted(last_labels):
        says_sum = _says_sum(label)
        says_mean = _says_mean(label)
        if says_sum or says_mean:
            yield Mark(np.asarray(pc.equal(cells, label)), says_sum=says_sum, says_mean=says_mean)


def find_marks(columns: list[pa.Array], ends: slice) -> list[Mark]:
    """Return the marks that one of the rows at `ends` has, and that at most half of the rows have."""
    marks: list[Mark] = []
    for cells in columns:
        if pa.types.is_floating(cells.type):
            marks.append(Mark(np.asarray(cells.is_null())))
        else:
            marks.extend(_marks_in_text(cells, ends))
    return [mark for mark in marks if mark.rows[ends].any() and mark.rows.mean() <= _MOST_SHARE_MARKED]
