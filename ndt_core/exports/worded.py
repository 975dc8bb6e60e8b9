"""Gives the phrases what only a model's training summary knows: which columns are flags, and which had no gaps."""

from dataclasses import replace
from typing import TYPE_CHECKING

from ndt_core.models.phrases import with_flags

if TYPE_CHECKING:
    from ndt_core.exports.model import Model

# The edges and far limits of a column of 0 and 1. A count, or a share between the two, has others.
_FLAG_SUMMARY = ((0.5,), -1, 2)


def worded(model: "Model") -> "Model":
    """The model for putting into words, in which a column of 0 and 1 reads as "is 1". It is not for reading files."""
    summaries = model.training.columns if model.training else ()
    flags = {each.name for each in summaries if (each.edges, each.low, each.high) == _FLAG_SUMMARY}
    flags &= {each.column for each in model.predictor.features if each.role == "value" and each.fill in (0, 1)}
    return replace(model, encoder=with_flags(model.encoder, flags)) if flags else model


def complete_columns(model: "Model") -> frozenset[str]:
    """The columns that had no gap in training. Of a model of file version 1 that is not known."""
    return frozenset(each.name for each in (model.training.columns if model.training else ()) if not each.counts[-1])
