"""How arrays, and scalars that were given a cell for each iteration, lie in memory."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import dropwhile
from math import prod

import islpy as isl

from polyloop.analysis.dependences import between
from polyloop.locality.sizes import DEFAULT
from polyloop.nest import schedule, sets
from polyloop.nest.model import Array, Band, Counter, Nest, Statement
from polyloop.tree.types import scalar_bytes


def number(value: isl.PwAff | None, values: Mapping[str, int]) -> int | None:
    """A function of the parameters at these values."""
    return None if value is None else sets.as_constant(sets.specialised(value, values))


def byte_strides(array: Array, values: Mapping[str, int]) -> list[int]:
    """A length that nothing tells is taken to be the default."""
    return [
        stride.bytes * prod(number(f, values) or DEFAULT for f in stride.factors)
        for stride in array.strides
    ]


def copy_bytes(array: Array, values: Mapping[str, int]) -> int:
    """The size of one iteration's copy of a private array or scalar."""
    if not array.strides:
        return scalar_bytes(array.element)
    return byte_strides(array, values)[0] * (number(array.extents[0], values) or DEFAULT)


def stored_counters(nest: Nest) -> dict[Array, tuple[Counter, ...]]:
    """A private scalar needs cells for the loops that are not around all its uses.

    A statement that the schedule leaves out is taken to run in loops of its own.
    """
    users: dict[Array, dict[Statement, None]] = defaultdict(dict)
    for statement in nest.statements:
        for access in statement.accesses:
            if access.array.private:
                users[access.array][statement] = None
    found = {}
    for array, own in users.items():
        stored = set().union(*(_stored(nest, array, web) for web in _webs(array, tuple(own))))
        found[array] = tuple(counter for counter in array.private or () if counter in stored)
    return found


@lru_cache(maxsize=256)
def _webs(array: Array, users: tuple[Statement, ...]) -> list[set[str]]:
    """The groups of statements that have copies in common. The parts of a split loop have none."""
    groups: list[set[Statement]] = []
    for user in users:
        met = [g for g in groups if any(d.array is array for s in g for d in between(s, user))]
        groups = [*(group for group in groups if group not in met), {user}.union(*met)]
    return [{statement.name for statement in group} for group in groups]


def _stored(nest: Nest, array: Array, names: set[str]) -> set[Counter]:
    uses = [p for p in schedule.placements(nest) if p.statement.name in names]
    if names != {use.statement.name for use in uses}:
        return set(array.private or ())
    # A remainder loop is one more copy, with all the statements in it again.
    around = set.intersection(
        *({b for u in uses if u.statement.name == name for b in u.bands} for name in names)
    )

    def moved_by(is_wanted: Callable[[Band], bool]) -> set[Counter]:
        return {
            counter
            for use in uses
            for band, index in zip(use.bands, use.indices, strict=True)
            for at, counter in enumerate(use.statement.counters)
            if is_wanted(band) and index.involves_dims(sets.IN, at, 1)
        }

    shared = moved_by(lambda band: band in around and not band.tile)
    left = (counter for counter in array.private or () if counter not in shared)
    # Jammed copies lie in registers, but they still set apart the cells of the loops outside them.
    return set(dropwhile(moved_by(lambda band: band.unrolled).__contains__, left))
