"""An edit changes only the rows that it touches, a typed pass mark is obeyed, and a policy keeps its class."""

import re

import numpy as np
import pytest

from ndt_core.decision.choices import Choices
from ndt_core.decision.goal import Goal
from ndt_core.decision.own.columns import encoder_for
from ndt_core.decision.own.edited_marks import with_mark_kept, with_marks_dropped
from ndt_core.decision.own.pass_marks import pass_mark_of
from ndt_core.models.rules_file.editing import CardEditor
from ndt_core.models.rules_file.writing import rules_text
from tests.study.applicants import analysed, applicants, choosing

NEW = applicants(1500, 7)
GOALS = [None, Goal("bad"), Goal("good"), Goal("bad", 100, 30), Goal("good", 100, 70)]
UNTOUCHED = NEW[NEW["job"].notna()]


def with_heavy_gap(model, classes=2):
    """The card's text, with very many points for a gap in `job`."""
    editor = CardEditor(model, encoder_for(analysed(classes)[1].problem, with_left_out=False))
    place = [table.topic for table in model.description.tables].index("job")
    points = model.description.tables[place].points.copy()
    points[-1, 0] += 60
    return editor.with_points(place, points.tolist())


@pytest.mark.parametrize(("classes", "goal"), [*((2, goal) for goal in GOALS), (3, None), (0, None)])
def test_new_points_for_one_answer_leave_every_other_row_as_it_was(classes, goal):
    card = choosing(classes, goal=goal).model("scorecard")
    edited = choosing(classes, goal=goal, edit=with_heavy_gap(card, classes)).model("edited")
    assert edited.predict(UNTOUCHED).tolist() == card.predict(UNTOUCHED).tolist()
    assert edited.predict(NEW).tolist() != card.predict(NEW).tolist()
    if classes:
        assert edited.predict_proba(UNTOUCHED) == pytest.approx(card.predict_proba(UNTOUCHED))


@pytest.mark.parametrize("goal", GOALS)
def test_so_do_they_after_a_question_was_removed_on_a_page(goal):
    problem = analysed()[1].problem
    card = choosing(goal=goal).model("scorecard")
    place = [table.topic for table in card.description.tables].index("age")
    first = CardEditor(card, encoder_for(problem, with_left_out=False)).without(place)
    shorter = choosing(goal=goal, edit=first).model("edited")
    second = with_mark_kept(problem, with_heavy_gap(shorter), shorter, Choices(goal=goal, edit=first))
    edited = choosing(goal=goal, edit=second).model("edited")
    assert edited.predict(UNTOUCHED).tolist() == shorter.predict(UNTOUCHED).tolist()
    assert "act from" in second and "act from" not in with_marks_dropped(Choices(edit=second)).edit


def test_doubling_every_point_changes_no_decision():
    card = choosing().model("scorecard")
    doubled = re.sub(r"(?m): (\d+)$", lambda points: f": {2 * int(points[1])}", rules_text(card))
    result = choosing(edit=doubled)
    assert (result.model("edited").predict(NEW) == card.predict(NEW)).mean() > 0.95
    assert "pass mark was fitted again" in result.decision.edited.edits[-1]


@pytest.mark.parametrize("goal", [*GOALS, Goal("bad", capacity=0.2)])
@pytest.mark.parametrize("written_for", ["bad", "good"])
def test_a_typed_mark_is_obeyed_as_a_policy_obeys_it_and_its_cost_is_shown(goal, written_for):
    card = choosing(goal=Goal(written_for)).model("scorecard")
    text = re.sub(r"act from \d+", f"act from {pass_mark_of(card) + 9}", rules_text(card))
    result = choosing(goal=goal, edit=text, policy=text)
    assert result.model("edited").predict(NEW).tolist() == result.model("policy").predict(NEW).tolist()
    edited = result.decision.edited
    assert edited.edits[-1].startswith("Set the pass mark")
    if goal and goal.numbers:
        assert "It then acts on" in edited.edits[-1]
    else:
        assert edited.cost.gain.mean > 0


def test_knock_out_rules_knock_out_whichever_class_is_the_event():
    knocked_out = (NEW["job"] == "partime") | (NEW["income"] < 50)
    scores = []
    for goal in GOALS:
        result = choosing(goal=goal, policy="job is partime\nincome < 50\n")
        assert result.model("policy").predict(NEW).tolist() == np.where(knocked_out, "bad", "good").tolist()
        scores.append(result.decision.policy.score.mean)
    assert scores == pytest.approx([scores[0]] * len(GOALS)) and scores[0] > 0.55
    assert 'read as picking out "bad"' in result.model("policy").rules()
