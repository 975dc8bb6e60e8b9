"""The files in which models and scores leave."""

from collections.abc import Callable
from functools import partial

from ndt_core.exports.model_file import model_json
from ndt_core.exports.spreadsheets import safe_csv
from ndt_core.exports.sql import model_sql
from ndt_core.models.rules import Rules
from ndt_core.study.final.refitter import FinalModel
from ndt_core.study.result import Result
from ndt_core.views.files.result_sheets import score_sheets, workbook
from ndt_core.views.trees.diagram import boxes, tree_count
from ndt_core.views.trees.drawing import tree_png, tree_svg


def _svg(final: FinalModel, which: int) -> bytes:
    return tree_svg(boxes(final, which)).encode()


def _png(final: FinalModel, which: int) -> bytes:
    return tree_png(boxes(final, which))


def drawing_name(name: str, final: FinalModel, which: int) -> str:
    """Classes go by their place in the model's `classes`, since a label can be any text."""
    return name if tree_count(final.model) == 1 else f"{name}_class_{which + 1}"


def model_files(name: str, final: FinalModel) -> dict[str, Callable[[], bytes]]:
    """Each file's name, and how to make it when it is asked for."""
    files: dict[str, Callable[[], bytes]] = {f"{name}.json": lambda: model_json(final.model).encode()}
    if isinstance(final.model.predictor, Rules):
        files[f"{name}.sql"] = lambda: model_sql(final.model).encode()
        for which in range(tree_count(final.model)):
            stem = drawing_name(name, final, which)
            files |= {f"{stem}.svg": partial(_svg, final, which), f"{stem}.png": partial(_png, final, which)}
    return files


def score_files(result: Result, name: str) -> dict[str, bytes]:
    """One workbook, or else a CSV by contender and a second, `*_curves.csv`, by gamma."""
    if name.lower().endswith(".xlsx"):
        return {name: workbook(result)}
    sheets = score_sheets(result)
    return {name: safe_csv(sheets["scores"]), f"{name[:-4]}_curves.csv": safe_csv(sheets["curves"])}
