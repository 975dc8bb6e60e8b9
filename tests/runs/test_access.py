import time
import zipfile
from dataclasses import replace
from io import BytesIO
from types import SimpleNamespace

import pytest

from ndt_core.decision.choices import Choices
from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.runs import access, decisions
from ndt_core.runs.access import AccessError, RunHandle
from ndt_core.runs.run_file import write_run_file
from ndt_core.tables.storage import table_bytes
from tests.runs.stubs import SECRET_CELL, private_result


@pytest.fixture
def run(store):
    result, table = private_result()
    return store.import_run(result, table_bytes(table), "Private", "owner")


def test_a_guest_has_cells_only_while_the_rows_are_shared(store, run):
    guest = RunHandle(store, run.link, "guest")

    def fail():
        raise InputError(f'There is no "{SECRET_CELL}".')

    for shared in (False, True, False):
        store.share_rows(run, "owner", shared)
        stored = zipfile.ZipFile(BytesIO(write_run_file("x", guest.result(0.02), None))).read("result.json")
        with pytest.raises(InputError) as error:
            guest.cached("fault", fail)
        seen = (SECRET_CELL.encode() in stored, SECRET_CELL in str(error.value), guest.rows() is not None)
        assert seen == (shared, shared, shared)
    with pytest.raises(AccessError, match="not shared"):
        guest.table()
    assert SECRET_CELL in str(RunHandle(store, run.link, "owner").result(0.02).notices)


def test_a_revoked_link_gives_nothing_even_from_memory(store, run):
    store.share_rows(run, "owner", True)
    guest = RunHandle(store, run.link, "guest")
    reads = [guest.run, guest.progress, guest.board_so_far, guest.rows, guest.table, guest.refitter]
    reads += [lambda: guest.result(0.02), lambda: guest.result(0.02).verdict, lambda: guest.cached("key", lambda: 1)]
    assert all(read() is not None for read in reads)
    store.revoke_link(run, "owner")
    for read in reads:
        with pytest.raises(AccessError, match="revoked"):
            read()


def test_the_verdict_is_decided_once_for_each_margin(store, run, monkeypatch):
    margins = []
    store.share_rows(run, "owner", True)
    monkeypatch.setattr(
        "ndt_core.analysis.result.verdict_on", lambda _, decision: margins.append(decision.choices.margin)
    )
    for visitor, margin in (("owner", 0.02), ("guest", 0.02), ("guest", 0.05), ("owner", 0.02)):
        assert not RunHandle(store, run.link, visitor).result(margin).verdict
    assert margins == [0.02, 0.05]


def test_guests_share_an_allowance_of_refits_and_the_owner_needs_none(store, run, monkeypatch):
    monkeypatch.setenv("TREE_OR_NOT_GUEST_REFITS_PER_MINUTE", "2")
    monkeypatch.setattr(access, "guest_refits", access.GuestRefits())
    owner, first, second = (RunHandle(store, run.link, visitor) for visitor in ("owner", "a", "b"))
    assert [first.refit(1, lambda: 1), second.refit(2, lambda: 2), second.refit(1, lambda: None)] == [1, 2, 1]
    with pytest.raises(InputError, match="try again in a minute"):
        second.refit(3, lambda: 3)
    assert (owner.refit(3, lambda: 3), second.refit(3, lambda: None)) == (3, 3)
    later = time.monotonic() + 61
    monkeypatch.setattr("ndt_core.runs.guest_refits.time", SimpleNamespace(monotonic=lambda: later))
    assert second.refit(4, lambda: 4) == 4


def test_a_choice_from_another_tab_outlasts_a_slower_one(store, run, monkeypatch):
    owner = RunHandle(store, run.link, "owner")
    decide = decisions.decide

    def decide_while_the_margin_changes(*arguments):
        monkeypatch.setattr(decisions, "decide", decide)
        RunHandle(store, run.link, "owner").set_choices(margin=0.05)
        return decide(*arguments)

    monkeypatch.setattr(decisions, "decide", decide_while_the_margin_changes)
    owner.set_choices(questions=2)
    stored = decisions.JobDecisions(store.database, run.job).stored_for(run)
    assert owner.run().choices == stored.choices == Choices(questions=2, margin=0.05)


def test_the_owner_can_take_back_waiting_choices_that_are_refused(store, run):
    store.set_choices(run, "owner", Choices(by=("no such column",)), None)
    owner = RunHandle(store, run.link, "owner")
    with pytest.raises(InputError, match="no column"):
        owner.result(0.02)
    owner.set_choices(by=())
    assert owner.result(0.02).decision.choices == Choices()


def test_fitting_for_waiting_choices_counts_against_the_guests_allowance(store, run, monkeypatch):
    monkeypatch.setenv("TREE_OR_NOT_GUEST_REFITS_PER_MINUTE", "1")
    monkeypatch.setattr(access, "guest_refits", access.GuestRefits())
    guest = RunHandle(store, run.link, "guest")
    store.set_choices(run, "owner", Choices(by=("no such column",)), None)
    for refusal in ("Its owner can see why", "try again in a minute"):
        with pytest.raises(InputError, match=refusal):
            guest.result(0.02)
    store.set_choices(run, "owner", Choices(margin=0.05), None)  # which needs no fit
    assert guest.result(0.05).margin == 0.05


def test_a_run_without_rows_can_be_given_the_policy_that_it_has(store):
    result, _ = private_result()
    choices = Choices(policy="b > 0\n")
    run = store.import_run(
        replace(result, decision=replace(result.decision, choices=choices)), None, "No rows", "owner"
    )
    owner = RunHandle(store, run.link, "owner")
    owner.set_choices(policy=choices.policy)
    assert owner.run().choices == choices


def test_the_scores_so_far_quote_no_cell_to_a_guest(store):
    result, table = private_result()
    notice = Notice("strays", "It has odd cells<, such as $quoted>.", quoted=(SECRET_CELL,))
    study = replace(result.study, plan=replace(result.plan, notices=(notice,)))
    run = store.import_run(replace(result, study=study), table_bytes(table), "Private", "owner")
    assert SECRET_CELL in repr(RunHandle(store, run.link, "owner").board_so_far().plan)
    assert SECRET_CELL not in repr(RunHandle(store, run.link, "guest").board_so_far().plan)
