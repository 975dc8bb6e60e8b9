"""Pages that refresh themselves take turns."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ndt_core.ui import turns


def enter(inside):
    with turns.in_turn():
        inside.set()


def test_a_page_waits_for_the_one_before_it_even_if_that_fails(monkeypatch):
    monkeypatch.setattr(turns, "_LONGEST_WAIT", 600)
    inside = threading.Event()
    with ThreadPoolExecutor(1) as other:
        with pytest.raises(KeyError), turns.in_turn(), turns.in_turn():
            other.submit(enter, inside)
            assert not inside.wait(0.1)
            raise KeyError
        assert inside.wait(60)


def test_a_page_that_never_ends_holds_up_no_other_for_good(monkeypatch):
    monkeypatch.setattr(turns, "_LONGEST_WAIT", 0.01)
    inside = threading.Event()
    with ThreadPoolExecutor(1) as other, turns.in_turn():
        other.submit(enter, inside)
        assert inside.wait(60)
