"""Applies a regular expression to a whole array of texts.

Arrow's engine, RE2, has no verbose mode. So the reader's long patterns are joined from named or commented parts.
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Floats, Mask


def matches(texts: pa.Array, pattern: str) -> Mask:
    """Return which texts hold the pattern. A null holds none."""
    return np.asarray(pc.match_substring_regex(texts, pattern).fill_null(False))


def has_group(groups: pa.StructArray, name: str) -> bool:
    """Return whether the pattern that extracted `groups` has a group of this name."""
    return bool(groups.type.get_field_index(name) >= 0)


def group_equals(groups: pa.StructArray, name: str, text: str) -> Mask:
    """Return where the named group captured exactly `text`. A group that took no part captured the empty text."""
    return np.asarray(pc.equal(groups.field(name), text))


def group_numbers(groups: pa.StructArray, name: str, default: float = 0) -> Floats:
    """Return the numbers that the named group captured, with `default` where it captured none."""
    if not has_group(groups, name):
        return np.full(len(groups), float(default))
    texts = groups.field(name)
    filled = pc.if_else(pc.equal(texts, ""), str(default), texts)
    return np.asarray(pc.cast(filled, pa.float64()))


def compile_for_python(pattern: str) -> re.Pattern[str]:
    """Compile one of Arrow's patterns for use on a single text. The two spell the narrow no-break space differently."""
    return re.compile(pattern.replace(r"\x{202f}", "\u202f"))
