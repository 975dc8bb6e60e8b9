"""Version 3 of a stored model: the one that is written. It adds forms, formats, remarks and weights to version 2."""

import hashlib
import json
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeInt

from ndt_core.models.description.bands import Bands
from ndt_core.models.forms.boosted import Binned, BoostedTrees, Tree
from ndt_core.models.forms.card import Block, Card
from ndt_core.models.schemas import v2
from ndt_core.models.schemas.checks import Parts
from ndt_core.stored import Schema

Points = Annotated[int, Field(ge=-(10**6), le=10**6)]
Place = Annotated[int, Field(ge=0, le=10**6)]


class StoredBands(Schema):
    column: str
    role: Literal["value", "date", "month", "weekday", "hour", "set"]
    edges: tuple[float, ...] = ()
    groups: tuple[tuple[str, ...], ...] = ()
    manner: Literal["measure", "count", "flag"] = "measure"


class StoredBlock(Schema):
    bands: StoredBands
    points: list[list[Points]]  # [answer, output]
    usual: list[float]
    parent: NonNegativeInt | None = None
    when: tuple[NonNegativeInt, ...] = ()

    def load(self) -> Block:
        return Block(self.bands.as_a(Bands), np.array(self.points), np.array(self.usual), self.parent, self.when)


class StoredCard(v2.StoredForm):
    form: Literal["card"]
    blocks: tuple[StoredBlock, ...]
    start: tuple[Points, ...]
    slope: float = Field(ge=0)
    intercept: float
    is_number: bool

    @classmethod
    def of(cls, card: Card) -> Self:
        blocks = [vars(each) | {"points": each.points.tolist(), "usual": each.usual.tolist()} for each in card.blocks]
        fields = {name: getattr(card, name) for name in ("start", "slope", "intercept", "is_number")}
        return cls(form="card", blocks=tuple(map(StoredBlock.of, blocks)), **fields)

    def load(self, features: v2.Features) -> Card:
        return Card(tuple(each.load() for each in self.blocks), self.start, self.slope, self.intercept, self.is_number)


class StoredBinned(Schema):
    edges: list[float]
    is_category: bool = False


class StoredBoostedTree(Schema):
    """Each list has an entry for each node. Going up its bins, the answer starts as no and changes at its `turns`."""

    output: Place
    columns: list[Place]
    children: list[Place]
    turns: list[list[Place]]
    values: list[float]

    def load(self, width: int) -> tuple[int, Tree]:
        turned = np.zeros((len(self.turns), width), np.intp)
        for node, turns in zip(turned, self.turns, strict=True):
            node[turns] = 1
        columns, children = np.array(self.columns, np.intp), np.array(self.children, np.intp)
        return self.output, Tree(columns, children, turned.cumsum(axis=1) % 2 == 1, np.array(self.values))


class StoredBoosting(v2.StoredForm):
    form: Literal["boosting"]
    inputs: tuple[StoredBinned, ...]  # one for each of the model's features
    start: list[float]
    trees: tuple[StoredBoostedTree, ...]

    @classmethod
    def of(cls, model: BoostedTrees) -> Self:
        inputs = (StoredBinned(edges=each.edges.tolist(), is_category=each.is_category) for each in model.inputs)
        trees = (
            StoredBoostedTree(
                output=output,
                columns=tree.columns.tolist(),
                children=tree.children.tolist(),
                turns=[np.flatnonzero(each).tolist() for each in np.diff(tree.answers, prepend=False)],
                values=tree.values.tolist(),
            )
            for output, tree in model.rounds
        )
        return cls(form="boosting", inputs=tuple(inputs), start=model.start.tolist(), trees=tuple(trees))

    def load(self, features: v2.Features) -> BoostedTrees:
        pairs = zip(features, self.inputs, strict=True)
        inputs = tuple(Binned(feature, np.array(each.edges, np.float64), each.is_category) for feature, each in pairs)
        width = max((each.size for each in inputs), default=2)
        return BoostedTrees(inputs, np.array(self.start), tuple(tree.load(width) for tree in self.trees))


class StoredFormat(v2.StoredFormat):
    century: Annotated[int, Field(ge=900, le=9999)] | None = None
    notation: Literal["", "debit", "credit", "labelled", "percent cells"] = ""
    codes: tuple[tuple[str, str], ...] = ()
    listed_in: str = ""
    item: str = ""
    separators: str = ""


class StoredInput(v2.StoredInput):
    format: StoredFormat | None = None


class StoredEncoder(v2.StoredEncoder):
    inputs: tuple[StoredInput, ...]


class StoredTarget(v2.StoredTarget):
    format: StoredFormat | None = None


class StoredTraining(v2.StoredTraining):
    target: StoredTarget


class StoredNumberRule(v2.StoredNumberRule):
    never_negative: bool = False


class StoredModel(v2.StoredModel):
    decision: Annotated[v2.StoredClassRule | StoredNumberRule, Field(discriminator="task")]
    encoder: StoredEncoder
    training: StoredTraining | None = None
    remarks: tuple[str, ...] = ()
    changed_by_hand: bool = False
    weight: str | None = None
    count: str | None = None

    def load(self) -> Parts:
        *parts, training = super().load()
        return (*parts, training and replace(training, weight=self.weight, count=self.count))  # type: ignore[return-value]

    def content(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def checksum(self) -> str:
        """Of what it holds, however that is laid out. It tells of a change by hand, and does not stop a forger."""
        return hashlib.sha256(json.dumps(self.content(), sort_keys=True).encode()).hexdigest()
