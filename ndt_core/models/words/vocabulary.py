"""What it takes to put a description into the analyst's words."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Ints
from ndt_core.models.words.band_words import gap_words
from ndt_core.models.words.labels import (
    LabelledInput,
    distinct_labels,
    labels_of,
    usual_class_labels,
    usual_labels,
    without_underscores,
)
from ndt_core.models.words.own_words import NO_WORDS, OwnWords
from ndt_core.models.words.values import item_words, list_label, money_text, subject, value_text, with_unit
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature, Input
from ndt_core.tasks.decision_rule import USUAL_ACTIONS, ActionNames, DecisionRule
from ndt_core.tasks.worded_rule import worded_rule
from ndt_core.wording import listing, shorten

_LONGEST_NAME = 60  # letters
_CELL_DIGITS = 6
_MOST_POOLED_NAMED = 8


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The names of a model's target, columns, classes and actions, and the labels by which they are shown.

    `target` and `decision_rule` have the table's own names, for programs. What a person reads takes `target_label`
    and `worded_rule`. Whatever is worded from `encoder` gets the labels of the columns and their levels.

    In that encoder, a numeric column of 0 and 1 has those as its levels, so that it reads as "is 1". The columns in
    `complete` had no gap in training. `members` holds the labels that each class has in the table.
    """

    target: str
    encoder: Encoder
    decision_rule: DecisionRule
    complete: frozenset[str] = frozenset()
    own: OwnWords = NO_WORDS
    members: tuple[tuple[str, ...], ...] = ()
    tidies_names: bool = True  # whether a column or a level with no label loses its underscores

    def __post_init__(self) -> None:
        inputs = tuple(self._labelled(source) for source in self.encoder.inputs)
        object.__setattr__(self, "encoder", replace(self.encoder, inputs=inputs))  # as the class is frozen

    # The title, the actions and money

    @property
    def title(self) -> str:
        """The title of what is handed out. It is blank unless the analyst gave one."""
        return self.own.title

    @property
    def act(self) -> str:
        """What is done with a row that reaches the cut-off."""
        return self.own.act or USUAL_ACTIONS.act

    @property
    def leave(self) -> str:
        """What is done with a row that does not reach the cut-off."""
        return self.own.leave or USUAL_ACTIONS.leave

    @property
    def refer(self) -> str:
        """What is done with a row in the zone for review."""
        return self.own.refer or USUAL_ACTIONS.refer

    def money(self, amount: float) -> str:
        return money_text(amount, self.own.currency)

    def with_currency(self, amount_text: str) -> str:
        """Put any currency before or after an amount that is already written, with or without a sign."""
        return with_unit(amount_text, self.own.currency)

    # The target and its classes

    @property
    def target_unit(self) -> str:
        """The unit that the analyst gave for a predicted number. A plain number with none takes the currency."""
        if self.decision_rule.classes:
            return ""
        unit = self.own.for_column(self.target).unit
        if unit or self.decision_rule.exposure:
            return unit
        return self.own.currency

    @property
    def target_label(self) -> str:
        """How the target reads, with any unit."""
        label = self.column_label(self.target)
        if self.target_unit:
            return f"{label} ({self.target_unit})"
        return label

    @cached_property
    def class_labels(self) -> tuple[str, ...]:
        """How each class reads, in the order of the classes."""
        classes = self.decision_rule.classes
        labels = distinct_labels(usual_class_labels(classes, self.members), dict(self.own.classes))
        return tuple(labels[name] for name in classes)

    def class_label(self, name: str) -> str:
        """Return how a class reads. A text that is no class comes back as it is."""
        classes = self.decision_rule.classes
        if name not in classes:
            return name
        return self.class_labels[classes.index(name)]

    @cached_property
    def worded_rule(self) -> DecisionRule:
        """The decision rule whose classes, actions and sentences are in the analyst's words."""
        actions = ActionNames(self.act, self.leave, self.refer)
        return worded_rule(self.decision_rule, self.class_labels, actions, self.column_label)

    # Columns and levels

    def column_label(self, name: str) -> str:
        """Return how any column of the table reads, whether or not the model has it."""
        return self._column_labels.get(name) or self.column_labels([name])[name]

    def column_labels(self, names: Sequence[str]) -> dict[str, str]:
        """Return how each of some columns reads, so that no two of them read alike."""
        labels = distinct_labels(self._usual_labels(names), self._column_labels)
        return {name: labels[name] for name in names}

    def level_label(self, column: str, level: str) -> str:
        """Return how a level of any column reads."""
        if column == self.target:
            return self.class_label(level)
        if column in self.encoder.by_name and level in self.encoder.by_name[column].levels:
            return labels_of(self.encoder.by_name[column], [level])[0]
        return self._level_labels(column, [level])[level]

    def _usual_labels(self, names: Sequence[str]) -> dict[str, str]:
        if self.tidies_names:
            return usual_labels(names)
        return {name: name for name in names}

    @cached_property
    def _column_labels(self) -> dict[str, str]:
        given = {column.name: column.label for column in self.own.columns if column.label}
        return distinct_labels(self._usual_labels([self.target, *self.encoder.by_name]), given)

    def _level_labels(self, column: str, levels: Sequence[str]) -> dict[str, str]:
        return distinct_labels(self._usual_labels(levels), dict(self.own.for_column(column).levels))

    def _labelled(self, source: Input) -> LabelledInput:
        own = self.own.for_column(source.name)
        # The 0 and 1 of a numeric column stay numbers, with any unit, unless the analyst has labelled them.
        levels = source.levels if source.kind == "categorical" else ()
        listed_in = source.format.listed_in if source.format else ""
        return LabelledInput(
            **{field.name: getattr(source, field.name) for field in fields(Input)},
            label=self.column_label(source.name),
            unit=own.unit,
            level_labels=self._level_labels(source.name, levels),
            list_label=listed_in and self.column_label(listed_in),
            has_own_label=bool(own.label),
        )

    # Texts

    def cells(self, name: str, columns: Columns, rows: Ints) -> Any:
        """Return, for each of some rows, words such as "tenure is 2"."""
        # Each distinct value is worded once. The code of a gap is -1, so its words come last.
        source = self.encoder.by_name[name]
        if source.kind == "categorical":
            codes = columns.arrays[name][rows]
            values = [*labels_of(source, source.levels), "a new level"]
        else:
            feature = Feature(name, "date" if source.kind == "date" else "value")
            codes, distinct = pd.factorize(columns.exact(name, feature.role)[rows])
            values = [value_text(feature, value, self.encoder, _CELL_DIGITS) for value in distinct.tolist()]

        if source.format and source.format.item:
            texts = [item_words(source, level) for level in (*source.levels, "a new level")]
            texts.append(f"{list_label(source)} is missing")
        else:
            about = subject(name, self.encoder)
            texts = [f"{about} is {value}" for value in (*values, gap_words(source))]
        return np.array(texts, object)[codes]

    @cached_property
    def _labels_in_texts(self) -> dict[str, str]:
        """What `relabel` replaces. A level or a class may be a common word, so it counts only in a known setting."""
        names = {*self._column_labels}
        for source in self.encoder.inputs:
            if source.format:
                names.update(source.format.ancestors)
        labels = {name: self.column_label(name) for name in names if any(map(str.isalpha, name))}

        # A level that two columns label differently stays as it is.
        values = dict(zip(self.decision_rule.classes, self.class_labels, strict=True))
        for column in self.own.columns:
            for level, label in column.levels:
                values[level] = label if values.get(level, label) == label else level
        for value, label in values.items():
            if any(map(str.isalpha, value)):
                labels[f"“{value}”"] = f"“{label}”"
                labels.setdefault(f'"{value}"', f'"{label}"')
        for name, label in zip(self.decision_rule.classes, self.class_labels, strict=True):
            labels[f"chance of {name}"] = f"chance of {label}"
        return labels

    def relabel(self, text: str) -> str:
        """Return a sentence or a formula that has the table's own names, with their labels in their place."""
        labels = self._labels_in_texts
        # The longest are tried first, as one name may lie within another.
        present = sorted((name for name in labels if name in text), key=len, reverse=True)
        if not present:
            return text
        any_name = "|".join(map(re.escape, present))
        return re.sub(rf"(?<!\w)(?:{any_name})(?!\w)", lambda found: labels[found[0]], text)

    def pool_notes(self) -> list[str]:
        """Return a sentence for each class whose label hides which of the table's labels it pools."""
        notes = []
        for name, label, pooled in zip(self.decision_rule.classes, self.class_labels, self.members, strict=False):
            if len(pooled) > 1 and label != without_underscores(name):
                notes.append(f"“{label}” stands for {listing(pooled, _MOST_POOLED_NAMED, last='or')}.")
        return notes

    @cached_property
    def _short_names(self) -> dict[str, str]:
        names = {self.target_label, *self.class_labels}
        for source in self.encoder.inputs:
            names.update([self.column_label(source.name), *labels_of(source, source.levels)])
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
