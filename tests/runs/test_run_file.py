import io
import json
import zipfile
from functools import reduce
from operator import getitem

import pytest

from ndt_core import InputError, analyze
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs.run_file import read_run_file, write_run_file
from ndt_core.tables.storage import table_bytes
from tests import support


def with_entry(data, name, change):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as new:
        for entry in old.namelist():
            new.writestr(entry, change(old.read(entry)) if entry == name else old.read(entry))
    return out.getvalue()


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("about.json", lambda data: json.dumps(json.loads(data) | {"version": 99}), "Upgrade"),
        ("result.json", lambda data: json.dumps(json.loads(data) | {"cutoff": 1}), "does not know"),
        ("about.json", lambda data: "[]", "damaged"),
        ("result.json", lambda data: data[:-50], "damaged"),
        ("result.json", lambda data: data.replace(b'"repeats":', b'"repeats":1'), "damaged"),
        ("result.json", lambda data: data.replace(b'"name":"network"', b'"name":"../x"'), "damaged"),
        ("result.json", lambda data: data.replace(b'"lasting":{}', b'"lasting":{"a":"eJwDAAAAAAE="}'), "damaged"),
        ("result.json", lambda data: data.replace(b'"take":"', b'"take":"no '), "damaged"),
        ("result.json", lambda data: data.replace(b'"margin":0.02', b'"margin":"NaN"'), "damaged"),
        ("result.json", lambda data: data.replace(b'"parent":0', b'"parent":99'), "damaged"),
        ("result.json", lambda data: b" " * 3_000_000, "unpacks"),
        ("table.parquet", lambda data: data[:-9], "damaged"),
        ("table.parquet", lambda data: table_bytes(table_from_frame(support.plane())), "damaged"),
    ],
)
def test_a_bad_run_file_gets_a_plain_message(odd_result, monkeypatch, name, change, words):
    monkeypatch.setenv("TREE_OR_NOT_MAX_FILE_MB", "2")
    data = write_run_file("x", odd_result, table_from_frame(support.odd_names()))
    assert read_run_file(data).name == "x"
    with pytest.raises(InputError, match=words):
        read_run_file(with_entry(data, name, change))


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("plan settings protocol", "other"),
        ("plan settings task", "other"),
        ("records 0 outcomes tree questions", -1),
        ("records 0 outcomes tree path", [{"size": 1, "validation": "NaN", "test": 0}]),
        ("final candidates tree 0 held_out roc_auc", float("nan")),
        ("final candidates tree 0 consequences rows", 0),
        ("final candidates tree 0 consequences caught", -1),
        ("final candidates tree 0 consequences share_acted_on high", "Infinity"),
        ("final choices editing", {"step": 20, "earlier": [], "tries": 1}),
        ("final money_price rival", "nobody"),
        ("final policy", None),
        ("final edited tries", -1),
    ],
)
def test_a_strangers_run_file_is_held_to_limits(path, value):
    def change(data):
        content = json.loads(data)
        *parents, last = (int(key) if key.isdigit() else key for key in path.split())
        reduce(getitem, parents, content)[last] = value
        return json.dumps(content)

    data = (support.ROOT / "tests/stored/v3/goal/run.zip").read_bytes()
    with pytest.raises(InputError, match="damaged"):
        read_run_file(with_entry(data, "result.json", change))


def test_other_files_are_not_run_files():
    with pytest.raises(InputError, match="not a run file"):
        read_run_file(b"a,b\n1,2\n")


@pytest.mark.parametrize("direction", ["increasing", "decreasing"])
def test_a_run_whose_direction_passed_to_other_columns_opens_again(direction):
    frame = support.plane(300)
    frame = frame.assign(inches=frame["a"] / 2.54, rest=10 - frame["a"])
    result = analyze(frame, "y", depth=2, repeats=2, **{direction: ["a"]})
    assert [repair["kind"] for repair in result.summary()["repairs"]] == ["twin", "twin"]
    assert read_run_file(write_run_file("Twins", result, None)).result.summary() == result.summary()
