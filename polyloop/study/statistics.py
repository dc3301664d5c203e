"""Summaries of ratios."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

RESAMPLES = 2000


@dataclass(frozen=True)
class Estimate:
    """A geometric mean and its 95% interval, which is NaN for a single kernel."""

    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        if math.isnan(self.mean):
            return ""
        interval = "" if math.isnan(self.low) else f" [{self.low:.2f}, {self.high:.2f}]"
        return f"{self.mean:.2f}{interval}"


def geometric_mean(rows: pd.DataFrame, column: str, seed: int = 0) -> Estimate:
    """The bootstrap resamples whole kernels, since one kernel's sizes are not independent."""
    rows = rows.dropna(subset=column)
    if rows.empty:
        return Estimate(math.nan, math.nan, math.nan)
    logs = rows[column].map(math.log).groupby(rows["kernel"])
    sums, counts = logs.sum().to_numpy(), logs.count().to_numpy()
    mean = math.exp(sums.sum() / counts.sum())
    if len(sums) < 2:
        return Estimate(mean, math.nan, math.nan)
    picks = np.random.default_rng(seed).integers(len(sums), size=(RESAMPLES, len(sums)))
    means = np.exp(sums[picks].sum(axis=1) / counts[picks].sum(axis=1))
    low, high = np.percentile(means, [2.5, 97.5])
    return Estimate(mean, float(low), float(high))


def rank_correlation(costs: Sequence[float], measured: Sequence[float]) -> float:
    """Spearman's rho. A model that ties every order scores 0; with nothing to rank it is NaN."""
    if len(set(measured)) < 2:
        return math.nan
    return float(stats.spearmanr(costs, measured).statistic) if len(set(costs)) > 1 else 0.0
