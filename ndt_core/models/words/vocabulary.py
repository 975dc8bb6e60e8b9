"""What it takes to put a form into the analyst's words."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Ints
from ndt_core.models.words.values import item_words, subject, value_text
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.wording import shorten

_LONGEST = 60


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """In this `encoder`, a numeric column of 0 and 1 has those as its levels, so that it reads as "is 1".

    The columns in `complete` had no gap in training.
    """

    target: str
    encoder: Encoder
    decision: DecisionRule
    complete: frozenset[str] = frozenset()

    def cells(self, name: str, columns: Columns, rows: Ints) -> Any:
        """For each of these rows, words such as "tenure is 2"."""
        source, start = self.encoder.by_name[name], subject(name, self.encoder)
        if source.kind == "categorical":
            codes, values = columns.arrays[name][rows], [*source.levels, "a new level"]
        else:
            feature = Feature(name, "date" if source.kind == "date" else "value")
            codes, distinct = pd.factorize(columns.measured(name, feature.role)[rows])
            values = [value_text(feature, each, self.encoder, 6) for each in distinct.tolist()]
        texts = [f"{start} is {value}" for value in (*values, "missing")]
        if source.format and source.format.item:
            texts = [*(item_words(source, each) for each in values), f"{source.format.listed_in} is missing"]
        return np.array(texts, object)[codes]

    @cached_property
    def _short_names(self) -> dict[str, str]:
        own = (name for each in self.encoder.inputs for name in (each.name, *each.levels))
        names = sorted({self.target, *self.decision.classes, *own}, key=len, reverse=True)
        short = {name: shorten(name, _LONGEST) for name in names if len(name) > _LONGEST}
        uses = Counter(short.values())
        return {name: brief for name, brief in short.items() if uses[brief] == 1}

    def abbreviate(self, text: str) -> str:
        """The text with each very long column name, level or class shortened. No two become the same."""
        for name, brief in self._short_names.items():
            text = text.replace(name, brief)
        return text
