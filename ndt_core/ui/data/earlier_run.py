"""Starting a new run from the table and settings of an earlier one."""

from dataclasses import replace
from typing import Any

import streamlit as st

from ndt_core.analysis.source import Source
from ndt_core.decision.goal import Goal
from ndt_core.errors import InputError
from ndt_core.notices import without_repeats
from ndt_core.reading.provenance import frame_with_provenance
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs.codec import decode
from ndt_core.runs.run import Run
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tables.storage import parse_table, table_bytes
from ndt_core.tables.table import Table, find_column
from ndt_core.tables.target.classes import make_labels, matching_class
from ndt_core.tables.target.cut_points import cut_points_text
from ndt_core.ui import identity
from ndt_core.ui.data import draft
from ndt_core.ui.data.choices import FileChoices, SheetChoices, TargetChoices
from ndt_core.ui.paths import page_file
from ndt_core.wording import quote

_DIRECTIONS = ("increasing", "decreasing")
_COLUMNS = ("target", "group", "time", "weight", "count")
_COPIED = ("protocol", "repeats", "seed", "engine", "sweep_only", "all_rows", "spectra")


def start_from(run: Run) -> None:
    """Make the run's table and settings this owner's draft, and switch to the Data page."""
    handle = identity.handle(run.link)
    run = handle.run()
    table = handle.store.job(run).table() if run.owned else None  # `handle.table` needs a finished run
    if table is None:
        raise InputError("A new run can start only from a run of your own that has its rows. Upload the file instead.")
    choices = FileChoices(
        sheets={"": _sheet_choices(table, handle.settings())},
        about=f"From the run {quote(run.name)}.",
        run_source=run.stored_source,
        margin=run.margin,
    )
    draft.replace_with(draft.OpenDraft(run.source.file_name, table_bytes(table), f"run {run.id}", choices))
    st.switch_page(page_file("data"))


def _sheet_choices(table: Table, settings: Settings) -> SheetChoices:
    """The choices that give these settings. The command line lets names and labels be spelt loosely; widgets do not."""
    named: dict[str, Any] = {
        each: (name := getattr(settings, each)) and find_column(table, name).name for each in _COLUMNS
    }
    classes: tuple[str, ...] = ()
    if settings.regroups_classes:
        classes = make_labels(table, settings.target, cuts=settings.cuts, check=False).classes

    def spelt(labels: tuple[str, ...]) -> tuple[str, ...]:
        """A label that matches no class is the name of the merged one."""
        found = [matching_class(label, classes) for label in labels]
        merged = spelt(settings.merge_classes) if None in found and labels != settings.merge_classes else ()
        return tuple(dict.fromkeys([*filter(None, found), *merged]))

    question = TargetChoices.model_validate(
        {name: getattr(settings, name) for name in ("task", "metric", "depth")}
        | {name: spelt(getattr(settings, name)) for name in ("drop_classes", "merge_classes", "positive")}
        | {"cuts": cut_points_text(settings.cuts)}
        | {name: [find_column(table, each).name for each in getattr(settings, name)] for name in _DIRECTIONS}
        | {"towards": settings.towards and Goal(settings.towards).among(make_problem(table, settings).classes).event}
    )
    return SheetChoices(
        dropped=tuple(find_column(table, name).name for name in settings.drop),
        targets={str(named["target"]): question},
        **named,
        **{name: getattr(settings, name) for name in _COPIED},
    )


def retyped_table(data: bytes, options: ReadOptions) -> Table:
    """A run's stored table, with any further changes to its columns. Its file is not kept, so cannot be read again."""
    table = parse_table(data)
    return table if options == ReadOptions() else table_from_frame(frame_with_provenance(table, ReadOptions()), options)


def continued_source(run_source: str, options: ReadOptions, table: Table) -> Source:
    """The earlier run's source, with the further changes to its columns added."""
    earlier = decode(Source, run_source)
    first = earlier.options
    codes = {name: (*first.missing_in.get(name, ()), *more) for name, more in options.missing_in.items()}
    both = replace(
        first, kinds=first.kinds | options.kinds, order=first.order | options.order, missing_in=first.missing_in | codes
    )
    return Source(earlier.file_name, earlier.sha256, both, without_repeats(earlier.notices + table.notices))
