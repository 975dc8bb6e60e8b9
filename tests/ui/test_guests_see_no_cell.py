"""Every cell of a table is planted, and none may turn up in anything that a guest is given."""

import io
import re
import zipfile

import numpy as np
import pandas as pd
import pytest

from ndt_core import analyze
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs.access import RunHandle
from ndt_core.runs.run_file import write_run_file
from ndt_core.tables.storage import table_bytes
from ndt_core.views.files.brief import brief_html
from ndt_core.views.files.report import report_html
from ndt_core.views.files.result_sheets import workbook
from tests.support import model_files
from tests.ui.driver import visit


def planted(is_number):
    """Each number has nine digits that no sum or rounding would give again. The best paid have gaps for company."""
    random = np.random.default_rng(0)
    salary, bonus, noise = random.uniform(20_000, 90_000, (3, 401)).round(4)
    team = np.array([*random.choice(["north", "south", "east"], 398), "Zebulon", "Quixote", "Xanthippe"])
    missing = random.random(401) < 0.15
    value = (np.where(missing, 95_000, salary) + 0.6 * bonus + 20_000 * (team == "east") + 0.1 * noise).round(4)
    frame = pd.DataFrame({"salary": np.where(missing, np.nan, salary), "bonus": bonus, "team": team})
    return frame.assign(y=value if is_number else np.where(value > np.median(value), "high", "low"))


def unpacked(data):
    if isinstance(data, str) or not data.startswith(b"PK"):
        return data if isinstance(data, str) else data.decode(errors="ignore")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return " ".join(unpacked(archive.read(name)) for name in archive.namelist())


@pytest.mark.parametrize("is_number", [False, True])
def test_no_file_and_no_page_holds_one(app_store, is_number):
    frame = planted(is_number)
    own = {
        "policy": "team is east and salary > 50000\n",
        "edit": "team is east: ?\nsalary > 50000: ?\n",
        "by": ["team", "bonus"],
    }
    result = analyze(frame, "y", depth=4, repeats=2, **own)
    run = app_store.import_run(result, table_bytes(table_from_frame(frame)), "Pay", "ann")
    seen = RunHandle(app_store, run.link, "guest").result(0.02)
    given = {name: make() for name, make in model_files(seen).items() if not name.endswith(".png")}
    given |= {"run": write_run_file("Pay", seen, None), "workbook": workbook(seen), "brief": brief_html(seen)}
    given["report"] = report_html(seen, "Pay")
    names = seen.decision.offered
    for page, model in [("results", "tree"), *((page, name) for page in ("trees", "predict") for name in names)]:
        app = visit(page, "guest", run=run.link, model=model)
        if page == "results":
            app.session_state["fold Boundaries over two columns"] = app.session_state[
                "fold Surfaces over two columns"
            ] = True
        given[f"{page} {model}"] = " ".join(str(each.proto) for each in app.run().main if each.proto is not None)
    cells = frame.select_dtypes("number").stack().dropna().to_numpy()
    telling = set(cells[cells.round(1) != cells].round(4).tolist())
    for name, data in given.items():
        text = unpacked(data)
        numbers = np.array(re.findall(r"\d{5,6}\.\d{2,}", text.replace(",", "", -1) + " " + text), float)
        assert not telling.intersection(numbers[np.abs(numbers - numbers.round(4)) < 1e-7].round(4).tolist()), name
        assert not re.search("Zebulon|Quixote|Xanthippe", text), name
