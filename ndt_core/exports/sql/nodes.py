"""The nodes that we add to sqlglot's trees: those that it lacks, or would translate into something else."""

from typing import ClassVar

from sqlglot import exp


class Chain(exp.Expression):
    """The `expressions` joined by one `operator`. It is flat, so that a sum of any length needs no recursion."""

    arg_types: ClassVar = {"expressions": True, "operator": True}


class Shared(exp.Expression):
    """A subtree that stands in many places. Its `text` is kept when it is first written."""

    arg_types: ClassVar = {"this": True, "text": False}


class Remark(exp.Expression):
    """An expression with a `comment` before it, which may be `on_own_line`."""

    arg_types: ClassVar = {"this": True, "comment": True, "on_own_line": False}


class Blanks(exp.Expression):
    """A text of every kind of space and line break, and of the characters in `this`."""

    arg_types: ClassVar = {"this": False}


class TrimCharacters(exp.Expression):
    """A text without any of the `characters` at its ends, or at the one `position` LEADING or TRAILING."""

    arg_types: ClassVar = {"this": True, "characters": True, "position": False}


class ExactText(exp.Expression):
    """A value as a text in which letter case and accents count, whatever the database's collation."""

    arg_types: ClassVar = {"this": True, "is_text_already": False}


class Membership(exp.Expression):
    """IN a list of Python's `constants`, or NOT IN if it is `negated`.

    With `counts_final_spaces`, "a " and "a" differ in every database.
    """

    arg_types: ClassVar = {"this": True, "constants": True, "negated": False, "counts_final_spaces": False}
