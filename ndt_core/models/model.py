"""A fitted model with its preprocessing: what is drawn, exported and used to score new rows."""

import json
import logging
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints, blocks
from ndt_core.files import write_whole
from ndt_core.migrations import MODEL_VERSION
from ndt_core.models.description.description import Description
from ndt_core.models.evaluation.evaluation import Evaluation, evaluate
from ndt_core.models.evaluation.further_columns import FurtherColumns
from ndt_core.models.evaluation.training_summary import TrainingSummary, target_of
from ndt_core.models.evaluation.unusual_rows import UnusualRows
from ndt_core.models.forms.form import Form
from ndt_core.models.reversals import reversals
from ndt_core.models.stored_forms import StoredForm
from ndt_core.models.stored_model import StoredModel, StoredTraining, checksum
from ndt_core.models.words.flags import ZERO_OR_ONE
from ndt_core.models.words.layouts import wording_of
from ndt_core.models.words.model_wording import ModelWording
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.reading.cell_types.expected import ExpectedColumn
from ndt_core.reading.new_rows import NewRows, read_new_file, read_new_frame
from ndt_core.reading.source import FileSource
from ndt_core.tables.encoding.encoder import Cells, Encoder
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.wording import count, quote

FORMAT = "tree-or-not model"  # what its file says that it is
_NO_MORE = FurtherColumns()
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
    `classes`, `predict`, `predict_proba`, `rules`, `evaluate` and `save` are public.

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
    decision: DecisionRule
    training: TrainingSummary | None = None  # An early model's file has none.
    identity: Identity = Identity()
    remarks: tuple[str, ...] = ()  # what its reader should know: the directions that it obeys, and any edits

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
        return self.decision.classes

    def predict(self, frame: pd.DataFrame) -> Any:
        """Predict each row's class, by the cut-off if the model has one, or its number.

        If much of a column cannot be read, is new to the model or is on another scale, a warning is logged.

        Parameters
        ----------
        frame : DataFrame
            Rows with the model's columns, in any order, as typed values or as the texts that a file holds.

        Returns
        -------
        ndarray of shape (n_rows,)
            Labels as text, or floats for a regression.

        Raises
        ------
        InputError
            If a column that the model reads is absent.

        Examples
        --------
        >>> from ndt_core import analyze, read_table
        >>> frame = read_table("sample_data/penguins.csv")
        >>> model = analyze(frame, "species", depth=2, repeats=2, sweep_only=True).model()
        >>> model.predict(frame.head(2)).tolist()
        ['Adelie', 'Adelie']
        """
        return self.decision.predict(self._frame_scores(frame))

    def predict_proba(self, frame: pd.DataFrame) -> Floats:
        """Give each row's probability of each class, at the shares that the classes had in training.

        Parameters
        ----------
        frame : DataFrame
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The columns follow `classes`. With class weights or a cut-off, the likeliest class need not be the
            predicted one.

        Raises
        ------
        InputError
            If a column is absent, or the model predicts a number.

        Examples
        --------
        >>> from ndt_core import analyze, read_table
        >>> frame = read_table("sample_data/penguins.csv")
        >>> model = analyze(frame, "species", depth=2, repeats=2, sweep_only=True).model()
        >>> model.predict_proba(frame).shape
        (344, 3)
        """
        return self.decision.probabilities(self._frame_scores(frame))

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
        remarks = ["", *self.remarks] * bool(self.remarks)
        return "\n".join([f"Rules for {self.target}", "", *self.wording.lines(), *remarks]) + "\n"

    def evaluate(
        self, frame: pd.DataFrame, *, by: Iterable[str] = (), weight: str | None = None, count: str | None = None
    ) -> dict[str, Any]:
        """Check the model on later rows: its scores beside those promised, and the drift of each column.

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
        further = FurtherColumns([by] if isinstance(by, str) else list(by), weight, count)
        return self._evaluated(
            read_new_frame(frame, self.expected, optional=self._optional(further)), further
        ).summary()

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

    @property
    def title(self) -> str:
        """The model and its size, such as "Sparse ADTree, 4 rounds, up to 3 terms"."""
        return ", ".join([self.identity.title, *self.form.size_words(self.identity.setting)])

    @cached_property
    def words(self) -> Vocabulary:
        """Its names. Which columns are flags, and which had no gaps, only its training can tell."""
        summaries = self.training.columns if self.training else ()
        flags = {each.name for each in summaries if each.is_flag}
        flags &= {each.column for each in self.form.features if each.role == "value" and each.fill in (0, 1)}
        complete = frozenset(each.name for each in summaries if not each.counts[-1])
        inputs = (replace(each, levels=ZERO_OR_ONE) if each.name in flags else each for each in self.encoder.inputs)
        return Vocabulary(self.target, replace(self.encoder, inputs=tuple(inputs)), self.decision, complete)

    @cached_property
    def description(self) -> Description:
        """What the model computes, as data. Words, drawings, SQL and the rules file are made from this."""
        return self.form.describe(self.encoder.by_name, self.decision)

    @cached_property
    def wording(self) -> ModelWording:
        """What puts its description into its words."""
        return wording_of(self.description, self.words)

    @cached_property
    def reversals(self) -> tuple[str, ...] | None:
        """The columns with which it goes up in one place and down in another, or None if that cannot be told."""
        return reversals(self.form, self.words, self.training)

    @property
    def class_views(self) -> range:
        """The classes that each have a view of their own. There are none where one view shows the whole model."""
        return range(len(self.classes) if self.description.has_view_by_class and len(self.classes) > 2 else 0)

    @property
    def first_view(self) -> int:
        """The class whose view opens first: the event, where it has a view of its own."""
        return (self.decision.event or 0) if self.class_views else 0

    @cached_property
    def content(self) -> dict[str, Any]:
        """The model as plain values. They are kept, as a decision is stored again after each of the analyst's edits."""
        parts = {
            "target": self.target,
            "decision": self.decision,
            "encoder": self.encoder,
            "features": self.form.features,
            "predictor": StoredForm.by_name[self.form.name].of(self.form),
            "remarks": self.remarks,
        }
        if self.training is not None:
            parts["training"] = StoredTraining.of(self.training)
        return StoredModel.of(parts).content()

    def to_json(self) -> str:
        file = {"format": FORMAT, "version": MODEL_VERSION, "checksum": checksum(self.content), "model": self.content}
        return json.dumps(file, ensure_ascii=False, allow_nan=False, indent=1) + "\n"

    def evaluate_file(self, source: FileSource, options: ReadOptions, further: FurtherColumns = _NO_MORE) -> Evaluation:
        return self._evaluated(read_new_file(source, self.expected, options, self._optional(further)), further)

    def _optional(self, further: FurtherColumns) -> list[ExpectedColumn]:
        target = target_of(self.training, self.classes).expected(self.target)
        return [target, *further.expected(self.training, [*self.expected, target])]

    def _evaluated(self, new: NewRows, further: FurtherColumns) -> Evaluation:
        return evaluate(self.form, self.words, self.training, new, further, self.scores)

    @property
    def size(self) -> int:
        """The numbers that a reader must take in."""
        return self.form.size(self.encoder.by_name)

    @property
    def questions(self) -> int:
        return self.form.questions

    @property
    def expected(self) -> list[ExpectedColumn]:
        """The columns to read from new rows, and how."""
        twins = self.training.case_twins if self.training else ()
        return [ExpectedColumn(e.name, e.kind, e.levels, e.format, e.name in twins) for e in self.encoder.inputs]

    def scores(self, cells: Cells, count: int) -> Floats:
        """`[row, output]` for `count` rows of typed cells. Frames, files and single rows all come through here."""
        scores = np.empty((count, len(self.classes) or 1))
        for block in blocks(count):
            scores[block] = self.form.scores(self.encoder.encode(cells, block, block.stop - block.start))
        return self.decision.bounded(scores)

    def scores_at(self, cells: Cells, rows: Ints) -> Floats:
        return self.decision.bounded(self.form.scores(self.encoder.encode(cells, rows)))

    def _frame_scores(self, frame: pd.DataFrame) -> Floats:
        rows = read_new_frame(frame, self.expected)
        if rows.count >= _ROWS_TO_WARN_OF:
            for each in UnusualRows(self.form, self.words, self.training, rows).alarms:
                logging.getLogger("ndt_core").warning("%s", each.text)
        return self.scores(rows.cells, rows.count)

    def __repr__(self) -> str:
        return f"<Model of {quote(self.target)}, which reads {count(len(self.encoder.inputs), 'column')}>"
