"""The audit and repairs of a million rows, beside reading them. The table has a key, a gap code and a date."""

import io

import numpy as np
import pandas as pd

from benchmarks.measuring import seconds
from ndt_core.analysis.analyze import warm_up
from ndt_core.reading.reader import load_table
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings

N_ROWS = 1_000_000


def loans() -> pd.DataFrame:
    random = np.random.default_rng(0)
    customer = random.integers(N_ROWS // 3, size=N_ROWS)
    frame = pd.DataFrame(random.normal(size=(N_ROWS, 8)).round(3)).add_prefix("x")
    frame["customer"] = customer
    frame["income"] = random.gamma(3, 900, N_ROWS // 3).round()[customer]
    frame["years"] = np.where(random.random(N_ROWS) < 0.05, -99, random.integers(0, 40, N_ROWS))
    frame["opened"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(1500, size=N_ROWS), "D")
    for name in ("region", "product", "channel"):
        frame[name] = random.choice([f"{name} {letter}" for letter in "abcdefg"], N_ROWS)
    risk = frame["x0"] + random.normal(size=N_ROWS // 3)[customer] + random.logistic(size=N_ROWS)
    return frame.assign(y=np.where(risk > 1, "bad", "good"))


def main() -> None:
    warm_up()
    file = io.BytesIO()
    loans().to_csv(file, index=False)
    data = file.getvalue()
    table = load_table(data)

    reading = seconds(lambda: load_table(data), times=3)
    audited = seconds(lambda: make_problem(table, Settings("y")), times=3)
    as_is = seconds(lambda: make_problem(table, Settings("y", as_is=True)), times=3)
    repairs = [repair.kind for repair in make_problem(table, Settings("y")).preparation.repairs]
    print(f"Reading: {reading:.2f} s. The audit and its repairs ({', '.join(repairs)}): {audited - as_is:.2f} s.")


if __name__ == "__main__":
    main()
