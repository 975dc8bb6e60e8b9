"""Tables 2 and 3 of "To tree or not to tree?", rebuilt beside the published figures."""

import sys
from pathlib import Path

import pandas as pd

from benchmarks.measuring import print_table
from benchmarks.public_tables import TABLES, Public, parser
from ndt_core.analysis.analyze import analyze_table

# Depth; gamma*, tree, NDT, kappa and network; then p for NDT-tree, NDT-network and network-tree.
PUBLISHED = {
    "spam": (5, (1, 0.916, 0.941, 0.845, 0.920), (1.72e-6, 2.70e-5, 5.53e-5)),
    "mushroom": (5, (4, 0.983, 1.000, 0.967, 0.969), (1.56e-6, 1.73e-6, 2.36e-5)),
    "votes": (2, (50, 0.977, 0.971, 0.974, 0.748), (4.89e-1, 2.29e-6, 1.66e-6)),
    "wine": (3, (8000, 0.962, 0.956, 0.976, 0.627), (8.38e-2, 1.63e-6, 1.55e-6)),
    "xab": (6, (60, 0.871, 0.865, 0.982, 0.532), (2.15e-1, 1.65e-6, 1.62e-6)),
    "student-math": (3, (5, 0.735, 0.721, 0.601, 0.675), (1.81e-2, 1.89e-6, 1.61e-6)),
    "lesions": (4, (8000, 0.891, 0.889, 0.892, 0.719), (1.49e-1, 1.61e-6, 1.66e-6)),
    "Gaussians": (4, (3, 0.906, 0.989, 0.821, 0.990), (1.65e-6, 5.49e-1, 1.64e-6)),
}


def main() -> None:
    folder, scores, tests, summaries = parser(__doc__).parse_args().data, {}, {}, {}
    gaussians = Public(str(Path(__file__).resolve().parent.parent / "sample_data/gaussians.csv"), "cloud")
    for name, (depth, figures, p_values) in PUBLISHED.items():
        public = TABLES.get(name, gaussians)
        found = summaries[name] = analyze_table(
            public.table(folder), public.settings(protocol="paper", depth=depth)
        ).summary()
        ours = (found["scores"]["tree"], found["scores"]["ndt"], found["agreement"], found["scores"]["network"])
        pairs = (f"{a:.3f} ({b:.3f})" for a, b in zip(ours, figures[1:], strict=True))
        scores[f"{name}, {depth}"] = [f"{found['gamma_star']:g} ({figures[0]})", *pairs]
        tests[name] = [f"{test['p_value']:.2g} ({p:.2g})" for test, p in zip(found["wilcoxon"], p_values, strict=True)]
    print_table(pd.DataFrame(scores, ["gamma*", "tree", "NDT", "kappa", "network"]).T)
    print_table(pd.DataFrame(tests, ["NDT and tree", "NDT and network", "network and tree"]).T)
    spam = summaries["spam"]
    close = (
        spam["gamma_star"] <= 5
        and abs(spam["scores"]["ndt"] - 0.941) <= 0.01
        and abs(spam["agreement"] - 0.845) <= 0.04
    )
    if not close or summaries["mushroom"]["scores"]["ndt"] < 0.999:
        sys.exit("Spam or mushroom is not as published.")


if __name__ == "__main__":
    main()
