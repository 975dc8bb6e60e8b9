"""No output of a command lands on one of its inputs or on another output, and all are checked before the work."""

import hashlib
import json
import os
import shutil
import subprocess
from pathlib import Path
from unittest import mock

import pytest

from ndt_core.models.registry import FAMILIES
from ndt_core.views.files.exports import export_paths
from tests import support

READ, TWICE, UNWRITABLE = "one of the files to read", "another of the outputs", "Cannot write"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The table under several names, and a model that can score it."""
    (work := tmp_path / "work").mkdir()
    monkeypatch.chdir(work)
    monkeypatch.setenv("HOME", str(work))
    Path("out").mkdir()
    for name in ("mine.csv", "s_curves.csv", "out/tree.txt"):
        shutil.copy(support.ROOT / "sample_data/penguins.csv", name)
    shutil.copy(support.ROOT / "tests/stored/v2/tree.json", "model.json")
    Path("link.csv").symlink_to("mine.csv")
    Path("hard.csv").hardlink_to("mine.csv")
    Path("linked").mkdir()
    Path("linked/adtree_class_2.svg").symlink_to("../mine.csv")
    Path("here").symlink_to(".")
    return work


def contents(folder):
    return {Path(top, name): Path(top, name).read_bytes() for top, _, names in os.walk(folder) for name in names}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("run mine.csv --scores mine.csv", READ),
        ("run mine.csv --report ./out/../mine.csv", READ),
        ("run mine.csv --run-file link.csv", READ),
        ("run link.csv --scores hard.csv", READ),
        ("run ~/mine.csv --scores mine.csv", READ),
        ("run s_curves.csv --scores s.csv", READ),
        ("run out/tree.txt --export out", READ),
        ("run mine.csv --export linked", READ),
        ("run mine.csv --report a --run-file here/a", TWICE),
        ("run mine.csv --scores t.csv --scores t_curves.csv", TWICE),
        ("run mine.csv --export new --report new/scorecard.html", TWICE),
        ("run mine.csv --export new --report new", TWICE),
        ("run mine.csv --report new/r.html --run-file new", TWICE),
        ("run mine.csv --report out", UNWRITABLE),
        ("run mine.csv --export mine.csv", UNWRITABLE),
        ("run mine.csv --scores mine.csv/s.csv", UNWRITABLE),
        ("run mine.csv --run-file /proc/run.zip", UNWRITABLE),
        (f"run mine.csv --report {'long' * 80}.html", UNWRITABLE),
        ("predict model.json mine.csv --output link.csv", READ),
        ("predict model.json mine.csv --output model.json", READ),
        ("predict model.json absent.csv --output out", UNWRITABLE),
        ("evaluate model.json mine.csv --report hard.csv", READ),
        ("evaluate model.json absent.csv --report /proc/r.html", UNWRITABLE),
    ],
    ids=lambda text: text[:70],
)
def test_a_bad_output_is_refused_before_any_work(folder, home, command, cause):
    before = contents(folder)
    done = support.call_command(*command.split(), *["--target", "species"] * command.startswith("run"))
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert contents(folder) == before
    assert not (home / "runs.sqlite").exists()


def test_the_store_of_runs_is_an_input_too(home):
    home.mkdir()
    (store := home / "runs.sqlite").write_bytes(b"runs")
    done = support.call_command("run", "mine.csv", "--target", "species", "--run-file", store)
    assert (READ in done.stderr, store.read_bytes()) == (True, b"runs")


@pytest.mark.parametrize(
    ("command", "sent_to", "cause"),
    [
        ("predict model.json mine.csv", "mine.csv", READ),
        ("evaluate model.json mine.csv --report r.html", "r.html", TWICE),
    ],
)
def test_standard_output_is_an_output_too(command, sent_to, cause):
    with Path(sent_to).open("ab") as stream:
        size = stream.tell()
        done = subprocess.run([support.COMMAND, *command.split()], stdout=stream, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, cause in done.stderr, Path(sent_to).stat().st_size) == (2, True, size)


def test_outputs_may_share_a_folder_with_each_other_and_with_the_table():
    flags = "--target species --depth 1 --repeats 1 --sweep-only --export . --scores t.csv --run-file /dev/null"
    for _ in range(2):  # the second time they replace those of the first
        assert support.call_command("run", "mine.csv", *flags.split()).returncode == 0
    assert {"tree.json", "t.csv", "t_curves.csv"} <= {path.name for path in Path().iterdir()}


def test_every_exported_file_is_foreseen(odd_result):
    written = [Path("new", each) for each in support.model_files(odd_result)]
    assert set(written) <= set(export_paths(Path("new"), ["readable", *FAMILIES], written))


def export(*flags):
    command = "run mine.csv --target species --depth 1 --repeats 1 --export m"
    return support.call_command(*command.split(), *flags)


def names_in(folder):
    return {path.name for path in Path(folder).iterdir()}


def test_a_second_export_replaces_and_removes_only_its_own_unchanged_files():
    Path("card.rules").write_text("bill_length_mm < 42: ?\n")
    assert export("--edit", "card.rules").returncode == 0
    first = contents("m")
    assert {"edited.json", "edited.rules", "edited.txt"} <= names_in("m")
    mine = dict.fromkeys(("scorecard.rules", "edited.txt", "notes.txt", "readable.sql"), b"# mine\n")
    for name, data in mine.items():
        Path("m", name).write_bytes(data)

    second = export("--seed", "1")
    assert (second.returncode, 'This run\'s is "scorecard.new.rules"' in second.stderr) == (0, True), second.stderr
    assert {name: Path("m", name).read_bytes() for name in mine} == mine
    assert {name for name in names_in("m") if name.startswith("edited")} == {"edited.txt"}
    assert Path("m/scorecard.json").read_bytes() != first[Path("m/scorecard.json")]
    assert export("--seed", "1", "--export", "fresh").returncode == 0
    assert Path("m/scorecard.new.rules").read_bytes() == Path("fresh/scorecard.rules").read_bytes()

    Path("m/scorecard.rules").unlink()
    assert export("--seed", "1").returncode == 0
    assert "scorecard.new.rules" not in names_in("m")


def test_a_rules_file_that_was_given_stays_though_it_is_ours():
    assert export().returncode == 0
    given = Path("m/scorecard.rules").read_bytes()
    assert export("--seed", "1", "--policy", "m/scorecard.rules").returncode == 0
    assert Path("m/scorecard.rules").read_bytes() == given


def test_a_model_whose_json_is_not_ours_is_not_exported_and_the_command_fails():
    Path("m").mkdir()
    Path("m/tree.json").write_text("{}")
    done = export()
    assert (done.returncode, "Every contender" in done.stdout, "tree.json" in done.stderr) == (2, True, True)
    assert (Path("m/tree.json").read_text(), "tree.sql" in names_in("m")) == ("{}", False)
    assert "scorecard.json" in names_in("m")


def test_a_manifest_removes_nothing_outside_its_folder_and_another_programs_is_kept():
    Path("m").mkdir()
    Path("m/manifest.json").write_text('{"name": "my web app"}')
    assert (export().returncode, names_in("m")) == (2, {"manifest.json"})
    files = {"../s_curves.csv": hashlib.sha256(Path("s_curves.csv").read_bytes()).hexdigest()}
    Path("m/manifest.json").write_text(json.dumps({"format": "tree-or-not manifest", "version": 1, "files": files}))
    assert (export("--sweep-only").returncode, Path("s_curves.csv").exists()) == (0, True)


@pytest.mark.parametrize(
    ("command", "unnamed"),
    [
        ("run mine.csv --target species --depth 1 --repeats 1 --sweep-only --scores t.csv", "t_curves.csv"),
        ("predict model.json mine.csv --output budget.xls", "budget.xlsx"),
    ],
)
def test_a_file_that_was_not_named_is_replaced_only_while_it_is_ours(command, unnamed):
    for _ in range(2):
        assert support.call_command(*command.split()).returncode == 0
    Path(unnamed).write_bytes(b"mine")
    done = support.call_command(*command.split())
    assert (done.returncode, "which you did not name" in done.stderr, Path(unnamed).read_bytes()) == (2, True, b"mine")


def test_an_output_that_fails_costs_neither_the_answer_nor_the_others(monkeypatch):
    for maker in ("brief.brief_html", "exports.tree_png"):
        monkeypatch.setattr(f"ndt_core.views.files.{maker}", mock.Mock(side_effect=IndexError))
    done = export("--brief", "b.html", "--scores", "t.xlsx", "--json")
    assert (done.returncode, json.loads(done.stdout)["target"]) == (2, "species")
    assert '"b.html" is not written' in done.stderr and "Traceback" not in done.stderr
    assert ({"tree.svg", "tree.png"} & names_in("m"), Path("t.xlsx").exists()) == ({"tree.svg"}, True)


def test_an_edited_file_stays_the_analysts_even_where_an_export_would_write_the_same():
    Path("mine.rules").write_text("bill_length_mm < 42: 3 for Adelie\n")
    assert export("--policy", "mine.rules").returncode == 0
    edited = Path("m/policy.rules").read_text().replace("42", "43")
    Path("m/policy.rules").write_text(edited)
    assert (export("--policy", "m/policy.rules").returncode, export().returncode) == (0, 0)
    assert (Path("m/policy.rules").read_text(), Path("m/policy.json").exists()) == (edited, False)
