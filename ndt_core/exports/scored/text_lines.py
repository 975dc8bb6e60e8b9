"""Finds the lines of a text without copying or parsing it."""

import numpy as np
import pyarrow as pa

from ndt_core.arrays import Ints, blocks
from ndt_core.reading.records import Dialect, TextRecord, split_records

_LINE_FEED = ord("\n")
_CARRIAGE_RETURN = ord("\r")
_BYTES_SEARCHED_AT_ONCE = 2**20


class TextLines:
    """Where each line of a text in UTF-8 starts and stops. Lines count from 1, and may end in LF, CR or both.

    Line `n` is `data[starts[n - 1] : stops[n - 1]]`, and its line end reaches from there to `starts[n]`.
    """

    def __init__(self, data: bytes) -> None:
        array = np.frombuffer(data, np.uint8)
        feeds = _find_byte(array, _LINE_FEED)
        stops = feeds
        next_starts = feeds + 1

        if b"\r" in data:
            # A CR before an LF belongs to that line end, which starts a byte earlier. Any other CR ends a line itself.
            returns = _find_byte(array, _CARRIAGE_RETURN)
            lone_returns = returns[array.take(returns + 1, mode="clip") != _LINE_FEED]
            follows_return = array.take(feeds - 1, mode="clip") == _CARRIAGE_RETURN
            stops = np.sort(np.concatenate([feeds - follows_return, lone_returns]))
            next_starts = np.sort(np.concatenate([feeds, lone_returns])) + 1

        # The last line may have no line end.
        if not len(next_starts) or next_starts[-1] < len(data):
            stops = np.append(stops, len(data))
            next_starts = np.append(next_starts, len(data))

        self.data = data
        self.starts = np.append(0, next_starts)
        self.stops = stops

    def __len__(self) -> int:
        return len(self.stops)

    def read(self, first: int, after: int) -> str:
        """Return the lines from `first` to just before `after` as the reader saw them, with LF for their ends."""
        start = self.starts[min(first - 1, len(self))]
        stop = self.starts[min(after - 1, len(self))]
        text = self.data[start:stop].decode()
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def parse(self, first: int, after: int, dialect: Dialect) -> list[TextRecord]:
        """Return the records in the lines from `first` to just before `after`."""
        return list(split_records(self.read(first, after), dialect, first))

    def cut_into_records(self, first_lines: Ints) -> pa.Array:
        """Cut the text into the records that start on these lines, without a copy.

        Record `i` is at place `2 * i` of the result, and the line end after it at place `2 * i + 1`.
        """
        # A record may span several lines, as a quoted cell may hold line breaks. It lasts until the next one starts.
        last_lines = np.append(first_lines[1:] - 1, len(self))
        offsets = np.full(2 * len(first_lines) + 1, len(self.data), dtype=np.int64)
        offsets[:-1:2] = self.starts[first_lines - 1]
        offsets[1::2] = self.stops[last_lines - 1]
        return pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(self.data))


def _find_byte(array: Ints, byte: int) -> Ints:
    """Return the places of a byte. The search goes a block at a time, so that it needs no mask as long as the file."""
    places = []
    for block in blocks(len(array), _BYTES_SEARCHED_AT_ONCE):
        places.append(block.start + np.flatnonzero(array[block] == byte))
    return np.concatenate(places)
