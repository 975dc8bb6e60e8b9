import json

import pytest
from typer.testing import CliRunner

from ndt_core.cli import app
from ndt_core.errors import InputError


@pytest.fixture
def inspect(tmp_path):
    rows = [f"'{['a, b', 'c', 'd'][row % 3]}',{row % 9 or -99},{row * 37 % 101}.5" for row in range(60)]
    (path := tmp_path / "table.csv").write_text("\n".join(["stage,a=b,price", *rows]))
    return lambda *flags: CliRunner().invoke(app, ["inspect", str(path), "--quote", "'", "--target", "price", *flags])


def test_inspect_takes_a_numeric_target_and_repairs_gap_codes(inspect):
    found = json.loads(inspect("--json").stdout)
    assert (found["target"], found["classes"]) == ("price", {})
    assert list(found["columns"][0]) == ["name", "kind", "missing", "reason", "used"]
    assert [repair["kind"] for repair in found["repairs"] if 'has "-99"' in repair["text"]] == ["gap codes"]


def test_an_order_and_a_gap_code_for_one_column(inspect):
    text = inspect("--order", 'stage=d,"a, b", c', "--missing-in", '"a=b"=-99').stdout
    assert "d < a, b < c" in text
    assert "1 to 8" in text
    assert isinstance(inspect("--order", "stage").exception, InputError)
