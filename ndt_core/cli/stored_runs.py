"""The `runs` and `delete` commands, which manage the whole store."""

import sys
from contextlib import closing
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ndt_core.cli.flags import Json, option
from ndt_core.cli.output import show, show_json
from ndt_core.errors import InputError
from ndt_core.wording import count, in_a_row

if TYPE_CHECKING:
    from ndt_core.runs.inventory import ListedRun

_ID_CHARACTERS = 8  # that the list shows
_BYTES_PER_KB = 1_000
_BYTES_PER_MB = 1_000_000
_LINE = "{id:8}  {created:16}  {state:10}  {made_by:9}  {size:>10}  {name}"

Ids = Annotated[
    list[str] | None, typer.Argument(help="The id of a run, or enough of its start to tell it.", metavar="[ID]...")
]


def runs(as_json: Json = False) -> None:
    """List the stored runs, the dashboard's too, with the newest first."""
    from ndt_core.runs.database import Database
    from ndt_core.runs.inventory import list_runs

    with closing(Database()) as database:
        listed = list_runs(database)
    if as_json:
        show_json([_as_json(run) for run in listed])
    elif listed:
        show(_LINE.format(id="Id", created="Launched", state="State", made_by="Made by", size="Size", name="Name"))
        for run in listed:
            show(_as_line(run))
    else:
        show("No runs are stored.")


def _local_time(run: "ListedRun") -> datetime:
    return datetime.fromtimestamp(run.created_at).astimezone()


def _made_by(run: "ListedRun") -> str:
    return "command" if run.by_command else "dashboard"


def _size_text(n_bytes: int) -> str:
    if n_bytes < _BYTES_PER_MB:
        return f"{n_bytes / _BYTES_PER_KB:,.0f} kB"
    return f"{n_bytes / _BYTES_PER_MB:,.1f} MB"


def _as_json(run: "ListedRun") -> dict[str, Any]:
    return {
        "id": run.id,
        "name": run.name,
        "created": _local_time(run).isoformat(timespec="seconds"),
        "state": run.state,
        "made_by": _made_by(run),
        "bytes": run.n_bytes,
    }


def _as_line(run: "ListedRun") -> str:
    return _LINE.format(
        id=run.id[:_ID_CHARACTERS],
        created=f"{_local_time(run):%Y-%m-%d %H:%M}",
        state=run.state,
        made_by=_made_by(run),
        size=_size_text(run.n_bytes),
        name=run.name,
    )


def delete(
    ids: Ids = None,
    everything: Annotated[bool, option("Delete every run and every draft, whoever made it.", "--all")] = False,
    is_confirmed: Annotated[bool, option("Do not ask before --all.", "--yes")] = False,
) -> None:
    """Delete stored runs for good, with their tables and models."""
    if bool(ids) == everything:
        raise InputError("Give either the ids of some runs or --all. `tree-or-not runs` lists the ids.")

    from ndt_core.runs import inventory
    from ndt_core.runs.database import Database

    # Only what is listed here is deleted, so a run that is launched while the question waits is spared.
    with closing(Database()) as database:
        chosen = inventory.list_runs(database)
        draft_ids = []
        if ids:
            chosen = list(dict.fromkeys(inventory.find_run(chosen, start) for start in ids))
        else:
            draft_ids = inventory.list_drafts(database)
            if not is_confirmed:
                _confirm_all(chosen, len(draft_ids))
        inventory.delete_for_good(database, [run.id for run in chosen], draft_ids)

    if ids:
        for run in chosen:
            show(f"Deleted {run.id[:_ID_CHARACTERS]}: {run.name}")
    else:
        show(f"Deleted {count(len(chosen), 'run')} and {count(len(draft_ids), 'draft')}.")


def _confirm_all(listed: list["ListedRun"], n_drafts: int) -> None:
    """Ask before everything is deleted. With nobody to ask, only the command's own runs may go without --yes."""
    n_by_command = sum(run.by_command for run in listed)
    n_in_dashboard = len(listed) - n_by_command
    parts = []
    if n_by_command:
        parts.append(f"{count(n_by_command, 'run')} of the command")
    if n_in_dashboard:
        parts.append(f"{count(n_in_dashboard, 'run')} of the dashboard's users")
    if n_drafts:
        parts.append(f"{count(n_drafts, 'draft')} of the Data page")
    if not parts:
        return

    if sys.stdin is not None and sys.stdin.isatty():
        show(f"Delete {in_a_row(parts)} for good? [y/N] ", error=True, end="")
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise InputError("Nothing was deleted.")
    elif n_in_dashboard or n_drafts:
        raise InputError(f"--all would delete {in_a_row(parts)}. If that is meant, add --yes. Nothing was deleted.")
