"""An unroll model that fills a budget of code size."""

from polyloop import LoopBody


def size_budget(
    loop: LoopBody, *, budget: int = 60, bonus: int = 30, most: int = 8
) -> tuple[int, str]:
    """Unroll fully if that fits the budget, and otherwise by the largest power of two that does.

    Unrolling can fold away a branch on a loop-carried value, so each one raises the budget. A
    branch that leads to an exit stays in every copy, and earns nothing.
    """
    folding = sum(b.on_carried_value and not b.leads_to_exit for b in loop.branches)
    budget += bonus * folding
    reason = f"size {loop.size}, budget {budget} with {folding} branches on carried values"
    if loop.trips is not None and loop.trips * loop.size <= budget:
        return loop.trips, reason
    factor = 1
    while 2 * factor <= most and 2 * factor * loop.size <= budget:
        factor *= 2
    return factor, reason
