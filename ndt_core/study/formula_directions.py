"""Passes directions on through formulas, so that no model can go against one by way of a derived column."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from ndt_core.errors import InputError
from ndt_core.formulas.names import loosely
from ndt_core.formulas.syntax import names_in, split_definition
from ndt_core.formulas.ways import BOTH_WAYS, Signs, moves_with
from ndt_core.notices import Notice
from ndt_core.preparation.repair import Repair
from ndt_core.preparation.steps import ShareDirection
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.encoder import Cells
from ndt_core.wording import in_a_row, quote

_SIGNS_OF_PRODUCTS = frozenset("*/×÷")


@dataclass(frozen=True, eq=False)
class DerivedFeatures:
    """The features that formulas give, with the `cells` of all the usable columns."""

    formats: Mapping[str, ColumnFormat]  # of those features alone
    cells: Cells

    @classmethod
    def among(cls, features: Collection[str], formats: Mapping[str, ColumnFormat], cells: Cells) -> "DerivedFeatures":
        """Return those of the `features` that are derived."""
        return cls({name: formats[name] for name in features if formats[name].formulas}, cells)

    def readers_of(self, column: str) -> list[str]:
        """Return the derived features that read a column, directly or through another formula."""
        return [name for name, column_format in self.formats.items() if column in column_format.ancestors]

    def _moves(self, name: str, column: str) -> Signs:
        return moves_with(column, self.formats[name].formulas, self.cells)

    def pass_on(self, signs: Mapping[str, int]) -> dict[str, int]:
        """Return the directions that those of the analyst give to derived features, or refuse them with the reason."""
        passed_on: dict[str, int] = {}
        origins = {name: name for name in signs}
        for column, sign in signs.items():
            for name in self.readers_of(column):
                moves = self._moves(name, column)
                if moves == BOTH_WAYS:
                    raise InputError(_may_go_both_ways(column, name))
                for move in moves:
                    if (passed_on | dict(signs)).get(name, sign * move) != sign * move:
                        raise InputError(_pull_apart(column, origins[name], name))
                    passed_on[name] = sign * move
                    origins.setdefault(name, column)
        return passed_on

    def pass_on_where_possible(self, signs: Mapping[str, int]) -> dict[str, int]:
        """Return the directions that those of a repair give to derived features. Nothing was promised for them."""
        passed_on: dict[str, int] = {}
        for column, sign in signs.items():
            for name in self.readers_of(column):
                moves = self._moves(name, column)
                if len(moves) == 1:
                    passed_on.setdefault(name, sign * min(moves))
        return passed_on

    def parent_repairs(self, signs: Mapping[str, int], open_features: Sequence[str]) -> list[Repair]:
        """Return a repair for each open feature from which a column with a direction is worked out.

        Such a column rises only if a parent moves, so a model could go against its direction through that parent.
        """
        repairs = []
        for parent in open_features:
            directed = [name for name in self.readers_of(parent) if name in signs]
            needed = {signs[name] * move for name in directed for move in self._moves(name, parent)}
            if len(needed) == 1:
                finding = Notice("twin", "$column goes into the formula of $names", parent, names=tuple(directed))
                step = ShareDirection(parent, needed.pop())
                repairs.append(Repair((parent,), finding, "it takes the direction that follows", (step,)))
        return repairs


def _may_go_both_ways(column: str, name: str) -> str:
    return (
        f"The direction of {quote(column)} cannot be kept through the formula for {quote(name)}, which may both rise "
        f"and fall with it. That is so if it is divided or multiplied by something that takes both signs, if it stands "
        f'in a divisor that can be 0, above and below a division, or in a test with "is" or "or". Change the formula, '
        f"leave {quote(name)} out, or give the direction to {quote(name)} instead."
    )


def _pull_apart(column: str, other: str, name: str) -> str:
    return (
        f"The directions of {quote(column)} and {quote(other)} pull the formula for {quote(name)} opposite ways, so no "
        f"model that reads it could obey both. Take one of them back, or leave {quote(name)} out."
    )


def sign_condition(definitions: Sequence[str], directed: Collection[str], read: Collection[str] | None) -> list[str]:
    """Return the sentence, if one is needed, on what directions assume where they pass through products and ratios.

    `read` are the columns that a model reads, with their ancestors. With None, every formula counts.
    """
    reached = set(map(loosely, directed))
    names = []
    for typed in definitions:
        name, text, _ = split_definition(typed)
        if reached.isdisjoint(map(loosely, names_in(text))):
            continue
        reached.add(loosely(name))
        if not _SIGNS_OF_PRODUCTS.isdisjoint(text) and (read is None or name in read):
            names.append(name)
    if not names:
        return []
    return [
        f"Through {in_a_row(names)}, that holds while each column that is multiplied or divided keeps the sign that it "
        "had in training."
    ]
