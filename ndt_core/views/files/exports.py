"""The files in which models and scores leave."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from ndt_core.errors import InputError
from ndt_core.exports.sql.statement import model_sql
from ndt_core.exports.sql.typed import has_typed_sql, typed_sql
from ndt_core.models.rules_file.writing import rules_text
from ndt_core.study.final.refitter import FinalModel
from ndt_core.study.plan import POLICY
from ndt_core.views.models.card import card_page
from ndt_core.views.trees.diagram import boxes, legend
from ndt_core.views.trees.drawing import tree_png, tree_svg

Makers = dict[str, Callable[[], bytes]]  # how to make each file, when it is asked for
# All that `files_by_ending` may give.
_ENDINGS = r"(_class_\d+|_typed)?(\.new\d*)?(\.json|\.sql|\.txt|\.rules|\.svg|\.png|(_scorecard)?\.html)"


def _tree_files(final: FinalModel, which: int) -> Makers:
    """Classes go by their place in the model's `classes`, since a label can be any text."""
    model, several = final.model, len(final.model.description.trees) > 1
    stem = f"_class_{which + 1}" * several

    def caption() -> str:
        return f"{f'{model.classes[which]} against the rest. ' if several else ''}{legend(model)}"

    files: Makers = {
        f"{stem}.svg": lambda: tree_svg(boxes(final, which), caption()).encode(),
        f"{stem}.png": lambda: tree_png(boxes(final, which), caption()),
    }
    return files


def files_by_ending(final: FinalModel, only: int | None = None, explain: bool = False) -> Makers:
    """A model's files, by what follows its name in theirs.

    `only` leaves out the trees of the other classes. `explain` adds the probability and the rule to the SQL.
    """
    model = final.model
    files: Makers = {".json": lambda: model.to_json().encode()}
    if model.form.has_sql:
        files[".sql"] = lambda: model_sql(model, explain).encode()
    if has_typed_sql(model):
        files["_typed.sql"] = lambda: typed_sql(model).encode()
    if model.description.is_readable:
        files[".txt"] = lambda: model.rules().encode()
    if model.description.layout == "card":
        files[".html"] = lambda: card_page(final).encode()
        files[".rules"] = lambda: rules_text(model, fewest=model.identity.name == POLICY).encode()
    for which in range(len(model.description.trees)):
        if only in (None, which):
            files |= _tree_files(final, which)
    return files


def export_paths(folder: Path, names: Iterable[str], others: Iterable[Path]) -> list[Path]:
    """Where the files of these models may go, as far as that can be told before they are fitted.

    Every model has its JSON. Any further file counts if it is there already, or if one of `others` has its name.
    """
    stems, nearby = list(names), [Path(os.path.realpath(path)) for path in others]
    pattern = re.compile(f"({'|'.join(map(re.escape, stems))}){_ENDINGS}", re.IGNORECASE)
    taken = [path.name for path in (*folder.glob("*"), *nearby) if pattern.fullmatch(path.name)]
    return [folder / name for name in dict.fromkeys([*(f"{stem}.json" for stem in stems), *taken])]


def curves_path(scores: Path) -> Path | None:
    """Return the place of the second file that scores in CSV need, for the curves. A workbook holds both."""
    if scores.suffix.lower() == ".xlsx":
        return None
    if scores.suffix.lower() != ".csv":
        raise InputError("Scores are written as Excel or CSV. End the name given to --scores in .xlsx or .csv.")
    return scores.with_name(f"{scores.stem}_curves.csv")
