"""The file and the choices that are open in this tab, and their copy in the store.

Each tab works on its own draft. The store holds the one that its owner changed last, which a reload or a new tab
starts from.
"""

import hashlib
from dataclasses import dataclass, field
from typing import NamedTuple

import streamlit as st
from pydantic import ValidationError

from ndt_core.runs.codec import decode
from ndt_core.runs.drafts import UnlaunchedUpload
from ndt_core.runs.run import Run
from ndt_core.stored import to_json
from ndt_core.study.holdout.file import HoldoutFile
from ndt_core.ui import identity, services
from ndt_core.ui.data.choices import FileChoices, StoredChoices
from ndt_core.ui.widgets import forget_remembered

_FILES_REMEMBERED = 8
_KEY_LENGTH_IN_SCOPE = 16

# The choices about each of the last few files, by the file's key. The latest comes last.
_ChoicesByFile = dict[str, FileChoices]


class DraftTest(NamedTuple):
    """A draft's test file. If `file` has a fingerprint, it is an earlier run's, and `data` is its stored table."""

    file: HoldoutFile
    data: bytes


@dataclass(eq=False)
class OpenDraft:
    """The file that is open in a tab, with the choices about it."""

    name: str
    data: bytes
    key: str  # the SHA-256 of an uploaded file, or what `key_of_run` gives
    choices: FileChoices
    test: DraftTest | None = None
    saved: str = ""  # its `state` when it was last sent to the store
    is_kept: bool = True  # whether the store took them

    @property
    def test_json(self) -> str | None:
        """What the store holds of the test file besides its bytes."""
        return to_json(self.test.file) if self.test else None

    @property
    def state(self) -> str:
        """A text that changes with the choices and with the test file."""
        return f"{self.choices.model_dump_json()} {self.test_json}"

    @property
    def scope(self) -> str:
        """What the keys of widgets start with, so that none carries its value to another file or sheet."""
        return f"{self.key[:_KEY_LENGTH_IN_SCOPE]} {self.choices.sheet!r}"


def key_of_run(run: Run) -> str:
    """Return the key of a draft whose table is that of an earlier run."""
    return f"run {run.id}"


@dataclass
class _TabState:
    """What one browser tab remembers of the Data page."""

    owner: str | None = None
    draft: OpenDraft | None = None
    earlier: _ChoicesByFile = field(default_factory=dict)  # for servers that keep no drafts


def _tab() -> _TabState:
    return st.session_state.setdefault("data page", _TabState())


class _InTheStore(NamedTuple):
    """What the store holds for this owner."""

    draft: UnlaunchedUpload | None
    files: _ChoicesByFile

    @property
    def key(self) -> str | None:
        """The key of the file that the draft holds."""
        return next(reversed(self.files), None)


def _load() -> _InTheStore:
    """Return the owner's stored draft and choices. Choices in a format that is not known are not used."""
    draft = services.store().drafts.load(identity.owner())
    if draft is None:
        return _InTheStore(None, {})
    try:
        return _InTheStore(draft, StoredChoices.model_validate_json(draft.choices).files)
    except ValidationError:
        return _InTheStore(None, {})


def _with_latest(files: _ChoicesByFile, draft: OpenDraft) -> _ChoicesByFile:
    """Return the choices with the draft's as the latest, and without the oldest if there are too many."""
    entries = [(key, choices) for key, choices in files.items() if key != draft.key]
    entries.append((draft.key, draft.choices))
    return dict(entries[-_FILES_REMEMBERED:])


def current() -> OpenDraft | None:
    """Return this tab's draft. A tab that has none yet starts from the stored one."""
    tab = _tab()
    owner = identity.owner()
    if tab.owner != owner and tab.draft is None:
        tab.draft = _open_stored_draft()
    tab.owner = owner
    return tab.draft


def _open_stored_draft() -> OpenDraft | None:
    stored = _load()
    if stored.draft is None or not stored.draft.data or stored.key is None:
        return None
    choices = stored.files[stored.key]
    draft = OpenDraft(stored.draft.file_name, stored.draft.data, stored.key, choices)
    if stored.draft.test_file and stored.draft.test_data is not None:
        draft.test = DraftTest(decode(HoldoutFile, stored.draft.test_file), stored.draft.test_data)
    draft.saved = draft.state
    return draft


def open_file(name: str, data: bytes) -> OpenDraft:
    """Make a file this tab's draft, with the choices that were made when it was last open."""
    key = hashlib.sha256(data).hexdigest()
    choices = _load().files.get(key) or _tab().earlier.get(key) or FileChoices()
    return replace_with(OpenDraft(name, data, key, choices))


def replace_with(draft: OpenDraft) -> OpenDraft:
    """Make this the tab's draft, and return it."""
    tab = _tab()
    tab.draft = draft
    tab.earlier = _with_latest(tab.earlier, draft)
    return draft


def save(draft: OpenDraft) -> None:
    """Store the draft if it has changed. Merely looking at an old tab therefore replaces nothing."""
    state = draft.state
    if state == draft.saved:
        return

    drafts = services.store().drafts
    owner = identity.owner()
    stored = _load()
    all_choices = StoredChoices(files=_with_latest(stored.files, draft)).model_dump_json()

    # The files may be large, so they are sent only if the store does not have them.
    has_these_files = (
        stored.draft is not None
        and stored.key == draft.key
        and stored.draft.file_name == draft.name
        and stored.draft.test_file == draft.test_json
    )
    if has_these_files and drafts.save_choices(owner, all_choices):
        draft.is_kept = True
    else:
        test_data = draft.test.data if draft.test else None
        upload = UnlaunchedUpload(draft.name, draft.data, all_choices, draft.test_json, test_data)
        draft.is_kept = drafts.save(owner, upload)
    draft.saved = state


def close(forget_choices: bool = False) -> None:
    """Remove the file from this tab and from the store."""
    _close_in_tab()
    if forget_choices:
        _tab().earlier.clear()
        services.store().drafts.delete(identity.owner())
    else:
        _forget_stored_file()


def forget_file_of(run: Run) -> bool:
    """Remove the draft if it is merely what a deleted run was launched from. Return whether it still holds that file.

    A run's rows should not outlive it. But a draft that has changed since, or serves another run, is work of its own.
    """
    keys = (run.source.sha256, key_of_run(run))
    stored = _load()
    open_draft = _tab().draft
    is_open_here = open_draft is not None and open_draft.key in keys
    if stored.draft is None or not stored.draft.data or stored.key not in keys:
        return is_open_here

    other_runs = services.store().owned_by(identity.owner())
    serves_another_run = any(other.stored_source == run.stored_source for other in other_runs)
    if serves_another_run or stored.draft.saved_at > run.created_at:
        return True
    if is_open_here:
        _close_in_tab()
    _forget_stored_file()
    return False


def _close_in_tab() -> None:
    _tab().draft = None
    forget_remembered()


def _forget_stored_file() -> None:
    """Remove the file from the store. The choices stay, for when it is opened again."""
    files = _load().files
    if files:
        all_choices = StoredChoices(files=files).model_dump_json()
        services.store().drafts.save(identity.owner(), UnlaunchedUpload("", b"", all_choices))
