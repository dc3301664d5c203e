"""The moves that passes offer to the default search, stage by stage.

An offer is a function from a draft to some next drafts. It knows which arguments suit the machine,
and which passes only pay together. It never chooses among its drafts: the model does.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from polyloop.passes.draft import Draft
from polyloop.passes.offers import groups, jams, orders, tiles, vectors
from polyloop.passes.pipeline import PASSES, Pass, searched_passes
from polyloop.transform.moves import (
    EMITTING,
    GROUPING,
    JAMMING,
    ORDERING,
    PACKING,
    SHAPING,
    TILING,
)

Offer = Callable[[Draft], Iterator[Draft]]

_BUILT_IN: dict[int, list[Offer]] = {
    GROUPING: [groups.fused],
    SHAPING: [groups.unjammed, groups.last_apart, groups.split_up, tiles.across_time],
    ORDERING: [orders.each_innermost],
    PACKING: [vectors.in_vectors, vectors.over_channels, vectors.packed],
    JAMMING: [
        jams.jammed,
        jams.in_panels,
        jams.sunk,
        jams.skewed,
        vectors.around_updates,
        vectors.under_a_test,
    ],
    TILING: [tiles.tiled],
    EMITTING: [vectors.remaining_loops],
}


def offered(stage: int, draft: Draft) -> Iterator[Draft]:
    """An installed pass offers each of its candidates, at its stage or else with the tiles."""
    own = [
        p
        for p in searched_passes(PASSES.from_outside())
        if stage == (p.stage if p.stage < JAMMING else TILING)
    ]
    for offer in _BUILT_IN[stage]:
        yield from offer(draft)
    for found in own:
        yield from _candidates(found, draft)


def _candidates(found: Pass, draft: Draft) -> Iterator[Draft]:
    steps = found.candidates(draft.start, draft.setting.face) if draft.allows(found.name) else []
    return filter(None, (draft.then(step.name, *step.arguments) for step in steps))
