"""Keeping array cells in scalars."""

from __future__ import annotations

from dataclasses import replace

from polyloop.analysis.loops import is_innermost
from polyloop.nest import schedule
from polyloop.nest.model import Band, Nest
from polyloop.transform import moves, names
from polyloop.transform.checked import remarked
from polyloop.transform.moves import searched


def _has_plain_loop(nest: Nest) -> bool:
    return any(not chain[-1].scalars for chain in moves.chains(nest))


@searched(moves.whole_nest(_has_plain_loop), moves.EMITTING, 0.6)
def scalarize(nest: Nest, *loops: str) -> Nest:
    """In innermost loops, load each cell once and store it once, outside the loop if it can be.

        for k: C[i] += A[i][k] * x[k]   ->   c = C[i]; for k: c += A[i][k] * x[k]; C[i] = c

    The order of the statements stays. Lowering leaves in memory each array of which two accesses
    might meet, and tells the compiler of each loop whose iterations are independent.
    """
    chosen = [band for name in loops for band in names.named(nest, name)]
    inner = [b for b in schedule.bands(tuple(chosen) or nest.schedule) if is_innermost(b)]

    def marked(band: Band) -> Band:
        return replace(band, scalars=True, independent=True) if band in inner else band

    result = replace(nest, schedule=schedule.map_bands(nest.schedule, marked), changed=True)
    message = f"cells stay in scalars in {', '.join(dict.fromkeys(b.counter.name for b in inner))}"
    return remarked(result, "scalarize", "Scalarized", message) if inner else nest
