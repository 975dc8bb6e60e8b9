"""The command lines that make a result again, and that check its model on a later file."""

import csv
import io
import shlex
from typing import Any

from ndt_core.analysis.request import RULES_FILES
from ndt_core.analysis.result import Result
from ndt_core.models.words.own_words import WORDS_FILE
from ndt_core.models.words.words_file import words_text
from ndt_core.setting import Setting, changed_settings

_SEPARATOR_NAMES = {"\t": "tab", " ": "space"}


def command(result: Result) -> str:
    """Return the `run` command that gives this result, with a flag for each setting that is not at its default."""
    file_name = result.source.file_name
    if file_name.startswith("-"):  # It would be taken for a flag.
        file_name = f"./{file_name}"
    words = ["tree-or-not", "run", file_name]

    choices = result.decision.choices
    holders = [result.plan.settings, result.source.options, choices.goal, choices]
    for holder in filter(None, holders):
        for setting, value in changed_settings(holder):
            words += _flag_words(setting, value)
    return shlex.join(words)


def rules_files(result: Result) -> dict[str, str]:
    """Return the text of each rules file and words file that `command` names, by the file's name."""
    files = {}
    for choice, file_name in RULES_FILES.items():
        text = getattr(result.decision.choices, choice)
        if text:
            files[file_name] = text
    if result.decision.choices.words:
        files[WORDS_FILE] = words_text(result.decision.choices.words)
    return files


def evaluate_command(result: Result) -> str:
    """Return the command that checks an exported model on a later file, by the same groups as the result."""
    words = ["tree-or-not", "evaluate", "MODEL.json", "LATER.csv"]
    for column in result.decision.choices.by:
        words += ["--by", column]
    return shlex.join(words)


def _flag_words(setting: Setting, value: Any) -> list[str]:
    """Return the words of a command line that give a setting this value."""
    if setting.kind is bool:
        yes_flag, _, no_flag = setting.flag.partition("/")
        return [yes_flag if value else no_flag]
    words = []
    for argument in _flag_arguments(setting, value):
        words += [setting.flag, argument]
    return words


def _flag_arguments(setting: Setting, value: Any) -> list[str]:
    """Return what follows a setting's flag, for each time that the flag is given."""
    if setting.name in RULES_FILES:
        return [RULES_FILES[setting.name]]
    if setting.name == "words":
        return [WORDS_FILE]
    if setting.by_column:
        arguments = []
        for column, entry in value.items():
            arguments += [f"{column}={text}" for text in _column_arguments(setting, entry)]
        return arguments
    if setting.name == "separator":
        return [_SEPARATOR_NAMES.get(value, value)]
    if setting.repeatable:
        return [str(item) for item in value]
    return [str(value)]


def _column_arguments(setting: Setting, entry: Any) -> list[str]:
    """Return what follows `COLUMN=` in a flag that is given for one column. An order is one line of CSV."""
    if setting.name == "order":
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow(entry)
        return [line.getvalue()]
    if setting.repeatable:
        return list(entry)
    return [entry]
