"""The forms in which numbers reach the text."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from polyloop.study.frames import judged, ratios_between
from polyloop.study.statistics import geometric_mean

Values = dict[str, Any]


def mean(rows: pd.DataFrame, column: str) -> Values:
    """A geometric mean, by itself and with its interval."""
    estimate = geometric_mean(rows, column)
    return {"mean": f"{estimate.mean:.2f}", "full": str(estimate).replace(", ", ",\N{NBSP}")}


def paired(frame: pd.DataFrame, first: pd.DataFrame, second: pd.DataFrame) -> Values:
    """The first rows' time over the second's, case by case.

    `sign` picks the wording: 1 if the first are slower, -1 if they are faster, and 0 if the
    study's own rule calls that inconclusive, given the controls in `frame`.
    """
    ratios = ratios_between(first, second, "seconds")
    estimate = geometric_mean(ratios, "ratio")
    control = geometric_mean(frame[frame["kind"] == "control"], "speedup")
    conclusive = judged(estimate, control) == str(estimate)
    sign = (1 if estimate.mean > 1 else -1) if conclusive else 0
    return mean(ratios, "ratio") | {"sign": sign}


def marked(ratio: Values) -> str:
    """A paired ratio as a table's cell."""
    return f"{'' if ratio['sign'] else '† '}{ratio['full']}"


def share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,}" if part else f"none of {whole:,}"


def span(numbers: Iterable[float], form: str) -> str:
    ordered = sorted(numbers)
    return " to ".join(dict.fromkeys(format(end, form) for end in (ordered[0], ordered[-1])))
