"""The command line that makes a result again."""

import csv
import io
import shlex
from typing import Any

from ndt_core.analysis.request import RULES_FILES
from ndt_core.analysis.result import Result
from ndt_core.setting import Setting, changed_settings


def _column_texts(setting: Setting, value: Any) -> list[str]:
    """What follows `COLUMN=` in a flag that is given for one column. An order is one line of CSV."""
    if setting.name == "order":
        csv.writer(line := io.StringIO(), lineterminator="").writerow(value)
        return [line.getvalue()]
    return list(value) if setting.repeatable else [value]


def _words(setting: Setting, value: Any) -> list[str]:
    if setting.kind is bool:
        return [setting.flag.split("/")[not value]]
    if setting.name in RULES_FILES:
        texts = [RULES_FILES[setting.name]]
    elif setting.by_column:
        texts = [f"{column}={text}" for column, each in value.items() for text in _column_texts(setting, each)]
    elif setting.name == "separator":
        texts = [{"\t": "tab", " ": "space"}.get(value, value)]
    else:
        texts = list(map(str, value if setting.repeatable else [value]))
    return [word for text in texts for word in (setting.flag, text)]


def command(result: Result) -> str:
    choices, file = result.decision.choices, result.source.file_name
    holders = filter(None, (result.plan.settings, result.source.options, choices.goal, choices))
    words = [word for holder in holders for each, value in changed_settings(holder) for word in _words(each, value)]
    return shlex.join(["tree-or-not", "run", f"./{file}" if file.startswith("-") else file, *words])
