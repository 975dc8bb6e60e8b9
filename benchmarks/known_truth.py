"""Generated tables whose true boundary is known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

# The firm answer that each kind of population should get, given enough rows.
RIGHT_ANSWER = {"noise": "no_signal", "rules": "yes", "many_rules": "yes", "plane": "no", "curved": "no"}
GROUP_ROWS = 6


@dataclass(frozen=True)
class Truth:
    """One population. Its seed sets the scales, idle columns, categories, skew and label noise.

    With `errors`, "normal" or "heavy", the target is a number. With `grouped`, each `GROUP_ROWS` rows are measurements
    of one person, which share most of their values and their luck.
    """

    kind: str
    seed: int
    errors: str | None = None
    grouped: bool = False

    def _signal(self, hidden: np.ndarray, region: np.ndarray, shape: np.random.Generator) -> np.ndarray:
        """A numeric target before its errors, with a spread of 1 unless there is no signal."""
        cuts = shape.uniform(-0.5, 0.5, 7)
        if self.kind == "noise":
            return np.zeros(len(hidden))
        if self.kind == "rules":
            a, b, c = (hidden > cuts).T[:3]
            c = region < 2 if shape.random() < 0.5 else c
            steps = shape.uniform(0.7, 1.5, 3) * shape.choice([-1, 1], 3)
            value = steps[0] * a + steps[1] * (a & b) + steps[2] * (~a & c)
        elif self.kind == "plane":
            used = shape.integers(3, 7)
            value = hidden[:, :used] @ (shape.uniform(0.6, 1.4, used) * shape.choice([-1, 1], used))
        else:
            along = hidden[:, :3] @ shape.uniform(0.4, 0.8, 3)
            value = np.sin(1.5 * along + cuts[0]) + 0.4 * hidden[:, 3] * np.tanh(hidden[:, 4])
        return value / value.std()

    def _numbers(self, signal: np.ndarray, shape: np.random.Generator, random: np.random.Generator) -> np.ndarray:
        errors = (
            random.normal(size=len(signal)) if self.errors == "normal" else random.standard_t(3, len(signal)) / 3**0.5
        )
        return (signal + shape.uniform(0.3, 0.6) * errors + shape.normal(0, 3)) * 10 ** shape.uniform(-1, 4)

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
        shape, random = (np.random.default_rng([self.seed, list(RIGHT_ANSWER).index(self.kind), i]) for i in (0, 1))
        hidden, region = random.normal(size=(rows, 7)), random.integers(0, 4, rows)
        luck, person = random.random(rows), np.arange(rows) // GROUP_ROWS
        if self.grouped:
            hidden = 0.9 * hidden[person * GROUP_ROWS] + 0.19**0.5 * random.normal(size=hidden.shape)
            region, luck = region[person * GROUP_ROWS], luck[person * GROUP_ROWS]
        if self.errors:
            target = self._numbers(self._signal(hidden, region, shape), shape, random)
        else:
            target = np.where(self._labels(hidden, region, shape) ^ (luck < shape.uniform(0.02, 0.1)), "yes", "no")
        shown = hidden if self.kind == "many_rules" else hidden[:, :6]
        values = np.column_stack([shown, random.normal(size=(rows, shape.integers(0, 5)))])
        count = values.shape[1]
        values = (values + shape.normal(0, 3, count)) * 10 ** shape.uniform(-2, 4, count)
        frame = pd.DataFrame(values, columns=[f"x{number}" for number in shape.permutation(count)])
        frame["region"] = np.array(["east", "north", "south", "west"])[region]
        if shape.random() < 0.5:
            frame["plan"] = random.choice(["basic", "plus", "team"], rows, p=[0.6, 0.3, 0.1])
        return frame.assign(y=target, **({"person": person} if self.grouped else {}))


def by_region(seed: int, rows: int = 300) -> pd.DataFrame:
    """If the region is north then `a > t`, and else `b > u`, with 6% of the labels flipped. Six more numbers are idle.

    The region tells little by itself, so a greedy tree does not start with it.
    """
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 8)).round(3), columns=list("abcdefgh"))
    region, (t, u) = random.choice(["north", "south", "west"], rows), random.uniform(-0.5, 0.5, 2)
    label = np.where(region == "north", frame["a"] > t, frame["b"] > u) ^ (random.random(rows) < 0.06)
    return frame.assign(region=region, y=np.where(label, "yes", "no"))


def survey(population: pd.DataFrame, rows: int, seed: int) -> pd.DataFrame:
    """Rows drawn with chances that hang on the region and on the target, and in `w` the inverse of each chance."""
    random, target = np.random.default_rng(seed), population["y"]
    high = target > target.median() if target.dtype == float else target == "yes"
    chances = np.where(population["region"] == "north", 4, 1) * np.where(high, 2.5, 1)
    chances = chances * random.lognormal(0, 0.3, len(population))
    drawn = random.choice(len(population), rows, p=chances / chances.sum(), replace=False)
    return population.iloc[drawn].assign(w=1 / chances[drawn])
