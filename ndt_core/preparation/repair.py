"""What the audit does about a table: a repair, which it makes by itself, or a question, which it cannot answer."""

import shlex
from dataclasses import dataclass, replace
from typing import Any

from ndt_core.notices import Notice
from ndt_core.preparation.steps import AnyStep


@dataclass(frozen=True)
class Repair:
    """Some steps that the audit has added to the preparation, with the reason for them.

    It quotes no cell, since guests and reports get it as it is.

    >>> from ndt_core.preparation.steps import WeighRows
    >>> finding = Notice("weight", "$column looks like a weight", "w")
    >>> Repair(("w",), finding, "each row counts by it", (WeighRows("w"),)).text
    '"w" looks like a weight, so each row counts by it.'
    """

    columns: tuple[str, ...]  # that it is about
    finding: Notice  # what was seen, as a clause with no final point. Its kind is the repair's kind
    action: str  # what is done, as a clause that follows "so". The finding's values fill it in
    steps: tuple[AnyStep, ...]

    @property
    def kind(self) -> str:
        return self.finding.kind

    @property
    def text(self) -> str:
        """The repair in one sentence."""
        return replace(self.finding, template=f"{self.finding.template}, so {self.action}.").text

    @property
    def undoing_flags(self) -> dict[str, Any]:
        """The settings under which the audit does not make this repair."""
        return self.steps[0].undoing_flags or {"use": self.columns}

    def as_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "columns": list(self.columns), "text": self.text}

    @property
    def undoing_hint(self) -> str:
        """The sentence that tells the command's user how to undo the repair."""
        return f"To undo that: {_write_flags(self.undoing_flags)}"

    def as_warning(self) -> Notice:
        """Return what is said in its place to an analyst who has asked for the table as it is."""
        template = f"{self.finding.template}. The table is taken as it is, so the scores may mislead."
        return replace(self.finding, template=template)


@dataclass(frozen=True)
class OpenQuestion:
    """Asks whether some columns are known in time, as they all but give the target away. It quotes no cell."""

    columns: tuple[str, ...]
    finding: Notice  # what was seen, as a sentence

    @property
    def text(self) -> str:
        """The question, and then the reason for it."""
        template = "Is $names known when you decide?"
        if len(self.columns) > 1:
            template = "Are $names[:8] known when you decide?"
        question = Notice("question", template, names=self.columns)
        return f"{question.text} {self.finding.text}"

    def as_json(self) -> dict[str, Any]:
        return {"columns": list(self.columns), "text": self.text}

    @property
    def answering_hint(self) -> str:
        """The sentences that tell the command's user how to answer."""
        hint = f"If so: {_write_flags({'use': self.columns})}\nIf not: {_write_flags({'drop': self.columns})}"
        if len(self.columns) > 1:
            hint += "\nEach column may have its own answer."
        return hint

    def as_warning(self) -> Notice:
        """Return what is said in its place to an analyst who has asked for the table as it is."""
        template = f"{self.finding.template} If that is known only after the outcome, the scores mislead."
        return replace(self.finding, template=template)


def _write_flags(flags: dict[str, Any]) -> str:
    """Return the words of a command line that give these settings."""
    words = []
    for name, value in flags.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            words.append(flag)
        elif isinstance(value, tuple):
            for entry in value:
                words += [flag, entry]
        else:
            words += [flag, value]
    return shlex.join(words)
