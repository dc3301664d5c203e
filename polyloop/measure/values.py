"""Seeded contents for arrays. Each recipe exposes a different kind of fault."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from polyloop.tree.types import Float, Int

Recipe = Literal["positive", "dominant", "small", "signed", "ties", "outliers"]
"""
positive  reals in [0.5, 1.5), integers that are valid subscripts
dominant  symmetric, diagonally dominant matrices, on which solvers stay finite; no integer is 0
small     reals near 0, on which recurrences contract
signed    both signs, and unsigned integers that wrap
ties      a few whole numbers, so that comparisons come out equal
outliers  `positive` but for a few cells, so that a search ends in the middle
"""

_OUTLIERS = (-3, -1, 0, 100)


def fill(
    cells: NDArray[Any], kind: Int | Float, recipe: Recipe, subscripts: int, seed: list[int]
) -> None:
    """Fill `cells`, whose first axis counts separate arrays. Subscripts are below `subscripts`."""
    random = np.random.default_rng(seed)
    values: NDArray[Any]
    if recipe == "ties":
        values = random.integers(0, 3, cells.shape)
    elif isinstance(kind, Float):
        values = _reals(random.random(cells.shape), recipe)
    elif recipe == "signed":
        spread = 1 << max(kind.bits // 2 - 6, 6)
        low, high = (-spread, spread) if kind.signed else (0, 1 << min(kind.bits, 62))
        values = random.integers(low, high, cells.shape)
    else:
        low = recipe == "dominant"
        values = random.integers(low, max(min(subscripts, kind.high), low + 1), cells.shape)
    if recipe == "outliers":
        rare = random.random(cells.shape) < 0.02
        values[rare] = random.choice(_OUTLIERS, int(rare.sum()))
    cells[...] = values % 2 if kind.bits == 1 else values


def _reals(uniform: NDArray[np.float64], recipe: Recipe) -> NDArray[np.float64]:
    match recipe, uniform.shape:
        case "signed", _:
            return 4 * uniform - 2
        case "small", _:
            return (uniform + 0.5) / (4 * int(max(uniform.shape)))
        case "dominant", (_, *_, rows, columns) if rows == columns:
            symmetric = (uniform + uniform.swapaxes(-1, -2)) / (4 * rows or 1)
            return np.asarray(symmetric + np.eye(rows))
    return uniform + 0.5
