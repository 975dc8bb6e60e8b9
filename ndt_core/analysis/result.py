"""A finished analysis: a study, a decision on it, and where its table came from."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ndt_core.analysis.source import Source
from ndt_core.analysis.summary import summarise
from ndt_core.decision.contrary import weighed_against
from ndt_core.decision.decision import READABLE, Decision
from ndt_core.decision.recommending import at_margin
from ndt_core.decision.verdict import Verdict, verdict_on
from ndt_core.errors import InputError
from ndt_core.formulas.names import loosely
from ndt_core.models.model import Model
from ndt_core.notices import Notice, texts_of, without_cells, without_repeats
from ndt_core.study.plan import Plan
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.study.study import Study
from ndt_core.tables.level_order import naming_only

MANY_EDITS = 8  # After this many, the held-out rows have been looked at so often that they flatter the card.

_UNDEFINED = (
    "Agreement is undefined for #undefined of the #all NDTs, which give one and the same prediction for every row, as "
    "their tree does. They are left out of its means."
)
_FLATTERS = (
    "After $changes to the card, its held-out score has begun to flatter it: what was kept was judged by those same "
    "rows. Evaluate the edited model on a later file."
)
_REFITTED = (
    "The exported models were refitted on all rows, so they have no held-out score of their own. The scores here are "
    "those of the same kinds of model, fitted on a part of the rows."
)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What `analyze` returns. `summary` and `model` are public. It holds no row's target or score."""

    study: Study
    decision: Decision
    source: Source

    @property
    def plan(self) -> Plan:
        return self.study.plan

    @property
    def board(self) -> Scoreboard:
        return self.study.board

    @property
    def margin(self) -> float:
        return self.decision.choices.margin

    @cached_property
    def verdict(self) -> Verdict | None:
        return verdict_on(self.board, self.decision)

    @property
    def notices(self) -> tuple[Notice, ...]:
        """What the analyst should know of the file, the study and the decision, in that order."""
        notices = [*self.source.notices, *weighed_against(self.decision.in_hand.model, self.plan.notices)]
        agreements = self.board.agreements
        undefined = int(agreements.size - agreements.count())
        if undefined:
            notices.append(Notice("agreement", _UNDEFINED, counts={"undefined": undefined, "all": agreements.size}))

        decision = self.decision
        if decision.recommendation and decision.recommendation.caveat:
            notices.append(Notice("advice", "$names[raw]", names=(decision.recommendation.caveat,)))
        if decision.edited and decision.edited.score and decision.edited.tries >= MANY_EDITS:
            notices.append(Notice("edits", _FLATTERS, counts={"changes": decision.edited.tries}))
        if decision.choices.refit_all:
            notices.append(Notice("refitted", _REFITTED))
        for text in decision.test_notices:
            notices.append(Notice("test file", "In the test file: $names[raw]", names=(text,)))
        return without_repeats(notices)

    def at_margin(self, margin: float) -> "Result":
        """Return the result for another margin. That needs no rows, and fits nothing."""
        if margin == self.margin:
            return self
        return replace(self, decision=at_margin(self.study, self.decision, margin))

    def without_cells(self) -> "Result":
        """Return the result for someone who has no right to the table's rows. Column names and class labels stay."""
        plan = replace(self.plan, notices=without_cells(self.plan.notices))
        options = replace(self.source.options, order=self._orders_without_rare_steps())
        source = replace(self.source, options=options, notices=without_cells(self.source.notices))
        return replace(self, study=replace(self.study, plan=plan), source=source)

    def _orders_without_rare_steps(self) -> dict[str, tuple[str, ...]]:
        """Return the orders that the analyst gave, with only the steps that the run's models hold anyway."""
        known_steps: dict[str, set[str]] = defaultdict(set)
        for candidate in (*self.decision.candidates, *self.decision.offered.values()):
            for source in candidate.model.encoder.inputs:
                known_steps[loosely(source.name)].update(source.levels)
        orders = {}
        for name, order in self.source.options.order.items():
            is_target = loosely(name) == loosely(self.plan.settings.target)
            orders[name] = order if is_target else naming_only(order, known_steps[loosely(name)])
        return orders

    def model(self, name: str | None = None) -> Model:
        """One of the run's models, fitted on three quarters of the rows, or on all with `refit_all` or `test`.

        Parameters
        ----------
        name : str, optional
            A contender that can be taken away, such as "scorecard" or "tree"; "readable" for the best plain rules
            of at most ten questions; or "checklist", "edited" or "policy" for the analyst's own. By default it is the
            model to take. Under `no_signal` there is none, and it is the baseline, which makes one guess for every row.

        Returns
        -------
        Model
            The very model that is drawn and exported.

        Examples
        --------
        >>> from ndt_core import analyze, read_table
        >>> frame = read_table("sample_data/penguins.csv")
        >>> model = analyze(frame, "species", depth=2, repeats=2).model()
        >>> model.predict(frame.head(2)).tolist()
        ['Adelie', 'Adelie']
        """
        if name is None:
            return self.decision.to_take.model
        candidates = dict(self.decision.offered)
        if self.decision.readable:
            candidates[READABLE] = self.decision.readable
        if name in candidates:
            return candidates[name].model

        choose = f"Choose one of: {', '.join(candidates)}."
        if name in self.decision.by_family:
            raise InputError(f'The model "{name}" cannot be shown to obey your directions. {choose}')
        raise InputError(f'This run keeps no model "{name}". {choose}')

    def summary(self, margin: float | None = None) -> dict[str, Any]:
        """The result as plain values, as `run --json` prints them.

        Parameters
        ----------
        margin : float, optional
            The smallest gain worth having; by default the run's own. Another one needs no new run.

        Returns
        -------
        dict
            docs/interface.md lists its keys.

        Examples
        --------
        >>> from ndt_core import analyze
        >>> result = analyze("sample_data/gaussians.csv", "cloud", depth=3, repeats=8)
        >>> result.summary()["verdict"]["answer"], result.summary(margin=0.3)["verdict"]["answer"]
        ('no', 'yes')
        """
        result = self if margin is None else self.at_margin(margin)
        return summarise(result.board, result.decision, result.verdict) | {"notices": texts_of(result.notices)}

    def __repr__(self) -> str:
        if self.verdict:
            return f"<Result: {self.verdict.headline}. {self.verdict.text}>"
        board = self.board
        return f"<Result: gamma* {board.gamma_star:g}, where the NDT scores {board.mean(board.smoothed):.3f}>"
