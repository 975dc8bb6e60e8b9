"""Rare levels and people's names are planted everywhere, and none may turn up in any output or on a guest's page."""

import re
from itertools import permutations

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from ndt_core.runs.access import RunHandle
from ndt_core.runs.run_file import read_run_file, write_run_file
from ndt_core.views.files.brief import brief_html
from ndt_core.views.files.report import report_html
from tests.support import call_command
from tests.ui.driver import visit
from tests.ui.test_guests_see_no_cell import unpacked

N_ROWS = 500
SECRET = re.compile("zqx|Schmidt|Krawiec|987 or more", re.IGNORECASE)
POLICY = "team is east: 1\nrep is Tom Baker: 1\nage is 18-39: 1\n"


def write_planted(path, is_number):
    """Write an SPSS file, which can also declare labels. Every rare level has nine rows, and tells the target."""
    random = np.random.default_rng(0)
    signal = random.normal(size=N_ROWS)

    def plant(common, *rare):
        cells = random.choice(np.array(common, dtype=object), N_ROWS)
        signal[cells == common[0]] += 2
        for level, rows in zip(rare, random.permutation(N_ROWS)[: 9 * len(rare)].reshape(-1, 9), strict=True):
            cells[rows] = level
            signal[rows] += 6
        return cells

    lists = [", ".join(items) for n in (1, 2) for items in permutations(["saw", "axe", "file"], n)]
    frame = pd.DataFrame(
        {
            "team": plant(["east", "north", "south"], "zqx team"),
            "lone": plant(["usual"], "zqx lone"),
            "town": plant([f"town {n}" for n in range(15)], *(f"zqx town {n}" for n in range(30))),
            "age": plant(["18-39", "40-59", "60-986"], "987 or more"),
            "rank": plant(["clerk", "chief"], "zqx rank"),
            "tools": plant(lists, "saw, zqx tool"),
            "coded": plant([1, 2, 3], 4).astype(float),
            "rep": random.choice(["Anna Schmidt", "Peter Krawiec", "Tom Baker"], N_ROWS),
            "amount": random.normal(size=N_ROWS),
        }
    )
    signal += frame["amount"].to_numpy()
    frame["y"] = signal if is_number else np.where(signal > np.median(signal), "high", "low")
    labels = {"coded": {1: "red", 2: "amber", 3: "blue", 4: "zqx label", 5: "zqx unused"}}
    pyreadstat.write_sav(frame, str(path), variable_value_labels=labels)


def draw_boundaries(app, title):
    """Open the fold of boundaries, over a column of many rare levels and one of a single common level."""
    app.session_state[f"fold {title} over two columns"] = True
    boxes = {box.label: box for box in app.run().selectbox}
    boxes["Across"].select("town")
    boxes["Up"].select("lone")
    app.session_state[f"fold {title} over two columns"] = True
    assert "held at their median" in " ".join(caption.value for caption in app.run().caption)


@pytest.mark.parametrize("is_number", [False, True])
def test_no_output_and_no_guest_gets_one(app_store, tmp_path, is_number):
    table = tmp_path / "planted.sav"
    write_planted(table, is_number)
    (tmp_path / "policy.rules").write_text(POLICY)
    (tmp_path / "edit.rules").write_text("team is east: ?\ncoded is red: ?\nage is 18-39: ?\n")
    out = tmp_path / "out"
    out.mkdir()
    flags = ["--target", "y", "--repeats", 2, "--depth", 4, "--drop", "rep", "--use", "town", "--json"]
    flags += ["--policy", tmp_path / "policy.rules", "--edit", tmp_path / "edit.rules"]
    flags += ["--order", "rank=clerk,chief,zqx rank"]
    flags += ["--by", "rep", "--by", "town", "--by", "age"]
    flags += ["--export", out / "models", "--report", out / "report.html", "--brief", out / "brief.html"]
    flags += ["--scores", out / "scores.xlsx", "--run-file", tmp_path / "whole.run"]
    done = call_command("run", table, *flags)
    assert done.returncode == 0, done.stderr
    evaluated = call_command("evaluate", out / "models" / "scorecard.json", table, "--by", "rep", "--json")
    assert "Person 1" in done.stdout
    assert "Person 1" in evaluated.stdout
    assert "Schmidt" not in evaluated.stdout

    given = {path.name: path.read_bytes() for path in out.rglob("*.*") if path.suffix != ".png"}
    assert "Tom Baker" in unpacked(given["policy.json"])  # The analyst typed that name.
    assert "rank=clerk,chief,(others)" in unpacked(given["report.html"])
    assert "60-986" in unpacked(given["edited.json"])

    stored = read_run_file((tmp_path / "whole.run").read_bytes())
    run = app_store.import_run(stored.result, stored.parquet, "Planted", "ann")
    seen = RunHandle(app_store, run.link, "guest").result(0.02)
    given["guest's run file"] = write_run_file("Planted", seen, None)
    given["guest's report"] = report_html(seen, "Planted")
    given["guest's brief"] = brief_html(seen)
    pages = [("results", "tree", "")]
    pages += [(page, name, "") for page in ("trees", "predict") for name in seen.decision.offered]
    pages.append(("predict", "scorecard", "Groups"))
    for page, model, tab in pages:
        app = visit(page, "guest", run=run.link, model=model, tab=tab)
        if page == "results":
            draw_boundaries(app, "Surfaces" if is_number else "Boundaries")
        assert not app.exception
        given[f"{page} {model} {tab}"] = " ".join(str(item.proto) for item in app.main if item.proto is not None)

    for name, data in given.items():
        # A report's script and pictures are long runs of letters, in which any three may occur.
        text = re.sub(r"[A-Za-z0-9+/]{200,}", "", unpacked(data))
        assert not SECRET.search(text), name
