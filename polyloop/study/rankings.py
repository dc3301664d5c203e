"""The tables on sampled schedules and on strategies."""

from __future__ import annotations

import pandas as pd

from polyloop.study.frames import groups, scopes
from polyloop.study.statistics import geometric_mean
from polyloop.study.table import ReportTable, number


def ranking_table(frame: pd.DataFrame, seed: int) -> ReportTable:
    lines = [
        [
            scope,
            truth,
            name,
            number(own["correlation"].median()),
            str(geometric_mean(own, "regret", seed)),
            str(geometric_mean(own, "regret_of_five", seed)),
            number(own["regret"].max()),
            f"{(own['status'] != 'no-answer').sum()}/{len(own)}",
        ]
        for scope, part in scopes(frame[frame["kind"] == "model"], with_training=True)
        for truth, rows in groups(part, "truth")
        for name, own in groups(rows, "name")
    ]
    return ReportTable(
        "How the models rank",
        "Within a kernel and size: the median rank correlation (Spearman) of cost and truth; and "
        "the time of the first choice, and of the best of the first five, over that of the best, "
        "as geometric means with their 95% intervals.",
        ["kernels", "truth", "model", "rho", "first choice", "best of five", "worst", "cases"],
        lines,
        labels=3,
    )


def strategy_table(frame: pd.DataFrame, seed: int) -> ReportTable:
    rows = with_strategy(frame)
    budgets = sorted(rows["evaluations"].unique())
    lines = [
        [
            truth,
            name,
            *(str(geometric_mean(own[own["evaluations"] == n], "speedup", seed)) for n in budgets),
        ]
        for truth, part in groups(rows, "truth")
        for name, own in groups(part, "strategy")
    ]
    caption = "The measured speed-up over the source, by the evaluations that a strategy may spend."
    header = ["truth", "strategy", *map(str, budgets)]
    return ReportTable("Strategies at an equal budget", caption, header, lines, labels=2)


def with_strategy(frame: pd.DataFrame) -> pd.DataFrame:
    rows = frame.dropna(subset="evaluations")
    return rows.assign(strategy=[name.rpartition(", ")[0] for name in rows["name"]])
