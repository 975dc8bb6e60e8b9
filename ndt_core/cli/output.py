"""What the commands print and write."""

import errno
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from ndt_core.errors import InputError


def silence(stream: TextIO) -> None:
    """Send a broken stream to the null device, or Python would try it again at exit and complain."""
    with suppress(OSError, ValueError), Path(os.devnull).open("wb") as null:
        os.dup2(null.fileno(), stream.fileno())


@contextmanager
def _standard_output() -> Iterator[TextIO]:
    """Give standard output, with a full disk or a closed pipe turned into a plain message."""
    if sys.stdout is None:
        raise InputError("Standard output is closed. Send it to a file or a terminal.")
    try:
        yield sys.stdout
        sys.stdout.flush()
    except OSError as error:
        silence(sys.stdout)
        if error.errno == errno.EPIPE:
            raise InputError("The output is cut short: the program that was reading it has stopped.") from error
        raise InputError(
            f"The output is cut short: {error.strerror}. Free some space, or send it somewhere else."
        ) from error


def _printable(text: str) -> str:
    """Return the text with spaces for its control characters, as a file's text must not steer the terminal."""
    return "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)


def show(text: str, error: bool = False, end: str = "\n") -> None:
    """Print text on standard output, or with `error` on standard error."""
    if error:
        _show_on_standard_error(text, end)
        return
    with _standard_output() as stream:
        print(_printable(text), end=end, file=stream)


def _show_on_standard_error(text: str, end: str) -> None:
    """Print text on standard error. If that fails, there is nowhere left to say so, and the work itself can go on."""
    if sys.stderr is None:
        return
    try:
        print(_printable(text), end=end, file=sys.stderr, flush=True)
    except OSError:
        silence(sys.stderr)


def show_progress(what: str, done: int, total: int) -> None:
    """Print a count such as "3 of 30 repetitions done". On a terminal, the next count overwrites it."""
    is_terminal = sys.stderr is not None and sys.stderr.isatty()
    end = "\r" if is_terminal and done < total else "\n"
    show(f"{done} of {total} {what}", error=True, end=end)


def show_json(value: Any) -> None:
    show(json.dumps(value, indent=2, allow_nan=False))


def show_bytes(data: bytes) -> None:
    """Put a file's bytes on standard output as they are."""
    with _standard_output() as stream:
        unwritten = memoryview(data)
        while unwritten:  # An unbuffered stream may take only a part.
            n_written = stream.buffer.write(unwritten)
            unwritten = unwritten[n_written:]
