"""What it takes to put a description into the analyst's words."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Ints
from ndt_core.models.words.band_words import gap_words
from ndt_core.models.words.values import item_words, subject, value_text
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.wording import shorten

_LONGEST_NAME = 60  # letters
_CELL_DIGITS = 6


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The names of a model's target, columns and classes.

    In this `encoder`, a numeric column of 0 and 1 has those as its levels, so that it reads as "is 1". The columns in
    `complete` had no gap in training.
    """

    target: str
    encoder: Encoder
    decision_rule: DecisionRule
    complete: frozenset[str] = frozenset()

    def cells(self, name: str, columns: Columns, rows: Ints) -> Any:
        """Return, for each of some rows, words such as "tenure is 2"."""
        # Each distinct value is worded once. The code of a gap is -1, so its words come last.
        source = self.encoder.by_name[name]
        if source.kind == "categorical":
            codes = columns.arrays[name][rows]
            values = [*source.levels, "a new level"]
        else:
            feature = Feature(name, "date" if source.kind == "date" else "value")
            codes, distinct = pd.factorize(columns.exact(name, feature.role)[rows])
            values = [value_text(feature, value, self.encoder, _CELL_DIGITS) for value in distinct.tolist()]

        if source.format and source.format.item:
            texts = [item_words(source, value) for value in values]
            texts.append(f"{source.format.listed_in} is missing")
        else:
            about = subject(name, self.encoder)
            texts = [f"{about} is {value}" for value in (*values, gap_words(source))]
        return np.array(texts, object)[codes]

    @cached_property
    def _short_names(self) -> dict[str, str]:
        names = {self.target, *self.decision_rule.classes}
        for source in self.encoder.inputs:
            names.update([source.name, *source.levels])
        # The longest are replaced first, as one name may lie within another.
        long_names = sorted((name for name in names if len(name) > _LONGEST_NAME), key=len, reverse=True)
        short_names = {name: shorten(name, _LONGEST_NAME) for name in long_names}
        uses = Counter(short_names.values())
        return {name: short for name, short in short_names.items() if uses[short] == 1}

    def abbreviate(self, text: str) -> str:
        """Shorten each very long column name, level or class in a text. No two become the same."""
        for name, short in self._short_names.items():
            text = text.replace(name, short)
        return text
