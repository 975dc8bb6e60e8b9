"""A fitted model with its preprocessing: what is drawn, exported and used to score new rows."""

import json
import logging
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints, Mask, blocks
from ndt_core.errors import InputError
from ndt_core.files import write_whole
from ndt_core.formulas.parents import as_input
from ndt_core.formulas.syntax import name_in_formula
from ndt_core.migrations import MODEL_VERSION
from ndt_core.models.description.description import Description
from ndt_core.models.evaluation.evaluation import Evaluation, evaluate
from ndt_core.models.evaluation.formula_summary import FormulaSummary, expected_columns
from ndt_core.models.evaluation.further_columns import FurtherColumns
from ndt_core.models.evaluation.training_summary import TrainingSummary, formulas_of, target_of
from ndt_core.models.evaluation.unusual_rows import CHANGED_BY_HAND, RefusalError, UnusualRows
from ndt_core.models.exposures import EXPECTED_COUNT, count_columns, exposure_to_read
from ndt_core.models.forms.form import Form
from ndt_core.models.reversals import reversals
from ndt_core.models.stored_forms import StoredForm
from ndt_core.models.stored_model import StoredModel, StoredTraining, checksum
from ndt_core.models.words.flags import ZERO_OR_ONE
from ndt_core.models.words.layouts import wording_of
from ndt_core.models.words.model_wording import ModelWording
from ndt_core.models.words.own_words import NO_WORDS, OwnWords
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.notices import Notice
from ndt_core.reading.cell_types.as_trained import FILLED_DOWN
from ndt_core.reading.cell_types.expected import ExpectedColumn
from ndt_core.reading.new_rows import NewRows, read_new_file, read_new_frame
from ndt_core.reading.source import FileSource
from ndt_core.tables.encoding.encoder import Cells, Encoder
from ndt_core.tables.encoding.features import Input
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.wording import count, quote

FORMAT = "tree-or-not model"  # what its file says that it is
_NO_FURTHER_COLUMNS = FurtherColumns()
_OPENS_EDIT_LOG = re.compile(r"This [a-z ]+ was edited from ")  # The remarks that follow this one are the edits.
_ROWS_TO_WARN_OF = 20  # a program that asks about single rows would drown in warnings


@dataclass(frozen=True)
class Identity:
    """Which model this is. One from a file has only the defaults, as the file's own name tells it apart."""

    name: str = "model"  # in results, addresses and file names
    title: str = "Model"
    in_a_sentence: str = "the model"
    setting: str = ""  # such as "4 rounds"


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A fitted model, which reads new rows in the way that its training table was read.

    Get one from `Result.model` or `load_model`. It asks only for the columns that it uses, and finds them by name.
    `classes`, `predict`, `predict_proba`, `predict_count`, `rules`, `evaluate` and `save` are public.

    Examples
    --------
    >>> from ndt_core import analyze, read_table
    >>> frame = read_table("sample_data/penguins.csv")
    >>> model = analyze(frame, "species", depth=2, repeats=2, sweep_only=True).model()
    >>> frame.assign(prediction=model.predict(frame)).loc[0, ["species", "prediction"]].tolist()
    ['Adelie', 'Adelie']
    """

    target: str
    encoder: Encoder
    form: Form
    decision_rule: DecisionRule
    training: TrainingSummary | None = None  # An early model's file has none.
    identity: Identity = Identity()
    remarks: tuple[str, ...] = ()  # what its reader should know: the directions that it obeys, and any edits
    own_words: OwnWords = NO_WORDS

    @property
    def classes(self) -> tuple[str, ...]:
        """The labels that the model can predict.

        Returns
        -------
        tuple of str
            In the order of the columns of `predict_proba`. A regression has none.

        Examples
        --------
        >>> from ndt_core import analyze
        >>> analyze("sample_data/penguins.csv", "species", depth=2, repeats=2, sweep_only=True).model().classes
        ('Adelie', 'Chinstrap', 'Gentoo')
        """
        return self.decision_rule.classes

    def predict(self, frame: pd.DataFrame, *, strict: bool = True) -> Any:
        """Predict each row's class, by the cut-off if the model has one, or its number.

        Parameters
        ----------
        frame : DataFrame
            Rows with the model's columns, in any order, as typed values or as the texts that a file holds.
        strict : bool, default=True
            Whether to refuse rows whose predictions are known to be wrong. If not, the causes are logged as warnings.

        Returns
        -------
        ndarray of shape (n_rows,)
            Labels as text, or floats for a regression. With an exposure they are rates. With `strict`, a row that the
            run's filter would have left out gets None, or NaN.

        Raises
        ------
        InputError
            If a column that the model reads is absent. With `strict`, also if one is plainly in another unit, blank,
            unreadable or respelt, or if the model's file was changed by hand.

        Examples
        --------
        >>> from ndt_core import analyze, read_table
        >>> frame = read_table("sample_data/penguins.csv")
        >>> model = analyze(frame, "species", depth=2, repeats=2, sweep_only=True).model()
        >>> model.predict(frame.head(2)).tolist()
        ['Adelie', 'Adelie']
        """
        scores, is_scored = self._score_frame(frame, strict)
        return _with_gaps(self.decision_rule.predict(scores), is_scored)

    def predict_proba(self, frame: pd.DataFrame, *, strict: bool = True) -> Floats:
        """Give each row's probability of each class, at the shares that the classes had in training.

        Parameters
        ----------
        frame : DataFrame
            As for `predict`.
        strict : bool, default=True
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The columns follow `classes`. With class weights or a cut-off, the likeliest class need not be the
            predicted one.

        Raises
        ------
        InputError
            As for `predict`, or if the model predicts a number.

        Examples
        --------
        >>> from ndt_core import analyze, read_table
        >>> frame = read_table("sample_data/penguins.csv")
        >>> model = analyze(frame, "species", depth=2, repeats=2, sweep_only=True).model()
        >>> model.predict_proba(frame).shape
        (344, 3)
        """
        scores, is_scored = self._score_frame(frame, strict)
        return _with_gaps(self.decision_rule.probabilities(scores), is_scored)

    def predict_count(self, frame: pd.DataFrame, *, strict: bool = True) -> Floats:
        """Give each row's expected count, which is its predicted rate times its exposure.

        Parameters
        ----------
        frame : DataFrame
            As for `predict`, with the column of exposures too.
        strict : bool, default=True
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_rows,)
            NaN where the exposure is missing or negative.

        Raises
        ------
        InputError
            As for `predict`, or if the model's run had no exposure.

        Examples
        --------
        >>> from ndt_core import analyze, read_table
        >>> frame = read_table("sample_data/rents.csv").assign(months=12)
        >>> model = analyze(frame, "rent", exposure="months", depth=2, repeats=2, sweep_only=True).model()
        >>> round(float(model.predict_count(frame)[0] / model.predict(frame)[0]))
        12
        """
        if self.decision_rule.exposure is None:
            raise InputError("This model's run had no exposure, so it predicts no rate. Use `predict`.")
        rows, is_scored = self._read_frame(frame, [*self.expected, *exposure_to_read(self.decision_rule)], strict)
        counts = count_columns(self.decision_rule, rows, self.scores(rows.cells, rows.count))[EXPECTED_COUNT]
        return _with_gaps(counts, is_scored)

    def rules(self) -> str:
        """Put the model into words.

        Returns
        -------
        str
            A card's questions, a tree's numbered rules or a linear model's terms, after a note on how to read them.

        Raises
        ------
        InputError
            If the model cannot be read, as a black box cannot.

        Examples
        --------
        >>> from ndt_core import analyze
        >>> model = analyze("sample_data/penguins.csv", "species", depth=2, repeats=2, sweep_only=True).model()
        >>> "predict Gentoo" in model.rules()
        True
        """
        lines = [f"Rules for {self.predicted}", "", *self.wording.lines()]
        if self.words.title:
            lines.insert(0, self.words.title)
        if self.notes:
            lines += ["", *self.notes]
        return "\n".join(lines) + "\n"

    def evaluate(
        self, frame: pd.DataFrame, *, by: Iterable[str] = (), weight: str | None = None, count: str | None = None
    ) -> dict[str, Any]:
        """Check the model on later rows: its scores beside those promised, and what has changed. It refuses no rows.

        Parameters
        ----------
        frame : DataFrame
            As for `predict`. If it has the target's column, that is regrouped as in training. Without it there are
            no scores.
        by : list of str, default=()
            Columns for whose levels, or bands, the results are given too, under `subgroups` and `proxies`.
        weight, count : str, optional
            Columns by which the rows count. By default they are those of training, if the frame has them.

        Returns
        -------
        dict
            What `evaluate --json` prints, with the keys `scores`, `promised`, `drift` and `notices` among others.
            docs/scoring.md lists them all.

        Examples
        --------
        >>> from ndt_core import analyze, read_table
        >>> frame = read_table("sample_data/penguins.csv")
        >>> model = analyze(frame, "species", depth=2, repeats=2, sweep_only=True).model()
        >>> in_centimetres = frame.assign(flipper_length_mm=frame["flipper_length_mm"] / 10)
        >>> [each["column"] for each in model.evaluate(in_centimetres)["drift"] if each["flagged"]]
        ['flipper_length_mm']
        """
        group_columns = [by] if isinstance(by, str) else list(by)
        further = FurtherColumns(by=group_columns, weight=weight, count=count)
        rows = read_new_frame(frame, self.expected, optional=self._columns_for_evaluation(further))
        return self._evaluate_rows(rows, further).summary()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, whole or not at all. It holds none of the table's rows.

        Parameters
        ----------
        path : str or path-like
            The file, for `load_model` and the commands `predict` and `evaluate`.

        Examples
        --------
        >>> from ndt_core import analyze, load_model
        >>> model = analyze("sample_data/penguins.csv", "species", depth=2, repeats=2, sweep_only=True).model()
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     model.save(f"{folder}/penguins.json")
        ...     load_model(f"{folder}/penguins.json").rules() == model.rules()
        True
        """
        write_whole(path, self.to_json().encode())

    def __repr__(self) -> str:
        return f"<Model of {quote(self.target)}, which reads {count(len(self.encoder.inputs), 'column')}>"

    # What follows is for the rest of the package, and is not public.

    # Describing

    @property
    def predicted(self) -> str:
        """What the model predicts, in words: its target, or the rate of that."""
        return self.words.worded_rule.predicted(self.words.target_label)

    @property
    def title(self) -> str:
        """The model's name and its size, such as "Sparse ADTree, 4 rounds, up to 3 terms"."""
        return ", ".join([self.identity.title, *self.form.size_words(self.identity.setting)])

    @property
    def size(self) -> int:
        """How many numbers a reader must take in."""
        return self.form.size(self.encoder.by_name)

    @property
    def questions(self) -> int:
        """How many questions the model asks."""
        return self.form.questions

    @property
    def formulas(self) -> FormulaSummary:
        """What the model remembers of its run's formulas and filter."""
        return formulas_of(self.training)

    @property
    def notes(self) -> tuple[str, ...]:
        """What stands under the model's rules: the formulas that it needs, whom it is for, and its directions."""
        formats = [source.format for source in self.encoder.inputs]
        formats += [target_of(self.training, self.classes).format, *self.formulas.row_tests]
        tests = {test.formulas[-1] for test in self.formulas.row_tests}
        lines = []
        for column_format in filter(None, formats):
            needed = [formula for formula in column_format.formulas if formula not in tests]
            lines += [f"{name_in_formula(formula.name)} = {formula.text}" for formula in needed]
        if self.formulas.where:
            lines.append(f"It has learnt only from rows where {self.formulas.where}.")
        guarantees = self.remarks[: len(self.remarks) - len(self.edit_log)]
        return (*dict.fromkeys(lines), *guarantees)

    @property
    def edit_log(self) -> tuple[str, ...]:
        """The remarks that tell how the model was edited. They are for the report and the page, and no hand-out."""
        for place, remark in enumerate(self.remarks):
            if _OPENS_EDIT_LOG.match(remark):
                return self.remarks[place:]
        return ()

    @property
    def raw_inputs(self) -> list[Input]:
        """The columns that a new table must have. A column that several formulas read may come more than once."""
        plain = [source for source in self.encoder.inputs if not (source.format and source.format.formulas)]
        parents = [parent for source in self.encoder.inputs if source.format for parent in source.format.raw_parents]
        return list(dict.fromkeys([*plain, *map(as_input, parents)]))

    @property
    def queried_inputs(self) -> list[Input]:
        """The columns that the model's queries read: those of `raw_inputs`, and those that its filter tests."""
        tested = [as_input(parent) for test in self.formulas.row_tests for parent in test.raw_parents]
        return [*self.raw_inputs, *tested]

    @cached_property
    def description(self) -> Description:
        """What the model computes, as data. Words, drawings, SQL and the rules file are made from this."""
        return self.form.describe(self.encoder.by_name, self.decision_rule)

    @cached_property
    def words(self) -> Vocabulary:
        """The names and the labels of the model's target, columns, classes and actions.

        Only the summary of its training can tell which columns are flags, and which had no gaps.
        """
        summaries = self.training.columns if self.training else ()
        without_gaps = frozenset(summary.name for summary in summaries if not summary.counts[-1])

        # A numeric column reads as a flag if it held only 0 and 1, and the model takes a gap for one of those.
        held_zero_or_one = {summary.name for summary in summaries if summary.is_flag}
        filled_with_zero_or_one = {
            feature.column for feature in self.form.features if feature.role == "value" and feature.fill in (0, 1)
        }
        flags = held_zero_or_one & filled_with_zero_or_one
        inputs = []
        for source in self.encoder.inputs:
            if source.name in flags:
                inputs.append(replace(source, levels=ZERO_OR_ONE))
            else:
                inputs.append(source)

        encoder = replace(self.encoder, inputs=tuple(inputs))
        members = target_of(self.training, self.classes).members
        return Vocabulary(self.target, encoder, self.decision_rule, without_gaps, self.own_words, members)

    @cached_property
    def wording(self) -> ModelWording:
        """The object that puts the model's description into words."""
        return wording_of(self.description, self.words)

    @cached_property
    def reversals(self) -> tuple[str, ...] | None:
        """The columns with which the model goes up in one place and down in another, or None if that is unknown."""
        return reversals(self.form, self.words, self.training)

    @property
    def class_views(self) -> range:
        """The classes that each have a view of their own. There are none where one view shows the whole model."""
        if self.description.has_view_by_class and len(self.classes) > 2:
            return range(len(self.classes))
        return range(0)

    @property
    def first_view(self) -> int:
        """The class whose view opens first: the event, where it has a view of its own."""
        if self.class_views and self.decision_rule.event is not None:
            return self.decision_rule.event
        return 0

    # Scoring

    @property
    def expected(self) -> list[ExpectedColumn]:
        """The columns to read from new rows, and how."""
        case_twins = self.training.case_twins if self.training else ()
        return [
            ExpectedColumn(
                source.name, source.kind, source.levels, source.format, case_matters=source.name in case_twins
            )
            for source in self.encoder.inputs
        ]

    @property
    def expected_tests(self) -> list[ExpectedColumn]:
        """The tests of the filter, which the reader works out for new rows that have their columns."""
        return expected_columns(self.formulas.row_tests)

    def rows_to_score(self, rows: NewRows, strict: bool) -> tuple[Mask, list[Notice]]:
        """Return which rows get a prediction, and what is to be said of that. They were read with `expected_tests`.

        With `strict`, those outside the filter get none, and a `RefusalError` is raised if that is all of them.
        """
        coverage = self.formulas.cover(rows)
        outside = coverage.failed
        if outside is None:
            return np.ones(rows.count, bool), coverage.unchecked
        if not strict:
            outside = replace(outside, template=f"{outside.template} They are scored all the same.")
            return np.ones(rows.count, bool), [outside, *coverage.unchecked]
        if coverage.is_outside.all():
            raise RefusalError.for_alarms([outside])
        outside = replace(outside, template=f"{outside.template} They get no prediction.")
        return ~coverage.is_outside, [outside, *coverage.unchecked]

    def scores(self, cells: Cells, count: int) -> Floats:
        """Return `scores[row, output]` for `count` rows of typed cells.

        Frames, files and single rows all come through here.
        """
        scores = np.empty((count, self.decision_rule.outputs))
        for block in blocks(count):
            columns = self.encoder.encode(cells, block, block.stop - block.start)
            scores[block] = self.form.scores(columns)
        return self.decision_rule.bounded(scores)

    def scores_at(self, cells: Cells, rows: Ints) -> Floats:
        """Return `scores[row, output]` for some `rows` of the typed cells."""
        columns = self.encoder.encode(cells, rows)
        return self.decision_rule.bounded(self.form.scores(columns))

    @property
    def is_changed_by_hand(self) -> bool:
        """Whether the model's file was changed after it was exported."""
        if self.training and self.training.changed_by_hand:
            return True
        # The change may have taken away the summary of training, and the mark with it.
        return CHANGED_BY_HAND in self.remarks

    def check_rows(self, rows: NewRows, strict: bool) -> UnusualRows:
        """Compare new rows with those of training. With `strict`, raise a `RefusalError` if there is any alarm."""
        unusual_rows = UnusualRows(self.form, self.words, self.training, rows)
        if self.is_changed_by_hand:
            unusual_rows.alarms.insert(0, Notice("changed by hand", CHANGED_BY_HAND))
        if strict and unusual_rows.alarms:
            raise RefusalError.for_alarms(unusual_rows.alarms)
        return unusual_rows

    def _score_frame(self, frame: pd.DataFrame, strict: bool) -> tuple[Floats, Mask]:
        """Return the scores of the rows that the model is for, and which rows those are, unless they are refused."""
        rows, is_scored = self._read_frame(frame, self.expected, strict)
        return self.scores(rows.cells, rows.count), is_scored

    def _read_frame(self, frame: pd.DataFrame, expected: list[ExpectedColumn], strict: bool) -> tuple[NewRows, Mask]:
        rows = read_new_frame(frame, expected, optional=self.expected_tests)
        try:
            is_scored, about_filter = self.rows_to_score(rows, strict)
            if not is_scored.all():
                rows = rows.take(np.flatnonzero(is_scored))
            self._refuse_or_warn(rows, strict, about_filter)
        except RefusalError as refusal:
            raise refusal.with_way_on("pass strict=False") from None
        return rows, is_scored

    def _refuse_or_warn(self, rows: NewRows, strict: bool, about_filter: list[Notice]) -> None:
        unusual_rows = self.check_rows(rows, strict)
        logged = [*about_filter, *unusual_rows.alarms]
        logged += [notice for notice in rows.notices if notice.kind == FILLED_DOWN]
        if rows.count >= _ROWS_TO_WARN_OF:
            logged += unusual_rows.warnings
        for notice in logged:
            logging.getLogger("ndt_core").warning("%s", notice.text)

    # Evaluating

    def evaluate_file(
        self, source: FileSource, options: ReadOptions, further: FurtherColumns = _NO_FURTHER_COLUMNS
    ) -> Evaluation:
        """Check the model on the later rows that a file holds."""
        rows = read_new_file(source, self.expected, options, self._columns_for_evaluation(further))
        return self._evaluate_rows(rows, further)

    def _columns_for_evaluation(self, further: FurtherColumns) -> list[ExpectedColumn]:
        """Return the columns that an evaluation reads besides the model's own, if the later rows have them."""
        target = target_of(self.training, self.classes).expected(self.target)
        exposure = exposure_to_read(self.decision_rule)
        further_columns = further.expected(self.training, read=[*self.expected, target, *exposure])
        return [target, *exposure, *further_columns, *expected_columns(self.formulas.tests(with_outcomes=True))]

    def _evaluate_rows(self, rows: NewRows, further: FurtherColumns) -> Evaluation:
        return evaluate(self.form, self.words, self.training, rows, further, self.scores)

    # Storing

    @cached_property
    def content(self) -> dict[str, Any]:
        """The model as plain values. They are kept, as a decision is stored again after each of the analyst's edits."""
        stored_form = StoredForm.by_name[self.form.name]
        parts = {
            "target": self.target,
            "decision": self.decision_rule,
            "encoder": self.encoder,
            "features": self.form.features,
            "predictor": stored_form.of(self.form),
            "remarks": self.remarks,
            "own_words": self.own_words,
        }
        if self.training is not None:
            parts["training"] = StoredTraining.of(self.training)
        return StoredModel.of(parts).content()

    def to_json(self) -> str:
        """Return the text of the model's file."""
        file = {
            "format": FORMAT,
            "version": MODEL_VERSION,
            "checksum": checksum(self.content),
            "model": self.content,
        }
        return json.dumps(file, ensure_ascii=False, allow_nan=False, indent=1) + "\n"


def _with_gaps(values: np.ndarray, is_scored: Mask) -> Any:
    """Return the values of the scored rows in their places among all the rows. The others get NaN, or else None."""
    if is_scored.all():
        return values
    shape = (len(is_scored), *values.shape[1:])
    spread = np.full(shape, np.nan) if values.dtype.kind == "f" else np.full(shape, None, object)
    spread[is_scored] = values
    return spread
