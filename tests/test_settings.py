"""A setting is declared once. Whatever does not come from that declaration is held to it here."""

import inspect
import shlex
from contextlib import closing
from dataclasses import MISSING, fields, replace

import pytest
import typer

from ndt_core import analyze, read_table
from ndt_core.analysis import analyze as analysis
from ndt_core.analysis.request import RULES_FILES, SETTINGS, Request
from ndt_core.analysis.source import Source
from ndt_core.cli import app
from ndt_core.cli.reading_flags import _read_options
from ndt_core.decision.choices import Choices
from ndt_core.decision.goal import Goal
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs.codec import decode
from ndt_core.runs.store import Store
from ndt_core.setting import changed_settings, settings_of
from ndt_core.stored import to_json
from ndt_core.study.protocols import PROTOCOLS
from ndt_core.study.settings import Settings
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tasks.scores import TITLES
from ndt_core.ui.data.choices import ReadingChoices, SheetChoices, TargetChoices
from ndt_core.views.text.command import command
from tests import support
from tests.support import launch_on

DEFAULTS = {each.keyword: each.default for each in SETTINGS} | {"target": "y"}
# For each setting, keywords that move it from its default. A new setting fails below until it has its line.
EXAMPLES = {
    "target": {"target": "kind"},
    "protocol": {"protocol": "paper"},
    "depth": {"depth": 3},
    "repeats": {"repeats": 7},
    "seed": {"seed": 1},
    "drop": {"drop": ["a", "b"]},
    "positive": {"positive": ["up"]},
    "cut": {"target": "a", "cut": [-0.5, 0.5]},
    "drop_class": {"target": "kind", "drop_class": ["p"]},
    "merge_class": {"target": "kind", "merge_class": ["p", "q"]},
    "group": {"group": "who"},
    "time": {"time": "a"},
    "metric": {"metric": "roc_auc"},
    "engine": {"engine": "torch"},
    "sweep_only": {"sweep_only": True},
    "all_rows": {"all_rows": True},
    "task": {"task": "classification"},
    "spectra": {"spectra": "snv"},
    "increasing": {"increasing": ["a", "b"]},
    "decreasing": {"decreasing": "a"},
    "towards": {"increasing": "a", "towards": "down", "event": "up"},
    "weight": {"weight": "size"},
    "count": {"count": "size"},
    "exposure": {"target": "size", "exposure": "years"},
    "link": {"target": "a", "link": "identity"},
    "use": {"use": ["a", "b"]},
    "split_copies": {"split_copies": True},
    "as_is": {"as_is": True},
    "derive": {"derive": ["gap = a - b", '"a/b" = a / b']},
    "where": {"where": "a > -1 and b < 2"},
    "bands": {"bands": 3},
    "must": {"must": ["a", "b"]},
    "no_only_if": {"no_only_if": True},
    "by": {"by": ["kind", "a"]},
    "policy": {"policy": "a > 0\n"},
    "edit": {"edit": "a > 0: 2\n"},
    "suggest": {"suggest": True},
    "scaled": {"scaled": "600:50:20"},
    "margin": {"margin": 0.05},
    "event": {"event": "up"},
    "gain": {"event": "up", "gain": 9.0, "cost": 2.0},
    "cost": {"event": "up", "gain": 9.0, "cost": 3.0},
    "capacity": {"event": "up", "capacity": 0.2},
    "sensitivity": {"event": "up", "sensitivity": 0.8},
    "refer": {"event": "up", "gain": "9 * size", "cost": 2, "refer": 0.1},
    "size": {"size": 12},
    "refit_all": {"refit_all": True},
    "questions": {"questions": 4},
    "checklist": {"checklist": 7},
    "test": {"test": "later.csv"},
    "words": {"words": {"title": "Loans", "columns": {"a": {"label": "Age"}}}},
}
READING = {
    "separator": "\t",
    "encoding": "cp1250",
    "header": False,
    "skip_lines": 0,
    "decimal": ",",
    "day_first": False,
}
READING |= {"sheet": "June", "missing": ("-", "?"), "keep": ("NA",), "kinds": {"a=b": "date"}, "quote": "'"}
READING |= {"century": 1930, "transpose": True, "order": {"r": ("low", "a, b")}, "missing_in": {"age": ("-9", "-8")}}
READING |= {"century_in": {"valid to": 2000}}
each_setting = pytest.mark.parametrize("setting", SETTINGS, ids=lambda each: each.keyword)


def request_for(setting):
    request = Request.of(DEFAULTS | EXAMPLES[setting.keyword])
    holders = filter(None, (request, request.settings, request.choices, request.choices.goal))
    assert setting.keyword in {each.keyword for holder in holders for each, _ in changed_settings(holder)}
    return request


def parsed(result):
    """What `run` makes of the command that a report gives for this result."""
    context = typer.main.get_command(app).commands["run"].make_context("run", shlex.split(command(result))[2:])
    return Request.of(context.params), _read_options(context.params)


def test_every_field_is_a_declared_setting():
    holders = (Settings, Goal, Choices, Request, ReadOptions)
    plain = {each.name for holder in holders for each in fields(holder) if "setting" not in each.metadata}
    # They hold others, or how those came about.
    assert plain == {"goal", "settings", "choices", "editing", "files", "test_source"}
    choices = {each.name: set(each.choices) for each in SETTINGS}
    assert (choices["protocol"], choices["metric"]) == (set(PROTOCOLS), set(TITLES) - {"mean_absolute_error"})


def test_the_public_functions_have_each_keyword_with_its_default():
    for function, settings in ((analyze, SETTINGS), (read_table, settings_of(ReadOptions))):
        _, *parameters = inspect.signature(function).parameters.values()
        found = {each.name: MISSING if each.default is each.empty else each.default for each in parameters}
        assert found == {each.keyword: None if each.by_column else each.default for each in settings}


@each_setting
def test_it_reaches_the_study_from_analyze(setting, monkeypatch, odd_result):
    asked = []
    monkeypatch.setattr(analysis, "analyze_table", lambda _, *given: asked.extend(given) or odd_result)
    analyze(support.plane(30), **{"target": "y"} | EXAMPLES[setting.keyword])
    assert Request(*asked) == request_for(setting)


@each_setting
def test_it_comes_back_from_its_flag(setting, odd_result, tmp_path, monkeypatch):
    request = request_for(setting)
    monkeypatch.chdir(tmp_path)
    for name, file in RULES_FILES.items():
        (tmp_path / file).write_text(getattr(request.choices, name) or "")
    (tmp_path / "words.toml").write_text('title = "Loans"\n[columns.a]\nlabel = "Age"\n')
    study = replace(odd_result.study, plan=replace(odd_result.plan, settings=request.settings))
    decision = replace(odd_result.decision, choices=request.choices)
    assert parsed(replace(odd_result, study=study, decision=decision))[0] == request


@each_setting
def test_it_is_stored_and_is_in_the_cache_key_if_it_needs_a_new_run(setting):
    request, frame = request_for(setting), support.plane(120)
    assert decode(Settings, to_json(request.settings)) == request.settings
    assert decode(Choices, to_json(request.choices)) == request.choices
    frame = frame.assign(kind=list("pqr") * 40, who=[f"w{row // 3}" for row in range(120)], size=[1, 2] * 60)
    frame = frame.assign(years=[0.5, 1, 3, 2, 4] * 24)
    table = table_from_frame(frame.assign(**{f"{900 + step} nm": frame["a"] * step + frame["b"] for step in range(10)}))
    without = replace(request.settings, **{setting.name: DEFAULTS[setting.keyword]} if setting.needs_new_run else {})
    with closing((store := Store()).database):
        jobs = {launch_on(store, table, each, Source(), "ann").job for each in (request.settings, without)}
    assert len(jobs) == 1 + setting.needs_new_run


def test_the_data_page_keeps_a_choice_for_each_that_it_must_set():
    kept = {*SheetChoices.model_fields, *TargetChoices.model_fields, "drop"}  # which it calls `dropped`
    assert {each.name for each in SETTINGS if each.needs_new_run} <= kept
    assert {each.name for each in fields(ReadOptions)} == {*ReadingChoices.model_fields, "sheet"}


def test_the_reading_options_are_stored_and_come_back_from_their_flags(odd_result):
    assert set(READING) == {each.name for each in fields(ReadOptions)}
    source = Source(options=ReadOptions(**READING))
    assert decode(Source, to_json(source)) == source
    assert parsed(replace(odd_result, source=source))[1] == source.options
