"""What release 0.4 stored of four runs that between them use its new choices still opens whole.

`goal` has a repair, a formula, a filter, money by row, a zone for review, a policy, an edit, a checklist and words.
`scaled` has a scale, a shape, a test file and suggestions. `number` has a rate sheet and stopped early, and `rate` has
an exposure. Beside each model is what `predict` made of `rows.csv`.
"""

import io
import json
from pathlib import Path

import pandas as pd
import pytest

from ndt_core.runs.access import RunHandle
from ndt_core.runs.run_file import read_run_file
from ndt_core.views.files.brief import brief_html
from ndt_core.views.files.report import report_html
from tests import support

FOLDERS = sorted(file.parent for file in Path(__file__).parent.glob("v4/*/run.zip"))
RULES_FILES = sorted(Path(__file__).parent.glob("v4/*/*.rules"))
SENTENCES = ("text", "headline", "notices", "why")  # which a later release may word otherwise


def assert_holds(found, written):
    """Check that a summary has all that was written. A later release may add keys."""
    if isinstance(written, dict):
        for key in written.keys() - SENTENCES:
            assert_holds(found[key], written[key])
    elif isinstance(written, list):
        for found_item, written_item in zip(found, written, strict=True):
            assert_holds(found_item, written_item)
    else:
        assert found == pytest.approx(written)


def assert_scores_as(model_file, written_file, columns=None):
    written = pd.read_csv(written_file, usecols=columns)
    done = support.call_command("predict", model_file, written_file.with_name("rows.csv"))
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(done.stdout))[written.columns], written)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: path.name)
def test_the_run_file_and_its_models_give_what_they_gave(folder, tmp_path):
    result = read_run_file((folder / "run.zip").read_bytes()).result
    written = json.loads((folder / "summary.json").read_text(encoding="utf-8"))
    assert_holds(json.loads(json.dumps(result.summary())), written)
    assert written["target"] in report_html(result, "Old") and "reproduce" in brief_html(result)

    scored_files = [file for file in folder.glob("*.csv") if file.stem != "rows"]
    assert len(scored_files) > 5
    for file in scored_files:
        assert_scores_as(file.with_suffix(".json"), file)
        result.model(file.stem).save(tmp_path / "model.json")
        assert_scores_as(tmp_path / "model.json", file)


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
@pytest.mark.parametrize("file", RULES_FILES, ids=lambda path: "-".join(path.parts[-2:]))
def test_a_rules_file_reads_back_as_its_model(store, file, tmp_path):
    found = read_run_file(file.with_name("run.zip").read_bytes())
    run = store.import_run(found.result, found.parquet, "Old", "ann", found.test_parquet)
    handle = RunHandle(store, run.link, "ann")
    text = file.read_text(encoding="utf-8")
    if file.stem == "rate_sheet":
        handle.set_choices(edit=text)
        model = handle.result(0.02).model("edited")
    else:
        handle.set_choices(policy=text)
        model = handle.result(0.02).model("policy")
    model.save(tmp_path / "model.json")
    assert_scores_as(tmp_path / "model.json", file.with_suffix(".csv"), ["prediction"])
