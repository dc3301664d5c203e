"""Running iterations in the lanes of vectors."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import takewhile

import islpy as isl

from polyloop.analysis.in_place import updated_in_place
from polyloop.analysis.loops import loop_facts
from polyloop.errors import InputError, Unknown
from polyloop.lower.errno import needs_notes
from polyloop.nest import schedule, sets
from polyloop.nest.model import Access, Affine, Array, Band, Nest, Statement
from polyloop.nest.schedule import Placement
from polyloop.transform import moves, names
from polyloop.transform.checked import pinned, remarked, rescheduled
from polyloop.transform.moves import Arguments, searched, sketched_by
from polyloop.transform.names import Word
from polyloop.transform.split import has_tests_on
from polyloop.tree.errors import errors_in, needs_order
from polyloop.tree.expr import Expr, Symbol, Var, symbols, walk
from polyloop.tree.lanes import is_library_call, is_plain, widest_value
from polyloop.tree.stmt import assigned, parts_in
from polyloop.tree.types import scalar_bytes

_MOST_VECTORS = 8
APART, IN_ORDER = "apart", "in-order"


def _candidates(nest: Nest) -> Iterator[Arguments]:
    for chain in moves.chains(nest):
        if not any(band.vectors for band in chain):
            yield from ((band,) for band in chain[-2:] if not band.tile and suits(nest, band))


def suits(nest: Nest, band: Band, agreed: Symbol | None = None) -> bool:
    """Whether all the code in the loop has a form in vectors, but for calls such as `pow`.

    To touch a cell only in some lanes takes a branch for each. That may pay beside a call, and for
    a store, beside a loop that compilers cannot unroll. All lanes have the same value of the
    flag that is `agreed`.
    """
    found = schedule.inside(nest, band)
    code = [stmt for placement in found for stmt in placement.statement.body]
    has_calls = any(map(is_library_call, parts_in(code)))
    for at, placement in enumerate(found):
        statement = placement.statement
        if may_be_cut_short(statement) or has_tests_on(nest, statement, band.counter.root):
            return False
        is_direct = placement.bands[-1] is band
        loaded, stored = set[Expr | None](), set[Expr | None]()
        for access in (access for access in statement.accesses if not access.certain):
            before = list(_made_before(found[:at], placement, access))
            is_cheap = access.array.private is not None or (is_direct and has_calls)
            loaded |= {access.place} if before or is_cheap else set()
            is_cheap |= access.write and is_direct and _has_long_loop(nest, band)
            stored |= {access.place} if is_cheap or any(a.write for a in before) else set()
        is_guarded = any(flag is not agreed for flag in _flags(statement))
        if not is_plain(
            statement.body, _varying(found, statement, band), loaded, stored, is_guarded
        ):
            return False
    # With leave to change results, compilers take vector forms of those calls from a library.
    if has_calls and nest.site.reassociate:
        return False
    return _keeps_errno(nest, band, found) and all(_in_step(p, band) for p in found)


def _flags(statement: Statement) -> list[Symbol]:
    return [flag for guard in statement.guards for flag in symbols(guard)]


def may_be_cut_short(statement: Statement) -> bool:
    """Whether data may end a loop around it, and does not just choose a way through the body."""
    return any(flag.name not in ("taken", "skip") for flag in _flags(statement))


def opening_flag(nest: Nest, band: Band) -> Symbol | None:
    """That of a test on data which the body makes once, before it has stored or looped."""
    found = schedule.inside(nest, band)
    head = list(takewhile(lambda placement: not placement.statement.guards, found))
    rest = [placement.statement for placement in found[len(head) :]]
    if not rest or any(placement.bands[-1] is not band for placement in head):
        return None
    flag, code = _flags(rest[0])[0], [stmt for p in found for stmt in p.statement.body]
    stored = (a.array for p in head for a in p.statement.accesses if a.write)
    is_first = all(array.private is not None and not array.strides for array in stored)
    is_once = flag in assigned(code) and not any(flag in assigned(s.body) for s in rest)
    return flag if is_first and is_once and not any(map(is_library_call, parts_in(code))) else None


def _made_before(earlier: list[Placement], own: Placement, access: Access) -> Iterator[Access]:
    """The accesses to the same cell, written alike, that each iteration has surely made by then."""

    def cells(statement: Statement, access: Access) -> list[isl.PwAff]:
        return [sets.of_counters(i, statement.counters) for i in access.subscripts if i]

    def runs(statement: Statement) -> isl.Set:
        return sets.in_counters(statement.domain, statement.counters)

    around = (p.statement for p in earlier if p.bands == own.bands[: len(p.bands)])
    for statement in (*around, own.statement):
        for other in (a for a in statement.accesses if a.exact and a.place == access.place):
            pairs = zip(cells(statement, other), cells(own.statement, access), strict=False)
            where = runs(own.statement)
            if where.is_subset(runs(statement)) and all(
                where.is_disjoint(a.ne_set(b)) for a, b in pairs
            ):
                yield other


def _has_long_loop(nest: Nest, band: Band) -> bool:
    counts = (moves.trip_count(nest, inner.counter) for inner in schedule.bands(band.body))
    return any(count is None or sets.as_constant(count) is None for count in counts)


def _varying(found: list[Placement], statement: Statement, band: Band) -> Callable[[Expr], bool]:
    """Whether an expression of the statement may differ among the lanes."""
    index = band.index[statement.name]
    keys = {c.key for at, c in enumerate(statement.counters) if index.involves_dims(sets.IN, at, 1)}
    moving = {*statement.unreached, *(c.symbol for c in statement.counters if c.key in keys)}
    for symbol, form in statement.bindings.items():
        values = (part.value for part in walk(form) if isinstance(part, Affine))
        moving |= {symbol} if any(keys.intersection(sets.names(v)) for v in values) else set()
    written = (a.array for p in found for a in p.statement.accesses if a.write)
    moving |= {array.root.symbol for array in written if isinstance(array.root, Var)}
    return lambda expr: not moving.isdisjoint(symbols(expr))


def lane_bytes(nest: Nest, band: Band) -> int:
    """Of the widest value that the loop would have in vectors."""
    found = schedule.inside(nest, band)

    def widest(statement: Statement) -> int:
        places = {*(a.place for a in statement.accesses), *map(Var, statement.unreached)}
        varies = _varying(found, statement, band)
        return scalar_bytes(widest_value(statement.body, varies, places.__contains__))

    return max(widest(placement.statement) for placement in found)


def _keeps_errno(nest: Nest, band: Band, found: list[Placement]) -> bool:
    code = tuple(stmt for placement in found for stmt in placement.statement.body)
    inner = tuple(stmt for p in found if p.bands[-1] is not band for stmt in p.statement.body)
    return not (errors_in(code) and (needs_order(code, inner) or needs_notes(nest)))


def _in_step(placement: Placement, band: Band) -> bool:
    """Whether the loops inside run alike for all iterations of the band."""
    at, depth = placement.bands.index(band), len(placement.bands)
    points = schedule.points(placement, depth).range()
    outer = points.eliminate(sets.SET, at + 1, depth - at - 1)
    return at + 1 == depth or (outer & points.eliminate(sets.SET, at, 1)).is_subset(points)


def _marked(nest: Nest, band: Band, vectors: int) -> Nest:
    marked = replace(band, vectors=vectors)
    return replace(nest, schedule=schedule.replaced(nest.schedule, band, (marked,)))


def _sketch(nest: Nest, band: Band, vectors: int, updates: str = APART) -> Nest:
    """Lanes that are apart wait for each other no more than threads do."""
    marked = replace(band, vectors=vectors, threads=band.threads or updates == APART)
    return replace(nest, schedule=schedule.replaced(nest.schedule, band, (marked,)))


@sketched_by(_sketch)
@searched(_candidates, moves.EMITTING, 0.3)
def vectorize(nest: Nest, loop: str, vectors: int = 1, updates: Word = APART) -> Nest:
    """Write a loop in vector types, with so many vectors in each turn. The loops inside stay.

        for i: for k: S(i, k)   ->   for i by 8: for k: S(i..i+7, k)

    Raises `Illegal`, with a witness, if the loop carries a dependence. With `in-order`, a statement
    may depend on itself, as a sum or a maximum does, and then runs for one lane after another.
    Code that vectors cannot express is left to the compiler.
    """
    if not 1 <= vectors <= _MOST_VECTORS:
        raise InputError(f"a turn of a loop can have 1 to {_MOST_VECTORS} vectors, not {vectors}")
    if updates not in (APART, IN_ORDER):
        raise InputError(f"the updates of a cell are {APART} or {IN_ORDER}, not {updates}")
    return names.each_named(nest, loop, partial(_vectorized, vectors=vectors, updates=updates))


def _vectorized(nest: Nest, band: Band, vectors: int, updates: str) -> Nest:
    name = band.counter.name
    if band.unrolled or band.tile:
        raise Unknown(f"cannot vectorize {name}: it is unrolled, or runs over tiles")
    shared = shared_arrays(nest, band) if updates == IN_ORDER else {}
    at_once = schedule.replaced(nest.schedule, band, (replace(band, threads=True),))
    result = rescheduled(
        nest, at_once, f"vectorize {name}", is_kept=lambda v: v.link.dependence.array in shared
    )
    result = _marked(replace(result, schedule=nest.schedule), band, vectors)
    if macros := _sizes_of_scratch(nest, band):
        result = pinned(result, macros)
    listed = " and ".join(f"`{array.shown}`" for array in shared)
    message = f"{name} runs in vectors" + (f", and updates {listed} in order" if shared else "")
    return remarked(result, "vectorize", "Vectorized", message)


def _sizes_of_scratch(nest: Nest, band: Band) -> set[str]:
    """The macros yet to be pinned, since an array of vectors needs a constant length."""
    names = set[str]()
    for access in (a for p in schedule.inside(nest, band) for a in p.statement.accesses):
        if access.array.strides and band.counter in (loops := access.array.private or ()):
            cells = access.relation.range().project_out(sets.SET, 0, len(loops))
            names.update(sets.names(cells.gist_params(cells.params())))
    return (names & sets.known_values(nest).keys()) - nest.assumptions.pinned


def shared_arrays(nest: Nest, band: Band) -> dict[Array, Statement]:
    """Those that a statement must update lane by lane, as no iteration can have its own."""
    found = updated_in_place(nest, band)
    private = loop_facts(nest, band).private if found else ()
    return {array: statement for array, statement in found.items() if array.name not in private}
