"""Turns the flat list of settings into the steps that they ask for, and takes a preparation's steps."""

from collections.abc import Sequence

from ndt_core.preparation.formula_steps import DeriveColumns, FilterRows
from ndt_core.preparation.preparation import Preparation
from ndt_core.preparation.prepared import PreparedRows
from ndt_core.preparation.steps import (
    AnyStep,
    CorrectSpectra,
    CountRows,
    DropIncompleteRows,
    LeaveOut,
    PredictRate,
    RegroupTarget,
    SplitByGroup,
    SplitByTime,
    UseAsFeature,
    WeighRows,
)
from ndt_core.study.protocols import PROTOCOLS
from ndt_core.study.settings import Settings
from ndt_core.study.targets import read_target
from ndt_core.tables.table import Table
from ndt_core.tables.target.remedies import Regrouping


def preparation_for(settings: Settings) -> Preparation:
    """Return the steps that the settings ask for.

    Their order is that of their notices. A row that two steps would leave out is counted by the earlier one.
    """
    steps: list[AnyStep] = []
    if settings.derive:
        steps.append(DeriveColumns(settings.derive, settings.target, settings.use))
    if settings.where is not None:
        steps.append(FilterRows(settings.where))
    if settings.regroups_classes:
        regrouping = Regrouping(settings.cuts, settings.drop_classes, settings.merge_classes, settings.positive)
        steps.append(RegroupTarget(regrouping))
    steps += [UseAsFeature(name) for name in settings.use]
    steps += [LeaveOut((name,)) for name in settings.drop]
    if not PROTOCOLS[settings.protocol].keeps_incomplete_rows:
        steps.append(DropIncompleteRows())
    if settings.count is not None:
        steps.append(CountRows(settings.count))
    if settings.weight is not None:
        steps.append(WeighRows(settings.weight))
    if settings.exposure is not None:
        steps.append(PredictRate(settings.exposure))
    if settings.time is not None:
        steps.append(SplitByTime(settings.time))
    if settings.group is not None:
        steps.append(SplitByGroup(settings.group))
    if settings.spectra is not None:
        steps.append(CorrectSpectra(settings.spectra))
    return Preparation(tuple(steps))


def prepare(table: Table, settings: Settings, preparation: Preparation, classes: Sequence[str] = ()) -> PreparedRows:
    """Take a preparation's steps, reading the target in between. `classes` gives a stored run's order of classes."""
    prepared_table = preparation.prepare_table(table)
    target = read_target(prepared_table, settings, classes)
    return preparation.prepare_rows(prepared_table, settings.target, target)
