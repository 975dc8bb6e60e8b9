"""Checks the analyst's words against a run's table, and keeps only those that change something and may be shown."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ndt_core.decision.own.columns import encoder_for
from ndt_core.errors import InputError
from ndt_core.formulas.names import match, match_level
from ndt_core.models.words.band_words import MISSING, OTHER_LEVEL
from ndt_core.models.words.flags import ZERO_OR_ONE
from ndt_core.models.words.labels import as_read, distinct_labels, usual_class_labels, usual_labels, without_underscores
from ndt_core.models.words.own_words import NO_WORDS, ColumnWords, Labelled, OwnWords
from ndt_core.models.words.words_file import on_one_line
from ndt_core.study.holdout.joining import target_reading_of
from ndt_core.study.problem import Problem
from ndt_core.tables.encoding.features import Input
from ndt_core.tables.target.classes import matching_class
from ndt_core.tasks.decision_rule import USUAL_ACTIONS
from ndt_core.wording import quote, suggest

_LONGEST_LABEL = 200  # letters
_LONGEST_UNIT = 30
_WORDS_FOR_OTHER_CELLS = (MISSING, OTHER_LEVEL, "a new level")  # which a model prints beside a column's levels


def checked_words(problem: Problem, typed: OwnWords | None) -> OwnWords | None:
    """Return the words with each name spelt as the table has it, or None if they are all the usual ones.

    Words go to guests and into model files. So the label of a level that no model may name is left out, with the level.
    """
    if typed is None:
        return None
    _check_length(typed.title, "The title", _LONGEST_LABEL)
    _check_length(typed.currency, "The currency", _LONGEST_UNIT)

    columns = _by_column(problem, typed.columns)
    # The target's levels are its classes, and may be given under either heading.
    target = problem.settings.target
    target_levels = columns[target].levels if target in columns else ()
    classes = _checked_classes(problem, (*typed.classes, *target_levels))

    words = replace(_with_checked_actions(typed), classes=classes, columns=_checked_columns(problem, columns))
    return None if words == NO_WORDS else words


def _check_length(text: str, what: str, longest: int) -> None:
    if len(text) > longest:
        raise InputError(f"{what} has {len(text):,} letters. Shorten it to {longest} at most.")


def _with_checked_actions(typed: OwnWords) -> OwnWords:
    usual = USUAL_ACTIONS._asdict()
    labels = _changed_labels({key: getattr(typed, key) for key in usual}, usual, usual, "actions")
    return replace(typed, act=labels.get("act", ""), leave=labels.get("leave", ""), refer=labels.get("refer", ""))


def _changed_labels(
    typed: Mapping[str, str], usual: Mapping[str, str], shown: Collection[str], plural: str
) -> dict[str, str]:
    """Return the typed labels that are not the `usual` ones. Refuse any that reads like another among the `shown`."""
    unlabelled = distinct_labels(usual, given={})
    labels = {}
    for name, label in typed.items():
        if label not in ("", on_one_line(usual[name]), on_one_line(unlabelled[name])):
            _check_length(label, f"The label of {quote(name)}", _LONGEST_LABEL)
            labels[name] = label

    name_by_reading = {as_read(without_underscores(usual[name])): name for name in shown if name not in labels}
    for name, label in labels.items():
        other = name_by_reading.setdefault(as_read(without_underscores(label)), name)
        if other != name:
            raise InputError(
                f"The {plural} {quote(other)} and {quote(name)} would both read {quote(label)}. Give them different "
                "words."
            )
    return labels


def _add_once(entries: dict[str, str], name: str, label: str) -> None:
    """Note a name's label. The same name may have been typed in two ways, and must then have only one."""
    if entries.setdefault(name, label) != label:
        raise InputError(f"The words give {quote(name)} both {quote(entries[name])} and {quote(label)}. Keep one.")


# Classes


def _checked_classes(problem: Problem, typed: Labelled) -> Labelled:
    classes = problem.classes
    if typed and not classes:
        raise InputError(
            f"{quote(problem.target)} is predicted as a number, so it has no classes to label. Remove them."
        )
    members = target_reading_of(problem).members
    usual = usual_class_labels(classes, members)

    # A class that pools labels may be named by any of them, or by how it usually reads.
    class_by_name = {label: name for name, pooled in zip(classes, members, strict=True) for label in pooled}
    class_by_name |= {label: name for name, label in usual.items()}
    class_by_name |= {name: name for name in classes}

    labels: dict[str, str] = {}
    for text, label in typed:
        name = matching_class(text, list(class_by_name))
        if name is None:
            raise InputError(
                f"The words name a class {quote(text)}, which {quote(problem.target)} does not have. "
                f"{suggest(text, class_by_name, 'classes')}"
            )
        # An exported file lists every class with its usual label, which must not hide one that is added below.
        if label != usual[class_by_name[name]]:
            _add_once(labels, class_by_name[name], label)
    return tuple(sorted(_changed_labels(labels, usual, classes, "classes").items()))


# Columns


def _column_names(problem: Problem) -> list[str]:
    """Return every column that may have a label. The target is spelt as the run's models have it."""
    names = [problem.settings.target, *problem.all_cells, *problem.names]
    names += [column_format.listed_in for column_format in problem.formats.values() if column_format.listed_in]
    return [name for name in dict.fromkeys(names) if name == problem.settings.target or name != problem.target]


def _by_column(problem: Problem, typed: Sequence[ColumnWords]) -> dict[str, ColumnWords]:
    names = _column_names(problem)
    known = set(names)
    columns = {}
    for column in typed:
        name = match(column.name, known)
        if name is None:
            raise InputError(
                f"The words name a column {quote(column.name)}, which the table does not have. "
                f"{suggest(column.name, names, 'columns')}"
            )
        if name in columns:
            raise InputError(f"The words name the column {quote(name)} twice. Put its words under one heading.")
        columns[name] = column
    return columns


def _checked_columns(problem: Problem, typed: Mapping[str, ColumnWords]) -> tuple[ColumnWords, ...]:
    # A column that is left out is on no card, so another may take its name.
    shown = [problem.settings.target, *problem.cells]
    typed_labels = {name: column.label for name, column in typed.items()}
    labels = _changed_labels(typed_labels, usual_labels(_column_names(problem)), shown, "columns")

    inputs: Mapping[str, Input] = {}
    if any(column.levels for column in typed.values()):
        inputs = encoder_for(problem, with_left_out=True).by_name

    columns = []
    for name in sorted(typed):
        levels: Labelled = ()
        if typed[name].levels and name in inputs:
            levels = _checked_levels(problem, inputs[name], typed[name].levels)
        column = ColumnWords(name, labels.get(name, ""), _checked_unit(problem, name, typed[name].unit), levels)
        if column != ColumnWords(name):
            columns.append(column)
    return tuple(columns)


def _checked_unit(problem: Problem, name: str, unit: str) -> str:
    if not unit:
        return ""
    _check_length(unit, f"The unit of {quote(name)}", _LONGEST_UNIT)
    if name == problem.settings.target:
        takes_a_unit = not problem.classes
    elif name in problem.all_cells:
        column_format = problem.formats[name]
        if unit == column_format.unit:
            return ""
        takes_a_unit = problem.all_cells[name].dtype.kind == "f" and column_format.display == "number"
    else:
        return unit
    if not takes_a_unit:
        raise InputError(f"{quote(name)} does not hold plain numbers, so it takes no unit. Put the unit in its label.")
    return unit


# Levels


def _checked_levels(problem: Problem, source: Input, typed: Labelled) -> Labelled:
    """Return the labels of a column's levels. `source` has only those that may be named."""
    cells = problem.all_cells[source.name]
    if isinstance(cells, pd.Categorical):
        every_level = replace(source, levels=tuple(cells.categories))
    elif all(text == label for text, label in typed):
        return ()
    elif source.kind == "numeric" and np.isin(cells[~np.isnan(cells)], (0, 1)).all():
        source = replace(source, levels=ZERO_OR_ONE)
        every_level = source
    else:
        raise InputError(
            f"{quote(source.name)} holds numbers or dates, so it has no levels to label. Remove them, or set its kind "
            "to categorical."
        )

    labels: dict[str, str] = {}
    for text, label in typed:
        level = match_level(text, every_level)
        if level is None:
            remedy = suggest(text, source.levels, "levels") if source.levels else "Remove it."
            raise InputError(
                f"The words name a level {quote(text)}, which {quote(source.name)} does not have. {remedy}"
            )
        if level in source.levels:
            _add_once(labels, level, label)

    labels = _changed_labels(labels, usual_labels(source.levels), source.levels, f"{quote(source.name)} levels")
    for level, label in labels.items():
        if as_read(label) in _WORDS_FOR_OTHER_CELLS:
            raise InputError(
                f"A model says {quote(label)} of cells that have none of its levels, so {quote(level)} of "
                f"{quote(source.name)} needs other words."
            )
    return tuple(sorted(labels.items()))
