"""A table of text cells, which any format can show."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from polyloop.api.table import aligned

MEASURE = "measured by"
"""The heading of a compiler's name, or of a cache level's misses."""


@dataclass(frozen=True)
class ReportTable:
    """The first `labels` columns hold names, and the others figures.

    A terminal shows each one that `is_headline`.
    """

    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1
    is_headline: bool = False

    def __str__(self) -> str:
        return f"{self.title}\n\n{aligned(self.header, *self.rows)}\n"


def number(value: float, digits: int = 2) -> str:
    return "" if pd.isna(value) else f"{value:.{digits}f}"
