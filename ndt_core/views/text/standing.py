"""The brief's model beside today's policy and other models, all on the same test cases and each as it is used."""

import pandas as pd

from ndt_core.analysis.result import Result
from ndt_core.decision.candidate import EDITED, POLICY, Candidate, Comparison
from ndt_core.decision.track_record import (
    Tally,
    counts_actions,
    gain_as_used,
    promised_score,
    score_as_used,
    score_of_guessing,
    tally_of,
)
from ndt_core.numerals import amount
from ndt_core.tasks.estimate import Estimate
from ndt_core.tasks.regression import TYPICAL_ERROR
from ndt_core.views.decision.words import PER
from ndt_core.views.text.lay_words import likely_range, model_with_size, quoted_class, score_in_percent
from ndt_core.views.text.model_facts import readable_instead
from ndt_core.wording import TitledTable, capital, count

_METRIC_MEANINGS = {
    "accuracy": "the share of the cases that it gets right",
    "balanced_accuracy": "the share that it gets right, with every outcome counting equally however rare",
    "macro_f1": "a blend of how many of each outcome it finds and how often it is right when it names one",
    "roc_auc": "how often it ranks a case with an outcome above one without",
    "r2": "the share of the variation that it explains",
    "d2_absolute_error": "the share of a plain guess's error that it removes",
    "d2_poisson": "the share of the misfit of one rate for all that it removes",
}


def per_thousand(n_cases: float, tally: Tally) -> str:
    """Write some of a tally's cases as so many of every thousand."""
    return f"{round(PER * n_cases / tally.rows):,}"


def name_of(candidate: Candidate) -> str:
    """Name a candidate with its size, such as "the edited scorecard of 7 questions"."""
    if candidate.name == POLICY:
        return "today's policy"
    if candidate.name == EDITED and candidate.edits:
        return f"the edited {model_with_size(candidate.model)}"
    return f"the {model_with_size(candidate.model)}"


class Standing:
    """Words how the model in hand does, and how it stands against the others.

    Attributes:
        event: The class that it, or else today's policy, acts on from a cut-off. If there is one, every model is
            scored on telling that class from the rest.
    """

    def __init__(self, result: Result) -> None:
        self._result = result
        self._decision = result.decision
        self._candidate = result.decision.in_hand
        self._words = self._candidate.model.words
        self._metric = result.plan.metric
        self.event = None
        for candidate in (self._decision.policy, self._candidate):
            if candidate and candidate.model.decision_rule.cutoff is not None:
                self.event = candidate.model.decision_rule.event

    def _score(self, candidate: Candidate) -> Estimate | None:
        return score_as_used(candidate, self._metric, self.event)

    def _tally(self, candidate: Candidate) -> Tally | None:
        if self.event is None:
            return None
        return tally_of(candidate, self.event)

    # The model in hand

    def tally(self) -> Tally | None:
        """Return how the model's own actions came out, if it has an event and was tested."""
        event = self._candidate.model.decision_rule.event
        if event is None:
            return None
        return tally_of(self._candidate, event)

    def score_paragraph(self) -> str:
        """Give the model's one score, say what it means, and set it beside guessing."""
        score = self._score(self._candidate)
        if score is None:
            return "The model was fitted on all the cases, so it has no test score of its own."

        opening = "It scores"
        meaning = _METRIC_MEANINGS[self._metric]
        if self.event is not None and counts_actions(self._metric, self.event):
            if self._candidate.model.decision_rule.cutoff is not None:
                opening = "At that cut-off it scores"
            if len(self._candidate.model.classes) > 2:
                opening = f"In telling {quoted_class(self._candidate.model, self.event)} from the rest, it scores"
        likely = likely_range(score, score_in_percent, "nothing at all", "{}")
        if score.mean < 0:  # It is worse than a plain guess, and the range would lose its sign.
            likely = ""
        text = f"{opening} {score_in_percent(score.mean)}{likely}. That is {meaning}."

        guessing = self._score_of_guessing()
        if guessing is not None:
            text += f" Guessing scores {score_in_percent(guessing)}."
        return text

    def _score_of_guessing(self) -> float | None:
        """Return what one guess for all the test cases scores. For a number that is about 0, which tells nothing."""
        tally = self._tally(self._candidate)
        if tally and counts_actions(self._metric, self.event):
            return score_of_guessing(tally, self._metric)
        guess = self._decision.guess
        if guess is None or not guess.model.classes:
            return None
        return guess.held_out.get(self._metric)

    # Against one other model

    def _over_policy(self) -> Comparison | None:
        policy = self._decision.policy
        if policy is None or self._candidate.is_own:
            return self._candidate.over_policy
        return policy.gains.get(self._candidate.key)

    def against_policy(self) -> str:
        """Say how the model stands against today's policy. If the two were not compared, return no text."""
        policy = self._decision.policy
        comparison = self._over_policy()
        if policy is None or comparison is None:
            return ""
        return self._against(policy, comparison, is_first=True)

    def against_model_to_take(self) -> str:
        """Say how the analyst's own model stands against the one that the answer advised, which they have seen."""
        advised = self._decision.recommended
        comparison = self._candidate.gains.get(advised.key)
        if comparison is None or self._candidate.model.form is advised.model.form:
            return ""
        return self._against(advised, comparison, is_first=False)

    def _against(self, other: Candidate, comparison: Comparison, is_first: bool) -> str:
        """Word a comparison with another model, in money if there is any. `is_first` is about the model in hand."""
        name = name_of(other)
        if other.name != POLICY:
            name += " that the analysis first advised"
        gain = comparison.gain
        if comparison.profit:
            gain = comparison.profit
        elif counts_actions(self._metric, self.event):
            gain = gain_as_used(comparison, self._metric, self._candidate)
        if not is_first:
            gain = gain.negated()
        if comparison.profit:
            return self._difference_in_money(name, gain.times(PER))
        return self._difference_in_score(name, other, gain)

    def _difference_in_money(self, name: str, gain: Estimate) -> str:
        money = self._words.money
        if gain.mean == 0:
            return f"It earns the same as {name}."
        size, side = gain.size_and_side()
        likely = likely_range(gain, money, "{} less", "{} more")
        text = f"For every {PER:,} cases it earns {money(size.mean)} {side} than {name}{likely}."
        if gain.low < 0 < gain.high:
            text += " So that difference could be chance."
        return text

    def _difference_in_score(self, name: str, other: Candidate, gain: Estimate) -> str:
        own_score = self._score(self._candidate)
        other_score = self._score(other)
        lead = gain.mean
        if own_score and other_score:
            # A gain over the policy may have been measured on more rows, so these scores say which is ahead.
            lead = round(own_score.mean, 3) - round(other_score.mean, 3)
            name += f", which scores {score_in_percent(other_score.mean)}"
        if lead == 0:
            return f"It does as well as {name}."

        text = f"It does {'better' if lead > 0 else 'worse'} than {name}."
        if not gain.has_interval:
            return text
        if (lead > 0 and gain.low > 0) or (lead < 0 and gain.high < 0):
            return f"{text} That difference is more than chance explains."
        return f"{text} That difference could be chance."

    def changed_sides(self) -> str:
        """Count the test cases on which the model and today's policy disagree, if the policy acts on any."""
        policy = self._decision.policy
        comparison = self._over_policy()
        if policy is None or comparison is None or not comparison.sides:
            return ""
        event = policy.model.decision_rule.event
        assert event is not None
        label = quoted_class(policy.model, event)
        _, (n_added, n_added_events), (n_dropped, n_dropped_events), _ = comparison.sides
        return (
            f"Of the {count(self._decision.held_out_rows, 'test case')}, the model picks out {n_added:,} that the "
            f"policy does not, and {n_added_events:,} of those turned out {label}. The policy picks out {n_dropped:,} "
            f"that the model does not, and {n_dropped_events:,} of those did."
        )

    def introduce_stand_in(self, stand_in: Candidate) -> str:
        """Introduce the short model that is printed in place of a black box."""
        text = f"What follows is the best short model, a {model_with_size(stand_in.model)}"
        score = self._score(stand_in)
        if score is not None:
            text += f", which scores {score_in_percent(score.mean)}"
        return f"{text}. A figure in this brief that does not name it is the black box's."

    # The table

    def _named_models(self) -> dict[Candidate, str]:
        """Return the models to list, the one in hand first, each with its name and why it is there."""
        decision = self._decision
        roles: list[tuple[Candidate | None, str]] = [(self._candidate, "this model"), (decision.policy, "")]
        if self._candidate.model.form is not decision.recommended.model.form:
            roles.append((decision.recommended, "first advised"))
        if not self._candidate.model.description.is_readable:
            roles.append((readable_instead(self._result), "the best short one"))
        obeying = [name for name in decision.by_family if decision.obeying(name)]
        if self._result.verdict and obeying:
            strongest = decision.obeying(max(obeying, key=self._result.board.mean))[-1]
            role = "the strongest over many tests"
            if self._result.plan.settings.has_directions:
                role = "the strongest that obeys the directions"
            roles.append((strongest, role))

        names: dict[Candidate, str] = {}
        for candidate, role in roles:
            if candidate is None or any(candidate.model.form is listed.model.form for listed in names):
                continue
            names[candidate] = capital(name_of(candidate).removeprefix("the "))
            if role:
                names[candidate] += f" ({role})"
        return names

    def table(self) -> TitledTable | None:
        """Return the table of the model in hand and the others, or None if there is nothing to set beside it."""
        rows = []
        for candidate, name in self._named_models().items():
            score = self._score(candidate)
            if score is not None:
                rows.append({"Model": name, "Score": score_in_percent(score.mean), **self._figures_of(candidate)})
        if len(rows) < 2 or self._score(self._candidate) is None:
            return None

        reading = f"All on the same {count(self._decision.held_out_rows, 'test case')}."
        if self.event is not None:
            reading += f" Counts and money are for every {PER:,} cases."
        return TitledTable("Beside other models", reading, pd.DataFrame(rows).fillna(""))

    def _figures_of(self, candidate: Candidate) -> dict[str, str]:
        """Return a candidate's cells besides its score, under their headings."""
        figures = {}
        model = self._candidate.model
        tally = self._tally(candidate)
        if tally and self.event is not None:
            label = quoted_class(model, self.event)
            figures["Picks out"] = per_thousand(tally.acted_on, tally)
            figures[f"{label} found"] = per_thousand(tally.caught, tally)
            figures[f"{label} missed"] = per_thousand(tally.events - tally.caught, tally)
        if candidate.consequences and candidate.consequences.profit:
            figures["Earns"] = self._words.money(PER * candidate.consequences.profit.mean)
        typical_error = promised_score(candidate, TYPICAL_ERROR)
        if typical_error:
            figures["Typically off by"] = amount(typical_error.mean)
        return figures
