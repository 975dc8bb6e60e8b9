"""The file and the choices that are open in this tab, and their copy in the store.

Each tab works on its own draft. The store holds the one that its owner changed last, which a reload or a new tab
starts from.
"""

import hashlib
from dataclasses import dataclass, field

import streamlit as st
from pydantic import ValidationError

from ndt_core.runs.drafts import Draft
from ndt_core.runs.run import Run
from ndt_core.ui import identity, services
from ndt_core.ui.data.choices import FileChoices, StoredChoices
from ndt_core.ui.widgets import forget_remembered

_FILES_REMEMBERED = 8


@dataclass(eq=False)
class OpenDraft:
    name: str
    data: bytes
    key: str  # the SHA-256 of an uploaded file
    choices: FileChoices
    saved: str = ""  # the choices as they were when last sent to the store
    is_kept: bool = True  # whether the store took them

    @property
    def scope(self) -> str:
        """What the keys of widgets start with, so that none carries its value to another file or sheet."""
        return f"{self.key[:16]} {self.choices.sheet!r}"


@dataclass
class _Tab:
    owner: str | None = None
    draft: OpenDraft | None = None
    earlier: dict[str, FileChoices] = field(default_factory=dict)  # for servers that keep no drafts


def _tab() -> _Tab:
    return st.session_state.setdefault("data page", _Tab())


def _load() -> tuple[Draft | None, dict[str, FileChoices]]:
    """The owner's stored draft, and their choices by file. Choices in a format that is not known are not used."""
    if (stored := services.store().drafts.load(identity.owner())) is None:
        return None, {}
    try:
        return stored, StoredChoices.model_validate_json(stored.choices).files
    except ValidationError:
        return None, {}


def _with_last(files: dict[str, FileChoices], draft: OpenDraft) -> dict[str, FileChoices]:
    others = [(key, choices) for key, choices in files.items() if key != draft.key]
    return dict([*others, (draft.key, draft.choices)][-_FILES_REMEMBERED:])


def current() -> OpenDraft | None:
    """This tab's draft. A tab that has none yet starts from the stored one."""
    tab, owner = _tab(), identity.owner()
    if tab.owner != owner and tab.draft is None:
        stored, files = _load()
        if stored and stored.data and files:
            key, choices = files.popitem()
            tab.draft = OpenDraft(stored.file_name, stored.data, key, choices, saved=choices.model_dump_json())
    tab.owner = owner
    return tab.draft


def open_file(name: str, data: bytes) -> OpenDraft:
    """Make a file this tab's draft, with the choices that were made when it was last open."""
    key = hashlib.sha256(data).hexdigest()
    choices = _load()[1].get(key) or _tab().earlier.get(key) or FileChoices()
    return replace_with(OpenDraft(name, data, key, choices))


def replace_with(draft: OpenDraft) -> OpenDraft:
    tab = _tab()
    tab.draft, tab.earlier = draft, _with_last(tab.earlier, draft)
    return draft


def save(draft: OpenDraft) -> None:
    """Store the draft if it has changed. Merely looking at an old tab therefore replaces nothing."""
    if (text := draft.choices.model_dump_json()) == draft.saved:
        return
    drafts, owner = services.store().drafts, identity.owner()
    stored, files = _load()
    holds_this_file = stored and stored.file_name == draft.name and list(files)[-1:] == [draft.key]
    choices = StoredChoices(files=_with_last(files, draft)).model_dump_json()
    changed = holds_this_file and drafts.save_choices(owner, choices)
    draft.is_kept = bool(changed) or drafts.save(owner, Draft(draft.name, draft.data, choices))
    draft.saved = text


def _forget_stored_file() -> None:
    """The choices stay, for when a file is opened again."""
    if files := _load()[1]:
        services.store().drafts.save(identity.owner(), Draft("", b"", StoredChoices(files=files).model_dump_json()))


def close(forget_choices: bool = False) -> None:
    """Remove the file from this tab and from the store."""
    tab = _tab()
    tab.draft = None
    forget_remembered()
    if forget_choices:
        tab.earlier.clear()
        services.store().drafts.delete(identity.owner())
    else:
        _forget_stored_file()


def forget_file_of(run: Run) -> None:
    """A run's rows must not outlive it as a draft."""
    keys, tab, (stored, files) = (run.source.sha256, f"run {run.id}"), _tab(), _load()
    if tab.draft and tab.draft.key in keys:
        tab.draft = None
        forget_remembered()
    if stored and stored.data and list(files)[-1:] in ([each] for each in keys):
        _forget_stored_file()
