"""How a model knows its own table when it is given that to score, and which of its rows were held out."""

import base64
import hashlib
import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask

_DECIMALS = 6  # of a score that count


@dataclass(frozen=True)
class HeldOutMarks:
    """The places of the held-out rows in the run's table, and one hash of all the model's scores for them.

    It holds no cell and no score. A file is taken for that table if its rows at these places score just as those did.
    """

    places: str  # a bit for each row of the table, compressed by zlib and written in Base64
    digest: str

    @classmethod
    def of(cls, places: Ints, scores: Floats) -> Self | None:
        """Return the marks for rows at these rising places. If all score alike, they could be any rows, so none."""
        if not len(places) or (scores == scores[0]).all():
            return None
        is_held_out = np.zeros(places[-1] + 1, bool)
        is_held_out[places] = True
        packed = zlib.compress(np.packbits(is_held_out).tobytes())
        return cls(base64.b64encode(packed).decode(), _digest(scores))

    def find(self, scores: Floats, is_scored: Mask) -> Mask | None:
        """Return which of a file's scored rows were held out, or None if the file is not the run's table."""
        is_held_out = self._unpack(len(is_scored))
        if is_held_out is None or (is_held_out & ~is_scored).any():
            return None
        is_held_out = is_held_out[is_scored]
        if _digest(scores[is_held_out]) != self.digest:
            return None
        return is_held_out

    def _unpack(self, n_rows: int) -> Mask | None:
        """Return the marks for a file of so many rows, or None if they are damaged."""
        try:
            # A model's file may come from anywhere, so no more is unpacked than these rows need.
            packed = zlib.decompressobj().decompress(base64.b64decode(self.places), max_length=n_rows // 8 + 1)
        except (ValueError, zlib.error):
            return None
        bits = np.unpackbits(np.frombuffer(packed, np.uint8))[:n_rows]
        return np.pad(bits, (0, n_rows - len(bits))).astype(bool)


def _digest(scores: Floats) -> str:
    # The last digits of a sum depend on the machine, and on how many rows are scored together.
    rounded = scores.round(_DECIMALS).astype("<f4") + 0.0  # never -0.0
    return hashlib.sha256(rounded.tobytes()).hexdigest()
