"""Train the model `learned` on the training kernels of a study, and say how each model does there.

From the repository's root: python experiments/learned.py > experiments/results/learned.md
The study must have sampled schedules, and `locality` among its models. No test kernel is read.
"""

import argparse
from pathlib import Path

import numpy as np
from polyloop_models.learned import TREES, fit, log_costs

from polyloop import study

CASE = ["kernel", "size", "truth"]
FOLDS = 7


def held_out(rows, with_terms):
    """Each row's cost by trees that have not seen its kernel."""
    fold, costs = rows.groupby("kernel").ngroup() % FOLDS, np.zeros(len(rows))
    for at in fold.unique():
        trees = fit(rows[fold != at], terms=with_terms)
        costs[fold == at] = log_costs(trees, rows[fold == at], with_terms)
    return costs


def line(name, rows, costs):
    rhos, first, five = [], [], []
    for _, case in rows.assign(cost=costs).groupby(CASE):
        regrets = np.log(case.sort_values("cost", kind="stable")["regret"].to_numpy())
        rhos.append(case["cost"].corr(case["seconds"], method="spearman"))
        first.append(regrets[0])
        five.append(regrets[:5].min())
    figures = np.nanmedian(rhos), np.exp(np.mean(first)), np.exp(np.mean(five))
    return f"| {name} | {' | '.join(f'{figure:.2f}' for figure in figures)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", nargs="?", default=Path(__file__).parent / "results" / "schedules")
    parser.add_argument("--out", type=Path, help="a folder for the trees [default: models/]")
    given = parser.parse_args()
    frame = study.load(given.study)
    rows = frame[(frame["kind"] == "schedule") & (frame["split"] != "test")]
    rows = rows.dropna(subset=["seconds", "cost.locality"])
    print(
        f"{len(rows):,} timings of {rows['kernel'].nunique()} training kernels. The learned models"
    )
    print(
        f"are cross-validated in {FOLDS} folds of whole kernels; `locality` was tuned on these.\n"
    )
    print("| model | median rank correlation | first choice | best of five |\n|---|--:|--:|--:|")
    print(line("`locality`", rows, rows["cost.locality"]))
    for with_terms, path in TREES.items():
        print(line(f"`learned`, terms={with_terms}".lower(), rows, held_out(rows, with_terms)))
        (given.out / path.name if given.out else path).write_text(fit(rows, terms=with_terms))


if __name__ == "__main__":
    main()
