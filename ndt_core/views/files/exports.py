"""The files in which models and scores leave.

`FORMATS` is the one list of a model's files, which `run --export` and the Export tab both read. A new format is a
function that writes it, an entry in that list, and a line in docs/scoring.md.
"""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from ndt_core.decision.candidate import POLICY, Candidate
from ndt_core.errors import InputError
from ndt_core.exports.calculator.limits import has_calculator
from ndt_core.exports.calculator.workbook import calculator_workbook
from ndt_core.exports.sql.dialects import STANDARD, SqlDialect, has_typed_sql
from ndt_core.models.model import Model
from ndt_core.models.rules_file.sheet_writing import as_typed, sheet_text
from ndt_core.models.rules_file.writing import rules_text
from ndt_core.views.models.card import card_page
from ndt_core.views.models.rate_sheet import rate_sheet_page
from ndt_core.views.trees.diagram import boxes, legend
from ndt_core.views.trees.drawing import tree_png, tree_svg


@dataclass(frozen=True)
class ExportRequest:
    """What a format is asked to write."""

    candidate: Candidate
    tree: int = 0  # the place of the tree, for a format that has a file for each
    explain: bool = False  # whether the raw query also gives the probability, and the points or the rule
    dialect: SqlDialect = STANDARD  # of the typed query

    @property
    def model(self) -> Model:
        return self.candidate.model


@dataclass(frozen=True)
class ExportFormat:
    ending: str  # what follows the model's name in the file's
    label: str  # of its button
    suits: Callable[[Model], bool]  # It is asked whenever the Export tab is drawn, so it must be quick.
    write: Callable[[ExportRequest], bytes | str]
    explanation: str = ""  # in Markdown, for the caption below the buttons
    is_per_tree: bool = False  # whether a model with a tree for each class has a file for each


@dataclass(frozen=True)
class ExportFile:
    """One file of one model, which is written only when it is asked for."""

    ending: str
    format: ExportFormat
    request: ExportRequest

    def content(self) -> bytes:
        content = self.format.write(self.request)
        return content.encode() if isinstance(content, str) else content


def _write_raw_query(request: ExportRequest) -> str:
    from ndt_core.exports.sql.raw import raw_sql  # No page should wait for sqlglot to load.

    return raw_sql(request.model, request.explain)


def _write_typed_query(request: ExportRequest) -> str:
    from ndt_core.exports.sql.typed import typed_sql

    return typed_sql(request.model, request.dialect)


def _write_rules_file(request: ExportRequest) -> str:
    if _is_rate_sheet(request.model):
        return sheet_text(as_typed(request.model), request.model.encoder)
    fewest = request.model.identity.name == POLICY or request.model.description.is_checklist
    return rules_text(request.model, fewest)


def _caption_of_tree(request: ExportRequest) -> str:
    model = request.model
    if len(model.description.trees) > 1:
        return f"{model.classes[request.tree]} against the rest. {legend(model)}"
    return legend(model)


def _is_card(model: Model) -> bool:
    return model.description.layout == "card"


def _is_rate_sheet(model: Model) -> bool:
    return model.description.layout == "rate_sheet"


def _has_trees(model: Model) -> bool:
    return bool(model.description.trees)


RAW_QUERY = ExportFormat(
    ".sql",
    "SQL",
    suits=lambda model: not model.description.is_opaque,
    write=_write_raw_query,
    explanation=(
        "The SQL is one SELECT over a table named `data`, for SQLite, DuckDB or PostgreSQL. It needs numbers with a "
        "decimal point and dates such as 2024-01-31, and gives NULL where it cannot be sure."
    ),
)
TYPED_QUERY = ExportFormat(
    "_typed.sql",
    "Warehouse query",
    suits=has_typed_sql,
    write=_write_typed_query,
    explanation="The warehouse query is a shorter one, with reasons, for columns that have their proper types.",
)
FORMATS = [
    ExportFormat(
        ".json",
        "JSON",
        suits=lambda model: True,
        write=lambda request: request.model.to_json(),
        explanation="The JSON holds the model with its preprocessing, for `tree-or-not predict` and `load_model`.",
    ),
    RAW_QUERY,
    TYPED_QUERY,
    ExportFormat(
        ".txt",
        "Rules as text",
        suits=lambda model: model.description.is_readable,
        write=lambda request: request.model.rules(),
    ),
    ExportFormat(".html", "Scorecard (HTML)", suits=_is_card, write=lambda request: card_page(request.candidate)),
    ExportFormat(
        ".html", "Rate sheet (HTML)", suits=_is_rate_sheet, write=lambda request: rate_sheet_page(request.model)
    ),
    ExportFormat(
        ".xlsx",
        "Calculator (Excel)",
        suits=has_calculator,
        write=lambda request: calculator_workbook(request.model),
        explanation="The calculator is a form with live formulas, for Excel, LibreOffice or Google Sheets.",
    ),
    ExportFormat(
        ".rules", "Rules file, to edit", suits=lambda model: model.description.is_for_paper, write=_write_rules_file
    ),
    ExportFormat(
        ".svg",
        "SVG",
        suits=_has_trees,
        write=lambda request: tree_svg(boxes(request.candidate, request.tree), _caption_of_tree(request)),
        is_per_tree=True,
    ),
    ExportFormat(
        ".png",
        "PNG",
        suits=_has_trees,
        write=lambda request: tree_png(boxes(request.candidate, request.tree), _caption_of_tree(request)),
        is_per_tree=True,
    ),
]


def model_files(
    candidate: Candidate, only: int | None = None, explain: bool = False, dialect: SqlDialect = STANDARD
) -> list[ExportFile]:
    """Return a model's files in every format that suits it. `only` leaves out the trees of the other classes."""
    files = []
    n_trees = len(candidate.model.description.trees)
    for file_format in FORMATS:
        if not file_format.suits(candidate.model):
            continue
        if not file_format.is_per_tree or n_trees <= 1:
            files.append(ExportFile(file_format.ending, file_format, ExportRequest(candidate, 0, explain, dialect)))
            continue
        for tree in range(n_trees) if only is None else [only]:
            # Classes go by their place in the model's `classes`, since a label can be any text.
            ending = f"_class_{tree + 1}{file_format.ending}"
            files.append(ExportFile(ending, file_format, ExportRequest(candidate, tree, explain, dialect)))
    return files


def files_by_ending(
    candidate: Candidate, only: int | None = None, explain: bool = False, dialect: SqlDialect = STANDARD
) -> dict[str, Callable[[], bytes]]:
    """Return a function that writes each of `model_files`, by what follows the model's name in the file's."""
    return {file.ending: file.content for file in model_files(candidate, only, explain, dialect)}


def _ending_pattern(file_format: ExportFormat) -> str:
    """Return a pattern for a format's endings, also as they are when a file goes beside the analyst's own."""
    before_point, _, extension = file_format.ending.rpartition(".")
    pattern = rf"{re.escape(before_point)}(\.new\d*)?\.{re.escape(extension)}"
    if file_format.is_per_tree:
        return rf"(_class_\d+)?{pattern}"
    return pattern


def export_paths(folder: Path, names: Iterable[str], others: Iterable[Path]) -> list[Path]:
    """Return where the files of these models may go, as far as that can be told before they are fitted.

    Every model has its JSON. Any further file counts if it is there already, or if one of `others` has its name.
    """
    model_names = list(names)
    any_model = "|".join(map(re.escape, model_names))
    any_ending = "|".join(map(_ending_pattern, FORMATS))
    pattern = re.compile(f"({any_model})({any_ending})", re.IGNORECASE)

    file_names = [f"{name}.json" for name in model_names]
    real_others = [Path(os.path.realpath(path)) for path in others]
    for path in (*folder.glob("*"), *real_others):
        if pattern.fullmatch(path.name):
            file_names.append(path.name)
    return [folder / name for name in dict.fromkeys(file_names)]


def curves_path(scores: Path) -> Path | None:
    """Return the place of the second file that scores in CSV need, for the curves. A workbook holds both."""
    if scores.suffix.lower() == ".xlsx":
        return None
    if scores.suffix.lower() != ".csv":
        raise InputError("Scores are written as Excel or CSV. End the name given to --scores in .xlsx or .csv.")
    return scores.with_name(f"{scores.stem}_curves.csv")
