"""The default model: a loop order's predicted time in cycles, as docs/locality.md explains."""

from collections.abc import Mapping
from itertools import permutations

from polyloop import Order

# What the core can start in one cycle.
LOADS = 2
STORES = 1
INSTRUCTIONS = 4
CYCLES_PER_OPERATION = {"integer": 0.33, "float": 0.5, "divide": 5, "call": 20}
# Load or store slots for a vector, which often straddles two lines, and for each element of one
# that is not contiguous in memory.
UNALIGNED = 1.5
GATHER = 2.0
# Compilers take up to so many interleaved channels as whole vectors, in a loop without sums.
CHANNELS = 4
# Without vectors, an integer operation may need a comparison or a copy beside it.
SCALAR_INTEGER = 1.33
# Registers that cannot hold a cell throughout a loop.
TEMPORARIES = 3

# Compilers unroll a constant loop of at most so many iterations, and several into so many copies
# if the body is not jammed already.
UNROLLED, COPIES = 16, 64
# Cycles to enter and leave an innermost loop.
LOOP_ENTRY = 6.0
# Cycles that a run in vectors waits for the stores of the run before, if its loads straddle them.
STRADDLING = 100.0
# A chain of operations this many cycles long overlaps the next run of its loop by half.
WINDOW = 400.0
# A body of this many operations overlaps the next iteration by half.
WAITING_OPERATIONS = 200.0
# Instructions to take a lane out of a vector, and to use it or to put a result back.
LANE = 3

# Cycles for a miss in the first level, the second and any beyond, with many misses in flight.
MISS = (1.0, 0.5, 7.0)
TLB = (1.0, 6.0)
PAGE_FAULT = 5000.0
# The extra cycles until the prefetcher follows a new run, and for a miss that queues for its set.
RESTART = (10.0, 15.0, 40.0)
CROWDED = 7.0
# The cost of a write-back, in misses.
WRITE_BACK = 1.5
# This share of the shorter of computing and streaming passes during the longer.
OVERLAP = 0.5

# The share that is added for each jam, for tiles, and for scalars that became arrays. Compilers do
# worse on such code, and the plainer one should win a near tie.
JAM, TILES, EXPANDED = 0.02, 0.03, 0.05
# The share that is added where a jammed loop reads down a column of cells of at most so many bytes:
# clang gathers those.
GATHERS, GATHERED_BYTES = 0.5, 4
# Tests for the last values of a scratch array keep a loop from vectors, and add this many times
# its cost.
COPY_OUT = 3.0
# The same for a loop that runs to its bound, where data would mostly have ended it early.
LOST_EXITS = 10.0
# Cycles to call the new code and to set up its loops, to test two arrays for overlap, to sort one
# row behind a pointer, and to allocate and free a buffer.
CALL, OVERLAP_TEST, ROW, BUFFER = 500.0, 5.0, 40.0, 200.0
# Cycles to scan one entry of a table of subscripts.
ENTRY = 1.0


def locality(
    order: Order,
    *,
    misses: bool = True,
    tlb: bool = True,
    vectorize: bool = True,
    recurrence: bool = True,
    overhead: bool = True,
    code: bool = True,
    gathers: bool = True,
    copy_out: bool = True,
    exits: bool = True,
    guard: bool = True,
) -> dict[str, float]:
    """Cycles for instructions, recurrences, short loops, and cache and TLB misses."""
    once = {}
    if guard and (own := order.guard):
        once["guard"] = CALL + OVERLAP_TEST * own.pairs + ROW * own.rows + BUFFER * own.buffers
        once["guard"] += ENTRY * own.entries
    if not order.iterations:
        return {"issue": 0.0, **once}
    jams = sum(loop.unrolled for loop in order.loops)
    forms = dict.fromkeys([order, order.unrolling(UNROLLED if jams else COPIES, longest=UNROLLED)])
    issue, waiting, entering = min((_core(form, vectorize, jams) for form in forms), key=sum)
    terms = {"issue": issue}
    if recurrence:
        terms["recurrence"] = waiting
    if overhead:
        terms["overhead"] = entering
    if misses:
        terms |= _cache_misses(order, issue + waiting + entering)
    if tlb:
        levels = enumerate(order.tlb_misses)
        terms["TLB misses"] = sum(TLB[min(level, 1)] * count for level, count in levels)
        terms["TLB misses"] += PAGE_FAULT * order.new_pages
    is_tiled = sum(bool(loop.tile) for loop in order.loops) > jams
    shares = {
        "code": JAM * jams + TILES * is_tiled + EXPANDED * order.expands_scalars if code else 0,
        "gathers": GATHERS if gathers and jams and _reads_columns(order) else 0,
        "copy-out": COPY_OUT if copy_out and order.copies_out else 0,
        "lost exits": LOST_EXITS if exits and order.loses_exits else 0,
    }
    total = sum(terms.values())
    return terms | {name: share * total for name, share in shares.items() if share} | once


vars(locality)["passes"] = "optimize"


def _reads_columns(order: Order) -> bool:
    """Whether each iteration reads a new line of an array that no copy could turn for it."""
    order = order.unrolling(UNROLLED)
    written = {reference.array for reference in order.references if reference.write}
    return any(
        abs(read.strides[order.inner.name]) >= order.machine.line_bytes
        and read.element_bytes <= GATHERED_BYTES
        and (read.array in written or all(read.strides.values()))
        for read in order.references
        if not read.write
    )


def _cache_misses(order: Order, core: float) -> dict[str, float]:
    levels = [(name, min(at, 2), found) for at, (name, found) in enumerate(order.misses.items())]
    streaming = sum(MISS[at] * found.streaming for _, at, found in levels)
    exposed = 1 - OVERLAP * core / max(core, streaming, 1)
    terms = {}
    for name, at, found in levels:
        lines = exposed * found.streaming + found.scattered + WRITE_BACK * found.written
        stalls = RESTART[at] * found.restarts + (CROWDED * found.crowded if at == 0 else 0)
        terms[f"{name} misses"] = MISS[at] * lines + stalls
    return terms


def _core(order: Order, vectorize: bool, jams: int) -> tuple[float, float, float]:
    """The time if every access hits, with or without vectors, whichever is less."""
    references, inner = order.references, order.inner.name
    widest = max((reference.element_bytes for reference in references), default=4)
    # Compilers narrow the arithmetic on small integers, but vectors that are written out do not.
    widest = order.value_bytes if order.vectors or order.value_bytes > 4 else widest
    lanes = max(1, order.machine.vector_bytes // widest)
    if order.vectors and vectorize:
        return _compiled(order, lanes) if order.vectors[0] == inner else _across(order, lanes)
    # Compilers vectorize one running sum or minimum, but seldom several jammed ones.
    sums = sum(r.transfers for r in references if r.write and not r.strides[inner])
    jammed = sums > 1 and any(loop.unrolled for loop in order.loops)
    jammed |= bool(jams and order.recurrence and order.vector_width is None)
    scatters = any(r.write and abs(r.strides[inner]) >= lanes * widest for r in references)
    if jammed or scatters or order.deters_compilers or not vectorize:
        lanes = 1
    return min((_compiled(order, n) for n in (1, min(lanes, order.vector_width or lanes))), key=sum)


def _compiled(order: Order, lanes: int) -> tuple[float, float, float]:
    """Cycles to issue the innermost loop, to wait for its recurrence, and to enter and leave it."""
    trips, chain = order.inner.trips, order.recurrence
    runs = order.iterations / trips if trips else 0.0
    body, entry = _instructions(order, lanes)
    if lanes > 1:
        left = trips % lanes if trips == int(trips) or trips < lanes else (lanes - 1) / 2
        entry += left * max(_instructions(order, 1)[0], chain)
        trips = (trips - left) / lanes
        entry += STRADDLING if _straddles_stores(order, lanes) else 0
        # A reduction gets a chain for each lane, but a distance limits the steps in flight.
        chain *= lanes if order.vector_width or order.updates_in_order else 1
    exposed = chain * trips / (chain * trips + WINDOW)
    count = order.vectors[1] if order.vectors and lanes > 1 else 1
    waiting = max(0.0, (chain - body) * exposed, _latency(order, count) / count - body) * trips
    return runs * trips * body, runs * waiting, runs * (LOOP_ENTRY + entry)


def _latency(order: Order, count: int) -> float:
    """The cycles of a turn with `count` vectors, if the core sees too few turns to overlap them."""
    operations = count * sum(order.operations.values())
    return order.latency * operations / (operations + WAITING_OPERATIONS)


def _straddles_stores(order: Order, lanes: int) -> bool:
    """Whether it reads the row that its last run wrote, moved sideways by less than a vector."""
    cells = [reference for reference in order.references if reference.offsets[1:]]
    return any(
        (read.array, read.strides) == (write.array, write.strides)
        and read.strides[order.inner.name] == read.element_bytes
        and (rows := write.offsets[-2] - read.offsets[-2])
        and rows in (read.coefficients[-2] or {}).values()
        and 0 < abs(read.offsets[-1] - write.offsets[-1]) < lanes
        for write, read in permutations(cells, 2)
        if write.write and not read.write
    )


def _across(order: Order, lanes: int) -> tuple[float, float, float]:
    """The same with vectors along an outer loop. Its last iterations fill fewer, or none."""
    assert order.vectors
    name, vectors = order.vectors
    length = max(1.0, next(loop.trips for loop in order.loops if loop.name == name))
    trips, chain, total = order.inner.trips, order.recurrence, [0.0, 0.0, 0.0]
    runs, left = order.iterations / trips / length if trips else 0.0, length
    for width, count in ((lanes, vectors), (lanes, 1), (1, 1)):
        turns, left = divmod(left, width * count)
        body, entry = _instructions(order, width, name, count)
        waiting = max(0.0, chain - body) * trips * chain * trips / (chain * trips + WINDOW)
        for at, cycles in enumerate((trips * body, waiting, LOOP_ENTRY + entry)):
            total[at] += runs * turns * cycles
    return total[0], total[1], total[2]


def _instructions(order: Order, lanes: int, along: str = "", count: int = 1) -> tuple[float, float]:
    """The cycles to issue one iteration, and to load and store the cells that stay in registers.

    It has `count` vectors `along` a loop, by default the innermost.
    """
    moving, held = [0.0, 0.0], [0.0, 0.0]
    for reference, is_carried in zip(order.references, _carried(order), strict=True):
        if is_carried and lanes == 1:
            continue
        step = abs(reference.strides[order.channels or along or order.inner.name])
        step /= reference.element_bytes
        # Compilers shuffle close elements out of whole vectors. Others are moved one by one.
        slots = 1 if lanes == 1 else UNALIGNED if step <= 1 else GATHER * lanes
        if lanes > 1 and step > 1 and not order.vectors:
            is_all_used = _fills_its_row(order, reference.strides, step)
            slots = GATHER if is_all_used else GATHER * min(lanes, 2 * step)
        slots *= count if step else 1
        moves = reference.strides[order.inner.name]
        if along and not (step and moves):
            slots = count if step else 1
        (moving if moves else held)[reference.write] += slots * reference.transfers
    spilled = max(0.0, 1 - (order.machine.vector_registers - TEMPORARIES) / max(*held, 1))
    loads, stores = (moved + spilled * kept for moved, kept in zip(moving, held, strict=True))
    operations = {kind: float(count * n) for kind, n in order.operations.items()}
    if lanes == 1 and "integer" in operations:
        operations["integer"] *= SCALAR_INTEGER
    if lanes > 1 and order.vectors:
        calls = operations["call"] = lanes * operations.get("call", 0)
        alone = calls + count * lanes * order.updates_in_order
        operations["integer"] = operations.get("integer", 0) + LANE * alone
    busy = sum(CYCLES_PER_OPERATION[kind] * n for kind, n in operations.items())
    # The loop itself adds an increment and a branch.
    issued = (loads + stores + sum(operations.values()) + 2) / INSTRUCTIONS
    return max(loads / LOADS, stores / STORES, busy, issued), held[0] / LOADS + held[1] / STORES


def _fills_its_row(order: Order, strides: Mapping[str, float], cells: float) -> bool:
    """Whether unrolled copies touch all the `cells` from one iteration to the next."""
    if cells > CHANNELS or order.recurrence:
        return False
    copies = (loop for loop in order.loops if loop.unrolled and loop.trips == cells)
    return any(strides[loop.name] * cells == strides[order.inner.name] for loop in copies)


def _carried(order: Order) -> list[bool]:
    """In a plain loop, compilers keep a cell in a register for the next iteration to read."""
    is_plain = not any(loop.unrolled for loop in order.loops)
    cells = [(r.array, r.strides, r.offsets[:-1], sum(r.offsets[-1:])) for r in order.references]
    return [
        is_plain
        and not r.write
        and r.strides[order.inner.name] == r.element_bytes
        and (*row, at + 1) in cells
        for r, (*row, at) in zip(order.references, cells, strict=True)
    ]
