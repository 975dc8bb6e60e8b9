"""What a model remembers of its training, to compare later files with. It holds no row, minimum or maximum."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

from ndt_core.arrays import Ints
from ndt_core.models.evaluation.chance import effective_rows
from ndt_core.models.evaluation.column_summary import ColumnSummary, summarise_column
from ndt_core.models.evaluation.formula_summary import NO_FORMULAS, FormulaSummary
from ndt_core.models.evaluation.held_out_marks import HeldOutMarks
from ndt_core.models.evaluation.score_summary import ScoreSummary, summarise_scores
from ndt_core.models.evaluation.target import TargetReading, target_reading
from ndt_core.models.forms.form import Form
from ndt_core.models.training_data import EncodedRows, TrainingData
from ndt_core.tables.encoding.features import DATE_ROLES, Input, Role
from ndt_core.tasks.estimate import Estimate, of_rows
from ndt_core.tasks.scores import score_intervals

_MIN_ROWS_FOR_A_MEAN = 5
_MEAN_DIGITS = 6


@dataclass(frozen=True)
class NodeSummary:
    """The training rows that reach a node: one count for each class, or one in all and their mean target."""

    tally: tuple[int, ...]
    mean: float | None = None  # too few rows have none


@dataclass(frozen=True)
class TrainingSummary:
    """What one model's training was like.

    `promised` holds the scores on `held_out_rows` that the model had not seen, and is empty if there were none.
    """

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
    effective_rows: float | None = None  # what its rows are worth, if the columns were counted with weights
    score: ScoreSummary | None = None
    formulas: FormulaSummary = NO_FORMULAS
    test_file: str | None = None  # the name of the analyst's file that the held-out rows came from, if they did
    held_out_marks: HeldOutMarks | None = None  # kept only where there is a goal

    @property
    def rows_worth(self) -> float:
        """How many rows of equal weight would tell as much as the training rows. It is 0 if no column is read."""
        if self.effective_rows is not None:
            return self.effective_rows
        return max((column.n_rows for column in self.columns), default=0)

    @property
    def ignores_weights(self) -> bool:
        """Whether the columns were counted without the weights of their rows, as an earlier release did."""
        return self.weight is not None and self.effective_rows is None


def summarise_training(
    form: Form,
    data: TrainingData,
    held_out: EncodedRows,
    target: TargetReading,
    metric: str,
    names: Iterable[str] = (),
    groups: Ints | None = None,
) -> TrainingSummary:
    """Summarise the rows that a form learnt from, and score it on the `held_out` ones, of which there may be none.

    `names` are those of the table's columns, and `groups` those of the held-out rows.
    """
    columns = _summarise_read_columns(form, data)

    rows_at_node = form.rows_at(data.train.columns)
    nodes = []
    for tree in rows_at_node:
        nodes.append(tuple(_summarise_node(data, rows) for rows in tree))

    promised = {}
    score = None
    if len(held_out):
        scores = form.scores(held_out.columns)
        scores = data.decision_rule.bounded(scores)
        promised = score_intervals(held_out.targets, scores, groups, held_out.sample_weight, metric)
        score = summarise_scores(data.decision_rule, scores, held_out.targets, held_out.sample_weight)
    elif nodes:
        # Rules score their own rows much as they do new ones. A black box is far surer of its own.
        scores = data.decision_rule.bounded(form.scores(data.train.columns))
        score = summarise_scores(data.decision_rule, scores, data.train.targets, data.train.sample_weight)

    rows_worth = None
    if data.train.sample_weight is not None:
        rows_worth = round(effective_rows(len(data.train), data.train.sample_weight), 1)

    n_spellings = Counter(name.lower() for name in {*names, *data.train.columns.inputs})
    case_twins = tuple(column.name for column in columns if n_spellings[column.name.lower()] > 1)

    return TrainingSummary(
        target=target,
        metric=metric,
        columns=columns,
        nodes=tuple(nodes),
        promised=promised,
        held_out_rows=len(held_out),
        case_twins=case_twins,
        effective_rows=rows_worth,
        score=score,
    )


def target_of(training: TrainingSummary | None, classes: tuple[str, ...]) -> TargetReading:
    """Return how a model's target is read. Without a summary of its training, each class is taken for one label."""
    if training is None:
        return target_reading(None, classes)
    return training.target


def formulas_of(training: TrainingSummary | None) -> FormulaSummary:
    """Return what a model remembers of formulas and of a filter. One with no summary of its training had none."""
    if training is None:
        return NO_FORMULAS
    return training.formulas


def _summarise_read_columns(form: Form, data: TrainingData) -> tuple[ColumnSummary, ...]:
    """Return a summary of each column that the form reads."""
    roles_by_column: dict[str, set[Role]] = {}
    for feature in form.features:
        roles_by_column.setdefault(feature.column, set()).add(feature.role)

    columns = data.train.columns
    summaries = []
    for name, roles in roles_by_column.items():
        role = _choose_watched_role(columns.inputs[name], roles)
        # The models that learnt from the same rows share these summaries.
        summarise = partial(summarise_column, columns, name, role, data.train.sample_weight)
        summaries.append(data.shared(("summary", name, role), summarise))
    return tuple(summaries)


def _choose_watched_role(source: Input, read_roles: set[Role]) -> Role:
    """Return the one aspect of a column that is watched for drift, given those that the model reads."""
    if source.kind == "categorical":
        return "set"
    if source.kind != "date":
        return "value"
    # A later file has later dates, so the date itself is watched only if the model reads it.
    for role in DATE_ROLES:
        if role in read_roles:
            return role
    return "weekday"


def _summarise_node(data: TrainingData, rows: Ints) -> NodeSummary:
    """Return the summary of the training `rows` that reach one node."""
    tally = tuple(data.tally(rows))
    if len(rows) < _MIN_ROWS_FOR_A_MEAN:
        return NodeSummary(tally)
    mean = data.task.mean_target(data.train.targets[rows], of_rows(data.train.sample_weight, rows))
    if mean is None:
        return NodeSummary(tally)
    return NodeSummary(tally, mean=float(f"{mean:.{_MEAN_DIGITS}g}"))
