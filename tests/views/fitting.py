"""Final models for the tests of their views, without a whole run."""

from dataclasses import replace

from ndt_core.decision.refitter import Refitter
from ndt_core.models.families.adtree.split_search import NodeOptions
from ndt_core.models.registry import FAMILIES
from ndt_core.reading.reader import table_from_frame
from ndt_core.study.plan import make_plan
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings


def refitter_for(frame, depth=4, **settings):
    table = table_from_frame(frame)
    problem = make_problem(table, Settings("y", depth=depth, repeats=2, **settings))
    return Refitter(problem, make_plan(table, problem))


def adtree(refitter, rounds, terms=1):
    return refitter.refit(replace(FAMILIES["adtree"], options=NodeOptions(terms)), rounds - 1)


def seed_tree(refitter):
    return refitter.refit(FAMILIES["tree"], 0)


def acting(final, event, cutoff):
    """The model with an event and a cut-off."""
    return replace(
        final, model=replace(final.model, decision_rule=replace(final.model.decision_rule, event=event, cutoff=cutoff))
    )


def held_out(refitter, final, rows=slice(None)):
    return final.model.encoder.encode(refitter.problem.cells, refitter.fold.split.test[rows])


def as_number(text):
    return float(text.replace("−", "-").replace(",", ""))
