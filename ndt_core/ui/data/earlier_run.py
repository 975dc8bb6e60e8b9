"""Starting a new run from the table and settings of an earlier one."""

from dataclasses import replace

import streamlit as st

from ndt_core.analysis.source import Source
from ndt_core.errors import InputError
from ndt_core.notices import without_repeats
from ndt_core.reading.provenance import frame_with_provenance
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs.codec import decode
from ndt_core.runs.run import Run
from ndt_core.study.events import class_named
from ndt_core.study.formula_tables import with_formulas
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tables.storage import parse_table, table_bytes
from ndt_core.tables.table import Table, find_column
from ndt_core.tables.target.classes import make_labels, matching_class
from ndt_core.tables.target.cut_points import cut_points_text
from ndt_core.ui import identity
from ndt_core.ui.data import draft
from ndt_core.ui.data.choices import FileChoices, SheetChoices, TargetChoices, with_more_codes
from ndt_core.ui.paths import page_file
from ndt_core.wording import quote


def start_from(run: Run) -> None:
    """Make the run's table, settings, choices and any test rows this owner's draft, and switch to the Data page."""
    handle = identity.handle(run.link)
    run = handle.run()
    table = None
    if run.owned:
        table = handle.store.job(run).table()  # `handle.table` needs a finished run
    if table is None:
        raise InputError("A new run can start only from a run of your own that has its rows. Upload the file instead.")

    choices = FileChoices(
        sheets={"": _sheet_choices(table, handle.settings())},
        about=f"From the run {quote(run.name)}.",
        run_source=run.stored_source,
        run_choices=run.stored_choices,
    )
    new_draft = draft.OpenDraft(run.source.file_name, table_bytes(table), draft.key_of_run(run), choices)
    if run.choices.test is not None:
        test = handle.store.job(run).test_table(run.choices.test)
        new_draft.test = draft.DraftTest(test.file, table_bytes(test.table))
    draft.replace_with(new_draft)
    st.switch_page(page_file("data"))


# The command line lets names and labels be spelt loosely, and widgets do not. So each is spelt as the table has it.


def _sheet_choices(file_table: Table, settings: Settings) -> SheetChoices:
    """Return the choices that give these settings."""
    table = with_formulas(file_table, settings)

    def exact_name(name: str | None) -> str | None:
        return name and find_column(table, name).name

    target = find_column(table, settings.target).name
    return SheetChoices.model_validate(
        {
            "target": target,
            "targets": {target: _target_choices(file_table, table, settings)},
            "dropped": _exact_names(table, settings.drop),
            "group": exact_name(settings.group),
            "time": exact_name(settings.time),
            "weight": exact_name(settings.weight),
            "count": exact_name(settings.count),
            "protocol": settings.protocol,
            "repeats": settings.repeats,
            "seed": settings.seed,
            "engine": settings.engine,
            "sweep_only": settings.sweep_only,
            "all_rows": settings.all_rows,
            "spectra": settings.spectra,
            "use": _exact_names(table, settings.use),
            "split_copies": settings.split_copies,
            "as_is": settings.as_is,
            "derive": tuple(" ".join(typed.splitlines()) for typed in settings.derive),
            "where": " ".join((settings.where or "").splitlines()),
        }
    )


def _target_choices(file_table: Table, table: Table, settings: Settings) -> TargetChoices:
    """Return the choices that give those of the settings which belong to the target."""
    labels: tuple[str, ...] = ()
    if settings.regroups_classes:
        labels = make_labels(table, settings.target, cuts=settings.cuts, check=False).classes
    merged = _exact_labels(settings.merge_classes, labels, merged=())

    event = settings.towards
    if event:
        event = class_named(event, make_problem(file_table, settings).classes)

    return TargetChoices.model_validate(
        {
            "task": settings.task,
            "metric": settings.metric,
            "depth": settings.depth,
            "cuts": cut_points_text(settings.cuts),
            "drop_classes": _exact_labels(settings.drop_classes, labels, merged),
            "merge_classes": merged,
            "positive": _exact_labels(settings.positive, labels, merged),
            "increasing": _exact_names(table, settings.increasing),
            "decreasing": _exact_names(table, settings.decreasing),
            "towards": event,
            "exposure": settings.exposure and find_column(table, settings.exposure).name,
            "link": settings.link,
            "bands": settings.bands,
            "must": tuple(dict.fromkeys(_exact_names(table, settings.must))),
            "no_only_if": settings.no_only_if,
        }
    )


def _exact_names(table: Table, typed_names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(find_column(table, name).name for name in typed_names)


def _exact_labels(typed_labels: tuple[str, ...], labels: tuple[str, ...], merged: tuple[str, ...]) -> tuple[str, ...]:
    """Return the `labels` that were meant. One that matches none names the merged class, whose labels are `merged`."""
    matches = [matching_class(label, labels) for label in typed_labels]
    exact = [match for match in matches if match]
    if None in matches:
        exact += merged
    return tuple(dict.fromkeys(exact))


def retyped_table(data: bytes, options: ReadOptions) -> Table:
    """Return a run's stored table, with any further changes to its columns. Its file is not kept to be read again."""
    table = parse_table(data)
    if options == ReadOptions():
        return table
    return table_from_frame(frame_with_provenance(table, ReadOptions()), options)


def continued_source(run_source: str, options: ReadOptions, table: Table) -> Source:
    """Return the earlier run's source, with the further changes to its columns added."""
    earlier = decode(Source, run_source)
    all_options = replace(
        earlier.options,
        kinds=earlier.options.kinds | options.kinds,
        order=earlier.options.order | options.order,
        missing_in=with_more_codes(earlier.options.missing_in, options.missing_in),
    )
    return Source(earlier.file_name, earlier.sha256, all_options, without_repeats(earlier.notices + table.notices))
