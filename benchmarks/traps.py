"""Whether the promise of the model to take holds on fresh rows, for someone who presses straight through.

A promise holds if the score on fresh rows lies inside its 90% interval. A run that asks a question, or that finds no
model to take, promises nothing. `--as-is` shows what the audit is worth.
"""

import argparse
import os
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.measuring import fresh_processes, print_table
from benchmarks.trap_tables import TRAPS
from ndt_core import InputError, analyze, read_table
from ndt_core.models.training_data import random_stream

_TARGET = 0.85


class Outcome(NamedTuple):
    trap: str
    form: str
    end: str  # "asked", "no model", "holds", "too high" or "too low"
    excess: float = np.nan  # of the promised score over the fresh one


def try_trap(case: tuple[str, str, int], repeats: int, as_is: bool) -> Outcome:
    trap, form, seed = case
    # Forms that differ only in a name must not share their luck.
    table, fresh = TRAPS[trap][form](random_stream((seed,), f"{trap} {form}"))
    try:
        result = analyze(read_table(table.to_csv(index=False).encode()), "y", repeats=repeats, as_is=as_is)
    except InputError as error:
        if "known when you decide" not in str(error):
            raise
        return Outcome(trap, form, "asked")
    if result.summary()["verdict"]["answer"] == "no_signal":
        return Outcome(trap, form, "no model")

    evaluation = result.model().evaluate(fresh)
    promised = evaluation["promised"][evaluation["metric"]]
    score = evaluation["scores"][evaluation["metric"]]["mean"]
    end = "holds"
    if score < promised["low"]:
        end = "too high"
    elif score > promised["high"]:
        end = "too low"
    return Outcome(trap, form, end, promised["mean"] - score)


def summarise(outcomes: pd.DataFrame) -> pd.Series:
    ends = outcomes["end"].value_counts()
    cells = {end: ends.get(end, 0) for end in ("asked", "no model", "holds", "too high", "too low")}
    excess = outcomes["excess"].median()
    excess_text = "" if np.isnan(excess) else f"{100 * excess:.1f}"
    return pd.Series({"tables": len(outcomes), **cells, "median excess": excess_text})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("traps", nargs="*", default=list(TRAPS))
    parser.add_argument("--tables", type=int, default=10, help="of each form")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=8)
    parser.add_argument("--as-is", action="store_true")
    parser.add_argument("--by-form", action="store_true")
    arguments = parser.parse_args()

    seeds = range(arguments.seed, arguments.seed + arguments.tables)
    cases = [(trap, form, seed) for trap in arguments.traps for form in TRAPS[trap] for seed in seeds]
    os.environ.update(TREE_OR_NOT_WORKERS="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    with fresh_processes(2) as pool:
        outcomes = pd.DataFrame(pool.map(partial(try_trap, repeats=arguments.repeats, as_is=arguments.as_is), cases))

    rows = outcomes["trap"] + ": " + outcomes["form"] if arguments.by_form else outcomes["trap"]
    print_table(outcomes.groupby(rows, sort=False).apply(summarise))
    ends = outcomes.loc[(outcomes["trap"] != "none") & (outcomes["end"] != "no model"), "end"]
    share = ends.isin(["asked", "holds"]).mean()
    print(f"Of the {len(ends)} tables with a trap and a signal, {share:.0%} hold or ask. The target is {_TARGET:.0%}.")


if __name__ == "__main__":
    main()
