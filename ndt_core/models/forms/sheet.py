"""A card as it is read: the same words for the page, the paper and the text file."""

from dataclasses import dataclass

from ndt_core.wording import count


def points_text(points: float) -> str:
    return count(int(points), "point").replace("-", "−")


@dataclass(frozen=True)
class Line:
    """One answer. `node` is its place among the form's `rows_at`."""

    words: str
    points: tuple[int, ...]
    node: int
    is_other: bool = False  # whether it is the one for any other level


@dataclass(frozen=True)
class Question:
    title: str
    only_if: tuple[str, ...]
    lines: tuple[Line, ...]
    topic: str  # as in `Form.topics`


@dataclass(frozen=True)
class TotalRange:
    """Totals that read alike: the chance or the range that they give, and what is then done or predicted."""

    lowest: int
    highest: int
    gives: str
    outcome: str = ""
    passes: bool = False  # whether the class that the points speak for is predicted

    @property
    def totals(self) -> str:
        return " to ".join(map(str, dict.fromkeys((self.lowest, self.highest)))).replace("-", "−")


@dataclass(frozen=True)
class Sheet:
    """With more than two classes, each of `labels` has points of its own, and a `start`."""

    towards: str
    reading: str
    labels: tuple[str, ...]
    start: tuple[int, ...]
    questions: tuple[Question, ...]
    ranges: tuple[TotalRange, ...]

    def worth(self, points: tuple[int, ...]) -> str:
        if not self.labels:
            return points_text(points[0])
        return ", ".join(f"{each} for {label}" for each, label in zip(points, self.labels, strict=True) if each) or "0"

    def text(self) -> list[str]:
        lines = [f"Points towards {self.towards}. {self.reading}"]
        lines += ["", f"Start with {self.worth(self.start)}."] * any(self.start)
        for number, question in enumerate(self.questions, 1):
            only_if = f", only if {' and '.join(question.only_if)}" * bool(question.only_if)
            lines += ["", f"{number}. {question.title}{only_if}"]
            lines += [f"   {line.words}: {self.worth(line.points)}" for line in question.lines]
        lines += [""] * bool(self.ranges)
        return lines + [
            f"Total {each.totals}: {', '.join(filter(None, (each.gives, each.outcome)))}" for each in self.ranges
        ]
