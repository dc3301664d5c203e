"""The default model: a loop order's predicted time in cycles, as docs/locality.md explains."""

from polyloop import Order

# What the core can start in one cycle.
LOADS = 2
STORES = 1
INSTRUCTIONS = 4
CYCLES_PER_OPERATION = {"integer": 0.33, "float": 0.5, "divide": 5, "call": 20}
# Load or store slots for each element of a vector that is not contiguous in memory.
GATHER = 2.5

# Compilers unroll a loop of constant length into at most this many copies.
UNROLLED = 16
# Cycles to enter and leave an innermost loop.
LOOP_ENTRY = 6.0
# A chain of operations this many cycles long overlaps the next run of its loop by half.
WINDOW = 150.0

# Cycles for a miss in the first level, the second and any beyond, with many misses in flight.
STREAMING = (1.0, 1.0, 5.0)
SCATTERED = (1.5, 2.0, 8.0)
TLB = (1.0, 8.0)
# A write-back in streaming misses, and the extra cycles for misses that queue for one set.
WRITE_BACK = 1.5
CROWDED = 5.0


def locality(
    order: Order,
    *,
    misses: bool = True,
    tlb: bool = True,
    vectorize: bool = True,
    recurrence: bool = True,
    overhead: bool = True,
) -> dict[str, float]:
    """Cycles for instructions, recurrences, short loops, and cache and TLB misses."""
    if not order.iterations:
        return {"issue": 0.0}
    issue, waiting, entering = _core(order.unrolling(UNROLLED), vectorize)
    terms = {"issue": issue}
    if recurrence:
        terms["recurrence"] = waiting
    if overhead:
        terms["overhead"] = entering
    if misses:
        terms |= _cache_misses(order)
    if tlb:
        levels = enumerate(order.tlb_misses)
        terms["TLB misses"] = sum(TLB[min(level, 1)] * count for level, count in levels)
    return terms


def _cache_misses(order: Order) -> dict[str, float]:
    terms = {}
    for level, (name, found) in enumerate(order.misses.items()):
        streaming = STREAMING[min(level, 2)] * (found.streaming + WRITE_BACK * found.written)
        scattered = SCATTERED[min(level, 2)] * found.scattered
        terms[f"{name} misses"] = streaming + scattered + (0 if level else CROWDED * found.crowded)
    return terms


def _core(order: Order, vectorize: bool) -> tuple[float, float, float]:
    """The time if every access hits, for the cheapest way to compile the innermost loop."""
    widest = max((reference.element_bytes for reference in order.references), default=4)
    lanes = order.machine.vector_bytes // widest if vectorize else 1
    ways = [_compiled(order, order.inner.name, 1)]
    if (width := min(lanes, order.vector_width or lanes)) > 1:
        ways.append(_compiled(order, order.inner.name, width))
    for loop in (loop for loop in order.loops if loop.unrolled and loop.trips >= lanes > 1):
        stores = (reference for reference in order.references if reference.write)
        if {abs(store.strides[loop.name]) / store.element_bytes for store in stores} == {1}:
            ways.append(_compiled(order, loop.name, lanes))
    return min(ways, key=sum)


def _compiled(order: Order, along: str, lanes: int) -> tuple[float, float, float]:
    """Cycles to issue the loop, to wait for its recurrence, and to enter and leave it.

    Vectors lie along the innermost loop, or across the copies of an unrolled one.
    """
    trips, runs, chain = order.inner.trips, order.iterations / order.inner.trips, order.recurrence
    body, entry = _instructions(order, along, lanes)
    if along == order.inner.name and lanes > 1:
        left = trips % lanes if trips == int(trips) or trips < lanes else (lanes - 1) / 2
        entry += left * max(_instructions(order, along, 1)[0], chain)
        trips = (trips - left) / lanes
        # A reduction gets a chain for each lane, but a distance limits the steps in flight.
        chain *= lanes if order.vector_width else 1
    exposed = chain * trips / (chain * trips + WINDOW)
    waiting = max(0.0, chain - body) * trips * exposed
    return runs * trips * body, runs * waiting, runs * (LOOP_ENTRY + entry)


def _instructions(order: Order, along: str, lanes: int) -> tuple[float, float]:
    """The cycles to issue one iteration, and to load and store the cells that stay in registers."""
    merged = 1 if along == order.inner.name else lanes
    moving, held = [0.0, 0.0], [0.0, 0.0]
    for reference in order.references:
        step = abs(reference.strides[along]) / reference.element_bytes
        # Elements that are close are shuffled out of whole vectors, and others moved one by one.
        slots = 1 if step <= 1 or lanes == 1 else GATHER * min(lanes, 2 * step)
        count = slots * reference.transfers / (merged if step else 1)
        (moving if reference.strides[order.inner.name] else held)[reference.write] += count
    spare = order.machine.vector_registers - 3
    spilled = max(0.0, 1 - spare / max(*held, 1))
    loads, stores = (moved + spilled * kept for moved, kept in zip(moving, held, strict=True))
    operations = {kind: count / merged for kind, count in order.operations.items()}
    busy = sum(CYCLES_PER_OPERATION[kind] * count for kind, count in operations.items())
    # The loop itself adds an increment and a branch.
    issued = (loads + stores + sum(operations.values()) + 2) / INSTRUCTIONS
    return max(loads / LOADS, stores / STORES, busy, issued), held[0] / LOADS + held[1] / STORES
