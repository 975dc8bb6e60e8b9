from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from ndt_core.reading.reader import table_from_frame
from ndt_core.study.final import probes
from ndt_core.study.final.refitter import Refitter
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings
from ndt_core.views.charts import boundaries, model_charts
from ndt_core.views.trees import diagram
from ndt_core.views.trees.drawing import layout, tree_png, tree_svg
from tests import support


def bench_for(frame, depth=4):
    return Refitter(make_problem(table_from_frame(frame), Settings("y")), depth)


@pytest.fixture(scope="module")
def crowded():
    """Long names and 15 classes."""
    values = np.random.default_rng(0).normal(size=(900, 6))
    frame = pd.DataFrame(
        values, columns=[f"A_rather_long_measurement name, number {i} (µg/m³) 日本語" * 2 for i in range(6)]
    )
    return bench_for(
        frame.assign(y=[f"The class with the long name {i}" for i in pd.qcut(values.sum(axis=1), 15).codes]), 6
    )


def test_no_two_boxes_overlap_and_none_is_cut_off(crowded):
    for root in (diagram.boxes(crowded.adtree(30, 5), 7), diagram.boxes(crowded.tree())):
        nodes, svg = layout(root), ElementTree.fromstring(tree_svg(root))
        assert len(nodes) > 60
        for node in nodes:
            assert node.x + node.width < float(svg.get("width"))
            assert node.height / 2 < node.y < float(svg.get("height")) - node.height / 2
        for a, b in combinations(nodes, 2):
            assert a.x + a.width <= b.x or b.x + b.width <= a.x or abs(a.y - b.y) >= (a.height + b.height) / 2


def test_predictions_alternate_with_decisions_numbered_as_learnt(crowded):
    root = diagram.boxes(crowded.adtree(12, 3), 0)
    assert all(child.is_decision != box.is_decision for box in root.walk() for child in box.children)
    assert sorted(int(box.heading) for box in root.walk() if box.is_decision) == list(range(1, 13))
    assert len(layout(root, folded=["p0"])) == 1


def test_names_stay_text_in_svg_and_png(odd_result):
    root = diagram.boxes(odd_result.showcase.models["adtree"])
    svg = ElementTree.fromstring(tree_svg(root))
    assert {element.tag.partition("}")[2] for element in svg.iter()} <= {
        "svg",
        "g",
        "rect",
        "path",
        "text",
        "title",
        "circle",
    }
    assert all(name in "".join(svg.itertext()) for name in support.ODD_NAMES)
    assert tree_png(root).startswith(b"\x89PNG")


@pytest.mark.parametrize("classes", [2, 4])
def test_the_values_lit_for_a_row_add_up_to_its_score(classes):
    bench = bench_for(support.messy(classes=classes))
    model = bench.adtree(20, 4).model
    matrix = bench.matrix(model, bench.fold.split.test[:40])
    for row, sums in zip(matrix, model.body.sums(matrix), strict=True):
        for which, (tree, total) in enumerate(zip(model.body.trees, sums, strict=True)):
            trace = diagram.trace(model, row[None], which)
            assert sum(tree.values[int(key[1:])] for key in trace.lit if key[0] == "p") == pytest.approx(total)
            assert sum(value for _, value in trace.steps) == pytest.approx(total)


def test_a_rules_support_is_what_its_words_select():
    frame = support.plane(400)
    bench = bench_for(frame)
    fitted = frame.iloc[bench.fold.split.train]
    for shown in (bench.tree(), bench.adtree(12, 1)):
        for rule in diagram.rules(shown).itertuples():
            chosen = fitted if rule.If == "always" else fitted.query(rule.If.replace("≤", "<=").replace("−", "-"))
            assert rule.Support.startswith(f"{len(chosen)} row")


def test_a_decisions_chart_counts_every_row_that_reaches_it():
    bench = bench_for(support.messy(classes=3))
    shown = bench.adtree(15, 3)
    for k, decision in enumerate(shown.model.body.trees[1].decisions):
        reached = probes.reached(bench, shown.model, 1, k)
        drawn = [row for rows in model_charts.spread(shown.model, 1, reached).spec["datasets"].values() for row in rows]
        assert sum(row.get("rows", 0) for row in drawn) == len(reached.rows) == sum(shown.support[1][decision.parent])


def test_a_region_is_labelled_with_the_sum_at_that_spot():
    frame = support.plane(400)[["a", "b"]]
    bench = bench_for(frame.assign(y=frame["a"] + frame["b"] > 0))
    model, axes = bench.adtree(5, 1).model, [probes.axis_for(bench, name) for name in "ab"]
    spec = boundaries.boundary("", model, probes.typical_row(bench), *axes, [], dark=False).spec
    labels = [row for rows in spec["datasets"].values() for row in rows if "text" in row]
    assert len(labels) > 3
    for label in labels:
        spot = model.encoder.transform({"a": np.array([label["x"]]), "b": np.array([label["y"]])})
        assert label["text"] == diagram.signed(model.body.sums(spot).item())
