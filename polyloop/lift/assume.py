"""From the notes taken while lifting to the parameter values that the model needs."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

import islpy as isl

from polyloop.lift.affine import Converter, Note, can_fail
from polyloop.lift.execute import Draft
from polyloop.nest import sets
from polyloop.nest.budget import tick
from polyloop.nest.model import Nest, Parameter, Region
from polyloop.tree.expr import COMPARISONS, Binary, Expr, Member, SizeOf, root_name, walk
from polyloop.tree.stmt import Origin
from polyloop.tree.types import Int

_REASONS = {
    "never": "every loop ends",
    "endless": "every loop ends",
    "unreached": "every loop reaches its bound",
    "wrap": "integers do not wrap",
    "row": "subscripts stay in their rows",
    "width": "subscripts stay in their rows",
    "stop": "the program does not stop in it",
}


def _parameters_in(where: isl.Set) -> isl.Set:
    return sets.coalesced(sets.without_counters(where).params())


def type_ranges(parameters: list[Parameter]) -> isl.Set:
    result = sets.EVERYWHERE
    for parameter in parameters:
        kind = parameter.value.type
        assert isinstance(kind, Int)
        high = 1 << 47 if any(isinstance(e, SizeOf) for e in walk(parameter.value)) else kind.high
        is_truth = isinstance(parameter.value, Binary) and parameter.value.op in COMPARISONS
        low, high = (0, 1) if is_truth else (kind.low, high)
        result &= sets.between(sets.variable(parameter.name), low, high)
    return result.params()


def assumptions(
    converter: Converter, drafts: list[Draft], types: isl.Set, given: isl.Set
) -> tuple[isl.Set, tuple[str, ...]]:
    """The parameter values at which no note applies, and what that buys.

    An assumption that would leave a statement with hardly any instances is no use. The choice
    that avoids it is recorded instead.
    """
    known = {p.name: p.known for p in converter.parameters.values() if p.known is not None}
    build = types & sets.fixing(known) & given
    holds, reasons = isl.Set.universe(types.get_space()) & given, []
    running = list({id(draft.where): draft.where for draft in drafts}.values())
    large, flat = None, set(converter.choices.flat)
    for kind, reason in _REASONS.items():
        for note in (note for note in converter.notes if note.kind == kind):
            tick()
            if note.where.intersect_params(types & holds).is_empty():
                continue
            if large is None:
                large = [(where, _size(where, build)) for where in running]
            narrowed = sets.coalesced((holds - _rounded_up(note.where, running, types)).gist(types))
            possible = not (build & narrowed).is_empty() and note.kind != "never"
            is_last = note.kind == "row" and (note.origin, note.expr) in flat
            if possible and _keeps(large, build & narrowed, thin=int(is_last)):
                holds = narrowed
                reasons.append(reason)
            else:
                _give_up(note, converter, flat)
    return holds, tuple(dict.fromkeys(reasons))


def _rounded_up(bad: isl.Set, running: list[isl.Set], types: isl.Set) -> isl.Set:
    """The bad parameter values, with any at which part of the nest is empty if that is simpler."""
    exact, busy = _parameters_in(sets.tamed(bad)) & types, types
    for where in running:
        busy &= _parameters_in(sets.tamed(where))
    busy = sets.coalesced(busy)
    for simpler in (sets.coalesced(busy - exact).gist(busy).complement(), exact.gist(busy)):
        if exact.is_subset(simpler) and not busy.is_subset(simpler):
            return simpler
    return exact.gist(types)


def _size(where: isl.Set, parameters: isl.Set) -> dict[str, int]:
    """How many values each counter can take, up to three. It is empty if nothing runs."""
    where = where.intersect_params(parameters)
    if where.is_empty():
        return {}
    found = {"": 3}
    for key in filter(sets.is_counter, where.get_var_dict(sets.PARAM)):
        low, high = sets.value_range(sets.variable(key), where)
        found[key] = 3 if low is None or high is None else min(high - low + 1, 3)
    return found


def _keeps(sizes: list[tuple[isl.Set, dict[str, int]]], parameters: isl.Set, thin: int) -> bool:
    """Whether all stays as large, but for `thin` loops of two iterations, such as a halo's."""
    shrunk = set()
    for where, before in sizes:
        after = _size(where, parameters)
        lost = {key for key, size in before.items() if size == 3 > after.get(key, 0)}
        shrunk |= lost
        if len(shrunk) > thin or any(after.get(key) != 2 for key in lost):
            return False
    return True


def _give_up(note: Note, converter: Converter, flat: set[tuple[Origin, Expr]]) -> None:
    """`flat` are the accesses that were so when the note was taken."""
    if note.kind in ("width", "stop"):
        return
    if note.kind == "row" and note.expr:
        key, choices = (note.origin, note.expr), converter.choices
        (choices.loose if key in flat else choices.flat).add(key)
    elif note.kind == "unreached":
        converter.choices.unbounded.add(note.origin)
    elif note.kind in ("never", "endless") and note.origin in converter.choices.modular:
        converter.choices.endless.add(note.origin)
    else:
        converter.choices.modular.add(note.origin)


def _needs(expr: Expr) -> Expr:
    """Any field of a struct can be read if one of them can."""
    while isinstance(expr, Member):
        expr = expr.base
    return expr


def safe_to_evaluate(expr: Expr, converter: Converter, usable: set[str]) -> isl.Set | None:
    """Values of the `usable` parameters at which the source surely evaluates `expr` too."""
    for note in converter.notes:
        if note.kind == "use" and note.certain and note.expr and _needs(note.expr) == _needs(expr):
            where = _parameters_in(note.where)
            if not where.is_empty() and set(sets.names(where)) <= usable:
                return where
    return None


def with_safety(converter: Converter) -> list[Parameter]:
    """The parameters, in an order in which the guard can evaluate them.

    One that the guard could never evaluate safely is recorded as varying.
    """

    def is_risky(expr: Expr) -> bool:
        measures = any(isinstance(part, SizeOf) for part in walk(expr))
        return can_fail(expr) and not measures

    parameters = [p for p in converter.parameters.values() if not is_risky(p.value)]
    for parameter in (p for p in converter.parameters.values() if is_risky(p.value)):
        safe = safe_to_evaluate(parameter.value, converter, {p.name for p in parameters})
        if safe is None:
            converter.choices.varying.add(parameter.value)
        parameters.append(replace(parameter, safe=safe))
    return parameters


def described(nest: Nest) -> list[str]:
    """The assumptions that can fail in this build, in words."""
    known, found = sets.known_values(nest), []
    sure = nest.types if nest.assumptions.given is None else nest.types & nest.assumptions.given
    holds = sets.specialised(nest.assumptions.holds, known).gist(sets.specialised(sure, known))
    if not holds.plain_is_universe():
        condition = str(holds).partition(":")[2].rstrip(" }").strip()
        found.append(f"{' and '.join(nest.assumptions.reasons)}: {condition}")
    if limited := [
        entry
        for entry in nest.assumptions.scanned
        if any(
            {entry.least, entry.most} & {*sets.names(where)} for where in nest.assumptions.limits
        )
    ]:
        tables = ", ".join(dict.fromkeys(entry.table for entry in limited))
        found.append(f"the subscripts from {tables} stay in their rows, and do not wrap")
    found += [f"{summary} is the body that is called" for summary in nest.site.summaries]
    pairs, rivals = [], defaultdict[Region, list[str]](list)
    for pair in nest.assumptions.apart:
        rows, other = sorted(pair, key=lambda region: not (region.rows and region.written))
        if rows.rows and rows.written:
            rivals[rows].append("each other" if other is rows else _region_name(other))
        else:
            pairs.append(" and ".join(map(_region_name, pair)))
    found += [f"no overlap of {', '.join(pairs)}"] if pairs else []
    return found + [
        f"no overlap of {_region_name(rows)} with {', '.join(names)}"
        for rows, names in rivals.items()
    ]


def _region_name(region: Region) -> str:
    return "the rows of " * bool(region.rows) + root_name(region.root)
