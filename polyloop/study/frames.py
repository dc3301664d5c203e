"""Selecting and pairing the rows of a study's results."""

from __future__ import annotations

import math
from collections.abc import Iterator

import pandas as pd

from polyloop.study.statistics import Estimate, geometric_mean

CASE = ["kernel", "size", "truth"]
_CHOOSERS = ["model", "source", "baseline"]


def groups(frame: pd.DataFrame, *columns: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """The rows by the last column's value, in the order of the experiment file."""
    for key, rows in frame.groupby(list(columns), sort=False):
        yield str(key[-1]), rows


def choices(frame: pd.DataFrame) -> pd.DataFrame:
    """The rows that have a regret and are someone's choice, models first."""
    return pd.concat(frame[frame["kind"] == kind] for kind in _CHOOSERS).dropna(subset="regret")


def miss_errors(frame: pd.DataFrame) -> pd.DataFrame:
    rows = frame[frame["kind"] == "order"].dropna(subset=["misses", "predicted"])
    error = (rows["predicted"] - rows["misses"]).abs() / rows["misses"].clip(lower=1)
    return rows.assign(error=error)


def ratios_between(rows: pd.DataFrame, others: pd.DataFrame, column: str) -> pd.DataFrame:
    both = rows.merge(others, on=CASE)
    return both.assign(ratio=both[f"{column}_x"] / both[f"{column}_y"]).dropna(subset="ratio")


def control_ratio(frame: pd.DataFrame, truth: str, seed: int) -> Estimate:
    """The paired ratio of the source's executable to itself. It is NaN for simulated truths."""
    controls = frame[(frame["kind"] == "control") & (frame["truth"] == truth)]
    return geometric_mean(controls, "speedup", seed)


def judged(ratio: Estimate, control: Estimate) -> str:
    """A ratio is inconclusive if its interval holds 1, or if the control's reaches as far."""
    if math.isnan(ratio.mean):
        return ""
    size = abs(math.log(ratio.mean))
    reached = any(
        size <= abs(math.log(bound)) for bound in (control.low, control.high, control.mean)
    )
    doubtful = reached or not size or ratio.low <= 1 <= ratio.high
    return f"{ratio} inconclusive" if doubtful else str(ratio)


def scopes(frame: pd.DataFrame, with_training: bool = False) -> Iterator[tuple[str, pd.DataFrame]]:
    """The held-out kernels first, if there are any."""
    test = frame[frame["split"] == "test"]
    if 0 < len(test) < len(frame):
        yield f"{test['kernel'].nunique()} test kernels", test
        if with_training:
            rest = frame[frame["split"] != "test"]
            yield f"{rest['kernel'].nunique()} other kernels", rest
            return
    whole = "test " if len(test) == len(frame) else ""
    yield f"all {frame['kernel'].nunique()} {whole}kernels", frame
