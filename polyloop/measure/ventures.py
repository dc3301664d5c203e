"""Inputs at the edges: around the code's own constants, and at the limits of each type.

Many of them are too large or undefined, so each has a limit on its steps, and others to stand in.
"""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from polyloop.languages.signature import Signature
from polyloop.measure.image import RESULT, Image, Trial, size_in, size_parameters
from polyloop.measure.trials import MAX_VARIED, large_size, sized_trial
from polyloop.measure.values import Recipe, Sprinkle
from polyloop.tree.types import Float, Int

STEPS = 3_000_000
FEW_STEPS = 20_000
MAX_CONSTANTS = 16
# The NaN that this processor makes, so that all NaNs have the same bits.
NAN = math.inf - math.inf
# Of two zeros, these may return either.
_EITHER_ZERO = ("fmin", "fmax", "__builtin_fm", "llvm.minnum", "llvm.maxnum", "llvm.vector.reduce")


@dataclass(frozen=True)
class Venture:
    """The first of the `choices` on which the original finishes within `steps` counts."""

    choices: Sequence[Trial]
    steps: int = STEPS


def data_ventures(
    image: Image, constants: Sequence[int | float], exact: bool, skews: Sequence[int] = (1, 2, 3)
) -> Iterator[Venture]:
    """The image's trial with unusual values. Unless results are `exact`, none may cancel."""
    trial = image.trial
    for skew in skews:
        yield Venture([replace(trial, skew=skew)])
    if exact:
        for values, share in _unusual_values(image):
            yield Venture(sprinkled(image, values, share))
    for constant in constants[:MAX_CONSTANTS]:
        if exact or 0 < constant < 1e6:
            yield Venture(sprinkled(image, around(constant), 0.5))
    if exact:
        for path, kinds in _data(image).items():
            for value in (NAN, _negative_zero(image), math.inf, 0.0, -math.inf, 1.0):
                if any(isinstance(kind, Float) for kind in kinds):
                    yield Venture([replace(trial, sprinkle=Sprinkle((value,), 0.1, path))])


def range_ventures(image: Image, constants: Sequence[int | float]) -> Iterator[Venture]:
    """For a function that admits only some values: all data next to one of its constants."""
    for constant in constants[:MAX_CONSTANTS]:
        for values in ((constant, constant + 1), (constant - 1,)):
            yield Venture(sprinkled(image, values, 1))


def around(value: int | float) -> tuple[int | float, ...]:
    if isinstance(value, int):
        return value - 1, value, value + 1
    return value, -value, value - abs(value) / 1024, value + abs(value) / 1024


def sprinkled(image: Image, values: tuple[int | float, ...], share: float) -> list[Trial]:
    """With the values everywhere, and then in each single variable that can hold them."""
    sprinkle = Sprinkle(values, share)
    paths = [path for path, kinds in _data(image).items() if any(map(sprinkle.fitting, kinds))]
    targets = [None, *paths[:MAX_VARIED]] if len(paths) > 1 else paths
    return [replace(image.trial, sprinkle=replace(sprinkle, target=path)) for path in targets]


def _data(image: Image) -> dict[str, list[Int | Float]]:
    """The types of the generated values in each variable."""
    found = {
        region.path: [
            leaf.kind
            for leaf in region.leaves
            if isinstance(leaf.kind, Float)
            or (
                isinstance(leaf.kind, Int)
                and not leaf.is_derived
                and size_in(region, leaf) not in image.trial.sizes
            )
        ]
        for region in image.regions
        if region.loaded and region.path != RESULT
    }
    return {path: kinds for path, kinds in found.items() if kinds}


def _negative_zero(image: Image) -> float:
    return 0.0 if any(name.startswith(_EITHER_ZERO) for name in image.signature.callees) else -0.0


def _unusual_values(image: Image) -> Iterator[tuple[tuple[int | float, ...], float]]:
    kinds = {kind for kinds in _data(image).values() for kind in kinds}
    if reals := sorted({min(kind.bits, 64) for kind in kinds if isinstance(kind, Float)}):
        zero = _negative_zero(image)
        yield (NAN,), 0.05
        yield (0.0, zero), 1
        yield (NAN, math.inf, -math.inf, 0.0, zero), 0.4
        yield (math.inf, -math.inf), 0.05
        yield (zero,), 1
        yield (0.0, zero, 1.0, -1.0), 1
        for limits in (np.finfo(f"f{bits // 8}") for bits in reals):
            yield (float(limits.max), -float(limits.max), float(limits.max) ** 0.5), 0.2
            yield (float(limits.tiny), -float(limits.tiny), float(limits.smallest_subnormal)), 0.8
    widths = {kind.bits for kind in kinds if isinstance(kind, Int)}
    # Also the widths that a value might be narrowed to, those of a real's digits among them.
    for bits in sorted(widths | {b for b in (8, 16, 25, 32, 54) if b < max(widths, default=0)}):
        half = 1 << bits - 1
        yield (half, half + 1, 2 * half - 1, 2 * half + 1, -half - 1), 0.2
        if bits in widths:
            yield (half - 1,), 0.1
            yield (-half,), 0.1
            yield (-1, 0, 1, half - 1, -half), 1


def size_ventures(signature: Signature, constants: Sequence[int]) -> Iterator[Venture]:
    """Each size on and next to each constant, and mixtures of such values."""
    count = len(size_parameters(signature))
    edges = [c for c in constants if abs(c) > 2][:MAX_CONSTANTS]
    near = {c + step for c in edges for step in (-1, 0, 1, 2, c + 1)}
    mixed = [*range(1, 13), *sorted(v for v in near if 0 < v <= large_size(signature))]
    shuffler = random.Random(0)
    for turn, (times, step) in enumerate(
        [(1, 0), (1, 1), (1, -1), (2, 1), (1, 2), (2, 0), (2, -1)]
    ):
        yield Venture([sized_trial(signature, [(3, 4, 9, 6, 17, 7, 10)[turn]] * count)])
        for edge in edges:
            yield from _singly(signature, times * edge + step, (11, 2))
            if count > 1 and step == 0:
                yield Venture([sized_trial(signature, [times * edge] * count)], STEPS // 10)
        for seed in range(2 * min(count - 1, 3)):
            recipes: list[Recipe] = ["positive", "ties", "outliers"]
            values = shuffler.choices(mixed, k=count)
            yield Venture([sized_trial(signature, values, shuffler.choice(recipes), seed)])


def limit_ventures(signature: Signature) -> Iterator[Venture]:
    """Sizes at the ends of their types, where loops must run a few times or not at all."""
    kinds = list(size_parameters(signature).values())
    lows, highs = [kind.low for kind in kinds], [kind.high for kind in kinds]
    for ends, inwards in ((highs, -1), (lows, 1)):
        for gaps in ([0], [0, 5], [5, 0], [5, 5, 0]):
            values = [end + inwards * gaps[k % len(gaps)] for k, end in enumerate(ends)]
            yield Venture([sized_trial(signature, values)], FEW_STEPS)
    for value in (-(1 << 63), 1 << 64, (1 << 32) + 3, -3):
        yield from (replace(v, steps=FEW_STEPS) for v in _singly(signature, value, (3, 0)))


def long_ventures(signature: Signature) -> Iterator[Venture]:
    """Sizes past what a narrower counter holds."""
    yield from _singly(signature, (1 << 8) + 3, (11, 2))
    yield from _singly(signature, (1 << 15) + 11, (9, 5, 3, 2))
    yield from _singly(signature, (1 << 16) + 11, (3, 2))


def empty_ventures(signature: Signature) -> Iterator[Venture]:
    """One loop is empty, so that another can run far past the end of every array."""
    for long in ((1 << 8) + 3, (1 << 15) + 11):
        for empty in (0, -(1 << 63)):
            for trial in pairs_of_sizes(signature, long, empty, 2):
                yield Venture([trial], STEPS // 10)


def pairs_of_sizes(signature: Signature, first: int, second: int, rest: int) -> list[Trial]:
    """Each two sizes at these values. A loop's main copy may need a second size to be large."""
    names = list(size_parameters(signature))
    choices = ({a: first, b: second} for a, b in permutations(names[:MAX_VARIED], 2))
    found = dict.fromkeys(tuple(chosen.get(name, rest) for name in names) for chosen in choices)
    return [sized_trial(signature, values, "small") for values in found]


def costly_ventures(
    signature: Signature, constants: Sequence[int], compared: Sequence[Trial], iterations: int
) -> Iterator[Venture]:
    """One long run for each size that has not yet passed a constant, such as a wide tile's edge."""
    names = list(size_parameters(signature))
    for name in names[:MAX_VARIED]:
        reached = max((trial.sizes.get(name, 0) for trial in compared), default=0)
        for edge in sorted((c for c in constants if reached - 2 < c < 1 << 24), reverse=True):
            trial = sized_trial(signature, [edge + 7 if n == name else 5 for n in names], "small")
            if (needed := estimated_iterations(signature, trial)) <= iterations:
                iterations -= needed
                yield Venture([trial], max(4 * needed, STEPS))
                break


def _singly(signature: Signature, value: int, others: Sequence[int]) -> Iterator[Venture]:
    """Each size in turn at this value, with the others as large as can be afforded."""
    names = list(size_parameters(signature))
    for name in names[:MAX_VARIED]:
        *larger, least = (
            sized_trial(signature, [value if n == name else other for n in names])
            for other in others
        )
        yield Venture(
            [*(t for t in larger if value < 0 or estimated_iterations(signature, t) < STEPS), least]
        )


def estimated_iterations(signature: Signature, trial: Trial) -> int:
    """An estimate: each loop runs to another size, and any that are left over to the largest."""
    sizes = sorted((max(size, 1) for size in trial.sizes.values()), reverse=True)
    return math.prod((sizes + sizes[:1] * signature.depth)[: max(signature.depth, 1)])
