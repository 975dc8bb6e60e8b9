"""The command line that makes a result again."""

import csv
import io
import shlex
from dataclasses import asdict
from typing import Any

from ndt_core.study.result import Result
from ndt_core.study.settings import Settings
from ndt_core.study.verdict.verdict import MARGIN

_FLAGS = {"cuts": "cut", "drop_classes": "drop-class", "merge_classes": "merge-class", "kinds": "kind"}
_OPPOSITES = {"header": "--no-header", "day_first": "--month-first"}


def _column_texts(name: str, value: Any) -> list[str]:
    """What follows `COLUMN=` in a flag that is given for one column. An order is one line of CSV."""
    if name == "order":
        csv.writer(line := io.StringIO(), lineterminator="").writerow(value)
        return [line.getvalue()]
    return list(value) if isinstance(value, tuple) else [value]


def _words(name: str, value: Any) -> list[str]:
    flag = "--" + _FLAGS.get(name, name.replace("_", "-"))
    if value is None:
        return []
    if isinstance(value, bool):
        return [flag] if value else [_OPPOSITES[name]] if name in _OPPOSITES else []
    if isinstance(value, dict):
        value = tuple(f"{column}={text}" for column, each in value.items() for text in _column_texts(name, each))
    if name == "separator":
        value = {"\t": "tab", " ": "space"}.get(value, value)
    return [word for each in (value if isinstance(value, tuple) else [value]) for word in (flag, str(each))]


def command(result: Result) -> str:
    defaults, chosen = asdict(Settings("")), asdict(result.plan.settings)
    options = {name: value for name, value in chosen.items() if value != defaults[name]} | asdict(result.source.options)
    if result.margin != MARGIN:
        options["margin"] = result.margin
    choices = asdict(result.final.choices)
    options |= (choices.pop("goal") or {}) | choices
    file = result.source.file_name
    words = [word for name, value in options.items() for word in _words(name, value)]
    return shlex.join(["tree-or-not", "run", f"./{file}" if file.startswith("-") else file, *words])
