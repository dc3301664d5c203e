"""The default model: the predicted time of a loop order, in cycles. docs/locality.md explains it."""

from polyloop import Order

# What the core can start in one cycle.
LOADS = 2
STORES = 1
INSTRUCTIONS = 4
CYCLES_PER_OPERATION = {"integer": 0.33, "float": 0.5, "divide": 5, "call": 20}

# Compilers unroll a loop of constant length into at most this many copies.
UNROLLED = 16
# Cycles to enter and leave an innermost loop, and for one that has been vectorized.
LOOP_ENTRY = 2.0
VECTOR_ENTRY = 6.0
# Cycles of a chain of operations that can overlap the next run of the loop.
WINDOW = 100.0

# Cycles for a miss in the first level, the second and those beyond.
STREAMING = (1.0, 2.0, 8.0)
SCATTERED = (2.0, 5.0, 20.0)
WRITE_BACK = 0.5
PAGE_WALK = 10.0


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
    if not order.iterations:
        return {"issue": 0.0}
    terms = _core(order.unrolling(UNROLLED), vectorize)
    terms["issue"] += order.copied_bytes / order.machine.vector_bytes * 2
    if not recurrence:
        del terms["recurrence"]
    if not overhead:
        del terms["overhead"]
    if misses:
        for level, (name, found) in enumerate(order.misses.items()):
            streaming, scattered = STREAMING[min(level, 2)], SCATTERED[min(level, 2)]
            moved = found.streaming + WRITE_BACK * found.written
            terms[f"{name} misses"] = streaming * moved + scattered * found.scattered
    if tlb:
        terms["TLB misses"] = PAGE_WALK * order.tlb_misses
    return terms


def _core(order: Order, vectorize: bool) -> dict[str, float]:
    """The terms that remain if every access hits, for the cheapest way to compile the loop."""
    widest = max((reference.element_bytes for reference in order.references), default=4)
    lanes = max(1, order.machine.vector_bytes // widest) if vectorize else 1
    ways = [_compiled(order, order.inner.name, 1)]
    if (width := min(lanes, order.vector_width or lanes)) > 1:
        ways.append(_compiled(order, order.inner.name, width))
    for loop in order.loops:
        moves = [abs(r.strides[loop.name]) / r.element_bytes for r in order.references if r.write]
        if loop.unrolled and loop.trips >= lanes > 1 and set(moves) == {1}:
            ways.append(_compiled(order, loop.name, lanes))
    return min(ways, key=lambda terms: sum(terms.values()))


def _compiled(order: Order, along: str, lanes: int) -> dict[str, float]:
    """With vectors along the innermost loop, or across the copies of an unrolled one."""
    inner = order.inner
    trips, runs = inner.trips, order.iterations / inner.trips
    body, entry = _instructions(order, along, lanes)
    chain = order.recurrence
    if along == inner.name and lanes > 1:
        scalar = max(_instructions(order, along, 1)[0], chain)
        left = trips % lanes if trips.is_integer() or trips < lanes else (lanes - 1) / 2
        entry += VECTOR_ENTRY + left * scalar
        trips = (trips - left) / lanes
        chain *= lanes if order.vector_width else 1
    waiting = max(0.0, chain - body) * trips
    return {
        "issue": runs * trips * body,
        "recurrence": runs * waiting * chain * trips / (chain * trips + WINDOW),
        "overhead": runs * (LOOP_ENTRY + entry),
    }


def _instructions(order: Order, along: str, lanes: int) -> tuple[float, float]:
    """The cycles to issue one iteration, and to load and store the cells that stay in registers."""
    across = 1 if along == order.inner.name else lanes
    moving, held = {False: 0.0, True: 0.0}, {False: 0.0, True: 0.0}
    for reference in order.references:
        # A vector needs one instruction for each vector's worth of memory that it spans.
        step = abs(reference.strides[along]) / reference.element_bytes
        count = reference.transfers * (min(lanes, step) / across if step else 1)
        (moving if reference.strides[order.inner.name] else held)[reference.write] += count
    registers = max(held.values())
    spilled = max(0.0, 1 - (order.machine.vector_registers - 3) / registers) if registers else 0
    loads, stores = (moving[write] + spilled * held[write] for write in (False, True))
    operations = {kind: count / across for kind, count in order.operations.items()}
    busy = sum(CYCLES_PER_OPERATION[kind] * count for kind, count in operations.items())
    issued = (loads + stores + sum(operations.values()) + 1) / INSTRUCTIONS
    return max(loads / LOADS, stores / STORES, busy, issued), held[False] / LOADS + held[
        True
    ] / STORES
