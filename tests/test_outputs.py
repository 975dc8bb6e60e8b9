"""No output of a command lands on one of its inputs or on another output, and all are checked before the work."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from ndt_core.models.registry import FAMILIES
from ndt_core.views.files.exports import export_paths, model_files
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
        ("run mine.csv --export new --report new/adtree_scorecard.html", TWICE),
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
    written = [Path("new", each) for each in model_files(odd_result)]
    assert set(written) <= set(export_paths(Path("new"), ["readable", *FAMILIES], written))
