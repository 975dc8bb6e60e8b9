"""A finished analysis."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from ndt_core.errors import InputError
from ndt_core.models.evaluation.subgroups import Breakdown, subgroups_as_json
from ndt_core.models.model import Model
from ndt_core.notices import Notice, each_once, texts_of, without_cells
from ndt_core.study.directing import event_of
from ndt_core.study.evidence.scoreboard import Scoreboard
from ndt_core.study.final.final_models import ADVICE, FinalModels
from ndt_core.study.final.own_model import MANY_EDITS, OwnModel, key_of
from ndt_core.study.final.refitter import FinalModel
from ndt_core.study.plan import EDITED, POLICY, Plan
from ndt_core.study.repetitions.record import Record
from ndt_core.study.request import MARGIN
from ndt_core.study.source import Source
from ndt_core.study.verdict.offers import Choice
from ndt_core.study.verdict.recommendation import READABLE_QUESTIONS
from ndt_core.study.verdict.verdict import Verdict, decide
from ndt_core.tasks.estimate import Estimate
from ndt_core.tasks.regression import TYPICAL_ERROR

READABLE = "readable"  # stands for a contender's name
_UNDEFINED = (
    "Agreement is undefined for #undefined of the #all NDTs, which give one and the same prediction for every row, as "
    "their tree does. They are left out of its means."
)
_EARLIER = (
    "This run comes from an earlier release, which kept no scores by row. Its intervals come from the spread between "
    "repetitions, and are about twice as wide. Launch it again for a firmer answer."
)
_ANEW = (
    "This run comes from an earlier release. Its model to take was worked out anew, and may not be the one that the "
    "run first gave."
)
_FLATTERS = (
    "After $changes to the card, its held-out score has begun to flatter it: what was kept was judged by those same "
    "rows. Evaluate the edited card on a later file."
)
_REFITTED = (
    "The exported models were refitted on all rows, so they have no held-out score of their own. The scores here are "
    "those of the same kinds of model, fitted on a part of the rows."
)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What `analyze` returns. `summary` and `model` are public. It holds no row's target or score."""

    plan: Plan
    records: tuple[Record, ...]
    final: FinalModels
    source: Source
    margin: float = MARGIN

    def __post_init__(self) -> None:
        records = tuple(
            replace(record, by_row=None, lasting={}) if record.by_row or record.lasting else record
            for record in self.records
        )
        object.__setattr__(self, "records", records)

    @cached_property
    def board(self) -> Scoreboard:
        return Scoreboard(self.plan, self.records, self.final.row_variance)

    @cached_property
    def verdict(self) -> Verdict | None:
        return decide(self.board, self.margin, self.final)

    @cached_property
    def models(self) -> dict[str, FinalModel]:
        """One model of each family: the one to take, or else the readable one, or else the family's best."""
        final, verdict = self.final, self.verdict
        models = {name: final.best(name) for name in final.candidates if final.obeying(name)}
        if (
            (readable := self.readable)
            and final.advice == ADVICE
            and readable in final.allowed(name := readable.model.identity.name)
        ):
            models[name] = readable
        if verdict and (taken := final.at(verdict.take.name, verdict.take.step)):
            models[verdict.take.name] = taken
        return models

    @property
    def readable(self) -> FinalModel | None:
        """The best plain rules of at most ten questions."""
        choice = self.verdict and self.verdict.readable
        return self.final.at(choice.name, choice.step) if choice else None

    @property
    def readable_instead(self) -> FinalModel | None:
        """The readable model, where the one to take is too long to read or is not plain rules."""
        take = self.verdict and self.verdict.take
        return self.readable if take and (take.questions > READABLE_QUESTIONS or not take.is_plain) else None

    @property
    def own(self) -> dict[str, OwnModel]:
        """The analyst's edited card and today's policy, as far as there are any."""
        return {name: each for name, each in ((EDITED, self.final.edited), (POLICY, self.final.policy)) if each}

    @property
    def offered(self) -> dict[str, FinalModel]:
        return self.models | {name: each.final for name, each in self.own.items()}

    @property
    def exported(self) -> dict[str, FinalModel]:
        """Those that are offered, and the readable one under a name of its own if it is not among them."""
        readable = self.readable
        return self.offered | ({READABLE: readable} if readable and readable not in self.models.values() else {})

    def subgroups(self, final: FinalModel) -> tuple[Breakdown, ...]:
        """Those of one of the run's own models."""
        return self.final.subgroups.get(key_of(final), ())

    @property
    def in_hand(self) -> FinalModel:
        """The model that the analyst leaves with: their edited card if there is one, and else the one to take."""
        return self.final.edited.final if self.final.edited else self.models[self.default_model]

    @property
    def default_model(self) -> str:
        """The name of the model to take. A sweep alone recommends none, and gives the seed tree."""
        return self.verdict.take.name if self.verdict else self.board.seed_tree

    @property
    def contrasted(self) -> tuple[str, str]:
        """The two contenders whose errors are set side by side: the seed tree, and the model to take or its NDT."""
        seed = self.board.seed_tree
        return seed, self.board.smoothed if self.default_model == seed else self.default_model

    @property
    def notices(self) -> tuple[Notice, ...]:
        notices, agreements = [*self.source.notices, *self.plan.notices], self.board.agreements
        if undefined := int(agreements.size - agreements.count()):
            notices.append(Notice("agreement", _UNDEFINED, None, {"undefined": undefined, "all": agreements.size}))
        if self.final.row_variance is None and self.plan.settings.time is None:
            notices.append(Notice("earlier release", _EARLIER))
        if self.verdict and self.final.advice < ADVICE and (self.final.advice == 1 or self.final.choices.questions):
            notices.append(Notice("advice", _ANEW))
        if self.final.edited and self.final.edited.score and self.final.edited.tries >= MANY_EDITS:
            notices.append(Notice("edits", _FLATTERS, None, {"changes": self.final.edited.tries}))
        if self.final.choices.refit_all:
            notices.append(Notice("refitted", _REFITTED))
        return each_once(notices)

    def without_cells(self) -> "Result":
        """The result for someone who has no right to the table's rows. Column names and class labels stay."""
        plan = replace(self.plan, notices=without_cells(self.plan.notices))
        return replace(self, plan=plan, source=replace(self.source, notices=without_cells(self.source.notices)))

    def model(self, name: str | None = None) -> Model:
        """One of the run's models, fitted on three quarters of the rows, or on all of them under `refit_all`.

        Parameters
        ----------
        name : str, optional
            A contender that can be taken away, such as "scorecard" or "tree"; "readable" for the best plain rules
            of at most ten questions; or "edited" or "policy" for the analyst's own. By default it is the model to take.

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
        models = self.offered | ({READABLE: self.readable} if self.readable else {})
        if name in self.final.candidates and name not in models:
            raise InputError(
                f'The model "{name}" cannot be shown to obey your directions. Choose one of: {", ".join(models)}.'
            )
        if name is not None and name not in models:
            raise InputError(f'This run keeps no model "{name}". Choose one of: {", ".join(models)}.')
        return models[name or self.default_model].model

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
        >>> result = analyze("sample_data/gaussians.csv", "cloud", depth=3, repeats=4)
        >>> result.summary()["verdict"]["answer"], result.summary(margin=0.3)["verdict"]["answer"]
        ('probably_no', 'yes')
        """
        if margin is not None and margin != self.margin:
            return replace(self, margin=margin).summary()
        board, plan, seed = self.board, self.plan, self.board.seed_tree
        errors = {} if plan.classes else {"errors": {name: board.mean(name, TYPICAL_ERROR) for name in board.outcomes}}
        return {
            "target": plan.settings.target,
            "task": plan.task.name,
            "protocol": plan.settings.protocol,
            "metric": plan.metric,
            "depth": plan.depth,
            "repeats": len(self.records),
            "rows": plan.rows,
            "classes": plan.task.class_counts,
            "gammas": [float(gamma) for gamma in plan.gammas],
            "curve": {"score": board.curves.mean(axis=0).tolist(), "agreement": board.mean_agreement},
            "gamma_star": float(board.gamma_star),
            "agreement": board.mean_agreement[board.star],
            "scores": {name: board.mean(name) for name in board.outcomes},
            **errors,
            "gains": {name: board.gain(name, seed).as_json() for name in board.outcomes if name != seed},
            "sizes": {name: each.model.size for name, each in self.models.items()},
            "wilcoxon": [asdict(test) for test in board.paired_tests()],
            "verdict": self.verdict and _verdict(self.verdict, self.margin),
            **({"decision": self._decision()} if self.final.choices.goal else {}),
            **({"directions": self._directions()} if plan.settings.has_directions else {}),
            "reversals": [
                {"model": name, "column": column}
                for name, each in self.offered.items()
                for column in each.model.reversals or ()
            ],
            **self._subgroups(self.models[self.default_model]),
            **{name: self._own(each) for name, each in self.own.items()},
            "notices": texts_of(self.notices),
        }

    def _directions(self) -> dict[str, Any]:
        settings, classes = self.plan.settings, self.plan.classes
        return {
            "increasing": list(settings.increasing),
            "decreasing": list(settings.decreasing),
            "towards": classes[event_of(settings, classes)] if classes else None,
            "cost": _estimate(self.board.directions_cost),
        }

    def _own(self, own: OwnModel) -> dict[str, Any]:
        over, goal = own.gains.get(key_of(self.models[self.default_model])), self.final.choices.goal
        found: dict[str, Any] = {"score": _estimate(own.score), "gain": _estimate(over.gain if over else None)}
        if goal and goal.money:
            found["profit"] = _estimate(own.final.consequences.profit if own.final.consequences else None)
            found["profit_gain"] = _estimate(over.profit if over else None)
        if over and over.sides:
            sides = zip(("both", "only_model", "only_this", "neither"), over.sides, strict=True)
            found["sides"] = {name: {"rows": rows, "events": events} for name, (rows, events) in sides}
        if own is self.final.edited:
            found |= {"cost": _estimate(own.cost.gain if own.cost else None), "edits": list(own.edits)}
        return found | self._subgroups(own.final)

    def _subgroups(self, final: FinalModel) -> dict[str, Any]:
        return subgroups_as_json(self.subgroups(final)) if self.final.choices.by else {}

    def _decision(self) -> dict[str, Any]:
        final, goal, price = self.models[self.default_model], self.final.choices.goal, self.final.money_price
        rule, found = final.model.decision, final.consequences
        assert goal and found
        return {
            "event": goal.event,
            "goal": goal.numbers,
            "model": self.default_model,
            "cutoff": rule.cutoff,
            **{name: value for name, value in asdict(found).items() if name != "curve"},
            "missed": found.events - found.caught,
            "price": price and {**asdict(price.difference), "rules": price.rules, "rival": price.rival},
        }

    def __repr__(self) -> str:
        if self.verdict:
            return f"<Result: {self.verdict.headline}. {self.verdict.text}>"
        board = self.board
        return f"<Result: gamma* {board.gamma_star:g}, where the NDT scores {board.mean(board.smoothed):.3f}>"


def _estimate(estimate: Estimate | None) -> dict[str, float | None] | None:
    return estimate.as_json() if estimate else None


def _choice(choice: Choice) -> dict[str, Any]:
    return {key: getattr(choice, key) for key in ("name", "setting", "size", "questions", "score")}


def _verdict(verdict: Verdict, margin: float) -> dict[str, Any]:
    price, readable, cost = verdict.price, verdict.readable, verdict.readable_cost
    return {
        "answer": verdict.answer,
        "outcome": verdict.outcome,
        "price": {**price.gain.as_json(), "rules": price.rules, "rival": price.rival},
        "remedy": verdict.remedy,
        "recommended": verdict.recommended,
        "model": _choice(verdict.take),
        "readable": {**_choice(readable), "cost": cost.as_json()} if readable and cost else None,
        "headline": verdict.headline,
        "text": verdict.text,
        "margin": margin,
    }
