"""Schedules that are known to have code."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest

from polyloop.errors import Refused
from polyloop.nest.budget import budget
from polyloop.nest.outline import fingerprint
from polyloop.rewriting.location import working_on
from polyloop.rewriting.lowering import carried_out
from polyloop.rewriting.placed import Faces, Placed
from polyloop.search.space import draws

# After so many schedules in a row that cannot be emitted, no others are expected to be.
_PATIENCE = 12


def drawn(placed: Placed, seed: int, faces: Faces) -> Iterator[Placed]:
    """Legal schedules at random. Each part of the nest gets one of its own."""

    def of(part: Placed) -> Iterator[Placed]:
        return (replace(part, inner=inner) for inner in draws(part.model, seed, faces(part)))

    for parts in zip_longest(*map(of, placed.parts)):
        yield placed.with_parts(new or old for new, old in zip(parts, placed.parts, strict=True))


def emittable(schedules: Iterable[Placed], seen: set[Hashable] | None = None) -> Iterator[Placed]:
    """Those that have code, and whose `form` is not yet `seen`. One from isl text needs no code."""
    seen, failures = set() if seen is None else seen, 0
    for placed in schedules:
        try:
            if form(placed) in seen:
                continue
            placed = _emitted(placed) if placed.location else placed
            key, failures = form(placed), 0
        except Refused:
            if (failures := failures + 1) == _PATIENCE:
                return
            continue
        if key not in seen:
            seen.add(key)
            yield placed


def form(placed: Placed) -> Hashable:
    with budget():
        return tuple(fingerprint(part.model) for part in placed.parts)


def _emitted(placed: Placed) -> Placed:
    """With its code, and without a step that the code does not carry out."""
    with working_on(placed.location):
        done = {part: carried_out(part.model) for part in placed.parts if part.model.changed}
        code = placed.source.spliced({p.source.region: block for p, (_, block) in done.items()})
    result = placed.with_parts(
        replace(part, inner=done[part][0]) if part in done else part for part in placed.parts
    )
    vars(result)["code"] = code
    return result
