"""The tables on sampled schedules and on strategies."""

from __future__ import annotations

import pandas as pd

from polyloop.study.frames import control_ratio, groups, judged, ratios_between, scopes
from polyloop.study.statistics import geometric_mean
from polyloop.study.table import MEASURE, ReportTable, number


def ranking_table(frame: pd.DataFrame, seed: int) -> ReportTable:
    """Each model is also paired with the first, on the cases that both have."""
    lines = []
    for scope, part in scopes(frame[frame["kind"] == "model"], with_training=True):
        for truth, rows in groups(part, "truth"):
            (first_name, first), *_ = models = list(groups(rows, "name"))
            for name, own in models:
                pairs = ratios_between(own, first, "regret")
                ratio = geometric_mean(pairs, "ratio", seed)
                lines.append([
                    scope,
                    truth,
                    name,
                    number(own["correlation"].median()),
                    str(geometric_mean(own, "regret", seed)),
                    str(geometric_mean(own, "regret_of_five", seed)),
                    number(own["regret"].max()),
                    f"{(own['status'] != 'no-answer').sum()}/{len(own)}",
                    *(
                        [judged(ratio, control_ratio(frame, truth, seed)), _tally(pairs)]
                        if name != first_name
                        else ["", ""]
                    ),
                ])  # fmt: skip
    figures = ["rank correlation", "first choice", "best of five", "worst", "answered"]
    return ReportTable(
        "How the models rank",
        "Within a kernel and size: the median rank correlation (Spearman) of cost and measurement; "
        "and the time of the first choice, and of the best of the first five, over that of the "
        "best, as geometric means with their 95% intervals. Against the first model: the paired "
        "ratio of the first choices, which is above 1 where the first model is better; and the "
        "cases in which this one's choice is faster, and slower, by more than the noise.",
        ["kernels", MEASURE, "model", *figures, "against the first", "wins:losses"],
        lines,
        labels=3,
        is_headline=True,
    )


def _tally(pairs: pd.DataFrame) -> str:
    noise = pairs["noise_x"].fillna(1)
    return f"{(pairs['ratio'] * noise < 1).sum()}:{(pairs['ratio'] > noise).sum()}"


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
    header = [MEASURE, "strategy", *map(str, budgets)]
    return ReportTable("Strategies at an equal budget", caption, header, lines, 2, is_headline=True)


def with_strategy(frame: pd.DataFrame) -> pd.DataFrame:
    rows = frame.dropna(subset="evaluations")
    return rows.assign(strategy=[name.rpartition(", ")[0] for name in rows["name"]])
