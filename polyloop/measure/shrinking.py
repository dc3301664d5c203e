"""Make an input on which two versions differ as small and as plain as it can be."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from polyloop.measure.image import Trial

T = TypeVar("T")
_EACH_UP_TO = 9


def shrunk(start: T, simpler: Callable[[T], Iterator[T]], differs: Callable[[T], bool]) -> T:
    """Takes the first simpler input that still `differs`, until there is none."""
    tried = set()
    while True:
        for candidate in simpler(start):
            if repr(candidate) not in tried:
                tried.add(repr(candidate))
                if differs(candidate):
                    start = candidate
                    break
        else:
            return start


def simpler_trials(trial: Trial) -> Iterator[Trial]:
    """Without what is unusual about it; with all sizes smaller; and with each number smaller."""
    plain = (
        replace(trial, overlap=None),
        replace(trial, sprinkle=None),
        replace(trial, skew=0),
        replace(trial, initial=False) if trial.sizes else trial,
    )
    yield from (other for other in plain if other != trial)
    if trial.sprinkle and trial.sprinkle.share < 1:
        yield replace(trial, sprinkle=replace(trial.sprinkle, share=1))
    yield from (replace(trial, sizes=sizes) for sizes in smaller_sizes(dict(trial.sizes)))
    if (overlap := trial.overlap) and overlap.cell:
        for cells in _smaller(overlap.shift // overlap.cell):
            yield replace(trial, overlap=replace(overlap, shift=cells * overlap.cell))
    if (sprinkle := trial.sprinkle) and len(sprinkle.values) > 1:
        yield from (
            replace(trial, sprinkle=replace(sprinkle, values=(v,))) for v in sprinkle.values
        )


def smaller_sizes(sizes: dict[str, int]) -> Iterator[dict[str, int]]:
    """All cut down to one bound, and then each alone, the largest first."""
    for bound in _smaller(max([0, *sizes.values()])):
        yield {name: min(value, bound) for name, value in sizes.items()}
    for name in sorted(sizes, key=lambda name: -abs(sizes[name])):
        yield from (sizes | {name: value} for value in _smaller(sizes[name]))


def _smaller(value: int) -> list[int]:
    """Nearer to 0, the nearest first: the small numbers, and the value less a power of two.

    Those find the threshold past which a fault shows, and keep a remainder by a tile's size.
    """
    size = abs(value)
    lower = {*range(min(size, _EACH_UP_TO)), *(size - (1 << k) for k in range(size.bit_length()))}
    return [number if value > 0 else -number for number in sorted(lower)]
