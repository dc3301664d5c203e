"""Splitting an index set where a test or a dependence changes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import islpy as isl

from polyloop.analysis.legality import carried
from polyloop.analysis.webs import Web, webs
from polyloop.errors import Unknown
from polyloop.lift.affine import Context, Converter
from polyloop.lift.choices import Choices
from polyloop.nest import schedule, sets
from polyloop.nest.memo import memo
from polyloop.nest.model import Affine, Band, Counter, Leaf, Nest, Statement, Tree
from polyloop.nest.schedule import Placement
from polyloop.transform import moves, names
from polyloop.transform.checked import remarked, rescheduled
from polyloop.transform.moves import Arguments, searched
from polyloop.transform.parts import renamed, with_parts
from polyloop.tree.expr import (
    Binary,
    Call,
    Const,
    Expr,
    Select,
    rewrite,
    substitute,
    symbols,
    walk,
    with_meanings,
)
from polyloop.tree.stmt import Block, If, all_expressions, map_expressions, statements
from polyloop.tree.types import INT

# The most iterations of one run that count as an exception, and the most such exceptions.
_THIN, _MOST = 8, 4


def _candidates(nest: Nest) -> Iterator[Arguments]:
    return ((chain[-1],) for chain in moves.plain_chains(nest) if cuts(nest, chain[-1]))


@searched(_candidates, moves.SHAPING, 0.3)
def split(nest: Nest, loop: str) -> Nest:
    """Give the few iterations that differ from the rest loops of their own. The order stays.

        for j: S(j, j > 0 ? j - 1 : n)   ->   S(0, n); for j in 1..n: S(j, j - 1)

    Those are the ones in which an affine test comes out otherwise, those in which all the
    dependences of some kind start or end, and the last to fill a scratch array. Each part of a
    statement is named anew.
    """
    result = names.each_named(nest, loop, _split)
    message = f"no few iterations of {loop} differ from the rest"
    return remarked(nest, "split", "NotSplit", message, False) if result is nest else result


def tests(nest: Nest, statement: Statement) -> dict[Expr, isl.Set]:
    """The affine conditions in its code, with the instances at which each holds."""
    if "tests" not in memo(statement):
        found = [s.condition for s in statements(statement.body) if isinstance(s, If)]
        code = *all_expressions(statement.body), *statement.bindings.values()
        for part in (p for expr in code for p in walk(with_meanings(expr))):
            is_logical = isinstance(part, Binary) and part.op in ("&&", "||")
            found += [part.left, part.right] if isinstance(part, Binary) and is_logical else []
            found += [part.condition] if isinstance(part, Select) else []
            found += _remainders(part)
        pairs = ((test, _where(nest, statement, test)) for test in dict.fromkeys(found))
        memo(statement)["tests"] = {test: where for test, where in pairs if where is not None}
    known: dict[Expr, isl.Set] = memo(statement)["tests"]
    return known


def _remainders(expr: Expr) -> dict[Expr, Expr]:
    """For `a % n`: the tests under which it is `a` and `a - n`, with those values."""
    if not (isinstance(expr, Binary) and expr.op == "%" and any(symbols(expr.right))):
        return {}
    value, period = expr.left, expr.right
    less = Binary("-", value, period, expr.type, expr.wraps)
    return {
        Binary("&&", Binary("<=", low, value, INT), Binary("<", rest, period, INT), INT): rest
        for low, rest in ((Const(0, expr.type), value), (period, less))
    }


def has_tests_on(nest: Nest, statement: Statement, counter: Counter) -> bool:
    """Whether an affine test, or the formula of a subscript, changes with the counter."""
    if counter not in statement.counters:
        return False
    cases = *tests(nest, statement).values(), *_pieces(statement)
    at = statement.counters.index(counter)
    return any(where.gist(statement.domain).involves_dims(sets.SET, at, 1) for where in cases)


def _pieces(statement: Statement) -> list[isl.Set]:
    """The instances at which each formula holds, for the subscripts that have several."""
    indices = (i for a in statement.accesses for i in a.subscripts if i and i.n_piece() > 1)
    return [where for index in indices for where, _ in index.get_pieces()]


def _where(nest: Nest, statement: Statement, test: Expr) -> isl.Set | None:
    parameters = {parameter.value: parameter for parameter in nest.parameters}
    steady = {symbol for value in parameters for symbol in symbols(value)}
    converter = Converter(Choices(), lambda s: s not in steady, {}, parameters=dict(parameters))
    site = Context(sets.in_counters(statement.domain, statement.counters), statement.origin)
    holds = converter.attempt(
        lambda: converter.condition(substitute(test, statement.bindings), site)
    )
    wraps = (
        note.where.intersect_params(sets.admitted(nest))
        for note in converter.notes
        if note.kind == "wrap"
    )
    is_new = converter.pinned or len(converter.parameters) > len(parameters)
    if holds is None or is_new or not all(where.is_empty() for where in wraps):
        return None
    return sets.domain_of(holds, statement.name, statement.counters)


def _exceptions(nest: Nest, band: Band) -> Iterator[isl.Set]:
    """Iterations that may be few, as the indices of all loops down to this one."""
    found = schedule.inside(nest, band)
    depth = found[0].bands.index(band) + 1
    for placement in found:
        statement, points = placement.statement, schedule.points(placement, depth)
        odd = [
            side
            for holds in tests(nest, statement).values()
            for side in (holds, holds.complement())
        ]
        odd += _pieces(statement)
        for value in (p for form in statement.bindings.values() for p in walk(form)):
            pieces = value.value.get_pieces() if isinstance(value, Affine) else []
            odd += (
                sets.domain_of(w, statement.name, statement.counters)
                for w, _ in pieces
                if pieces[1:]
            )
        yield from (where.apply(points) for where in odd)
        yield from [points.range()] if found[1:] else []
    for web in (web for web in lasting(nest) if web.counters[-1] is band.counter):
        own = (placement for placement in found if placement.statement.name in web.last)
        yield from (web.last[p.statement.name].apply(schedule.points(p, depth)) for p in own)
    for link, pairs in carried(nest, band):
        if link.dependence.array.strides:
            yield pairs.domain().apply(schedule.points(link.source, depth))
            yield pairs.range().apply(schedule.points(link.sink, depth))


def lasting(nest: Nest) -> Iterator[Web]:
    """The uses of scratch arrays whose last values may be read after the nest."""
    found = (web for array in nest.arrays if array.strides for web in webs(nest, array) or ())
    return (web for web in found if web.last and web.counters)


def cuts(nest: Nest, band: Band) -> list[isl.PwAff]:
    """The indices at which a new loop starts, as functions of the loops around."""
    span = schedule.span(nest, band).intersect_params(sets.for_generating(nest))
    found: dict[str, isl.PwAff] = {}
    for where in _exceptions(nest, band) if not _is_thin(span) else ():
        for piece in sets.coalesced(where).get_basic_sets():
            few = span & isl.Map.from_range(piece).move_dims(
                sets.IN, 0, sets.OUT, 0, span.dim(sets.IN)
            )
            if _is_thin(few):
                for end in (few.dim_min(0), sets.shifted(few.dim_max(0), 1)):
                    pieces = sets.coalesced(end).get_pieces()
                    usual = [p for p in pieces if not _is_thin(span.intersect_domain(p[0]))]
                    for _, aff in usual[-1:]:
                        cut = isl.PwAff.from_aff(aff)
                        if not any(side.is_empty() for side in _sides(span, cut)):
                            found[sets.formula(cut)] = cut
    return list(found.values()) if len(found) <= _MOST else []


def _sides(span: isl.Map, cut: isl.PwAff) -> tuple[isl.Map, isl.Map]:
    below = cut.as_map().apply_range(isl.Map("{ [c] -> [i] : i < c }"))
    return span & below, span - below


def _is_thin(iterations: isl.Map) -> bool:
    widest = sets.bound(iterations.reverse().apply_range(iterations).deltas(), largest=True)
    return widest is not None and widest < _THIN


def _split(nest: Nest, band: Band) -> Nest:
    if not (places := cuts(nest, band)):
        return nest
    regions, admitted = [schedule.span(nest, band)], sets.admitted(nest)
    for cut in places:
        sides = (side for region in regions for side in _sides(region, cut))
        regions = [side for side in sides if not side.intersect_params(admitted).is_empty()]

    def pieces(placement: Placement) -> list[isl.Set]:
        points = schedule.points(placement, placement.bands.index(band) + 1)
        return [points.intersect_range(region.wrap().flatten()).domain() for region in regions]

    result = in_parts(nest, band, pieces)
    return remarked(
        result, "split", "Split", f"split {band.counter.name} into {len(regions)} parts"
    )


def in_parts(
    nest: Nest,
    band: Band,
    pieces: Callable[[Placement], list[isl.Set]],
    finished: Callable[[int, Statement], Statement] = lambda _, part: part,
) -> Nest:
    """With one loop for each of the `pieces` of its statements' instances, in their order."""
    found, name = schedule.inside(nest, band), band.counter.name
    if any(
        p.leaf.part is not None or any(a.array.last for a in p.statement.accesses) for p in found
    ):
        raise Unknown(f"cannot split {name}: other passes have taken its statements apart")
    path, taken = schedule.path_of(nest, band), {*nest.by_name, *(a.name for a in nest.arrays)}
    parts: dict[str, list[Statement]] = {placement.statement.name: [] for placement in found}
    members, admitted = list[set[str]](), sets.admitted(nest)
    for at, own in enumerate(zip(*map(pieces, found), strict=True)):
        members.append(set())
        for whole, where in zip(
            (p.statement for p in found), map(sets.coalesced, own), strict=True
        ):
            if not where.intersect_params(admitted).is_empty():
                part = finished(at, _within(nest, whole, where))
                parts[whole.name].append(
                    part := renamed(part, sets.fresh(f"{whole.name}_{at}", taken))
                )
                members[at].add(part.name)
    finer = with_parts(nest, parts)
    old = schedule.band_at(finer, path)
    loops: Tree = ()
    for names_here in members:
        loops += schedule.map_leaves((old,), partial(_if_among, names_here))
    return rescheduled(finer, schedule.replaced(finer.schedule, old, loops), f"split {name}")


def _if_among(wanted: set[str], leaf: Leaf) -> Tree:
    return (leaf,) if leaf.statement in wanted else ()


def _within(nest: Nest, statement: Statement, where: isl.Set) -> Statement:
    """Some of its instances, without the tests that come out the same for all of them."""
    known = {
        test: where.is_subset(holds)
        for test, holds in tests(nest, statement).items()
        if where.is_subset(holds) or where.is_disjoint(holds)
    }
    context, done = sets.in_counters(where, statement.counters), dict[Expr, Expr | None]()

    def rule(expr: Expr) -> Expr | None:
        match expr:
            case Affine(value) if value.n_piece() > 1:
                return done.setdefault(
                    expr, replace(expr, value=sets.coalesced(value.gist(context)))
                )
            case Select(test, then, otherwise) if test in known:
                return rewrite(then if known[test] else otherwise, rule)
            case Call(meaning=Expr()) if not known.keys().isdisjoint(walk(with_meanings(expr))):
                return rewrite(with_meanings(expr), rule)
        rests = (rest for test, rest in _remainders(expr).items() if known.get(test))
        return next((rewrite(rest, rule) for rest in rests), None)

    def decided(test: Expr) -> Expr:
        if isinstance(test, Binary) and test.op in ("&&", "||") and test.left in known:
            is_settled = known[test.left] == (test.op == "||")
            return Const(int(known[test.left]), INT) if is_settled else decided(test.right)
        return Const(int(known[test]), INT) if test in known else test

    def simplified(block: Block) -> Iterator[Block]:
        for stmt in block:
            if not isinstance(stmt, If):
                yield (stmt,)
            elif isinstance(test := decided(stmt.condition), Const) and not test.name:
                yield from simplified(stmt.then if test.value else stmt.otherwise)
            else:
                then, otherwise = (sum(simplified(arm), ()) for arm in (stmt.then, stmt.otherwise))
                yield (If(test, then, otherwise, replace(stmt.origin, text=None)),)

    body = map_expressions(sum(simplified(statement.body), ()), lambda e: rewrite(e, rule))
    accesses = [
        replace(
            access,
            relation=sets.coalesced(access.relation.intersect_domain(where)),
            subscripts=tuple(
                i and (sets.coalesced(i.gist(where)) if i.n_piece() > 1 else i)
                for i in access.subscripts
            ),
            place=access.place and rewrite(access.place, rule),
        )
        for access in statement.accesses
    ]
    return replace(
        statement,
        domain=where,
        accesses=tuple(access for access in accesses if not access.relation.is_empty()),
        body=body or statement.body,
        bindings={symbol: rewrite(form, rule) for symbol, form in statement.bindings.items()},
    )
