"""Exit unification."""

from __future__ import annotations

from dataclasses import replace

from polyloop.nest.model import Nest
from polyloop.transform import moves
from polyloop.transform.checked import remarked
from polyloop.transform.moves import searched


@searched(
    moves.whole_nest(lambda nest: nest.boundary.jumps and not nest.changed), moves.GROUPING, 0.3
)
def unify_exits(nest: Nest) -> Nest:
    """Leave every loop by its own test alone, and go on to the exits' targets from one hub.

        for i: if (i > m) break; if (A[i]) goto out; S(i)
            ->   for (i = 0; i <= min(n - 1, m) && !taken; i++) { if (A[i]) taken = 1; else S(i); }
                 if (taken) goto out;

    A nest's instances are defined only once its exits are, so lifting has already put the affine
    exits into the domains and made the others set flags. This commits to emitting that form,
    as any other transformation of the nest does too.
    """
    if not nest.boundary.jumps:
        return remarked(
            nest, "unify-exits", "SingleExit", "every loop has just one exit", applied=False
        )
    flags = any(statement.guards for statement in nest.statements)
    hub = (
        f", and a hub after the nest goes on to {len(nest.boundary.exits)} of their targets"
        if nest.boundary.exits
        else ""
    )
    how = "bounds or flags in the loops' tests" if flags else "bounds of the iteration domain"
    message = f"{nest.boundary.jumps} early exit{'s' * (nest.boundary.jumps > 1)} became {how}{hub}"
    return remarked(replace(nest, changed=True), "unify-exits", "ExitsUnified", message)
