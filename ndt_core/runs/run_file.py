"""A finished run as one file, for another installation: a zip of JSON and, if wanted, its rows."""

import io
import json
import math
import re
import zipfile
import zlib
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np
from pydantic import ValidationError

from ndt_core import migrations
from ndt_core.analysis.result import Result
from ndt_core.decision.candidate import OWN_IDENTITIES, Candidate
from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.models.evaluation.subgroups import MEASURES
from ndt_core.models.families.scorecard.family import MOST_QUESTIONS
from ndt_core.models.model import Model
from ndt_core.notices import Notice, texts_of
from ndt_core.preparation.steps import ShareDirection
from ndt_core.setting import check_choices
from ndt_core.stored import from_content, to_json, unknown_fields
from ndt_core.study.holdout.reading import HoldoutTable
from ndt_core.study.holdout.rows import prepare_holdout
from ndt_core.study.plan import unknown_contender
from ndt_core.study.problem import make_problem
from ndt_core.study.settling import possible_lengths
from ndt_core.study.study import Study
from ndt_core.tables.storage import parse_table, stored_shape, table_bytes
from ndt_core.tables.table import Table
from ndt_core.tasks.estimate import Estimate

FORMAT = "tree-or-not run"
_TABLE = "table.parquet"
_TEST_TABLE = "test.parquet"
_DAMAGED = "This is not a run file, or it is damaged. Download it again from the run's Results page."
_UNKNOWN = "This run file has a field that this installation does not know. Upgrade tree-or-not."
# All the ways in which zipfile, json and the checks here report a file that is not what it should be.
_SIGNS_OF_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    ArithmeticError,
    AssertionError,
)
_CONTENDER_NAME = re.compile("[a-z][a-z0-9_]*")  # It goes into addresses and file names.
_LONGEST_TEMPLATE = 2_000  # characters of a notice


@dataclass(frozen=True, eq=False)
class RunFile:
    name: str
    result: Result
    parquet: bytes | None
    test_parquet: bytes | None = None


def write_run_file(name: str, result: Result, table: Table | None, test_table: Table | None = None) -> bytes:
    """Return a run's file. The rows of any test file go into it only with those of the `table`."""
    about = {"format": FORMAT, "version": migrations.RUN_VERSION, "name": name}
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("about.json", json.dumps(about))
        archive.writestr("result.json", to_json(result))
        if table is not None:
            archive.writestr(_TABLE, table_bytes(table), zipfile.ZIP_STORED)
            if test_table is not None:
                archive.writestr(_TEST_TABLE, table_bytes(test_table), zipfile.ZIP_STORED)
    return out.getvalue()


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError(f"a run file must have {what}")


def _check_numbers(value: Any) -> None:
    """Go through a result. Its whole numbers are counts or places, and its other numbers must be finite."""
    if isinstance(value, Model | Notice):  # A model has been held to a schema of its own, and a notice is only words.
        return
    if isinstance(value, ShareDirection):
        _require(value.sign in (-1, 1), "directions that rise or fall")
    elif isinstance(value, Estimate):
        is_finite = math.isfinite(value.low) and math.isfinite(value.high)
        _require(math.isfinite(value.mean) and (is_finite or value == Estimate(value.mean)), "two ends or none")
    elif isinstance(value, int):
        _require(value >= 0, "no negative count")
    elif isinstance(value, float):
        _require(math.isfinite(value), "finite numbers")
    elif isinstance(value, dict):
        _check_numbers(list(value.values()))
    elif isinstance(value, list | tuple):
        for item in value:
            _check_numbers(item)
    elif is_dataclass(value):
        _check_numbers([getattr(value, field.name) for field in fields(value)])


def _check_study(study: Study) -> None:
    plan = study.plan
    indices = [record.index for record in study.records]
    is_whole = len(indices) in possible_lengths(plan.settings) and indices == list(range(len(indices)))
    _require(bool(indices) and is_whole, "every repetition")
    _require(study.board.contenders == plan.contenders, "the scores of every contender")
    has_a_share_for_each_class = len(plan.drawn_shares) in (0, len(plan.classes))
    _require(has_a_share_for_each_class and all(0 < share <= 1 for share in plan.drawn_shares), "shares to draw")
    tested = {name for test in study.paired_tests for name in (test.a, test.b)}
    _require(tested <= plan.contenders.keys(), "tests of its own contenders")
    for name, contender in plan.contenders.items():
        is_named = name == contender.name and name not in OWN_IDENTITIES and bool(contender.in_a_sentence)
        _require(is_named and bool(_CONTENDER_NAME.fullmatch(name)), "plain names for its contenders")

    for outcomes in study.board.outcomes.values():
        for outcome in outcomes:
            _require(plan.metric in outcome.metrics, "the run's metric")
            _require(plan.task.are_diagnostics(outcome.diagnostics), "whole tables of errors")


def _check_candidate(candidate: Candidate, result: Result) -> None:
    plan = result.plan
    form = candidate.model.form
    _require(candidate.model.classes == plan.classes, "models of the run's classes")
    support_shapes = [np.shape(tree) for tree in candidate.support]
    _require(support_shapes == [(nodes, plan.task.outputs) for nodes in form.node_counts], "counts for every rule")
    _require(candidate.consequences is None or candidate.consequences.rows > 0, "rows behind its consequences")
    for breakdown in candidate.subgroups:
        for group in breakdown.groups:
            _require(group.rows > 0 and group.measures.keys() <= set(MEASURES), "known measures of rows by group")
    if candidate.is_own:
        _require(candidate.model.description.is_for_paper, "cards for the analyst's own models")
    else:
        _require(candidate.name in plan.contenders, "models of its own contenders")
        _require(result.decision.choices.refit_all or plan.metric in candidate.held_out, "held-out scores")


def _check_decision(result: Result) -> None:
    decision = result.decision
    for candidate in decision.candidates:
        _check_candidate(candidate, result)
    if decision.guess is not None:
        _check_candidate(decision.guess, result)
    needed = {result.board.seed_tree, result.board.smoothed}
    _require(needed <= decision.by_family.keys(), "the seed tree and its smoothed form")

    choices = decision.choices
    _require(bool(choices.policy) == bool(decision.policy), "a model for its policy")
    _require(bool(choices.checklist) == bool(decision.checklist), "a model for its checklist")
    _require(bool(choices.edit) == bool(decision.edited), "a model for its edit")
    _require(choices.editing is None or choices.editing.step < MOST_QUESTIONS, "an edit of a card on the path")

    if decision.recommendation is None:
        raise ValueError("a run file must have a recommendation")
    named = {decision.recommendation.contender}
    if decision.money_price is not None:
        named |= {decision.money_price.rules, decision.money_price.rival}
    _require(named <= result.plan.contenders.keys(), "advice about its own contenders")


def _parse_within_limits(parquet: bytes) -> Table:
    rows, columns = stored_shape(parquet)
    # A cell takes at least a byte in a file, so no table within the limits has more cells than a file has bytes.
    if rows > limit("MAX_ROWS") or columns > limit("MAX_COLUMNS") or rows * columns > limit("MAX_FILE_MB") * 1e6:
        raise InputError("This run's table is past this server's limits. Download the run without its rows.")
    return parse_table(parquet)


def _check_tables(parquet: bytes, test_parquet: bytes | None, result: Result) -> None:
    plan = result.plan
    table = _parse_within_limits(parquet)
    problem = make_problem(table, plan.settings, plan.sample_rows, plan.classes, plan.preparation)
    _require(tuple(problem.cells) == plan.columns and problem.task == plan.task, "the table that was studied")

    test_file = result.decision.choices.test
    _require((test_file is None) == (test_parquet is None), "the rows of its test file, and no others")
    if test_file is not None and test_parquet is not None:
        holdout = prepare_holdout(HoldoutTable(test_file, _parse_within_limits(test_parquet)), table, problem)
        _require(len(holdout.problem.targets) == result.decision.held_out_rows, "the rows that were tested")


def _whole_result(content: Any) -> Result:
    """Return the result in a file, which may come from anywhere. Raises a `ValueError` if its parts do not fit."""
    for record in content["study"]["records"]:
        # These are packed, so a small file could otherwise unpack to any size.
        _require(not record.get("by_row") and not record.get("lasting"), "no scores by row")
    result = from_content(Result, content)
    _check_numbers(result)
    _check_study(result.study)
    _check_decision(result)
    notices = (*result.source.notices, *result.plan.notices)
    _require(all(len(notice.template) <= _LONGEST_TEMPLATE for notice in notices), "short notices")
    try:
        result.decision.choices.check()
        check_choices(result.plan.settings)
    except InputError as error:
        raise ValueError("a run file must have settings and choices that can be made") from error

    # Whatever else is amiss shows when the result is put into words, for its owner and for a guest.
    json.dumps(result.summary(), allow_nan=False)
    texts_of(result.without_cells().notices)
    return result


def _unpack(data: bytes) -> RunFile:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > limit("MAX_FILE_MB") * 1e6:
            raise InputError(f"This file unpacks to over {limit('MAX_FILE_MB')} MB. Download the run without its rows.")
        about = json.loads(archive.read("about.json"))
        _require(about["format"] == FORMAT, "this format's name")
        content = migrations.upgrade_run_file(json.loads(archive.read("result.json")), about["version"])
        parquet = archive.read(_TABLE) if _TABLE in archive.namelist() else None
        test_parquet = archive.read(_TEST_TABLE) if _TEST_TABLE in archive.namelist() else None
    result = _whole_result(content)
    if parquet is None:
        return RunFile(str(about["name"]), result, parquet=None)
    _check_tables(parquet, test_parquet, result)
    return RunFile(str(about["name"]), result, parquet, test_parquet)


def read_run_file(data: bytes) -> RunFile:
    """Return the run in a file of any release."""
    try:
        return _unpack(data)
    except InputError:
        raise
    except migrations.TooNewError as error:
        raise InputError(f"This run file {error}. Upgrade tree-or-not.") from error
    except migrations.UnknownContenderError as error:
        raise unknown_contender(str(error)) from error
    except ValidationError as error:
        raise InputError(_UNKNOWN if unknown_fields(error) else _DAMAGED) from error
    except _SIGNS_OF_DAMAGE as error:
        raise InputError(_DAMAGED) from error
