"""Limits and their defaults. `TREE_OR_NOT_<NAME>` in the environment changes one."""

import os

from ndt_core.errors import InputError

DEFAULTS = {
    # What can be read and run, as docs/files.md describes.
    "MAX_FILE_MB": 200,
    "MAX_ROWS": 2_000_000,
    "MAX_COLUMNS": 10_000,
    "MAX_CLASSES": 50,
    "MAX_DEPTH": 10,
    "MAX_REPEATS": 200,
    "MAX_RULES_KB": 100,
    "MAX_RULES": 500,
    "SAMPLE_ROWS": 20_000,
    # What a server accepts and keeps, as docs/hosting.md describes.
    "MAX_QUEUE": 20,
    "MAX_QUEUE_PER_OWNER": 5,
    "GUEST_REFITS_PER_MINUTE": 20,
    "MAX_RUN_MINUTES": 120,
    "MAX_RUN_MB": 8_000,
    "KEEP_DAYS": 0,  # 0 keeps runs for ever
    "DRAFT_HOURS": 24,
    "MAX_DRAFTS_MB": 1_000,
    "WORKERS": 0,  # 0 uses every core
}


def limit(name: str) -> int:
    """Return the value in force for one of the limits in `DEFAULTS`."""
    text = os.environ.get(f"TREE_OR_NOT_{name}", "").strip()
    if not text:
        return DEFAULTS[name]
    if not text.isdecimal():
        raise InputError(f'TREE_OR_NOT_{name} is "{text}". Set it to a whole number, or unset it.')
    return int(text)
