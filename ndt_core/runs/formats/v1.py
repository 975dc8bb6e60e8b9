"""Version 1 of a run's JSON. It is released, so the schema never changes, and it is only read."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from ndt_core.models.family import Contender
from ndt_core.models.model import Model
from ndt_core.models.schemas.v1 import StoredModel, StoredTree
from ndt_core.runs.formats.text_notices import from_texts
from ndt_core.stored import Schema
from ndt_core.study.evidence.scoreboard import Scoreboard
from ndt_core.study.final.final_models import FinalModels
from ndt_core.study.final.leaf_losses import LeafLoss
from ndt_core.study.final.refitter import FinalModel
from ndt_core.study.plan import Plan
from ndt_core.study.repetitions.record import Outcome, Record, Step
from ndt_core.study.result import Result
from ndt_core.study.settings import Settings
from ndt_core.study.source import Source
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tasks.class_metrics import CalibrationBin
from ndt_core.tasks.classification import Classification
from ndt_core.tasks.task import Task
from ndt_core.wording import count

# Versions 1 and 2 do not say what their contenders are, so this does. It never changes, whatever the registry holds.
_CONTENDERS = (
    Contender("majority", "Majority class", "guessing the commonest class", "baseline", exported=False),
    Contender("mean", "Mean", "guessing the mean", "baseline", exported=False),
    Contender("tree", "Seed tree", "the seed tree", "rules", role="seed"),
    Contender("tuned_tree", "Tuned tree", "the tuned tree", "rules"),
    Contender("adtree", "One-column ADTree", "the one-column ADTree", "rules"),
    Contender("sparse_adtree", "Sparse ADTree", "the sparse ADTree", "slanted"),
    Contender("logistic", "Logistic regression", "logistic regression", "linear"),
    Contender("linear", "Linear regression", "linear regression", "linear"),
    Contender("ndt", "Smoothed tree (NDT)", "the smoothed tree", "smooth", trained=True, role="smoothed"),
    Contender("network", "Neural network", "a small neural network", "smooth", exported=False, role="network"),
    Contender("boosting", "Gradient boosting", "gradient boosting", "ensemble", exported=False),
)


def early_plan(settings: Settings, task: Task, fields: dict[str, Any]) -> Plan:
    """A plan of version 1 or 2, from its other `fields`."""
    absent = ("mean", "linear") if task.classes else ("majority", "logistic")
    held = [each for each in _CONTENDERS if each.name not in absent]
    held = [each for each in held if not settings.sweep_only or each.name in ("tree", "ndt")]
    plan = Plan(settings, task, **fields, contenders={each.name: each for each in held})
    return replace(plan, notices=from_texts(fields["notices"], plan.names))


class StoredSettings(Schema):
    target: str
    protocol: Literal["standard", "paper"] = "standard"
    depth: int | None = None
    repeats: int = 30
    seed: int = 0
    drop: tuple[str, ...] = ()
    positive: tuple[str, ...] = ()
    cuts: tuple[float, ...] = ()
    drop_classes: tuple[str, ...] = ()
    merge_classes: tuple[str, ...] = ()
    group: str | None = None
    time: str | None = None
    metric: str | None = None
    engine: Literal["lanes", "torch"] = "lanes"
    sweep_only: bool = False
    all_rows: bool = False

    def load(self) -> Settings:
        return self.as_a(Settings)


class StoredOptions(Schema):
    separator: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip_lines: int | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    sheet: str | None = None
    missing: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    kinds: dict[str, str]


class StoredSource(Schema):
    file_name: str
    sha256: str
    options: StoredOptions
    notices: tuple[str, ...]
    versions: dict[str, str]

    def load(self, names: Sequence[str | None] = ()) -> Source:
        """The `names` of columns and classes stay in the notices that a guest sees."""
        options = self.options.as_a(ReadOptions)
        return Source(self.file_name, self.sha256, options, from_texts(self.notices, names), self.versions)


class StoredPlan(Schema):
    settings: StoredSettings
    depth: int
    metric: str
    weighted: bool
    gammas: tuple[float, ...]
    picks_on_validation: bool
    architectures: tuple[tuple[int, int, str], ...]
    classes: tuple[str, ...]
    class_counts: tuple[int, ...]
    columns: tuple[str, ...]
    sample_rows: int
    notices: tuple[str, ...]

    def load(self) -> Plan:
        same = self.model_dump(exclude={"settings", "weighted", "classes", "class_counts"})
        return early_plan(self.settings.load(), Classification(self.classes, self.class_counts, self.weighted), same)


class StoredStep(Schema):
    size: int
    validation: float
    test: float


def _size_today(name: str, size: int, rounds: int, trees: int) -> int:
    """Version 1 counted a tree's splits and an ADTree's terms. Add the values and thresholds that go with them."""
    if name in ("tree", "tuned_tree", "boosting", "majority"):
        return 2 * size + 1
    if name == "adtree":
        return 3 * size + trees
    if name == "sparse_adtree":
        decisions = min(rounds * trees, size)  # at most: repeated decisions were merged
        return size + 2 * decisions + min(decisions, size - decisions) + trees
    return size


class StoredOutcome(Schema):
    metrics: dict[str, float]
    confusion: list[list[int]]
    size: int
    choice: str = ""
    columns: tuple[str, ...] = ()
    ladder: tuple[StoredStep, ...] = ()

    def load(self, name: str) -> Outcome:
        trees = 1 if len(self.confusion) == 2 else len(self.confusion)
        path = tuple(
            Step(_size_today(name, step.size, rounds, trees), step.validation, step.test)
            for rounds, step in enumerate(self.ladder, 1)
        )
        rounds = 1 + int(np.argmax([step.validation for step in path])) if path else 1
        confusion: list[list[float]] = [list(row) for row in self.confusion]
        return Outcome(
            self.metrics, confusion, _size_today(name, self.size, rounds, trees), self.choice, self.columns, path
        )


class StoredRecord(Schema):
    index: int
    train_rows: int
    test_rows: int
    outcomes: dict[str, StoredOutcome]
    by_gamma: tuple[StoredOutcome, ...]
    agreement: tuple[float | None, ...]
    validation_pick: int
    best_epochs: tuple[int, ...]

    def load(self) -> Record:
        return Record(
            outcomes={name: each.load(name) for name, each in self.outcomes.items()},
            by_gamma=tuple(each.load("ndt") for each in self.by_gamma),
            **self.model_dump(exclude={"outcomes", "by_gamma"}),
        )


class StoredCalibrationBin(Schema):
    stated: float
    observed: float
    rows: int


def _exported_step(board: Scoreboard, name: str) -> tuple[int, str]:
    """Version 1 exported the simplest step within half a point of the best mean validation score."""
    if name == "ndt":
        return board.star, f"gamma {board.gamma_star:g}"
    if name == "tree":
        return 0, f"depth {board.plan.depth}"
    on_validation = board.path(name)[:, 1]
    step = int(np.argmax(on_validation >= on_validation.max() - 0.005))
    if name == "logistic":
        return step, f"C = {(0.03, 1, 100)[step]}"
    return step, f"depth {step + 1}" if name == "tuned_tree" else count(step + 1, "round")


class StoredFinalModel(Schema):
    model: StoredModel
    support: list[list[list[int]]]
    held_out_score: float
    calibration: tuple[StoredCalibrationBin, ...]

    def load(self, board: Scoreboard, name: str) -> FinalModel:
        body, support = self.model.body, self.support
        if isinstance(body, StoredTree):
            support = [[support[0][place] for place in body.node_order()]]
        bins = tuple(each.as_a(CalibrationBin) for each in self.calibration)
        held_out = {board.plan.metric: self.held_out_score}
        step, setting = _exported_step(board, name)
        model = Model(*self.model.load(), board.plan.identity(name, setting))
        return FinalModel(model, step, support, held_out, [], bins)


class StoredLeafLoss(Schema):
    leaf: int
    rows: int
    corrected: int
    spoiled: int
    near: tuple[tuple[int, int], ...]

    def load(self, tree: StoredTree) -> LeafLoss:
        decisions = [place for place, node in enumerate(tree.nodes) if node.condition]
        near = tuple((decisions.index(place), rows) for place, rows in self.near)
        return LeafLoss(tree.node_order().index(self.leaf), self.rows, self.corrected, self.spoiled, near)


class StoredFinalModels(Schema):
    models: dict[str, StoredFinalModel]
    fitted_rows: int
    held_out_rows: int
    leaves: tuple[StoredLeafLoss, ...]

    def load(self, plan: Plan, records: Sequence[Record]) -> FinalModels:
        board, tree = Scoreboard(plan, records), self.models["tree"].model.body
        if not isinstance(tree, StoredTree):
            raise ValueError("the seed tree is no tree")
        candidates: dict[str, tuple[FinalModel, ...]] = {
            name: (each.load(board, name),) for name, each in self.models.items()
        }
        leaves = tuple(each.load(tree) for each in self.leaves)
        return FinalModels(candidates, None, self.fitted_rows, self.held_out_rows, leaves, None, advice=1)


class StoredResult(Schema):
    plan: StoredPlan
    records: tuple[StoredRecord, ...]
    showcase: StoredFinalModels
    source: StoredSource
    margin: float

    def load(self) -> Result:
        plan, records = self.plan.load(), tuple(each.load() for each in self.records)
        return Result(plan, records, self.showcase.load(plan, records), self.source.load(plan.names), self.margin)
