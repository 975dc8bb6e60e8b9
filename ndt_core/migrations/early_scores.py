"""How the releases up to 0.3 read a run's scores, as far as their advice depends on it."""

from statistics import median_low
from typing import Any

import numpy as np
from scipy import special

Json = dict[str, Any]

_NORMAL_QUANTILE = float(special.ndtri(0.95))
_FALSE_SIGNAL = 8 * special.ndtr(-1.6 * _NORMAL_QUANTILE)  # the chance of finding a signal in noise


def _t_quantile(units: int) -> float:
    return float(special.stdtrit(units - 1, 0.95))


class EarlyScores:
    """The mean scores of a study in today's format, and what they say at one margin."""

    def __init__(self, study: Json, margin: float) -> None:
        self.plan = study["plan"]
        self.records = study["records"]
        self.margin = margin
        self._variance = study["row_variance"]
        self._metric = self.plan["metric"]

        curves = [[outcome["metrics"][self._metric] for outcome in record["by_gamma"]] for record in self.records]
        self._curves = np.array(curves)
        self._gamma_picks = [record["validation_pick"] for record in self.records]
        if not self.plan["picks_on_validation"]:
            self._gamma_picks = [int(self._curves.mean(axis=0).round(12).argmax())] * len(self.records)
        self.gamma_step = median_low(self._gamma_picks)

        kinds = {name: contender["kind"] for name, contender in self.plan["contenders"].items()}
        self.models = [name for name, kind in kinds.items() if kind != "baseline"]
        self.baseline = next((name for name, kind in kinds.items() if kind == "baseline"), "")

        # In a run with directions, only the plain rules that obey them count.
        settings = self.plan["settings"]
        self.has_directions = bool(settings.get("increasing") or settings.get("decreasing"))
        self._rivals = [name for name in self.models if kinds[name] != "rules"]
        self._rules = []
        for name, contender in self.plan["contenders"].items():
            if contender["kind"] == "rules" and contender.get("directed", False) == self.has_directions:
                self._rules.append(name)
        self._best_score = max(self.mean(name) for name in (*self._rules, *self._rivals))

    def outcomes(self, name: str) -> list[Json]:
        if name == "ndt":
            return [record["by_gamma"][pick] for record, pick in zip(self.records, self._gamma_picks, strict=True)]
        return [record["outcomes"][name] for record in self.records]

    def _scores(self, name: str, metric: str | None = None) -> Any:
        return np.array([outcome["metrics"][metric or self._metric] for outcome in self.outcomes(name)])

    def mean(self, name: str, metric: str | None = None) -> float:
        return float(self._scores(name, metric).mean())

    def step_score(self, name: str, step: int) -> float:
        if name == "ndt":
            return float(self._curves[:, step].mean())
        if not self.outcomes(name)[0]["path"]:
            return self.mean(name)
        return float(np.mean([outcome["path"][step]["test"] for outcome in self.outcomes(name)]))

    def typical_size(self, name: str) -> int:
        return median_low(outcome["size"] for outcome in self.outcomes(name))

    def is_good_enough(self, score: float) -> bool:
        return self._best_score - score < self.margin

    def _over_baseline(self, name: str, metric: str | None = None) -> Any:
        return self._scores(name, metric) - self._scores(self.baseline, metric)

    def _reach_by_repetitions(self, differences: Any, repeats: int) -> float:
        """Return half of Nadeau and Bengio's interval, had there been this many repetitions."""

        def factor(count: int) -> float:
            test_to_train = np.mean([record["test_rows"] / record["train_rows"] for record in self.records])
            return _t_quantile(count) * (1 / count + test_to_train) ** 0.5

        measured = factor(len(differences))
        reach = max(measured * differences.std(ddof=1), 3 / self.plan["sample_rows"])
        return reach * factor(repeats) / measured

    def _reach_by_rows(self, name: str) -> float:
        """Return half the interval of a gain over the baseline, widened for the number of models that try."""
        differences = self._over_baseline(name)
        units = self._variance["units"]
        covariance = self._variance["covariance"]
        first, second = (self._variance["names"].index(contender) for contender in (name, self.baseline))
        variance = max(covariance[first][first] + covariance[second][second] - 2 * covariance[first][second], 0.0)
        by_rows = _t_quantile(units) ** 2 * 1.5 * variance
        by_repetitions = _t_quantile(len(differences)) ** 2 * differences.var(ddof=1) / len(differences)
        strictness = max(-special.ndtri(_FALSE_SIGNAL / len(self.models)) / _NORMAL_QUANTILE, 1)
        return max((by_rows + by_repetitions) ** 0.5, 1.5 / self.plan["sample_rows"]) * strictness

    def _ranks_well(self) -> bool:
        if "classes" not in self.plan["task"] or len(self.records) < 2:
            return False
        for name in self.models:
            differences = self._over_baseline(name, "roc_auc")
            if differences.mean() - self._reach_by_repetitions(differences, len(differences)) >= self.margin:
                return True
        return False

    def metric_is_blind(self) -> bool:
        if not self._ranks_well() or self._best_score - self.mean(self.baseline) >= self.margin:
            return False
        return max(self.mean(name, "roc_auc") for name in self.models) - 0.5 > 2 * self.margin

    def finds_no_signal(self) -> bool:
        """Whether no model beats the baseline, and none would with 30 repetitions."""
        repeats = len(self.records)
        if repeats < 3 or self._ranks_well():
            return False
        for name in self.models:
            differences = self._over_baseline(name)
            reach = self._reach_by_rows(name) if self._variance else self._reach_by_repetitions(differences, repeats)
            if repeats < 30:
                reach = min(reach, self._reach_by_repetitions(differences, 30))
            if differences.mean() > reach:
                return False
        return True

    def answer(self) -> str:
        """Return whether plain rules are enough, however firmly: "yes", "no" or "no signal"."""
        if self.finds_no_signal():
            return "no signal"
        if len(self.records) >= 3 and self.metric_is_blind():
            best_rival = max(self.mean(name, "roc_auc") for name in self._rivals)
            price = best_rival - max(self.mean(name, "roc_auc") for name in self._rules)
        else:
            differences = self._scores(max(self._rivals, key=self.mean)) - self._scores(max(self._rules, key=self.mean))
            price = float(differences.mean())
        return "yes" if price < self.margin else "no"
