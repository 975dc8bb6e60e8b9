"""The conductor's loop, with repetitions that take no time."""

import signal
from contextlib import closing
from dataclasses import replace

import pytest

from ndt_core.analysis import pool
from ndt_core.analysis.conductor import Conductor
from ndt_core.analysis.ledger import MemoryLedger
from ndt_core.decision.choices import Choices
from ndt_core.parallel.threads import worker_count
from ndt_core.stopping import ctrl_c_between_steps
from ndt_core.study.problem import make_problem
from tests.runs import quick


class PressesCtrlC(MemoryLedger):
    def save(self, step, output):
        super().save(step, output)
        if len(self.records()) == 2:
            signal.raise_signal(signal.SIGINT)


def test_ctrl_c_is_noticed_though_every_repetition_ends_at_once(monkeypatch, ctrl_c):
    record = quick.real_result().study.records[0]
    quick.replay(monkeypatch)
    monkeypatch.setattr(pool, "run_repetition", lambda problem, plan, index, *_: replace(record, index=index))
    ledger = PressesCtrlC(quick.TABLE, make_problem(quick.TABLE, replace(quick.SETTINGS, repeats=50)), Choices())
    with pytest.raises(KeyboardInterrupt), closing(pool.ProcessPool()) as processes, ctrl_c_between_steps():
        Conductor(ledger, processes).run()
    assert len(ledger.records()) <= 2 + worker_count()
