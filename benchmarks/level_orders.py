"""Lists the columns of R's public tables whose levels the reader puts in order, and how often a target drops an order.

Each order is checked against up to ten other columns of its table, as if each were the target. It is then checked
against them again with the levels shuffled, which is a wrong guess.
"""

from collections import Counter

import numpy as np
import pandas as pd

from benchmarks.stranger_tables import load_frame, table_names
from ndt_core.preparation.audit.orders import zigzags
from ndt_core.tables.level_order import scale_order
from ndt_core.tables.scales.grades import find_grade_steps

_MOST_ROWS = 20_000
_MOST_TARGETS = 10


def targets_in(frame: pd.DataFrame) -> dict[str, pd.Series]:
    """Return the first few columns of numbers or of two classes, each as ranks."""
    names = [name for name, cells in frame.items() if cells.dtype.kind in "if" or cells.nunique() == 2]
    return {name: frame[name].rank(pct=True) for name in names[:_MOST_TARGETS]}


def main() -> None:
    random = np.random.default_rng(0)
    totals = Counter[str]()
    for table in table_names():
        frame = load_frame(table)[:_MOST_ROWS]
        totals["tables"] += 1
        for name, cells in frame.select_dtypes(exclude=["number", "bool"]).items():
            texts = cells.dropna().astype(str)
            order = scale_order(texts.unique().tolist(), name)
            if order is None:
                continue
            codes = pd.Categorical(texts, order).codes
            shuffled = random.permutation(len(order))[codes]
            dropped_by = []
            for target, ranks in targets_in(frame.loc[texts.index]).items():
                is_known = ranks.notna().to_numpy()
                numbers = ranks.to_numpy()[is_known, None]
                totals["pairs"] += 1
                totals["shuffled orders dropped"] += zigzags(shuffled[is_known], numbers)
                if zigzags(codes[is_known], numbers):
                    dropped_by.append(target)
            totals["orders dropped"] += len(dropped_by)
            kind = "grades" if find_grade_steps(order, name) else "other scales"
            totals[kind] += 1
            if kind == "grades" or dropped_by:
                print(f"{kind} | {table} | {name} | {' < '.join(order)} | dropped by: {', '.join(dropped_by)}")
    print(", ".join(f"{label} {number:,}" for label, number in totals.items()))


if __name__ == "__main__":
    main()
