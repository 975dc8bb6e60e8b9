from contextlib import closing

from ndt_core.reading.reader import table_from_frame
from ndt_core.study.parallel import pool
from ndt_core.study.plan import make_plan
from ndt_core.study.problem import make_problem
from ndt_core.study.repetitions.repetition import run_repetition
from ndt_core.study.settings import Settings
from tests import support


def test_a_helper_gives_the_same_record_and_its_death_loses_nothing(monkeypatch):
    table = table_from_frame(support.messy(200))
    problem = make_problem(table, Settings("y", depth=2, repeats=2))
    plan, done_here = make_plan(table, problem), []
    expected = run_repetition(problem, plan, 1)
    monkeypatch.setenv("TREE_OR_NOT_WORKERS", "2")
    monkeypatch.setattr(pool, "run_repetition", lambda *task: done_here.append(task) or run_repetition(*task))
    with closing(pool.ProcessPool()) as hired:
        hired.start()
        support.wait_until(hired._free.qsize)
        assert (hired.run(problem, plan, 1), len(done_here)) == (expected, 0)
        hired._hired[0][0].kill()
        assert (hired.run(problem, plan, 1), len(done_here)) == (expected, 1)
