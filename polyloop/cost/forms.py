"""The form that a nest's loops have in IR, or that a compiler would give those of a source."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from polyloop.analysis.reductions import reduction
from polyloop.cost.operations import Listing
from polyloop.nest.model import Band, Nest
from polyloop.nest.schedule import Placement
from polyloop.tree.code import Bounds, Code, Form, Linear, Operation
from polyloop.tree.expr import Binary, Var, walk
from polyloop.tree.stmt import all_expressions, impure_calls
from polyloop.tree.types import Float, Int


def code(nest: Nest, placement: Placement, listing: Listing) -> Code:
    if found := written(nest, placement):
        return found
    bounds = listing.bounds()
    names = [
        counter.name for counter in placement.statement.counters if counter.name in placement.order
    ]
    names += [name for name in placement.order if name not in names]
    bands = [band for band in placement.bands if not band.unrolled]
    forms = {
        name: _form(nest, name, inner, band, bounds, listing.operations)
        for name, inner, band in zip(names, [*names[1:], ""], bands, strict=True)
    }
    return Code(tuple(_typed(nest, listing.operations)), bounds, forms)


def written(nest: Nest, placement: Placement) -> Code | None:
    """From the IR itself, if the loops are still those of the file, in whatever order."""
    counters = placement.statement.counters
    if not nest.site.written or sorted(placement.order) != sorted(c.name for c in counters):
        return None
    return nest.site.written({counter.origin.line: counter.name for counter in counters})


def _form(
    nest: Nest,
    name: str,
    inner: str,
    band: Band,
    bounds: Mapping[str, Bounds],
    operations: Sequence[Operation],
) -> Form:
    """`band` is the loop that now stands at the depth where the source has `name`."""
    ends = bounds[name].first, bounds[name].last
    inside = [access for access in operations if name in access.loops]
    direct = [access for access in inside if inner not in access.loops]
    own = (s for s in nest.statements if s.counters and s.counters[-1].name == name)
    calls = tuple(call.name for statement in own for call in impure_calls(statement.body))
    carried = frozenset(a.array for a in inside if not a.in_memory and _is_carried(a, inside))
    # The test before a loop that may run no iteration makes a phi, which hides a reduction.
    is_entered = bool(inner) and (bounds[inner].trips is not None or bounds[inner] == bounds[name])
    uses = {scalar: [a for a in inside if a.array == scalar] for scalar in carried if is_entered}
    reduced = {x: how for x, own in uses.items() if (how := _operator(nest, own, inner))}
    changed = {a.array for a in inside if a.write and not a.in_memory and a not in direct}
    return Form(
        bounded_by=frozenset(loop for end in ends if end for loop in end.loops),
        odd=None in ends or ends[0] in list(_arguments(nest)),
        children=sum(isinstance(part, Band) for part in band.body),
        calls=calls,
        effects=calls,
        carried=carried,
        reduced=reduced,
        between=next((f"an access of {a.array}" for a in direct if a.in_memory and inner), ""),
        leak=next((a.array for a in direct if not a.write and a.array in changed), ""),
    )


def _is_carried(use: Operation, inside: Sequence[Operation]) -> bool:
    """Whether it reads a local that an earlier iteration of the loop around `inside` may set."""
    writes = [at for at, a in enumerate(inside) if a.array == use.array and a.write]
    return not use.write and bool(writes) and writes[0] > inside.index(use)


def _operator(nest: Nest, uses: Sequence[Operation], inner: str) -> str | None:
    """That of a reduction in the loop `inner`, if these uses of a variable are all part of it."""
    if not all(use.reduces and inner in use.loops for use in uses):
        return None
    operators = set()
    for statement in (nest.by_name[use.statement] for use in uses):
        if found := reduction(statement):
            parts = (part for expr in all_expressions(statement.body) for part in walk(expr))
            differences = (p.left for p in parts if isinstance(p, Binary) and p.op == "-")
            operators.add("-" if any(found.target in walk(d) for d in differences) else found.op)
    operators -= {"+"} if "-" in operators else set()
    return operators.pop() if len(operators) == 1 else None


def _arguments(nest: Nest) -> Iterator[Linear]:
    for parameter in nest.parameters:
        if isinstance(parameter.value, Var) and parameter.value.symbol.storage == "parameter":
            yield Linear(0, {}, {parameter.name: 1})


def _typed(nest: Nest, operations: Sequence[Operation]) -> Iterator[Operation]:
    """Compilers take numbers of different types not to overlap, unless one is a character."""
    kinds = {
        array.name: (type(array.element), array.element.bits)
        for array in nest.arrays
        if isinstance(array.element, Int | Float) and array.element.bits > 8
    }
    for access in operations:
        own = kinds.get(access.array)
        alike = (name for name in access.overlaps if not own or kinds.get(name, own) == own)
        yield replace(access, overlaps=frozenset(alike))
