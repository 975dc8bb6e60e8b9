"""A fitted model with its preprocessing: what is drawn, exported and used to score new rows."""

import os
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats
from ndt_core.errors import InputError
from ndt_core.files import write_whole
from ndt_core.models.family import Predictor
from ndt_core.reading.reader import load_for_scoring, table_from_frame
from ndt_core.tables.encoding.encoder import Cells, Encoder, cells_of
from ndt_core.tables.encoding.features import GAP, OTHER
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tables.table import Table
from ndt_core.tasks.decision_rule import ClassRule, DecisionRule

_BLOCK = 32_768  # rows scored at a time, to stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Model:
    """`predict`, `predict_proba`, `classes` and `save` are public. Columns are matched by name."""

    target: str
    encoder: Encoder
    predictor: Predictor
    decision: DecisionRule

    @property
    def classes(self) -> tuple[str, ...]:
        """The labels, as text. A regression has none."""
        return self.decision.classes if isinstance(self.decision, ClassRule) else ()

    @property
    def size(self) -> int:
        """The numbers that a reader must take in."""
        return self.predictor.size(self.encoder.by_name)

    def predict(self, frame: pd.DataFrame) -> Any:
        """Each row's label, as text, or its number."""
        return self.decision.predict(self._frame_scores(frame))

    def predict_proba(self, frame: pd.DataFrame) -> Floats:
        """`[row, class]`, in the order of `classes`."""
        if not isinstance(self.decision, ClassRule):
            raise InputError("This model predicts a number, so it has no probabilities. Use `predict`.")
        return self.decision.probabilities(self._frame_scores(frame))

    def save(self, path: str | os.PathLike[str]) -> None:
        from ndt_core.exports.model_file import model_json  # which needs this class

        write_whole(path, model_json(self).encode())

    def scores(self, cells: Cells, count: int) -> Floats:
        scores = np.empty((count, len(self.classes) or 1))
        for start in range(0, count, _BLOCK):
            block = slice(start, min(start + _BLOCK, count))
            scores[block] = self.predictor.scores(self.encoder.encode(cells, block, block.stop - start))
        return scores

    def _options(self, options: ReadOptions, names: dict[str, str]) -> ReadOptions:
        levels = {level for each in self.encoder.inputs for level in each.levels}
        kinds: dict[str, Any] = {names[each.name]: each.kind for each in self.encoder.inputs}
        return replace(options, kinds=kinds, keep=(*options.keep, *sorted(levels)))

    def _match(self, found: list[str]) -> dict[str, str]:
        """The table's name for each column that the model reads. Letter case may differ."""
        folded = {name.strip().casefold(): name for name in found} | {name: name for name in found}
        names = {each.name: folded.get(each.name, folded.get(each.name.casefold())) for each in self.encoder.inputs}
        if absent := [f'"{name}"' for name, match in names.items() if match is None]:
            listed = ", ".join(absent[:8]) + (f" and {len(absent) - 8} more" if len(absent) > 8 else "")
            raise InputError(f"The model needs {listed}, which this table lacks. Add or rename the missing columns.")
        return {name: match for name, match in names.items() if match is not None}

    def _cells(self, table: Table, names: dict[str, str]) -> Cells:
        cells = cells_of(table.frame, names.values())
        return {name: cells[match] for name, match in names.items()}

    def _frame_scores(self, frame: pd.DataFrame) -> Floats:
        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"Expected a pandas DataFrame with named columns, not {type(frame).__name__}.")
        frame = frame.rename(columns=str)
        names = self._match(list(frame.columns))
        if not names or frame.empty:
            return self.scores({}, len(frame))
        wanted = pd.DataFrame({str(place): frame[match].array for place, match in enumerate(names.values())})
        places = {name: str(place) for place, name in enumerate(names)}
        table = table_from_frame(wanted, self._options(ReadOptions(), places))
        return self.scores(self._cells(table, places), len(frame))

    def score_file(self, source: Any, options: ReadOptions) -> tuple[pd.DataFrame, list[str]]:
        """The file's own cells with a `prediction` and its `probability`, and notices."""
        same = {each.name: each.name for each in self.encoder.inputs}
        table, written = load_for_scoring(source, (wanted := self._options(options, same)).kinds, wanted)
        names = self._match(list(table.frame.columns))
        if names != same:
            table, written = load_for_scoring(source, (wanted := self._options(options, names)).kinds, wanted)
        cells = self._cells(table, names)
        scores, notices = self.scores(cells, len(written)), [*table.notices, *self._notices(cells)]
        assert isinstance(self.decision, ClassRule)
        chance = self.decision.probabilities(scores)[np.arange(len(scores)), self.decision.choose(scores)]
        for name in ("prediction", "probability"):
            if name in written:
                spare = next(f"{name}_{n}" for n in range(1, len(written.columns) + 1) if f"{name}_{n}" not in written)
                written = written.rename(columns={name: spare})
                notices.append(f'The file\'s own column "{name}" is now "{spare}".')
        return written.assign(prediction=self.decision.predict(scores), probability=chance.round(4)), notices

    def _notices(self, cells: Cells) -> list[str]:
        notices = []
        for each in self.encoder.inputs:
            if each.kind == "categorical":
                codes = each.codes(cells[each.name], slice(None))
                gaps = int((codes == GAP).sum())
                if len(unseen := np.flatnonzero(codes == OTHER)):
                    notices.append(
                        f'"{each.name}" has an unseen or rare level in {_rows(len(unseen))}, such as '
                        f'"{cells[each.name][unseen[0]]}". The model has no rule of its own for it.'
                    )
            else:
                gaps = int(np.isnan(cells[each.name]).sum())
            if gaps:
                notices.append(f'"{each.name}" has a gap in {_rows(gaps)}, treated as gaps were in training.')
        return notices


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"
