"""The default model: the predicted time of a loop order, in cycles."""

from math import prod

from polyloop import Order

STREAMING = (1.5, 3.0, 8.0)
SCATTERED = (2.5, 8.0, 30.0)
PAGE_WALK = 10.0
LOOP_ENTRY = 5.0
WINDOW = 40.0


def locality(
    order: Order,
    *,
    misses: bool = True,
    tlb: bool = True,
    vectorize: bool = True,
    recurrence: bool = True,
    overhead: bool = True,
) -> dict[str, float]:
    """Cycles for instructions, recurrences, short loops, cache misses and page walks."""
    inner, iterations = order.inner, order.iterations
    if not iterations:
        return {"issue": 0.0}
    copies = prod(loop.trips for loop in order.loops if loop.unrolled)
    moving = [r for r in order.references if r.strides.get(inner.name)]
    widest = max((r.element_bytes for r in order.references), default=4)
    lanes = min(order.machine.vector_bytes // widest or 1, order.vector_width or 64)
    if not vectorize or inner.trips < lanes:
        lanes = 1
    slots = sum(
        (1 + r.write) * min(1, abs(r.strides[inner.name]) / r.element_bytes / lanes) for r in moving
    )
    issue = copies * max(slots, sum(order.operations.values()) / lanes, 2 / lanes) / 2
    terms = {"issue": iterations * issue}
    if recurrence:
        exposed = order.recurrence / lanes * inner.trips / (inner.trips + WINDOW)
        terms["recurrence"] = iterations * max(0.0, exposed - issue)
    if overhead:
        terms["overhead"] = LOOP_ENTRY * iterations / max(1.0, inner.trips)
    if misses:
        for level, (name, found) in enumerate(order.misses.items()):
            at = min(level, 2)
            terms[name] = STREAMING[at] * found.streaming + SCATTERED[at] * found.scattered
    if tlb:
        terms["TLB"] = PAGE_WALK * order.tlb_misses
    return terms
