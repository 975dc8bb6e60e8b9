"""The public tables."""

import argparse
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer

from ndt_core.reading.reader import load_table, table_from_frame
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings
from ndt_core.tables.encoding.dense import dense_features
from ndt_core.tables.encoding.encoder import cells_of, fit_encoder
from ndt_core.tables.encoding.spectra import SpectraMethod
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tables.table import Table


class Public(NamedTuple):
    file: str | None  # under the data folder; none for scikit-learn's own
    target: str
    positive: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    spectra: SpectraMethod | None = None
    task: str = "auto"

    def table(self, folder: Path) -> Table:
        if self.file is None:
            return table_from_frame(load_breast_cancer(as_frame=True).frame)
        return load_table(folder / self.file, ReadOptions(keep=self.keep))

    def settings(self, **more: Any) -> Settings:
        return Settings(self.target, positive=self.positive, spectra=self.spectra, task=self.task, **more)

    def frame(self, folder: Path) -> tuple[pd.DataFrame, np.ndarray]:
        """The typed columns that a study would read, with any correction of spectra, and the targets."""
        problem = make_problem(self.table(folder), self.settings())
        cells = dict(problem.cells)
        for derivation in problem.derived:
            cells.update(derivation.compute(cells))
        return pd.DataFrame(cells), problem.targets

    def matrix(self, folder: Path) -> tuple[np.ndarray, np.ndarray]:
        frame, targets = self.frame(folder)
        return as_matrix(frame), targets


def as_matrix(frame: pd.DataFrame) -> np.ndarray:
    """One-hot and filled, for the learners that take only numbers. The targets play no part in it."""
    cells = cells_of(frame, frame.columns)
    columns = fit_encoder(cells, np.arange(len(frame))).encode(cells)
    return np.ascontiguousarray(columns.matrix(dense_features(columns, scored={})))


TWELVE = {
    "spam": Public("paper/spam.csv", "spam"),
    "mushroom": Public("paper/mushroom.csv", "edibility", keep=("?",)),
    "votes": Public("paper/votes.csv", "party"),
    "wine": Public("paper/wine.csv", "cultivar", ("class_1",)),
    "xab": Public("paper/xab.csv", "vehicle", ("bus",)),
    "student-math": Public("paper/student_math.csv", "passed"),
    "lesions": Public("paper/lesions.csv", "kind", ("hyperplastic",)),
    "churn": Public("real/telco_churn.csv", "Churn"),
    "bank": Public("real/bank.csv", "y"),
    "attrition": Public("real/hr_attrition.csv", "Attrition"),
    "Parkinson's": Public("real/parkinsons.data", "status"),
    "breast cancer": Public(None, "target"),
}
TABLES = TWELVE | {
    "kidney": Public("real/kidney_disease.csv", "classification"),
    "penguins": Public("real/penguins_raw.csv", "Species"),
    "coffee spectra": Public("real/coffee_nir.csv", "Coffee Type"),
}
_CLASSES = {"credit": "Status", "hmda": "deny", "oj": "Purchase", "college": "Private", "mlc_churn": "churn"}
_CLASSES |= {"email": "spam", "cells": "class", "stackoverflow": "Remote", "lending": "Class", "hpc": "class"}
_NUMBERS = {"carseats": "Sales", "auto": "mpg", "wage": "wage", "ames": "Sale_Price", "bikeshare": "bikers"}
_NUMBERS |= {"visits": "visits"}
FOR_CARDS = {
    **{name: Public(f"corpus/{name}.csv", target) for name, target in _CLASSES.items()},
    **{name: table for name, table in TABLES.items() if (table.file or "").startswith("real/")},
    **{name: Public(f"corpus/{name}.csv", target, task="regression") for name, target in _NUMBERS.items()},
    "insurance": Public("real/insurance.csv", "charges", task="regression"),
    "white wines": Public("real/whitewines.csv", "quality", task="regression"),
}
CORRECTED_SPECTRA = {
    "coffee spectra, SNV": TABLES["coffee spectra"]._replace(spectra="snv"),
    "coffee spectra, derivative": TABLES["coffee spectra"]._replace(spectra="derivative"),
}


def parser(description: str | None) -> argparse.ArgumentParser:
    found = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    found.add_argument(
        "data", type=Path, help="the folder that holds paper/, real/ and corpus/; see docs/benchmarks.md"
    )
    return found
