"""Lists what the audit repairs and asks on R's public tables, so that each finding can be read against its table.

Each table gets one plausible target, drawn as `strangers` draws it. Such a target is often a column that nobody would
predict, and then many questions are about a column that restates it.
"""

import argparse
import zlib
from collections import Counter
from functools import partial

import numpy as np

from benchmarks.measuring import fresh_processes
from benchmarks.stranger_tables import load_frame, table_names
from benchmarks.strangers import draw_target, is_fit
from ndt_core import InputError, read_table
from ndt_core.reading.reader import table_from_frame
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings

_MOST_ROWS = 20_000


def audit_one(name: str, seed: int) -> tuple[str, list[tuple[str, str]]] | None:
    """Return a line on the table, and each finding's kind and words. An unfit table gives None."""
    source = load_frame(name)[:_MOST_ROWS]
    if not is_fit(source):
        return None
    frame = read_table(source.to_csv(index=False).encode())
    target = draw_target(frame, np.random.default_rng([seed, zlib.crc32(name.encode())]))
    if target is None:
        return None
    heading = f"{name}: {target!r} from {len(frame):,} rows of {', '.join(frame.columns[:12])}"
    try:
        problem = make_problem(table_from_frame(frame), Settings(target))
    except InputError as error:
        return heading, [("refusal", str(error))]
    findings = [(repair.kind, repair.finding.text) for repair in problem.preparation.repairs]
    return heading, findings + [("question", question.finding.text) for question in problem.questions]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tables", type=int, default=600, help="how many to draw, of which some are unfit")
    parser.add_argument("--skip", type=int, default=0, help="how many of the draw to pass over first")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    drawn = np.random.default_rng(arguments.seed).permutation(table_names()).tolist()
    names = drawn[arguments.skip : arguments.skip + arguments.tables]

    tables_by_kind = Counter[str]()
    with fresh_processes(2) as pool:
        audits = [audit for audit in pool.map(partial(audit_one, seed=arguments.seed), names, chunksize=8) if audit]
    for heading, findings in audits:
        tables_by_kind.update({kind for kind, _ in findings})
        for kind, text in findings:
            print(f"{kind} | {heading} | {text}")
    counts = ", ".join(f"{kind} {n_tables}" for kind, n_tables in tables_by_kind.most_common())
    print(f"Of {len(audits):,} tables: {counts}")


if __name__ == "__main__":
    main()
