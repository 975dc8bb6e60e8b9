"""A finished analysis."""

import math
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from ndt_core.study.evidence.scoreboard import Scoreboard
from ndt_core.study.evidence.verdict import MARGIN, decide
from ndt_core.study.final.final_models import FinalModels
from ndt_core.study.plan import Plan
from ndt_core.study.repetitions.repetition import Record
from ndt_core.study.source import Source


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """`summary` is its public face."""

    plan: Plan
    records: tuple[Record, ...]
    showcase: FinalModels
    source: Source
    margin: float = MARGIN

    @cached_property
    def board(self) -> Scoreboard:
        return Scoreboard(self.plan, self.records)

    @property
    def notices(self) -> list[str]:
        notices = [*self.source.notices, *self.plan.notices]
        if undefined := int(self.board.agreements.size - self.board.agreements.count()):
            notices.append(
                f"Agreement is undefined for {undefined:,} of the {self.board.agreements.size:,} NDTs, which predict "
                "the same single class as their tree. They are left out of its means."
            )
        return list(dict.fromkeys(notices))

    def summary(self, margin: float | None = None) -> dict[str, Any]:
        """Plain values, as `run --json` prints them. Another `margin` needs no new run."""
        board, plan, margin = self.board, self.plan, self.margin if margin is None else margin
        verdict = decide(board, margin)
        gains = {name: board.gain(name) for name in board.outcomes if name != "tree"}
        return {
            "target": plan.settings.target,
            "protocol": plan.settings.protocol,
            "metric": plan.metric,
            "depth": plan.depth,
            "repeats": len(self.records),
            "rows": plan.rows,
            "classes": dict(zip(plan.classes, plan.class_counts, strict=True)),
            "gammas": [float(gamma) for gamma in plan.gammas],
            "curve": {"score": board.curves.mean(axis=0).tolist(), "agreement": board.mean_agreement},
            "gamma_star": float(board.gamma_star),
            "agreement": board.mean_agreement[board.star],
            "scores": {name: board.mean(name) for name in board.outcomes},
            "gains": {
                name: {"mean": gain.mean, "low": _finite(gain.low), "high": _finite(gain.high)}
                for name, gain in gains.items()
            },
            "wilcoxon": [asdict(test) for test in board.paired_tests()],
            "verdict": verdict and {**asdict(verdict), "margin": margin},
            "notices": self.notices,
        }

    def __repr__(self) -> str:
        verdict = decide(self.board, self.margin)
        return (
            f"<Result: {verdict.headline}. {verdict.text}>"
            if verdict
            else f"<Result: gamma* {self.board.gamma_star:g}>"
        )


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
