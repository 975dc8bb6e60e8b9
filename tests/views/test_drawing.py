import re
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import altair as alt
import numpy as np
import pandas as pd
import pytest
import vl_convert

from ndt_core.models.registry import FAMILIES
from ndt_core.views.charts import boundaries, decision_spread, model_charts, probes
from ndt_core.views.files.exports import files_by_ending
from ndt_core.views.files.report import _model_section
from ndt_core.views.models.tables import model_table, waterfall_html
from ndt_core.views.trees import diagram
from ndt_core.views.trees.drawing import layout, printable_svg, text_width, tree_png, tree_svg
from tests import support
from tests.views.fitting import acting, adtree, as_number, held_out, refitter_for, seed_tree


def drawn_rows(figure):
    alt.Root.validate(figure.spec)
    return [row for rows in figure.spec["datasets"].values() for row in rows]


def words_in(svg):
    return " ".join(each.text for each in ElementTree.fromstring(svg).iter() if each.tag.endswith("}text"))


@pytest.fixture(scope="module")
def crowded():
    """Long names and 6 classes."""
    values = np.random.default_rng(0).normal(size=(900, 6))
    names = [f"A_rather_long_measurement name, number {i} (µg/m³) 日本語" * 2 for i in range(6)]
    labels = [f"The class with the long name {i}" for i in pd.qcut(values.sum(axis=1), 6).codes]
    return refitter_for(pd.DataFrame(values, columns=names).assign(y=labels), 6)


@pytest.fixture(scope="module")
def costs():
    frame = support.plane(400)
    return refitter_for(frame.assign(y=20_000 + 9000 * (frame["a"] > 0) + 2000 * frame["b"]), 2)


def test_no_two_boxes_overlap_and_none_is_cut_off(crowded):
    for root in (diagram.boxes(adtree(crowded, 30, 2), 4), diagram.boxes(seed_tree(crowded))):
        nodes, svg = layout(root), ElementTree.fromstring(tree_svg(root))
        assert len(nodes) > 40
        for node in nodes:
            assert node.x + node.width < float(svg.get("width"))
            assert node.height / 2 < node.y < float(svg.get("height")) - node.height / 2
            assert all(text_width(line) < node.width < 500 for line in node.lines)
        for a, b in combinations(nodes, 2):
            assert a.x + a.width <= b.x or b.x + b.width <= a.x or abs(a.y - b.y) >= (a.height + b.height) / 2


def test_predictions_alternate_with_decisions_numbered_as_learnt(crowded):
    final = adtree(crowded, 12, 2)
    root, decisions = diagram.boxes(final, 0), len(final.model.form.trees[0].decisions)
    assert all(child.is_decision != box.is_decision for box in root.walk() for child in box.children)
    assert sorted(int(box.heading) for box in root.walk() if box.is_decision) == list(range(1, decisions + 1))
    assert len(layout(root, folded=["p0"])) == 1


def test_very_long_names_are_shortened_unless_that_would_confuse_them():
    frame = support.plane(200).rename(columns={"a": f"{'How likely are you ' * 5}to come back?"})
    first = diagram.boxes(seed_tree(refitter_for(frame.assign(y=frame.iloc[:, 0] > 0), 1)))
    assert re.fullmatch(r"How likely.{20,30}….*come back\? > .{1,40}", first.parts[0])
    assert frame.columns[0] in first.tooltip
    twins = support.plane(200).rename(columns={name: f"{'x' * 40} {name} {'y' * 40}" for name in "abcd"})
    assert "…" not in diagram.boxes(seed_tree(refitter_for(twins, 2))).parts[0]


def test_names_stay_text_in_svg_and_png(odd_result):
    root = diagram.boxes(odd_result.decision.best("adtree"))
    svg = ElementTree.fromstring(tree_svg(root, "<b>caption</b>"))
    tags = {element.tag.partition("}")[2] for element in svg.iter()}
    assert tags <= {"svg", "g", "rect", "path", "text", "title", "circle"}
    assert all(name in "".join(svg.itertext()) for name in support.ODD_NAMES)
    assert tree_png(root).startswith(b"\x89PNG")


def test_a_drawing_shows_every_level_of_a_large_set():
    codes = np.arange(3000) % 150
    final = seed_tree(refitter_for(pd.DataFrame({"branch": [f"town {n:03}" for n in codes], "y": codes % 2}), 1))
    (levels,) = [feature.levels for feature in final.model.form.features]
    assert len(levels) == 75
    assert set(re.findall(r"town \d+", words_in(tree_svg(diagram.boxes(final))))) == set(levels)


def test_every_decision_says_where_gaps_go():
    refitter = refitter_for(support.messy())
    for final in (seed_tree(refitter), adtree(refitter, 15), adtree(refitter, 10, 4)):
        for box in diagram.boxes(final).walk():
            words = f"{box.tooltip} {box.note}"
            assert not box.is_decision or re.search("missing|a gap", words)
            assert not re.search(r"\de[-+]\d|1970\)|is not Yes", words)


def test_a_column_of_zeros_and_ones_reads_as_a_flag_but_a_count_or_a_share_does_not():
    random = np.random.default_rng(0)
    for cells, words in (([0, 1], "n is 1"), ([0, 1, 2], "n > 0.5"), ([0, 0.2, 0.8, 1], "n > 0.5")):
        column = random.choice(cells, 200).astype(float)
        final = seed_tree(refitter_for(pd.DataFrame({"n": column, "other": random.random(200), "y": column > 0.5}), 1))
        assert diagram.boxes(final).parts[0].removesuffix(" (or missing)") == words
        assert words in files_by_ending(final)[".txt"]().decode()


def test_leaves_are_merged_and_with_an_event_give_its_rate_and_the_action():
    frame = support.plane(600)
    final = seed_tree(refitter_for(frame.assign(y=np.where(frame["a"] + frame["b"] / 3 > 0, "up", "down"))))
    real = len(final.model.form.trees[0].leaves)
    leaves = [box for box in diagram.boxes(final).walk() if not box.is_decision]
    assert len(leaves) == len(model_table(final).frame) < real
    assert sum(int(re.search(r"of (\d+) row", box.note)[1]) for box in leaves) == sum(final.support[0][0])
    assert "shown as one" in diagram.legend(final.model)

    final = acting(final, 0, 0.3)
    leaves = [box for box in diagram.boxes(final).walk() if not box.is_decision]
    assert len(leaves) == real
    for box in leaves:
        down, up = final.support[0][int(box.key[1:])]
        rate = float(re.fullmatch(r"(\S+)% down", box.heading)[1]) / 100
        assert rate == pytest.approx(down / (down + up), abs=0.01 + 0.5 / (down + up))
        assert box.parts == ["flag" if rate >= 0.3 else "do not flag"]
    assert "cut-off, 30%" in words_in(files_by_ending(final)[".svg"]())


@pytest.mark.parametrize("classes", [2, 4])
def test_the_values_lit_for_a_row_add_up_to_its_score(classes):
    refitter = refitter_for(support.messy(classes=classes))
    final = adtree(refitter, 20, 4)
    rows, rules = held_out(refitter, final, slice(12)), final.model.form
    for place, sums in enumerate(rules.sums(rows)):
        for which, (tree, total) in enumerate(zip(rules.trees, sums, strict=True)):
            found = final.model.wording.trace(rows.take([place]), which)
            assert sum(
                tree.values[int(key[1:]), 0] for key in diagram.lit_boxes(tree, found.nodes) if key[0] == "p"
            ) == pytest.approx(total)
            assert sum(value for _, value in found.steps) == pytest.approx(total)
            assert as_number(found.summary.split()[-1][:-1]) == pytest.approx(total, abs=0.0051)


def test_a_rules_support_is_what_its_words_select():
    frame = support.plane(400)
    frame.loc[::7, "a"] = np.nan
    refitter = refitter_for(frame)
    fitted = frame.iloc[refitter.fold.split.train]
    for final in (seed_tree(refitter), adtree(refitter, 12)):
        for _, when, _, rows in model_table(final).frame.itertuples(index=False):
            query = re.sub(r"(\w) is over (\S+) and up to", r"\2 < \1 <=", when.replace("≤", "<=").replace("−", "-"))
            tests = query.replace("is not missing", "> -99").replace("a is missing", "a != a").split(" and ")
            tests = [re.sub(r"(.*?([a-d]) .*) \(or missing\)", r"(\1 or \2 != \2)", test) for test in tests]
            chosen = fitted if when == "always" else fitted.query(" and ".join(tests))
            assert rows.startswith(f"{len(chosen)} row")


def test_a_decisions_chart_counts_every_row_that_reaches_it(costs):
    refitter = refitter_for(support.messy(classes=3))
    for own, final, which in (
        (refitter, adtree(refitter, 8, 3), 1),
        (refitter, seed_tree(refitter), 0),
        (costs, seed_tree(costs), 0),
    ):
        for place, decision in enumerate(final.model.form.trees[which].decisions[:8]):
            reached = probes.rows_reaching(own, final, which, place)
            figure = decision_spread.spread(final.model, which, reached)
            drawn = sum(row.get("rows", 0) for rows in figure.spec["datasets"].values() for row in rows)
            gaps = sum(map(int, re.findall(r"Not drawn: (\d+)", figure.reading)))
            assert drawn + gaps == len(reached.rows) == sum(final.support[which][decision.parent])
        alt.Root.validate(figure.spec)


def test_a_region_is_labelled_with_the_sum_at_that_spot():
    frame = support.plane(400)[["a", "b"]]
    refitter = refitter_for(frame.assign(y=frame["a"] + frame["b"] > 0))
    model, axes = adtree(refitter, 5).model, [probes.axis_for(refitter, name) for name in "ab"]
    figure = boundaries.boundary("", model, probes.typical_row(refitter), axes, [], dark=False)
    labels = [row for rows in figure.spec["datasets"].values() for row in rows if "text" in row]
    assert len(labels) > 3
    for label in labels:
        spot = model.encoder.encode({"a": np.array([label["x"]]), "b": np.array([label["y"]])})
        assert label["text"] == model.decision_rule.added_text(model.form.sums(spot).item())


def test_a_boundary_plot_labels_every_level():
    random = np.random.default_rng(0)
    levels = [f"Department number {i}" for i in range(9)]
    frame = pd.DataFrame({"a": random.choice(levels, 600), "b": random.normal(size=600)})
    refitter = refitter_for(frame.assign(y=frame["a"].isin(levels[:4]) ^ (frame["b"] > 1)))
    axes = [probes.axis_for(refitter, name) for name in "ab"]
    figure = boundaries.boundary("", adtree(refitter, 5).model, probes.typical_row(refitter), axes, [], dark=False)
    drawn = ElementTree.fromstring(vl_convert.vegalite_to_svg(figure.spec | {"width": 280}))
    shown = [text for text in drawn.findall(".//{*}text") if text.get("opacity") != "0"]
    assert sum(text.text.startswith("Department") for text in shown) == len(axes[0].levels) > 3


def test_classes_named_yes_and_no_are_told_from_a_decisions_answers():
    frame = support.plane(400)[["a", "b"]]
    refitter = refitter_for(frame.assign(y=np.where(frame["a"] + frame["b"] > 0, "Yes", "No")))
    final = adtree(refitter, 3)
    first_decision = probes.rows_reaching(refitter, final, 0, 0)
    rows = drawn_rows(decision_spread.spread(final.model, 0, first_decision))
    assert {row["label"] for row in rows if "label" in row} == {"y: Yes", "y: No"}


def test_a_regression_is_shown_in_the_targets_units(costs):
    final = seed_tree(costs)
    rows = held_out(costs, final, slice(1))
    (predicted,), leaves = final.model.form.scores(rows)[0], diagram.boxes(final).walk()
    passed = diagram.lit_boxes(final.model.form.trees[0], final.model.wording.trace(rows, 0).nodes)
    (lit,) = [box for box in leaves if not box.is_decision and box.key in passed]
    headline, remark = final.model.decision_rule.prediction_words("y", final.model.form.scores(rows)[0])
    assert as_number(lit.heading) == as_number(headline.split()[-1]) == round(predicted)
    low, high = map(as_number, re.search(r"80%.* between (\S+) and (\S+)\.", remark).groups())
    assert predicted - 5000 < low < predicted < high < predicted + 5000
    assert any("actual" in row for row in drawn_rows(model_charts.reliability(final)))
    assert model_charts.reliability(replace(final, held_out={})) is None

    axes = [probes.axis_for(costs, name) for name in "ab"]
    points = boundaries.held_out_points(costs, *axes, final.model.words)
    surface = boundaries.boundary("", final.model, probes.typical_row(costs), axes, points, True, (15e3, 35e3))
    alt.Root.validate(surface.spec | {"datasets": {}})
    strips = [row for rows in surface.spec["datasets"].values() for row in rows if "x2" in row]
    spots = pd.DataFrame({"a": (row["x"] + row["x2"]) / 2, "b": (row["y"] + row["y2"]) / 2} for row in strips)
    assert [row["label"] for row in strips] == pytest.approx(final.model.predict(spots.assign(c=0, d=0)), abs=500)


@pytest.mark.parametrize("classes", [2, 3])
def test_an_odds_ratio_is_what_one_step_does_to_the_models_odds(classes):
    frame = support.messy(classes=classes)
    refitter = refitter_for(frame)
    final = refitter.refit(FAMILIES["logistic"], 4)
    model, which = final.model, classes - 1
    ratios = dict(model.wording.table([], which).frame[["Term", "Odds ratio"]].to_numpy())
    row = frame.dropna().iloc[[0]].assign(**{"o'count": 3.0, "member": "No"})
    chances = model.predict_proba(pd.concat([row, row.assign(**{"o'count": 4.0}), row.assign(member="Yes")]))
    odds = chances[:, which] / chances[:, 0]
    assert as_number(ratios["for each 1 of o'count"]) == pytest.approx(odds[1] / odds[0], rel=0.001)
    assert as_number(ratios["if member is Yes"]) == pytest.approx(odds[2] / odds[0], rel=0.001)

    one = held_out(refitter, final, slice(1))
    found, (scores,) = model.wording.trace(one, which), model.form.scores(one)
    assert sum(value for _, value in found.steps) == pytest.approx(scores[which] - scores[0])
    assert 'the "amount"' not in waterfall_html(model, found) and "the &#34;amount&#34; is" in waterfall_html(
        model, found
    )


def test_the_chosen_wavelengths_are_marked_on_each_classes_mean_spectrum():
    values, labels = np.random.default_rng(0).normal(size=(200, 24)), np.arange(200) % 2
    values[:, 15] += 5 * labels
    refitter = refitter_for(pd.DataFrame(values, columns=[f"nm_{900 + 10 * n}" for n in range(24)]).assign(y=labels))
    spectrum = refitter.problem.wavelengths
    model = adtree(refitter, 1).model
    figure = model_charts.spectra(model, 0, spectrum, probes.mean_spectra(refitter, spectrum, model.words))
    rows, fitted = drawn_rows(figure), refitter.fold.split.train
    assert [row["x"] for row in rows if "column" in row] == [1050]
    means = [row["y"] for row in rows if row.get("label") == "1"]
    assert means == pytest.approx(values[fitted][labels[fitted] == 1].mean(axis=0))
    assert refitter_for(support.plane(100)).problem.wavelengths is None


def test_the_report_gives_the_rules_where_a_drawing_would_print_under_7_points(odd_result, costs, crowded):
    svg = ElementTree.fromstring(printable_svg(diagram.boxes(seed_tree(costs))))
    smallest = min(float(each.get("font-size", 99)) for each in svg.iter())
    millimetres_a_pixel = min(178 / float(svg.get("width")), 185 / float(svg.get("height")))
    assert smallest * millimetres_a_pixel * 72 / 25.4 >= 7
    assert printable_svg(diagram.boxes(seed_tree(crowded))) is None
    section = _model_section(odd_result, odd_result.decision.offered["tree"], "Deep")
    assert 'class="screen-only"' in section and "Each row fits one rule" in section
    assert "Points towards" in _model_section(odd_result, odd_result.decision.offered["scorecard"], "Points")
    assert "Odds ratio" in _model_section(odd_result, odd_result.decision.offered["logistic"], "Line")
    assert "no rules" in _model_section(odd_result, odd_result.decision.offered["ndt"], "Smooth")
