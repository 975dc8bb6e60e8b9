"""What a model remembers of its training, to compare later files with. It holds no row, minimum or maximum."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ndt_core.arrays import Ints
from ndt_core.models.evaluation.column_summary import ColumnSummary, summarise_column
from ndt_core.models.evaluation.target import TargetReading, target_reading
from ndt_core.models.forms.form import Form
from ndt_core.models.training_data import Sample, TrainingData
from ndt_core.tables.encoding.features import DATE_ROLES, Input, Role
from ndt_core.tasks.estimate import Estimate, of_rows
from ndt_core.tasks.scores import score_intervals

_ROWS_FOR_A_MEAN = 5


@dataclass(frozen=True)
class NodeSummary:
    """The training rows that reach a node: one count for each class, or one in all and their mean target."""

    tally: tuple[int, ...]
    mean: float | None = None  # too few rows have none


@dataclass(frozen=True)
class TrainingSummary:
    """`promised` holds the scores on `held_out_rows` that the model had not seen, and is empty if there were none."""

    target: TargetReading
    metric: str
    columns: tuple[ColumnSummary, ...]
    nodes: tuple[tuple[NodeSummary, ...], ...] = ()  # [tree, node]
    promised: dict[str, Estimate] = field(default_factory=dict)
    held_out_rows: int = 0
    case_twins: tuple[str, ...] = ()  # the columns whose name another had in other letter case, which SQL must know
    changed_by_hand: bool = False  # in its file, so nothing is promised and its rules may not be those counted
    weight: str | None = None  # the columns by which its rows counted
    count: str | None = None


def summarise_training(
    form: Form,
    data: TrainingData,
    held_out: Sample,
    target: TargetReading,
    metric: str,
    names: Iterable[str] = (),
    groups: Ints | None = None,
) -> TrainingSummary:
    """`names` are those of the table's columns, and `groups` those of the held-out rows, which may be none."""
    train, roles = data.train, dict[str, set[Role]]()
    for feature in form.features:
        roles.setdefault(feature.column, set()).add(feature.role)
    watched = {name: _watched_role(train.columns.inputs[name], used) for name, used in roles.items()}
    columns = tuple(
        data.shared(("summary", name, role), partial(summarise_column, train.columns, name, role))
        for name, role in watched.items()
    )

    def node(rows: Ints) -> NodeSummary:
        has_mean = not data.task.classes and len(rows) >= _ROWS_FOR_A_MEAN
        mean = np.average(train.targets[rows], weights=of_rows(train.importance, rows)) if has_mean else None
        return NodeSummary(tuple(data.tally(rows)), None if mean is None else float(f"{mean:.6g}"))

    spellings = Counter(name.lower() for name in {*names, *train.columns.inputs})
    return TrainingSummary(
        target=target,
        metric=metric,
        columns=columns,
        nodes=tuple(tuple(map(node, nodes)) for nodes in form.rows_at(train.columns)),
        promised=score_intervals(
            held_out.targets, data.decision_rule.bounded(form.scores(held_out.columns)), groups, held_out.importance
        )
        if len(held_out)
        else {},
        held_out_rows=len(held_out),
        case_twins=tuple(name for name in roles if spellings[name.lower()] > 1),
    )


def target_of(training: TrainingSummary | None, classes: tuple[str, ...]) -> TargetReading:
    return training.target if training else target_reading(None, classes)


def _watched_role(source: Input, used: set[Role]) -> Role:
    """A later file has later dates, so the date itself is watched only if the model reads it."""
    if source.kind == "date":
        return next((role for role in DATE_ROLES if role in used), "weekday")
    return "set" if source.kind == "categorical" else "value"
