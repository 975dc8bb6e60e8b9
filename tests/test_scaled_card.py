"""The lenders' scale: the printed points add up to the score, and the score gives the chance by the scale's formula."""

import io
import json
import math
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from ndt_core import analyze, load_model
from ndt_core.decision.choices import Choices, Editing
from ndt_core.decision.goal import Goal
from ndt_core.decision.own.pass_marks import pass_mark_of
from ndt_core.decision.scaling import on_scale
from ndt_core.errors import InputError
from ndt_core.exports.score_file import score_file
from ndt_core.exports.sql.raw import raw_sql
from ndt_core.models.description.bands import Bands
from ndt_core.models.description.score_scale import ScoreScale
from ndt_core.models.description.totals import printed_totals
from ndt_core.models.forms.card import Block, Card
from ndt_core.models.forms.scaled_card import scaled_card
from ndt_core.models.rules_file.editing import CardEditor
from ndt_core.models.rules_file.writing import rules_text
from ndt_core.reading.reader import table_from_frame
from ndt_core.tables.encoding.encoder import cells_of
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.views.files.brief import brief_html
from ndt_core.views.files.report import _model_sections
from ndt_core.views.models.card import card_html
from ndt_core.views.text.terminal import result_text
from tests import support
from tests.exports import warehouses
from tests.exports.test_typed_sql import fill, named_columns
from tests.study.applicants import analysed, applicants, choosing, steps
from tests.views import test_card as paper
from tests.views.fitting import acting, refitter_for

SCALE = "600:50:20"
GOAL = Goal("bad", gain=5, cost=1)
NEW_ROWS = applicants(300, seed=1).drop(columns="y")


def scored(model, frame=NEW_ROWS):
    return score_file(model, frame.to_csv(index=False).encode(), explain=True).added


def assert_on_scale(scores, chances, scale=SCALE):
    """A validator's check, from the three numbers alone."""
    score, odds, points_to_double = map(float, scale.split(":"))
    by_formula = score + points_to_double * np.log2((1 - chances) / chances / odds)
    np.testing.assert_allclose(by_formula, scores, atol=1e-4)


def assert_model_on_scale(model, scale=SCALE, bad="bad"):
    added = scored(model)
    assert added["score"].dtype.kind == "i"
    assert_on_scale(added["score"], added["event_probability"], scale)
    assert_on_scale(added["score"], model.predict_proba(NEW_ROWS)[:, model.classes.index(bad)], scale)


# The fitted card


@pytest.mark.parametrize("scale", [SCALE, "0:1:5", "-50.5:0.25:33.3", "10000:1000000:200"])
@pytest.mark.parametrize("event", [0, 1])
def test_a_reader_of_the_paper_gets_the_score_the_chance_and_the_action(scale, event):
    plain = acting(paper.fitted(2), event, 0.3)
    final = acting(on_scale(refitter_for(paper.customers(2000, 0)), plain, ScoreScale.parse(scale, event)), event, 0.3)
    card, found, added = paper.on_paper_and_scored(final)
    assert found[:, 0].tolist() == added["score"].tolist()
    assert_on_scale(added["score"], added["event_probability"], scale)

    is_flagged = added["prediction"] == final.model.classes[event]
    mark = paper.as_number(re.search(r"From (\S+) points? on, do not flag", card.find("p").text)[1])
    assert (added["score"] < mark).tolist() == is_flagged.tolist()
    paper.assert_bands_hold(card, found[:, 0], added["event_probability"], is_flagged)

    # Only rounding parts it from the card that it came from: half a point for each question, and for the base.
    before = plain.model.predict_proba(paper.new_rows())[:, event]
    exact = final.model.description.score_scale.offset + float(scale.split(":")[2]) * np.log2((1 - before) / before)
    assert np.abs(exact - added["score"]).max() <= final.model.questions


@pytest.mark.parametrize(
    "choices",
    [
        {"goal": GOAL},
        {},
        {"goal": Goal("bad", capacity=0.2), "refit_all": True},
        {"goal": Goal("good", sensitivity=0.8)},
    ],
)
def test_every_size_of_card_is_on_the_scale(choices):
    decision = choosing(scaled=SCALE, **choices).decision
    bad = choices["goal"].event if choices else "bad"
    for candidate in decision.by_family["scorecard"]:
        assert_model_on_scale(candidate.model, bad=bad)
    assert decision.in_hand.name == "scorecard"
    assert "score" not in scored(decision.offered["tree"].model)


def test_the_figures_are_those_of_the_card_as_it_is_scaled():
    card = choosing(scaled="50:4:5", goal=GOAL, by=("job",)).decision.scaled_card
    held_out = applicants().iloc[analysed()[1].fold.split.test]
    added = scored(card.model, held_out)
    is_bad = (held_out["y"] == "bad").to_numpy()
    assert card.held_out["roc_auc"] == pytest.approx(roc_auc_score(is_bad, -added["score"]))
    assert card.model.training.promised["roc_auc"].mean == pytest.approx(card.held_out["roc_auc"], abs=1e-4)
    is_flagged = (added["event_probability"] >= 0.2 - 1e-9).to_numpy()
    assert (card.consequences.acted_on, card.consequences.caught) == (is_flagged.sum(), (is_flagged & is_bad).sum())
    assert card.subgroups


def test_another_scale_or_none_starts_from_the_fitted_card():
    refitter = analysed()[1]
    coarse = choosing(scaled="0:1:5")
    for choices in ({"scaled": SCALE}, {}):
        again = support.with_choices(coarse, refitter, Choices(**choices))
        assert again.model("scorecard").rules() == choosing(**choices).model("scorecard").rules()


def test_directions_hold_on_a_coarse_scale():
    settings = {"increasing": ("income", "Loan amount"), "decreasing": ("age",), "towards": "bad"}
    rows = NEW_ROWS.head(40)
    for card in choosing(settings=settings.items(), scaled="50:4:5").decision.by_family["scorecard"][-3:]:
        assert steps(card.model, rows, "income", "bad").min() >= 0
        assert steps(card.model, rows, "Loan amount", "bad").min() >= 0
        assert steps(card.model, rows, "age", "bad").max() <= 0


def test_rounding_that_would_break_a_direction_is_not_taken():
    # Up to 100, a row gets 1 + 1 points at most, and from there on 2. Times 1.6, they round to 2 + 2 and 3.
    def block(column, points, **only_if):
        return Block(Bands(column, "value", (100.0,)), np.array(points)[:, None], np.zeros(1), **only_if)

    blocks = (block("income", [1, 2, 0]), block("age", [0, 1, 0], parent=0, when=(0,)))
    scale = ScoreScale.parse(SCALE, bad=0)
    card = Card(blocks, (0,), slope=1.6 / scale.factor, intercept=0.0, is_number=False)

    def rises_with_income(card):
        by_income, by_age = (block.points[:, 0] for block in card.blocks)
        return by_income[0] + by_age.max() <= by_income[1]

    arguments = (scale, ClassRule(("bad", "good"), (1.0, 1.0)), analysed()[1].fold.data.train.columns, None)
    assert not rises_with_income(scaled_card(card, *arguments, lambda _: True))
    assert rises_with_income(scaled_card(card, *arguments, rises_with_income))


def test_reasons_and_the_trace_are_in_scaled_points():
    model = choosing(scaled=SCALE, goal=GOAL).model("scorecard")
    added = scored(model)
    cells = analysed()[1].problem.cells
    for row in range(5):
        trace = model.wording.trace(model.encoder.encode(cells, np.array([row])), 0)
        assert sum(points for _, points in trace.steps) == scored(model, applicants().head(5))["score"][row]
        assert trace.directions == ("y: bad", "y: good")

    # With the best answer in place of its own, a row wins back just the points that its first reason names.
    table = next(table for table in model.description.tables if table.bands.column == "job" and not table.only_if)
    best = table.bands.groups[table.points[: len(table.bands.groups)].argmax()][0]
    won = scored(model, NEW_ROWS.assign(job=best))["score"] - added["score"]
    lost = added["reasons"].str.extract(r"job is [^;]*\((\d+) points? lost\)")[0].dropna().astype(int)
    assert len(lost) > 20
    assert lost.tolist() == won[lost.index].tolist()


@pytest.mark.parametrize("name", warehouses.WAREHOUSES)
def test_the_query_gives_the_score_and_the_reasons(name, request):
    with warehouses.opened(name, request) as warehouse:
        frame = NEW_ROWS.head(80)
        fill(warehouse, frame, {"income": "REAL", "age": "INTEGER", "Loan amount": "NUMERIC", "since": "DATE"})
        for event in ("bad", "good"):
            model = choosing(scaled=SCALE, goal=replace(GOAL, event=event, gain=2)).model("scorecard")
            found = warehouse.score(model)
            added = scored(model, frame)
            assert found["score"] == added["score"].tolist()
            assert found["prediction"] == added["prediction"].tolist()
            assert_on_scale(found["score"], np.array(found["event_probability"]))
            given = zip(found["reason_1"], found["reason_2"], found["reason_3"], strict=True)
            assert [list(filter(None, reasons)) for reasons in given] == named_columns(model, frame)
            if name == "sqlite":
                assert warehouse.ask(raw_sql(model))["score"] == found["score"]


def test_the_scaled_card_is_shown_where_the_model_to_take_is_another():
    result = choosing(scaled=SCALE)
    decision = result.decision
    tree = replace(decision.recommendation, take=decision.offered["tree"].key, contender="tree")
    result = replace(result, decision=replace(decision, recommendation=tree))
    assert "base points" in "".join(_model_sections(result).values())
    assert "base points" in brief_html(result)
    assert 'the rarer class, "bad", counts as bad' in " ".join(result_text(result).split())


def test_the_printed_strategy_table_has_the_zone_for_review():
    final = choosing(scaled=SCALE, goal=replace(GOAL, refer=0.2)).decision.scaled_card
    card = ElementTree.fromstring(card_html(final))
    head, *bands = card.find("div[@class='bands']//table")
    assert [cell.text for cell in head[:4]] == ["Score", "Chance", "Action", "Rows"]
    scores = scored(final.model, applicants().iloc[analysed()[1].fold.split.test])["score"]
    assert [band[3].text for band in bands] == [str(sum(paper.fits(band[0].text, s) for s in scores)) for band in bands]
    low, high = map(int, re.search(r"With (\d+) to (\d+), review by hand", card.find("p").text).groups())
    for band in bands:
        ends = [int(end) for end in re.findall(r"\d+", band[0].text)]
        assert (band[2].text == "Review by hand") == (low <= min(ends) and max(ends) <= high)


# The rules file


@pytest.mark.parametrize("goal", [GOAL, None, Goal("good", gain=3, cost=2)])
def test_an_exported_card_reads_back_as_an_edit_and_as_a_policy(goal):
    model = choosing(scaled=SCALE, goal=goal).model("scorecard")
    text = rules_text(model)
    wanted = scored(model)
    for scaled in (SCALE, None):
        result = choosing(scaled=scaled, goal=goal, edit=text, policy=text.replace("\n", "\r\n"))
        assert result.decision.edited.edits == ()
        for name in ("edited", "policy"):
            added = scored(result.model(name))
            assert added["score"].tolist() == wanted["score"].tolist()
            assert added["prediction"].tolist() == wanted["prediction"].tolist()
            assert_on_scale(added["score"], added["event_probability"])
        assert rules_text(result.model("policy")).endswith(text[text.index("start with") :])


@pytest.mark.parametrize("event", ["bad", "good"])
def test_typed_points_stay_and_open_ones_are_fitted_on_the_scale(event):
    goal = Goal(event, capacity=0.3)
    model = choosing(scaled=SCALE, goal=goal).model("scorecard")
    editor = CardEditor(model, model.encoder)
    points = model.description.tables[0].points.copy()
    points[0] += 7
    edited = choosing(scaled=SCALE, goal=goal, edit=editor.with_points(0, points.tolist())).decision.edited
    assert edited.model.description.tables[0].points.tolist() == points.tolist()
    assert [edit.split()[0] for edit in edited.edits] == ["Changed"]
    assert edited.model.description.start == model.description.start
    assert_model_on_scale(edited.model, bad=event)

    refitted = choosing(scaled=SCALE, goal=goal, edit=editor.refitted(range(model.questions))).model("edited")
    assert_model_on_scale(refitted, bad=event)
    assert np.abs(scored(refitted)["score"] - scored(model)["score"]).mean() < 15


def test_an_edit_follows_the_scale_and_the_event_of_its_run():
    for typed_on in (None, "500:20:40"):
        card = choosing(scaled=typed_on, goal=GOAL).decision.offered["scorecard"]
        model = card.model
        text = CardEditor(model, model.encoder).without(model.questions - 1)
        for event in ("bad", "good"):
            edited = choosing(scaled=SCALE, goal=Goal(event), edit=text, editing=Editing(card.step)).decision.edited
            assert_model_on_scale(edited.model, bad=event)
            assert edited.held_out["roc_auc"] > 0.75
            assert any(edit.startswith("Removed the question") for edit in edited.edits)


def test_a_typed_policy_needs_no_base_points_or_pass_mark():
    policy = choosing(policy="Scaled 600 : 50 : 20  # ours\npoints for good\nage >= 40: 30\njob is fixed: ?\n")
    assert_model_on_scale(policy.model("policy"))
    assert policy.model("policy").predict_proba(applicants())[:, 0].mean() == pytest.approx(0.28, abs=0.03)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("scaled 600:50:20", 'Add a line "points for"'),
        ("scaled 600:50\npoints for good", "Line 2 of the rules: The scale"),
        ("scaled 600:50:20\npoints for good\nact from 500", 'Write "act below"'),
        ("act below 500", "are for a scaled card"),
        ("start with 500", "are for a scaled card"),
        ("scaled 600:50:20\npoints for bad", "Make them the same class"),
    ],
)
def test_a_policy_that_is_half_on_a_scale_is_refused(lines, message):
    with pytest.raises(InputError, match=message):
        choosing(goal=GOAL, policy=f"age >= 40: 30\n{lines}\n")


# The command


@pytest.mark.parametrize(
    "scale", ["", "600", "600:50", "600:50:1:20", "a:b:c", "600:0:20", "600:-2:20", "600:50:0", "600:50:-20",
              "600:50:1", "600:50:5000", "1e9:50:20", "nan:50:20", "99999:50:20", "600:1,5:20"]
)  # fmt: skip
def test_a_malformed_scale_is_refused_before_the_table_is_read(scale):
    with pytest.raises(InputError, match=r"scale.*\. Give "):
        analyze("no such file.csv", "y", scaled=scale)


@pytest.mark.parametrize(
    ("classes", "more", "message"), [(0, [], "number"), (3, [], "has 3"), (2, ["--sweep-only"], "sweep")]
)
def test_a_run_with_no_card_of_two_classes_is_refused_before_it_starts(classes, more, message, tmp_path):
    applicants(200, classes=classes).to_csv(tmp_path / "t.csv", index=False)
    done = support.call_command("run", tmp_path / "t.csv", "--target", "y", "--scaled", SCALE, *more)
    assert done.returncode == 2
    assert message in done.stderr and "repetitions" not in done.stderr


def test_by_the_command_and_the_store(tmp_path):
    table = tmp_path / "t.csv"
    applicants(500).assign(score=1).to_csv(table, index=False)
    command = ["run", table, "--target", "y", "--depth", 2, "--repeats", 2, "--json", "--scaled", SCALE]
    summary = json.loads(support.call_command(*command, "--export", tmp_path / "out").stdout)["scaled"]
    assert json.loads(support.call_command(*command).stdout)["scaled"] == summary
    assert (summary["event"], summary["factor"]) == ("bad", pytest.approx(20 / math.log(2)))

    rows = pd.read_csv(io.StringIO(support.call_command("predict", tmp_path / "out/scorecard.json", table).stdout))
    assert_on_scale(rows["score"], rows["event_probability"])
    assert (rows["score"] < summary["pass_mark"]).tolist() == (rows["prediction"] == "bad").tolist()
    assert f"Start with {summary['base_points']} points." in load_model(tmp_path / "out/scorecard.json").rules()

    edited = support.call_command(*command, "--edit", tmp_path / "out/scorecard.rules")
    assert json.loads(edited.stdout)["edited"]["edits"] == []


@pytest.mark.parametrize("goal", [None, Goal("bad", 100, 30), Goal("good")])
def test_an_edit_on_a_scale_changes_only_its_own_rows_and_typed_marks_are_obeyed(goal):
    def edited(pattern, replacement):
        text = re.sub(pattern, replacement, rules_text(model))
        return choosing(scaled=SCALE, goal=goal, questions=4, edit=text).model("edited")

    model = choosing(scaled=SCALE, goal=goal, questions=4).model("scorecard")
    event = goal.event if goal else "bad"
    rows = applicants(3000, seed=5)
    scores = printed_totals(
        model.description, model.encoder.encode(cells_of(table_from_frame(rows).frame, model.encoder.by_name))
    )
    mark = pass_mark_of(model)

    has_changed = edited(r"age is missing: \d+", "age is missing: 140").predict(rows) != model.predict(rows)
    assert has_changed.any() and rows["age"][has_changed].isna().all()

    stricter = edited(r"act below \d+", f"act below {mark + 15}")
    assert ((stricter.predict(rows) == event) == (scores < mark + 15)).all()
    assert_model_on_scale(stricter, bad=event)

    milder = edited(r"start with (\d+)", lambda found: f"start with {int(found[1]) + 15}")
    assert ((milder.predict(rows) == event) == (scores + 15 < mark)).all()
