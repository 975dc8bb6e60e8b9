"""What the commands print and write."""

import json
import sys
from pathlib import Path
from typing import Any

from ndt_core.errors import InputError


def show(text: str, error: bool = False) -> None:
    printable = "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)
    print(printable, file=sys.stderr if error else sys.stdout)  # a file's text must not steer the terminal


def show_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def write_file(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as error:
        raise InputError(f'Cannot write "{path}": {error.strerror}. Choose another place; the run is saved.') from error
