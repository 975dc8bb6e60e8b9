"""What an analyst waits for when going round again: each command beside its baseline, as a process of its own."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.large_tables import numbers
from benchmarks.measuring import print_table
from benchmarks.public_tables import TABLES, parser

COMMAND = Path(sys.executable).with_name("tree-or-not")
CHURN = TABLES["churn"]
Row = tuple[str, float, str, float]


def timed(*command: object, times: int = 1) -> float:
    """The median seconds of a command, which may be refused but must not crash."""
    spans = []
    for _ in range(times):
        start = time.perf_counter()
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
        spans.append(time.perf_counter() - start)
        assert done.returncode in (0, 2), done.stderr
    return float(np.median(spans))


def stored_answer(churn: Path, folder: Path) -> list[Row]:
    run = (COMMAND, "run", churn, "--target", CHURN.target)
    timed(*run)
    inspect = timed(COMMAND, "inspect", churn, "--target", CHURN.target, times=5)
    return [
        ("A stored run's answer", timed(*run, times=5), "`inspect`", inspect),
        ("A refused flag", timed(*run, "--depth", 11, times=5), "`inspect`", inspect),
    ]


def direction(churn: Path, folder: Path) -> list[Row]:
    run = (COMMAND, "run", churn, "--target", CHURN.target)
    whole = timed(*run, "--seed", 1, "--decreasing", "tenure")
    timed(*run, "--seed", 2)
    return [("Churn again, with a direction", timed(*run, "--seed", 2, "--decreasing", "tenure"), "Afresh", whole)]


def export(churn: Path, folder: Path) -> list[Row]:
    frame = numbers(10_000, 10)
    signal = frame["x0"] + frame["x1"] * frame["x2"] + np.sin(2 * frame["x3"]) + frame["y"]
    frame.assign(y=pd.qcut(signal, 3, labels=list("abc"))).to_csv(file := folder / "three.csv", index=False)
    run = (COMMAND, "run", file, "--target", "y")
    analysis = timed(*run)
    return [("`--export`, 3 classes", timed(*run, "--export", folder / "models"), "Its analysis", analysis)]


def workbook(churn: Path, folder: Path) -> list[Row]:
    """The start of a process is taken off both sides."""
    for name, rows in (("small", 100), ("large", 100_000)):
        pd.read_csv(churn).sample(rows, replace=True, random_state=0).to_excel(folder / f"{name}.xlsx", index=False)
    read = (
        "import sys, python_calamine; "
        "python_calamine.load_workbook(sys.argv[1]).get_sheet_by_index(0, load_merged_cells=True).to_python()"
    )
    ours, calamine = (
        timed(*command, folder / "large.xlsx", times=3) - timed(*command, folder / "small.xlsx", times=3)
        for command in ((COMMAND, "inspect"), (sys.executable, "-c", read))
    )
    return [("`inspect`, a workbook of 100,000 rows", ours, "calamine alone", calamine)]


CASES: list[Callable[[Path, Path], list[Row]]] = [stored_answer, direction, export, workbook]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("cases", nargs="*", help=", ".join(case.__name__ for case in CASES))
    given, rows = arguments.parse_args(), list[Row]()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TREE_OR_NOT_HOME"] = folder
        for case in (each for each in CASES if not given.cases or each.__name__ in given.cases):
            rows += case(given.data / str(CHURN.file), Path(folder))
    found = pd.DataFrame(rows, columns=["work", "seconds", "beside", "its seconds"]).set_index("work")
    print_table(found.assign(ratio=found["seconds"] / found["its seconds"]).round(2))


if __name__ == "__main__":
    main()
