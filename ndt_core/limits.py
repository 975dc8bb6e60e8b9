"""Limits and their defaults. `TREE_OR_NOT_<NAME>` in the environment changes one."""

import os

from ndt_core.errors import InputError

DEFAULTS = {
    "MAX_FILE_MB": 200,
    "MAX_ROWS": 2_000_000,
    "MAX_COLUMNS": 10_000,
    "MAX_CLASSES": 50,
    "MAX_DEPTH": 10,
    "MAX_REPEATS": 200,
    "MAX_RULES_KB": 100,
    "MAX_RULES": 500,
    "SAMPLE_ROWS": 20_000,
    "MAX_QUEUE": 20,
    "MAX_QUEUE_PER_OWNER": 5,
    "GUEST_REFITS_PER_MINUTE": 20,
    "MAX_RUN_MINUTES": 120,
    "MAX_RUN_MB": 8_000,
    "KEEP_DAYS": 0,
    "DRAFT_HOURS": 24,
    "MAX_DRAFTS_MB": 1_000,
    "WORKERS": 0,
}


def limit(name: str) -> int:
    """The value in force for one of `DEFAULTS`."""
    text = os.environ.get(f"TREE_OR_NOT_{name}", "").strip()
    if not text:
        return DEFAULTS[name]
    if not text.isdecimal():
        raise InputError(f'TREE_OR_NOT_{name} is "{text}". Set it to a whole number, or unset it.')
    return int(text)
