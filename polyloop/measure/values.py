"""Seeded contents for arrays. Each recipe exposes a different kind of fault."""

from __future__ import annotations

import math
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Sprinkle:
    """Chosen values for a `share` of the cells, everywhere or only in the variable `target`."""

    values: tuple[int | float, ...]
    share: float
    target: str | None = None

    def __str__(self) -> str:
        *most, last = map(str, self.values)
        values = f"{', '.join(most)} or {last}" if most else last
        return f"{values} {'throughout' if self.share == 1 else 'in'} {self.target or 'the data'}"

    def fitting(self, kind: Int | Float) -> list[int | float]:
        """The values that the type can hold. An unsigned one also takes the negative ones."""
        if isinstance(kind, Float):
            largest = {16: 65504.0, 32: float(np.finfo(np.float32).max)}.get(kind.bits, math.inf)
            return [v for v in self.values if abs(v) <= largest or not math.isfinite(v)]
        low = -(1 << kind.bits - 1)
        return [kind.wrap(v) for v in self.values if isinstance(v, int) and low <= v <= kind.high]

    def apply(self, cells: NDArray[Any], kind: Int | Float, seed: list[int]) -> None:
        if not (cells.size and (values := self.fitting(kind))):
            return
        random = np.random.default_rng([*seed, 1])
        chosen = random.random(cells.shape) < self.share
        if self.target and not chosen.any():
            chosen.flat[random.integers(cells.size)] = True
        cells[chosen] = random.choice(np.array(values, cells.dtype), int(chosen.sum()))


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
    if isinstance(kind, Int) and kind.bits < 8 * cells.itemsize:
        values = (values - kind.low) % (1 << kind.bits) + kind.low
    cells[...] = values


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
