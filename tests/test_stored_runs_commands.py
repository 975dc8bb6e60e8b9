"""Only its owner can read the store, and `runs` and `delete` manage it."""

import gzip
import io
import json
import os
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import pytest

from ndt_core.runs import database, run_rows, schema
from ndt_core.runs.drafts import UnlaunchedUpload
from ndt_core.runs.run import COMMAND_LINE
from ndt_core.runs.store import Store
from tests import support
from tests.runs import quick
from tests.support import call_command

sqlite_only = pytest.mark.parametrize("store", ["sqlite"], indirect=True)


@pytest.fixture
def lax_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def rights_in(folder):
    return {file.name: stat.S_IMODE(file.stat().st_mode) for file in folder.iterdir() if not file.is_symlink()}


PRIVATE = {"runs.sqlite": 0o600, "runs.sqlite-wal": 0o600, "runs.sqlite-shm": 0o600}


@pytest.mark.parametrize(
    "url", ["", "sqlite:///{}/runs.sqlite", "sqlite:///file:{}/runs.sqlite?uri=true", "sqlite:///{}/link"]
)
def test_a_new_store_is_private_in_a_folder_that_is_not(home, monkeypatch, lax_umask, url):
    home.mkdir(mode=0o777)
    (home / "link").symlink_to(home / "runs.sqlite")
    monkeypatch.setenv("TREE_OR_NOT_DATABASE_URL", url.format(home))
    with closing(Store().database):
        assert rights_in(home) == PRIVATE
    assert stat.S_IMODE(home.stat().st_mode) == 0o777


def test_an_earlier_releases_store_becomes_private_with_its_log(home, lax_umask):
    home.mkdir()
    (home / "runs.sqlite").write_bytes(gzip.decompress((support.ROOT / "tests/stored/v3/runs.sqlite.gz").read_bytes()))
    with closing(sqlite3.connect(home / "runs.sqlite")) as earlier_server:
        earlier_server.executescript("PRAGMA journal_mode = WAL; SELECT * FROM ton_runs")
        assert rights_in(home) == dict.fromkeys(PRIVATE, 0o666)
        assert "species in penguins.csv" in call_command("runs").stdout
        assert rights_in(home) == PRIVATE


def listed():
    return json.loads(call_command("runs", "--json").stdout)


def test_runs_lists_every_owners_runs_and_no_link(store):
    assert (call_command("runs").stdout, listed()) == ("No runs are stored.\n", [])
    done = quick.launch(store, COMMAND_LINE)
    quick.finish(store, done)
    cancelled = quick.launch(store, "bob")
    store.cancel(cancelled, "bob")
    queued = quick.launch(store, "ann")
    store.rename(queued, "ann", "\x1b[2Jmine")

    assert [(run["id"], run["state"], run["made_by"]) for run in listed()] == [
        (queued.id, "queued", "dashboard"),
        (cancelled.id, "cancelled", "dashboard"),
        (done.id, "done", "command"),
    ]
    assert listed()[2]["bytes"] > listed()[1]["bytes"] > 1000
    text = call_command("runs").stdout
    assert [line.split()[0] for line in text.splitlines()] == ["Id", queued.id[:8], cancelled.id[:8], done.id[:8]]
    assert "\x1b" not in text
    assert not any(run.link[:8] in text + str(listed()) for run in (done, cancelled, queued))


def test_delete_takes_the_start_of_an_id_and_deletes_all_of_its_runs_or_none(store, monkeypatch):
    ids = iter(["aa11", "link1", "aa22", "link2", "bb33", "link3"])
    monkeypatch.setattr(run_rows, "new_id", lambda: next(ids))
    first = quick.launch(store)
    quick.join(store, first, "bob")
    quick.launch(store, seed=1)
    for arguments, message in (
        (["bb", "aa"], "2 runs start with"),
        (["bb", "link1"], "No run has"),
        ([""], "No run has"),
        ([], "Give either"),
        (["bb", "--all"], "Give either"),
    ):
        refused = call_command("delete", *arguments)
        assert (refused.returncode, message in refused.stderr, len(listed())) == (2, True, 3)

    assert call_command("delete", "AA1", "bb", "bb33").stdout.count("Deleted") == 2
    (left,) = store.owned_by("bob")
    assert (store.job(left).table() is not None, quick.count(store, schema.uploads)) == (True, 1)


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_all_asks_on_a_terminal_and_without_one_spares_the_dashboards_work(store, monkeypatch):
    quick.launch(store, COMMAND_LINE)
    quick.launch(store, "ann")
    store.drafts.save("bob", UnlaunchedUpload("a.csv", b"x", "{}"))
    for keyboard in (io.StringIO("y\n"), Terminal("\n"), Terminal("no\n"), Terminal("")):
        monkeypatch.setattr(sys, "stdin", keyboard)
        refused = call_command("delete", "--all")
        assert "1 run of the dashboard's users and 1 draft" in refused.stderr
        assert (refused.returncode, len(listed())) == (2, 2)

    monkeypatch.setattr(sys, "stdin", Terminal("y\n"))
    assert call_command("delete", "--all").stdout == "Deleted 2 runs and 1 draft.\n"
    tables = (schema.runs, schema.jobs, schema.tasks, schema.uploads, schema.drafts, schema.draft_files)
    assert [quick.count(store, table) for table in tables] == [0] * len(tables)

    monkeypatch.setattr(sys, "stdin", io.StringIO())
    for owner, flags in ((COMMAND_LINE, []), ("ann", ["--yes"])):
        quick.launch(store, owner)
        assert (call_command("delete", "--all", *flags).returncode, listed()) == (0, [])


@sqlite_only
def test_the_bytes_leave_the_files_and_those_shrink_while_a_server_has_them_open(store, home):
    run = quick.launch(store)
    quick.finish(store, run)
    store.drafts.save("ann", UnlaunchedUpload("a.csv", b"Maria Example," * 100_000, "{}"))

    def content():
        # Another process reads them, since closing a file here would drop the store's locks on it.
        return subprocess.run(["cat", *home.iterdir()], capture_output=True, check=True).stdout

    marks = (b"PAR1", b"ann.csv", b"Maria Example", run.link.encode())
    before = content()
    assert all(mark in before for mark in marks)
    assert call_command("delete", "--all", "--yes").returncode == 0
    after = content()
    assert not any(mark in after for mark in marks)
    assert len(after) < len(before) / 5
    assert quick.launch(store).owned


@sqlite_only
def test_delete_says_so_if_a_reader_keeps_the_bytes_in_the_log(store, home, monkeypatch):
    run = quick.launch(store)
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 0)
    with closing(sqlite3.connect(home / "runs.sqlite")) as reader:
        reader.executescript("BEGIN; SELECT * FROM ton_runs")
        done = call_command("delete", run.id)
    assert (done.returncode, "still in its files" in done.stderr, listed()) == (2, True, [])


def test_neither_command_waits_for_the_heavy_libraries():
    script = (
        "import sys; from ndt_core.cli import app\n"
        "for arguments in (['runs'], ['delete', '--all']): app(arguments, standalone_mode=False)\n"
        "print(sorted({'numpy', 'pandas', 'numba'} & sys.modules.keys()))"
    )
    done = subprocess.run([sys.executable, "-c", script], input="", capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1] == "[]"
