"""Train `learned` on ever more generated programs, and test it on functions that people write.

From the repository's root, after the studies `generated` and `written`:
python experiments/learning/curve.py --svg docs/curve.svg > experiments/results/curve.md

The statistic was fixed before any training. A case is a function at one size with 20 or more timed
schedules. Its regret is the time of a model's first choice over the best time. Regrets are averaged
geometrically, and rank correlations by their median. Intervals resample whole functions.
"""

import argparse
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from polyloop_models.learned import fit, log_costs

from polyloop import study
from polyloop.study.frames import CASE, ratios_between
from polyloop.study.statistics import RESAMPLES, geometric_mean, rank_correlation

RESULTS = Path(__file__).parents[1] / "results"


def labels(folder):
    rows = study.load(folder).query("kind == 'schedule'")
    return rows.dropna(subset=["seconds", "cost.locality", "feature.depth"])


def judged(rows, costs):
    """A row for each case."""
    found = []
    for key, case in rows.assign(cost=costs).groupby(CASE):
        regret = case["seconds"].iloc[case["cost"].argmin()] / case["seconds"].min()
        correlation = rank_correlation(list(case["cost"]), list(case["seconds"]))
        found.append((*key, case["group"].iloc[0], regret, correlation))
    return pd.DataFrame(found, columns=[*CASE, "group", "regret", "correlation"])


def median_gain(cases, others):
    """Of the rank correlation, with its paired interval."""
    both = cases.merge(others, on=CASE)
    parts = [
        own[["correlation_x", "correlation_y"]].to_numpy() for _, own in both.groupby("kernel")
    ]

    def gain(picks):
        return np.subtract(*np.nanmedian(np.concatenate([parts[at] for at in picks]), axis=0))

    picks = np.random.default_rng(0).integers(len(parts), size=(RESAMPLES, len(parts)))
    low, high = np.percentile(list(map(gain, picks)), [2.5, 97.5])
    return f"{gain(range(len(parts))):+.2f} [{low:+.2f}, {high:+.2f}]"


def line(name, cases, rival=None):
    cells = [name, geometric_mean(cases, "regret"), f"{cases['correlation'].median():.2f}", "", ""]
    if rival is not None:
        ratio = geometric_mean(ratios_between(cases, rival, "regret"), "ratio")
        cells[3:] = ratio, median_gain(cases, rival)
    return f"| {' | '.join(map(str, cells))} |"


def head(first):
    paired = "regret over that of `locality` | correlation less that of `locality`"
    return f"| {first} | regret | median rank correlation | {paired} |\n|---|--:|--:|--:|--:|"


def plot(curve, rival, path):
    means = [geometric_mean(cases, "regret") for cases in curve.values()]
    figure = Figure((7, 3.4), layout="constrained")
    axes = figure.subplots()
    axes.plot(list(curve), [own.mean for own in means], "o-", label="learned")
    axes.fill_between(list(curve), [m.low for m in means], [m.high for m in means], alpha=0.2)
    axes.axhline(geometric_mean(rival, "regret").mean, color="C1", label="locality")
    axes.set(xscale="log", xlabel="generated programs in training", ylabel="regret", ylim=1)
    axes.legend()
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("tests", nargs="*", type=Path, default=[RESULTS / "written"])
    parser.add_argument("--training", type=Path, default=RESULTS / "generated")
    parser.add_argument("--least", type=int, default=20, help="the timed schedules of a case")
    parser.add_argument("--svg", type=Path)
    given = parser.parse_args()
    training = labels(given.training)
    training = training[training["kernel"].str.fullmatch(r"generated-\d+-\d+")]
    every = pd.concat(
        [
            labels(f).assign(kernel=lambda own, f=f: f"{f.name}/" + own["kernel"])
            for f in given.tests
        ],
        ignore_index=True,
    )
    every["group"] = every["kernel"].str.split("/").str[0] + (", " + every["split"]).str.rstrip(
        ", "
    )
    test = every[every.groupby(CASE)["seconds"].transform("size") >= given.least]
    if training.empty or test.empty:
        parser.error("there are no labels of generated programs, or no case has enough schedules")

    programs = list(training["kernel"].unique())
    Random(0).shuffle(programs)
    counts = sorted({len(programs) >> halved for halved in range(7)} - {0})
    rival, curve, sizes = judged(test, test["cost.locality"]), {}, {}
    for count in counts:
        rows = training[training["kernel"].isin(programs[:count])]
        curve[count], sizes[count] = judged(test, log_costs(fit(rows), test)), len(rows)

    functions, left_out = (
        test["kernel"].nunique(),
        every["kernel"].nunique() - test["kernel"].nunique(),
    )
    print("# Trained on generated programs, tested on others\n")
    print(f"{len(rival)} cases of {functions} functions. {left_out} more functions have fewer than")
    print(f"{given.least} timed schedules, and are left out.\n\n{head('model')}")
    print(line("`locality`", rival))
    for count, cases in curve.items():
        print(line(f"`learned`, {count:,} programs, {sizes[count]:,} labels", cases, rival))
    print(
        f"\n## By study and split\n\n`locality` was not tuned on a split `test`.\n\n{head('model')}"
    )
    for group, cases in curve[counts[-1]].groupby("group"):
        own = rival[rival["group"] == group]
        print(line(f"`locality`, {own['kernel'].nunique()} functions of {group}", own))
        print(line("`learned`", cases, own))
    if given.svg:
        plot(curve, rival, given.svg)


if __name__ == "__main__":
    main()
