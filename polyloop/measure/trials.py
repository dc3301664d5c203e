"""The inputs that `verify` tries on every function."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from polyloop.languages.signature import Signature
from polyloop.measure.image import Trial, fixed_extents, size_parameters
from polyloop.measure.values import Recipe

ITERATIONS = 2_500_000  # What one sanitized run can afford.
LARGE = 139  # Past two tiles of 64, and a multiple of no unroll factor.
LONG = 1031
MAX_VARIED = 6


def large_size(signature: Signature) -> int:
    """What all sizes can afford to be at once."""
    return max(3, min(LARGE, int(ITERATIONS ** (1 / max(signature.depth, 1)))))


def ordinary_trials(signature: Signature) -> Iterator[Trial]:
    """Small sizes on every kind of data, then sizes that cross tile and unroll boundaries."""
    names = list(size_parameters(signature))
    depth = max(signature.depth, 1)
    large = large_size(signature)
    small = min(7, large)
    spread = [index % 5 for index in range(len(names))]
    plans: list[tuple[Recipe, Sequence[int]]] = [
        ("positive", [max(2, small - 2) + k for k in spread]),
        ("ties", [min(8, large)] * len(names)),
        ("signed", [max(2, min(13, large) - 2 * k) for k in spread]),
        ("outliers", [max(2, min(21, large) - k) for k in spread]),
        ("dominant", [min(64, large - 1)] * len(names)),
        ("small", [max(2, large - 2 * k) for k in spread]),
    ]
    if len(names) > 1:
        # At worst, all the loops that the other sizes leave over run to the long one.
        loops = max(1, depth - len(names) + 1)
        short = 5 if depth < 6 else 3
        long = min(LONG, int((ITERATIONS / short ** (depth - loops)) ** (1 / loops)))
        varied = names[:MAX_VARIED]
        plans += [("positive", [long if n == name else short for n in names]) for name in varied]
    elif names and depth < 3:
        plans.append(("positive", [LONG]))
    for seed, (recipe, values) in enumerate(plans):
        yield sized_trial(signature, values, recipe, seed)
    if signature.globals:
        sizes = sized_trial(signature, plans[0][1]).sizes
        preset = {symbol.name for symbol in signature.globals}
        yield Trial({name: sizes[name] for name in names if name not in preset}, initial=True)


def degenerate_trials(signature: Signature) -> Iterator[Trial]:
    """Sizes at which loops run never, once or twice: all together, and each alone."""
    names = list(size_parameters(signature))
    if names:
        for value in (0, 1, 2, -1):
            yield sized_trial(signature, [value] * len(names))
    if len(names) > 1:
        for name in names[:MAX_VARIED]:
            for value in (0, 1):
                yield sized_trial(signature, [value if n == name else 3 for n in names])


def given_trial(signature: Signature, sizes: Mapping[str, int]) -> Trial:
    """The sizes that the user names, and small values for the rest."""
    return Trial({name: sizes.get(name, 7) for name in size_parameters(signature)})


def gentler_trials(signature: Signature, trial: Trial) -> Iterator[Trial]:
    """What to try in place of an input on which the original is undefined."""
    largest = max(trial.sizes.values(), default=0)
    extents = [extent for extent in fixed_extents(signature) if extent <= largest]
    bounds = [bound for extent in extents[::-1][:3] for bound in (extent, extent - 2)]
    for bound in bounds:
        yield clamped(trial, bound)
    tame = clamped(trial, min([largest, *bounds]))
    yield replace(tame, recipe="positive" if trial.recipe == "dominant" else "dominant")
    for divisor in (2, 4):
        yield replace(clamped(tame, max(tame.sizes.values(), default=0) // divisor), recipe="ties")


def sized_trial(
    signature: Signature, values: Sequence[int], recipe: Recipe = "positive", seed: int = 0
) -> Trial:
    pairs = zip(size_parameters(signature).items(), values, strict=True)
    sizes = {
        name: value % 2 if kind.bits == 1 else min(max(value, kind.low), kind.high)
        for (name, kind), value in pairs
    }
    return Trial(sizes, recipe, seed=seed)


def clamped(trial: Trial, bound: int) -> Trial:
    return replace(trial, sizes={n: min(value, max(bound, 2)) for n, value in trial.sizes.items()})
