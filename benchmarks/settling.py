"""A run that stops once its answer is settled, beside one of 30 repetitions: its time, answer and model to take."""

import time
from pathlib import Path

import pandas as pd

from benchmarks.measuring import print_table
from benchmarks.public_tables import FOR_CARDS, Public, parser
from ndt_core.analysis.analyze import analyze_table, warm_up
from ndt_core.analysis.result import Result
from ndt_core.study.settings import ENOUGH_REPEATS


def timed_analysis(public: Public, folder: Path, repeats: int | None) -> tuple[Result, float]:
    table = public.table(folder)
    start = time.perf_counter()
    # Nobody is there to answer a question about a leak.
    result = analyze_table(table, public.settings(repeats=repeats, as_is=True))
    return result, time.perf_counter() - start


def compare(public: Public, folder: Path) -> dict[str, object]:
    early, early_seconds = timed_analysis(public, folder, repeats=None)
    whole, whole_seconds = timed_analysis(public, folder, ENOUGH_REPEATS)
    early_take = early.verdict.take
    whole_take = whole.verdict.take

    # Both models are scored over the 30 repetitions, so that only the choice of model makes a difference.
    early_score = whole.board.step_score(early_take.name, early_take.step)
    return {
        "repetitions": len(early.study.records),
        "seconds": early_seconds,
        "seconds for 30": whole_seconds,
        "other answer": int(early.verdict.answer != whole.verdict.answer),
        "points apart": 100 * abs(early_score - whole_take.score),
        "questions apart": abs(early_take.questions - whole_take.questions),
    }


def main() -> None:
    folder = parser(__doc__).parse_args().data
    warm_up()
    tables = pd.DataFrame({name: compare(public, folder) for name, public in FOR_CARDS.items()}).T
    is_of_corpus = [FOR_CARDS[name].file.startswith("corpus/") for name in tables.index]
    print_table(tables.round(2))
    for title, chosen in (("The corpus", tables[is_of_corpus]), ("All tables", tables)):
        means = chosen.mean()
        print(
            f"{title} ({len(chosen)}): {means['seconds'] / means['seconds for 30']:.2f} of the time, with "
            f"{means['repetitions']:.1f} repetitions. {chosen['other answer'].sum():.0f} answers differ. The models to "
            f"take are {means['points apart']:.2f} points and {means['questions apart']:.2f} questions apart."
        )


if __name__ == "__main__":
    main()
