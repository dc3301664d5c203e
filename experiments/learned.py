"""Train the model `learned` on the training kernels of a study, and say how each model does there.

From the repository's root: python experiments/learned.py > experiments/results/learned.md
The study must have sampled schedules, and `locality` among its models. No test kernel is read.
"""

import argparse
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from polyloop_models.learned import TREES, inputs

from polyloop import study

CASE = ["kernel", "size", "truth"]
FOLDS = 7
ROUNDS = 400
SETTINGS = {
    "learning_rate": 0.06,
    "num_leaves": 16,
    "extra_trees": True,
    "min_data_in_leaf": 20,
    "feature_fraction": 0.5,
    "lambda_l2": 5.0,
    "feature_pre_filter": False,
    "deterministic": True,
    "num_threads": 1,
    "verbosity": -1,
}


def columns(rows, prefix):
    own = rows[[name for name in rows if name.startswith(prefix)]].fillna(0.0)
    return own.rename(columns=lambda name: name.removeprefix(prefix)).to_dict("records")


def table(rows, with_terms):
    terms = columns(rows, "cost.locality.") if with_terms else [None] * len(rows)
    bases, numbers = zip(*map(inputs, columns(rows, "feature."), terms), strict=True)
    return np.array(bases), pd.DataFrame(numbers)


def fit(rows, with_terms):
    """Mostly to the differences within a case: a kernel's own speed says nothing of a schedule."""
    base, numbers = table(rows, with_terms)
    target = np.log(rows["seconds"].to_numpy()) - base
    case = rows.groupby(CASE).ngroup().to_numpy()

    def objective(predicted, _):
        error = predicted - target
        error -= (np.bincount(case, error) / np.bincount(case))[case]
        return np.clip(error, -0.5, 0.5), np.ones_like(error)

    data = lightgbm.Dataset(numbers, target)
    return lightgbm.train({**SETTINGS, "objective": objective}, data, ROUNDS)


def held_out(rows, with_terms):
    """Each row's cost by trees that have not seen its kernel."""
    fold, costs = rows.groupby("kernel").ngroup() % FOLDS, np.zeros(len(rows))
    for at in fold.unique():
        base, numbers = table(rows[fold == at], with_terms)
        costs[fold == at] = base + fit(rows[fold != at], with_terms).predict(numbers)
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
    print("| model | median rho | first choice | best of five |\n|---|--:|--:|--:|")
    print(line("`locality`", rows, rows["cost.locality"]))
    for with_terms, path in TREES.items():
        print(line(f"`learned`, terms={with_terms}".lower(), rows, held_out(rows, with_terms)))
        fit(rows, with_terms).save_model(given.out / path.name if given.out else path)


if __name__ == "__main__":
    main()
