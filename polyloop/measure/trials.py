"""Which inputs `verify` tries."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import permutations

from polyloop.measure.image import Image, Overlap, Region, Trial, fixed_extents, size_parameters
from polyloop.measure.layout import size_of
from polyloop.measure.signature import Signature
from polyloop.measure.values import Recipe
from polyloop.tree.types import ArrayOf

ITERATIONS = 2_500_000  # What one sanitized run can afford.
LARGE = 139  # Past two tiles of 64, and a multiple of no unroll factor.
LONG = 1031
MAX_VARIED = 6
MAX_OVERLAPS = 48
OVERLAP_BYTES = 1 << 27


def ordinary_trials(signature: Signature) -> Iterator[Trial]:
    """Small sizes on every kind of data, then sizes that cross tile and unroll boundaries."""
    names = list(size_parameters(signature))
    depth = max(signature.depth, 1)
    large = max(3, min(LARGE, int(ITERATIONS ** (1 / depth))))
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
        yield _trial(signature, values, recipe, seed)
    if signature.globals:
        sizes = _trial(signature, plans[0][1]).sizes
        preset = {symbol.name for symbol in signature.globals}
        yield Trial({name: sizes[name] for name in names if name not in preset}, initial=True)


def degenerate_trials(signature: Signature) -> Iterator[Trial]:
    """Sizes at which loops run never, once or twice: all together, and each alone."""
    names = list(size_parameters(signature))
    if names:
        for value in (0, 1, 2, -1):
            yield _trial(signature, [value] * len(names))
    if len(names) > 1:
        for name in names[:MAX_VARIED]:
            for value in (0, 1):
                yield _trial(signature, [value if n == name else 3 for n in names])


def given_trial(signature: Signature, sizes: Mapping[str, int]) -> Trial:
    """The sizes that the user names, and small values for the rest."""
    return Trial({name: sizes.get(name, 7) for name in size_parameters(signature)})


def overlapping_trials(image: Image, written: Collection[str]) -> list[Trial]:
    """The image's trial with one pointer aimed at other memory, in each way that C allows."""
    restricted = image.signature.restricted
    shared = [
        region
        for region in image.regions
        if (region.pointer or region.symbol in image.signature.globals)
        and region.path.rpartition(".")[2] not in restricted
    ]
    rows = [(region, region) for region in shared if len(region.raw) > 1]
    pairs = [
        (guest, host)
        for guest, host in [*permutations(shared, 2), *rows]
        if guest.pointer
        and _scalars(guest) == _scalars(host)
        and (_holds(guest, written) or _holds(host, written))
    ]
    overlaps = {
        Overlap(guest.path, host.path, shift): None
        for choice in range(4)
        for guest, host in pairs
        if _has_room(host, guest, shift := _shifts(guest, image.trial)[choice])
    }
    affordable = min(max(OVERLAP_BYTES // image.cost, 4), MAX_OVERLAPS)
    return [replace(image.trial, overlap=overlap) for overlap in overlaps][:affordable]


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


def _trial(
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


def _has_room(host: Region, guest: Region, shift: int) -> bool:
    """A buffer can grow, but a stride past the end of a global may land in another unnoticed."""
    return bool(host.pointer) or shift == 0 or shift + guest.raw.shape[1] <= host.raw.shape[1]


def _scalars(region: Region) -> list[str]:
    # Signed and unsigned integers of one width may alias.
    return [leaf.dtype.replace("u", "i") for leaf in region.leaves]


def _holds(region: Region, written: Collection[str]) -> bool:
    """Whether the region, or memory that it points to, is written."""
    return any(path == region.path or path.startswith(f"{region.path}[") for path in written)


def _shifts(guest: Region, trial: Trial) -> tuple[int, ...]:
    """In bytes: one cell, none, one row, and one row less a cell."""
    kind = guest.element
    while isinstance(kind, ArrayOf):
        kind = kind.element
    cell = size_of(kind, trial.sizes)
    row = guest.step if guest.step > cell else cell * max(trial.sizes.values(), default=19)
    return cell, 0, row, row - cell
