"""A decision: a run's candidates, and which of them to take. It is stored whole, and needs no rows to be shown."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from ndt_core.decision.candidate import EDITED, POLICY, Candidate
from ndt_core.decision.choices import Choices
from ndt_core.decision.consequences import MoneyPrice
from ndt_core.decision.leaf_losses import LeafLoss
from ndt_core.decision.reliance import Reliance
from ndt_core.suggestions.suggestion import Suggestions
from ndt_core.wording import count, quote

READABLE = "readable"  # stands for the best short rules, in place of their contender's name

# Why the model to take was picked, and why another that scores more was not.
Reason = Literal["shortest", "ranks well", "size", "shape", "obeys directions", "only black boxes", "best"]
Objection = Literal["too big", "not plain", "black box", "score", "goal", "ranking", "questions"]


@dataclass(frozen=True)
class Recommendation:
    """Which candidates to put before the analyst. Each is given by its key."""

    take: str
    reason: Reason
    contender: str  # the name that the verdict gives: that of the model to take, or the baseline if there is no signal
    offered: tuple[str, ...]  # one candidate of each family, to be drawn and exported
    readable: str | None  # the best plain rules that are short enough to read aloud
    passed_over: dict[str, Objection]  # candidates that are no bigger than the model to take, and score more
    caveat: str = ""  # a sentence for the notices


@dataclass(frozen=True, eq=False)
class Decision:
    """What `decide` makes of a study, its rows and the analyst's `choices`.

    For each family, `candidates` holds every model that beats all smaller ones, from the smallest to the family's best.
    So another margin needs no new fit, and no rows. The analyst's own models come last.
    """

    choices: Choices
    candidates: tuple[Candidate, ...]
    fitted_rows: int
    held_out_rows: int
    leaves: tuple[LeafLoss, ...]  # where the seed tree loses to its smoothed form
    money_price: MoneyPrice | None = None
    recommendation: Recommendation | None = None  # None only until `with_recommendation` has seen the candidates
    # The runs of earlier releases have neither of these.
    guess: Candidate | None = None  # the baseline, which is all there is to take where the answer is `no_signal`
    rests_on: tuple[Reliance, ...] = ()  # the columns that the best contender leans on most
    test_notices: tuple[str, ...] = ()  # about the rows of any test file. They quote no cell
    suggestions: Suggestions | None = None  # only where the choices ask for them

    @cached_property
    def by_family(self) -> dict[str, tuple[Candidate, ...]]:
        """The fitted candidates under their contenders' names, smallest first."""
        families: dict[str, tuple[Candidate, ...]] = {}
        for candidate in self.candidates:
            if not candidate.is_own:
                families[candidate.name] = (*families.get(candidate.name, ()), candidate)
        return families

    def obeying(self, name: str) -> list[Candidate]:
        """Return the family's candidates that may be offered, as they obey any directions."""
        return [candidate for candidate in self.by_family.get(name, ()) if not candidate.breaks]

    def allowed(self, name: str) -> list[Candidate]:
        """Return the family's candidates that are no bigger than the analyst asked for, or else its smallest."""
        candidates = self.obeying(name) or list(self.by_family[name])
        small_enough = [
            candidate
            for candidate in candidates
            if not self.choices.excess(candidate.model.size, candidate.model.questions)
        ]
        return small_enough or candidates[:1]

    def best(self, name: str) -> Candidate:
        """Return the family's best candidate among those that are allowed."""
        return self.allowed(name)[-1]

    def at(self, name: str, step: int) -> Candidate | None:
        """Return the family's candidate at this step of its path, if it is kept and may be offered."""
        return next((candidate for candidate in self.obeying(name) if candidate.step == step), None)

    @cached_property
    def _by_key(self) -> dict[str, Candidate]:
        return {candidate.key: candidate for candidate in self.candidates}

    @property
    def _advice(self) -> Recommendation:
        assert self.recommendation is not None
        return self.recommendation

    @property
    def recommended(self) -> Candidate:
        """The model that is shown first. It is the one to take, unless the run has no verdict or found no signal."""
        return self._by_key[self._advice.take]

    @property
    def to_take(self) -> Candidate:
        """The model that a program is given: the recommended one, or the guess where there is no signal."""
        if self.guess is not None and self.guess.name == self._advice.contender:
            return self.guess
        return self.recommended

    @property
    def readable(self) -> Candidate | None:
        """The best plain rules that are short enough to read aloud."""
        if self._advice.readable is None:
            return None
        return self._by_key[self._advice.readable]

    @property
    def edited(self) -> Candidate | None:
        return next((candidate for candidate in self.candidates if candidate.name == EDITED), None)

    @property
    def policy(self) -> Candidate | None:
        return next((candidate for candidate in self.candidates if candidate.name == POLICY), None)

    @property
    def in_hand(self) -> Candidate:
        """The model that the analyst leaves with: their edited card if there is one, and else the model to take."""
        return self.edited or self.recommended

    @property
    def held_out_in_words(self) -> str:
        """Words such as "250 held-out rows", or, with a test file, its rows and its name."""
        if self.choices.test is None:
            return count(self.held_out_rows, "held-out row")
        return f"{count(self.held_out_rows, 'test row')} of {quote(self.choices.test.name)}"

    @property
    def judged(self) -> dict[str, Candidate]:
        """The exported candidates and then any guess, by name: all that have a score on a test file."""
        if self.guess is None:
            return self.exported
        return self.exported | {self.guess.name: self.guess}

    @cached_property
    def offered(self) -> dict[str, Candidate]:
        """One candidate of each family and then the analyst's own, by name."""
        fitted = [self._by_key[key] for key in self._advice.offered]
        own = [candidate for candidate in self.candidates if candidate.is_own]
        return {candidate.name: candidate for candidate in fitted + own}

    @property
    def exported(self) -> dict[str, Candidate]:
        """The offered candidates, and the readable one under a name of its own if it is not among them."""
        if self.readable is None or self.readable in self.offered.values():
            return self.offered
        return self.offered | {READABLE: self.readable}
