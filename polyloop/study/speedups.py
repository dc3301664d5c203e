"""The tables that compare pipelines and baselines with the source."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pandas as pd

from polyloop.study.frames import control_ratio, groups, judged, ratios_between
from polyloop.study.results import CHOICES
from polyloop.study.statistics import geometric_mean
from polyloop.study.table import ReportTable, number


def speedup_tables(frame: pd.DataFrame, seed: int) -> Iterator[ReportTable]:
    if not (frame["kind"] == "pipeline").any() and frame["kind"].isin(CHOICES).any():
        return
    overall = []
    details = []
    for truth, rows in groups(
        frame[frame["kind"].isin(["source", "baseline", "pipeline"])], "truth"
    ):
        rivals = list(groups(rows[rows["kind"] != "pipeline"], "kind", "name"))
        pipelines = list(groups(rows[rows["kind"] == "pipeline"], "name"))
        for name, own in pipelines or rivals[1:]:
            for rival, theirs in rivals if pipelines else rivals[:1]:
                ratios = ratios_between(theirs, own, "seconds")
                mean = judged(
                    geometric_mean(ratios, "ratio", seed), control_ratio(frame, truth, seed)
                )
                extremes = [number(ratios["ratio"].min()), number(ratios["ratio"].max())]
                overall.append([truth, name, rival, mean, *extremes, f"{len(ratios)}/{len(own)}"])
        lines = [
            [kernel, size, *(_speedup_cell(row) for _, row in case.iterrows())]
            for kernel, sized in groups(rows, "kernel")
            for size, case in groups(sized, "size")
        ]
        header = ["kernel", "size", "source, ms", *(name for name, _ in rivals[1:] + pipelines)]
        caption = "The source's time, and speed-ups over it. Those marked ~ are inconclusive."
        details.append(ReportTable(f"Speed-up for each kernel, {truth}", caption, header, lines, 2))
    header = ["compiler", "variant", "over", "speed-up", "least", "most", "cases"]
    yield ReportTable(
        "Speed-up", "Geometric mean with its 95% interval.", header, overall, 3, is_headline=True
    )
    yield from details


def _speedup_cell(row: pd.Series[Any]) -> str:
    if row["status"] != "ok":
        return str(row["status"])
    if row["kind"] == "source":
        return f"{row['seconds'] * 1e3:.3g}"
    doubtful = 1 < max(row["speedup"], 1 / row["speedup"]) <= row["noise"]
    return "~" * bool(doubtful) + number(row["speedup"])
