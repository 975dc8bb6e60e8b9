"""A goal may change the model to take, but not what the answer says of plain rules."""

import json

import numpy as np
import pandas as pd
import pytest

from ndt_core import InputError, analyze
from tests.support import ROOT, call_command


def test_a_goal_that_every_size_serves_alike_leaves_the_best_rules_on_offer():
    command = ["run", ROOT / "sample_data" / "loans_export.csv", *["--target", "outcome", "--repeats", "4", "--json"]]
    plain = json.loads(call_command(*command).stdout)
    verdict = json.loads(call_command(*command, *["--event", "good", "--gain", "5", "--cost", "1"]).stdout)["verdict"]
    assert verdict["readable"]["score"] >= plain["verdict"]["readable"]["score"]
    assert verdict["model"]["score"] > max(plain["scores"].values()) - verdict["margin"]


def test_a_capacity_of_less_than_one_row_is_refused_before_the_run():
    flags = "--target outcome --event good --capacity 0.0001"
    refused = call_command("run", ROOT / "sample_data" / "loans_export.csv", *flags.split())
    assert refused.returncode == 2
    assert "would act on no row" in refused.stderr
    assert "repetitions done" not in refused.stderr


def test_a_small_capacity_is_used_where_a_model_can_and_else_refused():
    random = np.random.default_rng(0)
    x = random.normal(size=800)
    frame = pd.DataFrame({"x": x, "y": np.where(x + random.normal(size=800) > 0, "bad", "good")})
    options = {"depth": 2, "repeats": 2, "event": "bad", "capacity": 0.003}
    assert 1 <= np.sum(analyze(frame, "y", **options).model().predict(frame) == "bad") <= 6
    with pytest.raises(InputError, match="share the highest probability"):
        analyze(frame.assign(x=np.where(x > 0, "high", "low")), "y", **options)
