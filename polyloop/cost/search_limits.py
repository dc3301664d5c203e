"""The thresholds and limits of every search."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from math import inf
from typing import Any

from polyloop.errors import InputError, not_among


@dataclass(frozen=True)
class SearchLimits:
    """Gains are shares of the model's cost, so its unit does not matter.

    Cycles are always those that the default model predicts.
    """

    evaluations: int | None = None
    """How many schedules a strategy may score. By default 100, and none for `default`."""
    seed: int = 0
    beam_width: int = 3
    depth: int = 6
    """The most moves that `beam` and `exhaustive` make."""

    min_gain: float = 0.15
    """A plan that adds code must save this share of its statement's cost,"""
    min_cycles: int = 20_000
    """and this many cycles."""
    jam_penalty: float = 0.0
    tile_penalty: float = 0.0
    """A share to add to the model's cost for each jam, and for tiles."""
    work: int = 2000
    """The most statements in all the schedules that are tried for one outermost loop."""
    hot_statements: int = 6
    """How many statements of an outermost loop are planned for."""
    reach: int = 4
    """How many of a statement's innermost loops a plan moves, jams or tiles."""
    jam_factor: int = 4
    most_copies: int = 48
    """The most statements in a jammed body."""
    tiled_plans: int = 2
    """For how many of the best plans tiles are tried,"""
    tiling_reach: float = 2.5
    """if they cost at most this many times the best."""

    step_gain: float = 0.03
    """What each move of a bare pass such as `fuse` must save."""
    thread_margin: float = 10.0
    """One run of a loop on threads must take this many times as long as starting them."""
    ample_trips: int = 16
    """With fewer iterations, the threads' shares differ too much, and an inner loop goes first."""
    wave_tile: int = 64

    def __post_init__(self) -> None:
        for field in fields(self):
            value, is_whole = getattr(self, field.name), field.type != "float"
            if value is None and field.default is None:
                continue
            least = _LEAST.get(field.name, 0)
            is_number = isinstance(value, int if is_whole else int | float)
            if not is_number or isinstance(value, bool) or not least <= value < inf:
                wanted = f"a {'whole ' * is_whole}number of at least {least}"
                name = field.name.replace("_", "-")
                raise InputError(f"the limit {name} must be {wanted}, not {value!r}")


_LEAST = {"beam_width": 1, "reach": 1, "jam_factor": 2, "tiled_plans": 1, "wave_tile": 1}


def search_limits(given: SearchLimits | Mapping[str, object] | None) -> SearchLimits:
    """Names may have dashes, and values may be text."""
    if isinstance(given, SearchLimits):
        return given
    known = {field.name.replace("_", "-"): field for field in fields(SearchLimits)}
    values: dict[str, Any] = {}
    for key, value in (given or {}).items():
        if (field := known.get(key.replace("_", "-"))) is None:
            raise InputError(not_among(key, known, "limit"))
        try:
            kind = float if field.type == "float" else int
            values[field.name] = kind(value) if isinstance(value, str) else value
        except ValueError:
            values[field.name] = value
    return SearchLimits(**values)
