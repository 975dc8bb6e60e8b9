"""The ways in which a table sets its totals apart from its other rows. A mark alone never makes a row a total."""

from collections.abc import Iterator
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
# Chinese, Japanese and Korean put no space around such a word.
_SUM_PATTERN = rf"(^|\PL)({_SUM_WORDS})(\PL|$)|^(all|overall)$|[合小总總総][計计]|[합소총]계"
_MEAN_PATTERN = rf"(^|\PL)({_MEAN_WORDS})(\PL|$)|平均|평균"


@dataclass(frozen=True, eq=False)
class Mark:
    """The rows that differ from all others in one way. It counts only if every one of them adds up."""

    rows: Mask
    says_sum: bool = False
    says_mean: bool = False

    @property
    def is_a_word(self) -> bool:
        return self.says_sum or self.says_mean


def _matches(texts: pa.Array, pattern: str) -> Mask:
    return np.asarray(pc.match_substring_regex(texts, pattern, ignore_case=True))


def is_a_totals_label(text: str) -> bool:
    """Tell whether a text is just a label such as "Total" or "Grand total:", and no name that holds such a word."""
    return bool(_matches(pa.array([text]), rf"^(grand )?({_SUM_WORDS}|[合总總総][計计])[ :]*$")[0])


def _marks_in_text(cells: pa.Array, ends: slice) -> Iterator[Mark]:
    # Each distinct text is examined once, and `codes` carries the finding to its rows.
    encoded = pc.utf8_trim_whitespace(cells.fill_null("")).dictionary_encode()
    texts = encoded.dictionary
    codes = np.asarray(encoded.indices)
    counts = np.bincount(codes)
    is_blank = np.asarray(pc.equal(texts, ""))
    says_sum = _matches(texts, _SUM_PATTERN)
    says_mean = _matches(texts, _MEAN_PATTERN) & ~says_sum

    yield Mark(is_blank[codes])
    yield Mark(says_sum[codes], says_sum=True)
    yield Mark(says_mean[codes], says_mean=True)
    # A word among numbers, dates or codes such as C0042.
    is_gap = np.asarray(pc.is_in(pc.utf8_lower(texts), pa.array(sorted(NUMBER_GAPS))))
    yield Mark((~is_gap & ~_matches(texts, "[0-9]"))[codes])

    # Where labels repeat, one that does not stands out, unless it is a number. Among names that all differ, none does.
    if 2 * len(texts) <= len(codes):
        yield Mark((~is_gap & (counts == 1) & ~_matches(texts, r"^[-+0-9.,e ]+$"))[codes])
    # The word may also be a part of some ordinary rows' names, as in "Total Oil", so each text counts on its own too.
    for code in np.unique(codes[ends]):
        if says_sum[code] or says_mean[code]:
            yield Mark(codes == code, bool(says_sum[code]), bool(says_mean[code]))


def find_marks(columns: list[pa.Array], ends: slice) -> list[Mark]:
    """Return the marks that one of the rows at `ends` has, and that at most half of the rows have."""
    marks: list[Mark] = []
    for cells in columns:
        if pa.types.is_floating(cells.type):
            marks.append(Mark(np.asarray(cells.is_null())))
        else:
            marks.extend(_marks_in_text(cells, ends))
    return [mark for mark in marks if mark.rows[ends].any() and mark.rows.mean() <= 0.5]
