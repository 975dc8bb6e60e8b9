"""Today's policy and an edited card, beside what pandas and scikit-learn make of the same rows."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, r2_score

from ndt_core import InputError, analyze, load_model
from ndt_core.decision.choices import Choices, Editing
from ndt_core.decision.goal import Goal
from ndt_core.decision.own.columns import encoder_for
from ndt_core.decision.refitter import Refitter
from ndt_core.exports.sql.raw import raw_sql
from ndt_core.models.rules_file.editing import CardEditor
from ndt_core.models.rules_file.writing import rules_text
from ndt_core.models.words.own_words import OwnWords
from ndt_core.runs.run_file import read_run_file, write_run_file
from ndt_core.study.splits import draw_split
from ndt_core.views.files.report import report_html
from ndt_core.views.text.checklist import checklist_cost
from tests import support
from tests.exports import made_up
from tests.study.applicants import analysed, applicants, choosing, steps
from tests.support import with_choices

FRAME, NEW = applicants(), applicants(500, 7)
POLICY = "job is partime: 3\nincome <= 70: 2\nincome is missing: 1\nage < 35 and Loan amount > 2000: 2\nact from 3\n"
PROFIT = Goal("bad", 100, 30)


def acts(rows):
    young = (rows["age"] < 35) & (rows["Loan amount"] > 2000)
    return 3 * (rows["job"] == "partime") + 2 * (rows["income"] <= 70) + rows["income"].isna() + 2 * young >= 3


def parts_tested():
    problem = analysed()[1].problem
    return [FRAME.iloc[draw_split(problem, index).test] for index in range(4)]


@pytest.mark.parametrize("goal", [None, PROFIT])
def test_a_policys_score_profit_and_sides_are_those_worked_out_in_pandas(goal):
    result, plain = choosing(goal=goal, policy=POLICY), choosing(goal=goal).summary()
    found, parts = result.summary(), parts_tested()
    policy, score = (
        found["policy"],
        np.mean([balanced_accuracy_score(part["y"] == "bad", acts(part)) for part in parts]),
    )
    assert policy["score"]["low"] < policy["score"]["mean"] == pytest.approx(score)
    assert policy["gain"]["low"] < policy["gain"]["mean"] == pytest.approx(found["verdict"]["model"]["score"] - score)
    assert (found["scores"], found["verdict"]["price"]) == (plain["scores"], plain["verdict"]["price"])
    assert f"scores {100 * policy['gain']['mean']:.1f}% more" in found["verdict"]["text"]
    assert (result.model("policy").predict(NEW) == "bad").tolist() == acts(NEW).tolist()
    held_out, model = parts[0], result.model().predict(parts[0]) == "bad"
    only = held_out[model & ~acts(held_out)]
    assert policy["sides"]["only_model"] == {"rows": len(only), "events": (only["y"] == "bad").sum()}
    if goal:
        worth = 100 * (held_out["y"] == "bad") - 30
        assert policy["profit"]["mean"] == pytest.approx((worth * acts(held_out)).mean())
        assert policy["profit_gain"]["mean"] == pytest.approx((worth * model).mean() - policy["profit"]["mean"])
        assert "for each 1,000 rows earns" in found["verdict"]["text"]


def test_every_sum_of_money_has_the_analysts_currency():
    choices = {
        "goal": Goal("bad", gain=100, cost=30),
        "policy": POLICY,
        "words": OwnWords(currency="$"),
        "checklist": 2,
    }
    result = choosing(**choices)
    sentences = [result.verdict.against_policy, *checklist_cost(result)]
    sums = [found for sentence in sentences for found in re.findall(r"1,000 rows (?:it )?earns (\S+)", sentence)]
    assert len(sums) == 3
    assert all(text.startswith("$") for text in sums)


def test_a_policy_may_read_a_column_that_the_models_may_not_and_its_sql_agrees(request):
    result = choosing(settings=[("drop", ("age",))], policy=POLICY)
    rows = NEW[["job", "income", "age", "Loan amount"]].astype(object).where(NEW.notna(), None)
    for database in made_up.DATABASES:
        with made_up.connected(database, request) as connection:
            made_up.fill(connection, rows.to_dict("list"))
            found = made_up.ask(connection, raw_sql(result.model("policy")))["prediction"]
        assert [each == "bad" for each in found] == acts(NEW).tolist()
    with pytest.raises(InputError, match='"age" is left out of this run'):
        choosing(settings=[("drop", ("age",))], edit=POLICY)


def test_a_policy_for_one_of_several_classes_or_for_a_number():
    with pytest.raises(InputError, match="needs an event"):
        choosing(3, policy=POLICY)
    for event in ("bad", "good", "late"):
        assert (choosing(3, goal=Goal(event), policy=POLICY).model("policy").predict(NEW) == event).tolist() == acts(
            NEW
        ).tolist()
    result, frame = choosing(0, policy="start at 40\njob is partime: 150\nage >= 40: -90\n"), applicants(classes=0)
    guess = 40 + 150 * (frame["job"] == "partime") - 90 * (frame["age"] >= 40)
    parts = [draw_split(analysed(0)[1].problem, index).test for index in range(4)]
    score = np.mean([r2_score(frame["y"][rows], guess[rows]) for rows in parts])
    assert result.summary()["policy"]["score"]["mean"] == pytest.approx(score)


def test_points_that_are_fitted_do_not_flatter_a_policy():
    noise = "".join(
        f"age is {age} and job is {job}: ?\n" for age in range(18, 70) for job in ("fixed", "self employed")
    )
    result = choosing(policy=f"points for bad\n{noise}")
    on_fitted_rows = balanced_accuracy_score(FRAME["y"], result.model("policy").predict(FRAME))
    assert result.summary()["policy"]["score"]["mean"] < on_fitted_rows - 0.03


@pytest.mark.parametrize(("classes", "goal"), [(2, None), (2, Goal("bad", sensitivity=0.8)), (3, None), (0, None)])
def test_an_exported_card_that_comes_back_unchanged_predicts_the_same_on_every_row(classes, goal):
    result, refitter = choosing(classes, goal=goal), analysed(classes)[1]
    rows = NEW.astype({"job": object}).replace({"job": {"fixed": "pilot"}})
    for final in (result.decision.obeying("scorecard")[0], result.decision.offered["scorecard"]):
        text = rules_text(final.model)
        back = with_choices(result, refitter, Choices(goal, policy=text, edit=text))
        for name in ("edited", "policy"):
            predictions = back.model(name).predict(rows, strict=False)
            assert predictions.tolist() == final.model.predict(rows, strict=False).tolist()
        if classes:
            chances = back.model("edited").predict_proba(rows, strict=False)
            np.testing.assert_array_equal(chances, final.model.predict_proba(rows, strict=False))
        assert (back.summary()["edited"]["edits"], back.summary()["edited"]["cost"]["mean"]) == ([], 0)


def editor_for(classes=2, settings=(), goal=None):
    result, refitter = choosing(classes, settings, goal=goal), analysed(classes, **dict(settings))[1]
    editor = CardEditor(result.decision.offered["scorecard"].model, encoder_for(refitter.problem, with_left_out=False))
    places = {block.bands.column: n for n, block in enumerate(editor.card.blocks) if block.parent is None}
    return editor, places, lambda text: with_choices(result, refitter, Choices(goal, edit=text))


def test_an_edits_cost_and_promise_are_those_of_the_held_out_rows_and_the_cutoff_is_set_again():
    editor, places, edited = editor_for(goal=Goal("bad", capacity=0.3))
    result, held_out = edited(editor.without(places["income"])), parts_tested()[0]
    found, model = result.summary()["edited"], result.model("edited")
    plain = (replace(each, decision_rule=each.decision_rule.acting(None)) for each in (editor.model, model))
    before, after = (balanced_accuracy_score(held_out["y"], each.predict(held_out)) for each in plain)
    assert found["cost"]["low"] < found["cost"]["mean"] == pytest.approx(before - after)
    assert model.evaluate(NEW)["promised"]["balanced_accuracy"] == found["score"] and found["score"][
        "mean"
    ] == pytest.approx(after)
    assert 0.2 < (model.predict(FRAME.drop(held_out.index)) == "bad").mean() <= 0.3
    assert "Removed the question on income." in found["edits"] and "Removed" not in model.rules()
    again = read_run_file(write_run_file("x", result, None)).result
    assert again.summary() == result.summary() and again.model("edited").to_json() == model.to_json()
    assert all(words in report_html(again, "x") for words in ("the edits cost", "--edit edited.rules"))


@pytest.mark.parametrize(("classes", "goal"), [(2, PROFIT), (2, Goal("good", 30, 20)), (3, None), (0, None)])
def test_an_edit_that_touches_no_row_changes_no_prediction(classes, goal):
    editor, _, edited = editor_for(classes, goal=goal)
    line = "\nage > 500: " + (f"1 for {editor.model.classes[0]}" if classes == 3 else "1")
    result = edited(rules_text(editor.model) + line)
    assert result.summary()["edited"]["edits"]
    assert np.array_equal(result.model("edited").predict(NEW), editor.model.predict(NEW))
    if classes:
        assert np.allclose(result.model("edited").predict_proba(NEW), editor.model.predict_proba(NEW))


def test_a_card_with_new_bands_and_points_throughout_is_compared_with_the_one_that_asks_its_questions():
    result, refitter = choosing(questions=3), analysed()[1]
    asked = [block.bands.column for block in result.decision.offered["scorecard"].model.form.blocks]
    lines = {"income": "income < 77: 31", "job": "job is partime: 29", "age": "age < 33: 23"}
    text = "\n".join(lines.get(name, f'"{name}" < 1234: 19') for name in asked)
    edits = with_choices(result, refitter, Choices(edit=text)).summary()["edited"]["edits"]
    assert len(asked) == 3 and all(each.startswith("Changed") for each in edits)
    assert any("took out" in each for each in edits)


@pytest.mark.parametrize(("classes", "goal"), [(2, PROFIT), (2, None), (3, None), (0, None)])
def test_each_kind_of_edit_does_what_it_says_and_no_more(classes, goal):
    editor, places, edited = editor_for(classes, goal=goal)
    before, width = editor.card.blocks, len(editor.card.start)

    def after(text, column):
        result = edited(text)
        blocks = CardEditor(result.model("edited"), editor.encoder).card.blocks
        assert all(column in each for each in result.summary()["edited"]["edits"])
        return next(each for each in blocks if each.bands.column == column and each.parent is None)

    income, job = before[places["income"]], before[places["job"]]
    edges = tuple(edge + 0.25 for edge in income.bands.edges)
    moved = after(editor.with_edges(places["income"], "; ".join(map(str, edges))), "income")
    assert (moved.bands.edges, moved.points.tolist()) == (edges, income.points.tolist())
    merged = after(editor.merged(places["income"], 0), "income")
    assert merged.points[1:].tolist() == income.points[2:].tolist()
    points = job.points + 3 * np.eye(len(job.points), width, dtype=int)
    assert after(editor.with_points(places["job"], points.tolist()), "job").points.tolist() == points.tolist()
    regrouped = after(editor.regrouped(places["job"], ["partime", "fixed"], None), "job")
    assert {"partime", "fixed"} in map(set, regrouped.bands.groups)
    shorter = CardEditor(edited(editor.without(places["job"])).model("edited"), editor.encoder)
    data = analysed(classes)[1].reading(editor.encoder).fold.data
    for text in (shorter.adding("job", data), editor.refitted(range(len(before)))):
        assert abs(edited(text).summary()["edited"]["cost"]["mean"]) < 0.06


def test_points_are_fitted_without_the_held_out_rows():
    (result, refitter), editor = analysed(), editor_for()[0]
    choices = Choices(edit=editor.refitted(range(20)), editing=Editing(result.decision.offered["scorecard"].step))
    targets = refitter.problem.targets.copy()
    targets[refitter.fold.split.test] ^= 1
    spoilt = Refitter(replace(refitter.problem, targets=targets), result.plan)
    spoilt.fold = spoilt.fold_for(refitter.fold.split)
    fair, other = (with_choices(result, each, choices) for each in (refitter, spoilt))
    assert rules_text(fair.model("edited")) == rules_text(other.model("edited"))
    assert fair.summary()["edited"]["score"] != other.summary()["edited"]["score"]


@pytest.mark.parametrize(("classes", "event"), [(2, "bad"), (3, "bad"), (0, None)])
def test_fitted_points_obey_the_directions_and_typed_ones_must(classes, event):
    settings = {"increasing": ("since",), "decreasing": ("income", "grade"), "towards": event}.items()
    editor, places, edited = editor_for(classes, settings)
    result = edited(editor.with_edges(places["income"], "30; 55; 70; 85; 100; 120; 150; 200; 250; 300"))
    swept = result.model("edited")
    assert (-steps(swept, NEW[:40], "income", event)).min() >= -1e-12 and swept.questions == editor.card.questions
    with pytest.raises(InputError, match='against the direction that you set for "income"'):
        edited(f"points for bad\nincome > 100: 4{' for bad' * (classes > 2)}\n" if classes else "income > 100: 4\n")


def test_undo_goes_back_step_by_step_and_many_tries_bring_a_warning():
    choices = Choices()
    for points in range(1, 9):
        choices = replace(
            choices, **choices.changes_to_edit(f"points for bad\njob is partime: {points}\nage < 30\n", 0)
        )
    assert "begun to flatter" in " ".join(with_choices(*analysed(), choices).summary()["notices"])
    for points in range(7, 0, -1):
        choices = replace(choices, **choices.changes_to_undo())
        assert f"partime: {points}" in choices.edit
    assert replace(choices, **choices.changes_to_undo()).edit is None


def test_discarding_can_be_undone_even_for_a_card_from_a_file():
    from_a_file = Choices(edit="first\n")
    assert not from_a_file.can_undo
    edited = replace(from_a_file, **from_a_file.changes_to_edit("second\n", 3))
    choices = replace(edited, **edited.changes_to_edit(None, 3))
    texts = [choices.edit]
    while choices.can_undo:
        choices = replace(choices, **choices.changes_to_undo())
        texts.append(choices.edit)
    assert texts == [None, "second\n", "first\n"]


def test_a_model_file_that_was_changed_by_hand_scores_but_promises_nothing(tmp_path):
    content = json.loads(analysed()[0].model("scorecard").to_json())
    (tmp_path / "tidied.json").write_text(json.dumps(content, sort_keys=True))
    assert load_model(tmp_path / "tidied.json").evaluate(NEW)["promised"]
    content["model"]["predictor"]["blocks"][0]["points"][0][0] += 5
    for given in (content, {key: value for key, value in content.items() if key != "checksum"}):
        (tmp_path / "changed.json").write_text(json.dumps(given))
        load_model(tmp_path / "changed.json").save(tmp_path / "saved.json")
        found = load_model(tmp_path / "saved.json").evaluate(NEW)
        assert (found["promised"], bool(found["scores"])) == ({}, True)
        assert "was changed after it was exported" in found["notices"][0]


def test_the_command_takes_an_edit_where_it_lies_and_refuses_bad_rules_before_it_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("loans.csv", index=False)
    command = ["run", "loans.csv", "--target", "y", "--depth", "2", "--repeats", "2", "--event", "bad", "--json"]
    (tmp_path / "mine.txt").write_text("age < 25\njob is parttime\n")
    refused = support.call_command(*command, "--policy", "mine.txt")
    assert (refused.returncode, refused.stderr.count("\n"), "Line 2" in refused.stderr) == (2, 1, True)
    (tmp_path / "mine.txt").write_text(POLICY)
    assert support.call_command(*command, "--policy", "mine.txt", "--report", "mine.txt").returncode == 2
    (tmp_path / "out").mkdir()
    card = rules_text(analyze("loans.csv", "y", depth=2, repeats=2, event="bad").model("scorecard")) + "age < 20: 4\n"
    (tmp_path / "out/scorecard.rules").write_text(card, encoding="utf-8")
    done = support.call_command(*command, "--policy", "mine.txt", "--edit", "out/scorecard.rules", "--export", "out")
    assert (tmp_path / "out/scorecard.rules").read_text(encoding="utf-8") == card and "left as it is" in done.stderr
    assert all("age" in each for each in json.loads(done.stdout)["edited"]["edits"])
    written = {path.name for path in (tmp_path / "out").iterdir()}
    assert {f"{name}.{ending}" for name in ("policy", "edited") for ending in ("json", "sql", "html")} <= written
    assert pd.Series(load_model("out/policy.json").predict(NEW)).eq("bad").tolist() == acts(NEW).tolist()
