import hashlib
import html
import io
import json
import re
import shlex
from contextlib import closing

import pandas as pd
import pytest

from ndt_core import analyze, load_model, read_table
from ndt_core.cli import main
from ndt_core.runs.execution import foreground
from ndt_core.runs.store import Store
from tests import support
from tests.support import call_command, run_command


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    support.messy(300, classes=3).to_csv("my table.csv", index=False, sep="\t")
    return tmp_path / "my table.csv"


def test_inspect(file):
    found = json.loads(call_command("inspect", file, "--target", "y", "--json").stdout)
    assert (found["rows"], sum(found["classes"].values())) == (300, 300)
    assert [column["kind"] for column in found["columns"]][:4] == ["numeric", "numeric", "categorical", "date"]
    assert found["columns"][0]["missing"] == support.messy(300, classes=3).iloc[:, 0].isna().sum()
    ascii_only = run_command("inspect", file, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert "300 rows, 6 columns" in ascii_only.stdout


def test_run_export_predict_and_the_reports_own_command(file, tmp_path):
    flags = ["--target", "y", "--repeats", "3", "--drop", "member", "--margin", "0.05", "--separator", "tab"]
    flags += ["--order", "member=No,Yes", "--missing-in", "o'count=99"]
    outputs = [
        "--report",
        "r.html",
        "--export",
        "out",
        "--scores",
        "s.csv",
        "--scores",
        "s.xlsx",
        "--run-file",
        "r.zip",
    ]
    done = call_command("run", file, *flags, *outputs, "--kind", "o'count=numeric", "--json")
    found = json.loads(done.stdout)
    frame = read_table(file, order={"member": ["No", "Yes"]}, missing_in={"o'count": ["99"]})
    assert found == analyze(frame, "y", repeats=3, drop=["member"], margin=0.05).summary()
    assert all(
        re.fullmatch(r"Forecast: .*|\d of \d (repetitions done|models exported)", line)
        for line in done.stderr.splitlines()
    )
    assert re.search(r"(\d) of \1 models exported\n$", done.stderr)
    assert len(pd.read_csv("s.csv")) == 30
    names = {path.name for path in (tmp_path / "out").iterdir()}
    assert {
        "tree.sql",
        "tree.svg",
        "adtree.json",
        "sparse_adtree.sql",
        "sparse_adtree_class_3.png",
        "ndt.json",
        "logistic.json",
        "tuned_tree.sql",
    } <= names

    report = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert hashlib.sha256(file.read_bytes()).hexdigest() in report
    again = shlex.split(html.unescape(re.search("<pre>(tree-or-not.*?)</pre>", report)[1]))
    assert json.loads(call_command(*again[1:], "--json", TREE_OR_NOT_HOME=str(tmp_path / "other")).stdout) == found
    assert call_command(*again[1:]).stdout.startswith(found["verdict"]["headline"])

    scored = pd.read_csv(io.StringIO(call_command("predict", "out/sparse_adtree.json", file).stdout))
    expected = load_model("out/sparse_adtree.json").predict(support.messy(300, classes=3))
    assert scored["prediction"].tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (bytes(range(256)) * 9, "binary|not text|table"),
        (b"x,y\n" + b"".join(b"%d.5,a\n" % n for n in range(30)), "one class|only"),
        (b"x,y\n" + b"".join(b"%d.5,%d.25\n" % (n, n * n) for n in range(15)), "rows"),
        (b"x,y\n" + b"1,a\n2,b\n" * 20 + b"3,lonely\n", "lonely"),
        (b"x,y\n" + b"1,a\n1,b\n" * 20, "No usable column"),
    ],
    ids=["empty", "binary", "one class", "few numbers", "small class", "no column"],
)
def test_bad_input_exits_2_with_one_plain_message(tmp_path, content, words, monkeypatch, capsys):
    (tmp_path / "bad.csv").write_bytes(content)
    monkeypatch.setattr("sys.argv", ["tree-or-not", "run", str(tmp_path / "bad.csv"), "--target", "y"])
    with pytest.raises(SystemExit) as ended:
        main()
    printed = capsys.readouterr()
    assert (ended.value.code, printed.out, printed.err.count("\n")) == (2, "", 1)
    assert re.search(words, printed.err)


def test_the_same_command_is_answered_from_the_store_until_anything_changes(file, monkeypatch):
    command = ("run", file, "--target", "y", "--repeats", "2", "--depth", "2", "--sweep-only")
    first, asked, run_here = call_command(*command).stdout, [], foreground.run_here
    monkeypatch.setattr(foreground, "run_here", lambda *given: asked.append(1) or run_here(*given))
    assert (call_command(*command).stdout, asked) == (first, [])
    call_command(*command, "--json")
    call_command(*command, "--scores", "s.csv")
    assert not asked
    call_command(*command, "--margin", "0.1")
    call_command(*command, "--missing", "Yes")
    call_command(*command, TREE_OR_NOT_SAMPLE_ROWS="200")
    with closing((store := Store()).database):
        for run in store.owned_by("command line"):
            store.delete(run, "command line")
    assert call_command(*command).stdout == first
    support.messy(300, classes=3, seed=1).to_csv(file, index=False, sep="\t")
    assert call_command(*command).stdout != first
    assert len(asked) == 5
