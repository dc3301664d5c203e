"""The schedule space: the moves from a nest, and schedules drawn at random."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import suppress
from itertools import groupby
from random import Random

from polyloop.errors import NoSuchLoop, Refused
from polyloop.nest import schedule, sets
from polyloop.nest.budget import OverBudget, budget
from polyloop.nest.model import Nest
from polyloop.nest.outline import fingerprint, structure
from polyloop.passes.pipeline import PASSES, Pass, run_given, searched_passes
from polyloop.plugins import Face
from polyloop.transform.moves import JAMMING, ORDERING, chains
from polyloop.transform.strips import TooLarge
from polyloop.tree.remark import Step

# A draw tries this many candidates of a pass before it goes on without the pass.
_TRIES = 3
# This share of the draws keeps the order with the fewest strided accesses among those it meets.
_CAREFUL = 0.7
# The space counts as used up after this many draws in a row that gave nothing new.
_PATIENCE = 300


def stages() -> list[list[Pass]]:
    """The installed passes that have candidates, in the order in which they are best applied."""
    searched = sorted(searched_passes(PASSES.installed()), key=lambda p: p.stage)
    return [list(group) for _, group in groupby(searched, key=lambda p: p.stage)]


def attempt(nest: Nest, step: Step, face: Face | None) -> Nest | None:
    """None if the step is refused, or changes nothing."""
    try:
        result = run_given(nest, step, face)
    except OverBudget:
        raise
    except (Refused, NoSuchLoop, TooLarge):
        return None
    return result if fingerprint(result) != fingerprint(nest) else None


def tried(nest: Nest, step: Step, face: Face | None) -> Nest | None:
    """`attempt`, with a budget of its own."""
    with suppress(Refused), budget():
        return attempt(nest, step, face)
    return None


def candidates(nest: Nest, passes: list[Pass], face: Face | None) -> list[Step]:
    with suppress(Refused), budget():
        return [step for found in passes for step in found.candidates(nest, face)]
    return []


def moves(nest: Nest, face: Face | None) -> Iterator[tuple[Step, Nest]]:
    """Each legal next step, with its result."""
    for step in candidates(nest, [found for stage in stages() for found in stage], face):
        if result := tried(nest, step, face):
            yield step, result


def draws(nest: Nest, seed: int, face: Face | None) -> Iterator[Nest]:
    """Legal schedules, each with other loops than the nest and the rest, while any turn up."""
    walk, seen, stale = _Walk(Random(seed), face), set[Hashable](), 0
    with budget():
        seen.add(structure(nest))
    while stale < _PATIENCE:
        result = walk.draw(nest)
        with budget():
            key = structure(result)
        stale = stale + 1 if key in seen else 0
        if not stale:
            seen.add(key)
            yield result


class _Walk:
    """Tries each pass with its chance, stage by stage. Draws share their first steps."""

    def __init__(self, random: Random, face: Face | None) -> None:
        self._random, self._face, self._stages = random, face, stages()
        self._candidates: dict[tuple[Nest, Pass], list[Step]] = {}
        self._results: dict[tuple[Nest, Step], Nest | None] = {}

    def draw(self, nest: Nest) -> Nest:
        random = self._random
        for stage in self._stages:
            kind, passes = stage[0].stage, random.sample(stage, len(stage))
            # Each innermost loop may get a move of its own, and two loops may be jammed.
            rounds = 2 if kind == JAMMING or len(chains(nest)) > 1 else 1
            for _ in range(rounds):
                if kind == ORDERING and random.random() < _CAREFUL:
                    others = [self._step(nest, found) for found in passes * _TRIES]
                    nest = min(random.sample([nest, *others], len(others) + 1), key=_strided)
                    continue
                before = nest
                for found in (found for found in passes if random.random() < found.chance):
                    nest = self._step(nest, found) if kind != ORDERING or nest is before else nest
        return nest

    def _step(self, nest: Nest, found: Pass) -> Nest:
        if (nest, found) not in self._candidates:
            self._candidates[nest, found] = candidates(nest, [found], self._face)
        steps = self._candidates[nest, found]
        for step in self._random.sample(steps, min(_TRIES, len(steps))):
            if (nest, step) not in self._results:
                self._results[nest, step] = tried(nest, step, self._face)
            if result := self._results[nest, step]:
                return result
        return nest


def _strided(nest: Nest) -> int:
    """The accesses of the deepest statements that the innermost loop moves across rows."""
    found, count = [p for p in schedule.main_parts(nest) if p.bands], 0
    deepest = max((len(p.statement.counters) for p in found), default=0)
    for placement in (p for p in found if len(p.statement.counters) == deepest):
        counters, inner = placement.statement.counters, placement.bands[-1].counter.root
        for access in placement.statement.accesses if inner in counters else ():
            rows = (index for index in access.subscripts[:-1] if index is not None)
            count += any(index.involves_dims(sets.IN, counters.index(inner), 1) for index in rows)
    return count
