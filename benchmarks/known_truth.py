"""Generated tables whose true boundary is known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

RIGHT_OUTCOME = {
    "noise": "no_signal",
    "rules": "rules_suffice",
    "many_rules": "more_rules",
    "plane": "smoothing_helps",
    "curved": "smoothing_helps",
}


@dataclass(frozen=True)
class Truth:
    """One population. Its seed sets the scales, idle columns, categories, skew and label noise."""

    kind: str
    seed: int

    def _labels(self, hidden: np.ndarray, region: np.ndarray, shape: np.random.Generator) -> np.ndarray:
        share = shape.choice([0.5, 0.35, 0.2])  # of the rarer class, before labels are flipped
        cuts = shape.uniform(-0.5, 0.5, 7)
        above = hidden > cuts
        if self.kind == "rules":
            a, b, c, d = above.T[:4]
            c = region < 2 if shape.random() < 0.5 else c
            return [a & b, np.where(a, b, c), a & (b | c), (a & b) | (~a & c & d)][shape.integers(4)]
        if self.kind == "many_rules":
            return above.sum(axis=1) >= (4 if share > 0.3 else 5)
        if self.kind == "plane":
            used = shape.integers(3, 7)
            value = hidden[:, :used] @ (shape.uniform(0.6, 1.4, used) * shape.choice([-1, 1], used))
        elif self.kind == "curved":
            used = shape.integers(3, 6)
            value = -((hidden[:, :used] - cuts[:used]) ** 2).sum(axis=1)
        else:
            value = hidden[:, 6]  # a column that the table leaves out
        return value > np.quantile(value, 1 - share)

    def table(self, rows: int) -> pd.DataFrame:
        shape, random = (np.random.default_rng([self.seed, list(RIGHT_OUTCOME).index(self.kind), i]) for i in (0, 1))
        hidden, region = random.normal(size=(rows, 7)), random.integers(0, 4, rows)
        labels = self._labels(hidden, region, shape) ^ (random.random(rows) < shape.uniform(0.02, 0.1))
        shown = hidden if self.kind == "many_rules" else hidden[:, :6]
        values = np.column_stack([shown, random.normal(size=(rows, shape.integers(0, 5)))])
        count = values.shape[1]
        values = (values + shape.normal(0, 3, count)) * 10 ** shape.uniform(-2, 4, count)
        frame = pd.DataFrame(values, columns=[f"x{number}" for number in shape.permutation(count)])
        frame["region"] = np.array(["east", "north", "south", "west"])[region]
        if shape.random() < 0.5:
            frame["plan"] = random.choice(["basic", "plus", "team"], rows, p=[0.6, 0.3, 0.1])
        return frame.assign(y=np.where(labels, "yes", "no"))
