"""Gives a run's words to its models, and lists the words that those then use. Neither needs any rows."""

from collections import defaultdict
from dataclasses import replace

from ndt_core.decision.candidate import Candidate
from ndt_core.decision.decision import Decision
from ndt_core.models.words.labels import distinct_labels, usual_labels
from ndt_core.models.words.own_words import NO_WORDS, ColumnWords, OwnWords
from ndt_core.models.words.words_file import on_one_line
from ndt_core.study.plan import Plan

# Beyond these, a list holds only what a card or a tree asks about, and what has a label already.
_MOST_COLUMNS_LISTED = 200
_MOST_LEVELS_LISTED = 60


def in_words(candidate: Candidate, words: OwnWords | None) -> Candidate:
    """Return the candidate with a model that carries these words."""
    words = words or NO_WORDS
    if candidate.model.own_words == words:
        return candidate
    return replace(candidate, model=replace(candidate.model, own_words=words))


def with_words(decision: Decision, words: OwnWords | None) -> Decision:
    """Return the decision with these words among its choices and in all its models. Nothing is fitted."""
    return replace(
        decision,
        choices=replace(decision.choices, words=words),
        candidates=tuple(in_words(candidate, words) for candidate in decision.candidates),
        guess=decision.guess and in_words(decision.guess, words),
    )


def words_in_use(plan: Plan, decision: Decision) -> OwnWords:
    """Return the run's words with the usual ones filled in, for the analyst to change.

    The target comes first, and then the columns of the model in hand.
    """
    vocabulary = decision.in_hand.model.words
    own = vocabulary.own
    names = _columns_to_list(plan, decision)
    given = {column.name: column.label for column in own.columns if column.label}
    labels = distinct_labels(usual_labels(names), given)
    units, levels = _units_and_levels(decision)

    columns = []
    for name in names:
        column = own.for_column(name)
        listed = levels[name] if len(levels[name]) <= _MOST_LEVELS_LISTED else []
        level_labels = distinct_labels(usual_labels(listed), dict(column.levels))
        in_order = {level: on_one_line(level_labels[level]) for level in (*listed, *level_labels)}
        unit = column.unit or units.get(name, "")
        columns.append(ColumnWords(name, on_one_line(labels[name]), unit, tuple(in_order.items())))

    return replace(
        own,
        act=vocabulary.act,
        leave=vocabulary.leave,
        refer=vocabulary.refer,
        classes=tuple((name, on_one_line(vocabulary.class_label(name))) for name in plan.classes),
        columns=tuple(columns),
    )


def _columns_to_list(plan: Plan, decision: Decision) -> list[str]:
    model = decision.in_hand.model
    names = [model.target]
    for candidate in (decision.in_hand, *decision.offered.values()):
        inputs = candidate.model.encoder.inputs
        if len(inputs) <= _MOST_COLUMNS_LISTED:
            names += [source.name for source in inputs]
            for column_format in filter(None, (source.format for source in inputs)):
                names += sorted(column_format.ancestors)
                if column_format.listed_in:
                    names.append(column_format.listed_in)
    if len(plan.columns) <= _MOST_COLUMNS_LISTED:
        names += plan.columns
    names += [breakdown.column for breakdown in decision.in_hand.subgroups]
    if model.decision_rule.exposure:
        names.append(model.decision_rule.exposure.column)
    names += [column.name for column in model.own_words.columns]
    return list(dict.fromkeys(names))


def _units_and_levels(decision: Decision) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Return the unit that each column had in the file, and the levels of it that the fitted models know.

    Those are the levels that anyone may be told of. A typed policy may know others, and so is not asked.
    """
    units = {}
    levels: dict[str, list[str]] = defaultdict(list)
    for name in decision.by_family:
        for source in decision.best(name).model.words.encoder.inputs:
            if source.format and source.kind == "numeric":
                units[source.name] = source.format.unit
            levels[source.name] = list(dict.fromkeys([*levels[source.name], *source.levels]))
    return units, levels
