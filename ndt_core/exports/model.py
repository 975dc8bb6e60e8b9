"""A fitted model with its preprocessing: what is drawn, exported and used to score new rows."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats
from ndt_core.errors import InputError
from ndt_core.exports.evaluation.training_summary import TrainingSummary
from ndt_core.exports.worded import complete_columns, worded
from ndt_core.files import write_whole
from ndt_core.models.family import Predictor
from ndt_core.models.rule_list import rules_text
from ndt_core.reading.new_rows import ExpectedColumn, read_new_frame
from ndt_core.tables.encoding.encoder import Cells, Encoder
from ndt_core.tables.wording import count, quote
from ndt_core.tasks.decision_rule import ClassRule, DecisionRule

_BLOCK = 32_768  # rows scored at a time, to stay in the processor's cache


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
    predictor: Predictor
    decision: DecisionRule
    training: TrainingSummary | None = None  # a model of file version 1 has none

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
        return self.decision.classes if isinstance(self.decision, ClassRule) else ()

    def predict(self, frame: pd.DataFrame) -> Any:
        """Predict each row's class, by the cut-off if the model has one, or its number.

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
        if not isinstance(self.decision, ClassRule):
            raise InputError("This model predicts a number, so it has no probabilities. Use `predict`.")
        return self.decision.probabilities(self._frame_scores(frame))

    def rules(self) -> str:
        """Put the model into words.

        Returns
        -------
        str
            A tree's numbered rules, or a linear model's terms, one to a line, after a note on how to read them.

        Raises
        ------
        InputError
            If the model is a network.

        Examples
        --------
        >>> from ndt_core import analyze
        >>> model = analyze("sample_data/penguins.csv", "species", depth=2, repeats=2, sweep_only=True).model()
        >>> "predict Gentoo" in model.rules()
        True
        """
        return rules_text(self.predictor, worded(self).encoder, self.decision, self.target, complete_columns(self))

    def evaluate(self, frame: pd.DataFrame) -> dict[str, Any]:
        """Check the model on later rows: its scores beside those promised, and the drift of each column.

        Parameters
        ----------
        frame : DataFrame
            As for `predict`. If it has the target's column, that is regrouped as in training. Without it there are
            no scores.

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
        from ndt_core.exports.evaluation.evaluation import evaluate_frame  # which needs this class

        return evaluate_frame(self, frame).summary()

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
        from ndt_core.exports.model_file import model_json  # which needs this class

        write_whole(path, model_json(self).encode())

    @property
    def size(self) -> int:
        """The numbers that a reader must take in."""
        return self.predictor.size(self.encoder.by_name)

    @property
    def expected(self) -> list[ExpectedColumn]:
        """The columns to read from new rows, and how."""
        twins = self.training.case_twins if self.training else ()
        return [ExpectedColumn(e.name, e.kind, e.levels, e.format, e.name in twins) for e in self.encoder.inputs]

    def scores(self, cells: Cells, count: int) -> Floats:
        """`[row, output]` for `count` rows of typed cells. Frames, files and single rows all come through here."""
        scores = np.empty((count, len(self.classes) or 1))
        for start in range(0, count, _BLOCK):
            block = slice(start, min(start + _BLOCK, count))
            scores[block] = self.predictor.scores(self.encoder.encode(cells, block, block.stop - start))
        return scores

    def _frame_scores(self, frame: pd.DataFrame) -> Floats:
        rows = read_new_frame(frame, self.expected)
        return self.scores(rows.cells, rows.count)

    def __repr__(self) -> str:
        return f"<Model of {quote(self.target)}, which reads {count(len(self.encoder.inputs), 'column')}>"
