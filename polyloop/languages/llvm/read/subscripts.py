"""Subscripts from byte offsets: each offset goes to the outermost dimension that divides it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from polyloop.languages.handles import Handle
from polyloop.languages.llvm.text.layout import BYTE, size_of
from polyloop.tree.expr import (
    AddressOf,
    Binary,
    Cast,
    Const,
    Expr,
    Index,
    Member,
    converted,
    element,
)
from polyloop.tree.types import LONG, ArrayOf, Int, Pointer, Record, Type, pointee

Term = tuple[Expr, int]
"""A signed index and its stride in bytes."""


def place(
    base: Expr, inside: bool, terms: list[Term], offset: int, kind: Type, is_flat: bool = False
) -> Expr:
    """The object of type `kind` at a distance from `base`.

    `base` is a variable that the object lies `inside`, or else a pointer. If the address
    `is_flat`, one term may hold the subscripts of several dimensions.
    """
    if is_flat and _has_rows(base.type):
        varying, whole = _split(terms, offset, _by_dimension)
        if found := _descend(base, inside, varying, whole, kind, is_exact=True):
            return found
    if found := _descend(base, inside, terms, offset, kind):
        return found
    terms, offset = _split(terms, offset, _summands)
    if found := _descend(base, inside, terms, offset, kind):
        return found
    start = AddressOf(base, Pointer(base.type)) if inside else base
    if found := _descend(converted(start, Pointer(kind)), False, terms, offset, kind):
        return found
    moved = Binary("+", converted(start, Pointer(BYTE)), sum_of(terms, offset), Pointer(BYTE))
    return element(Cast(moved, Pointer(kind)))


def _split(
    terms: list[Term], offset: int, parts_of: Callable[[Expr, int], Iterator[Term]]
) -> tuple[list[Term], int]:
    """The parts of the terms that vary, and the offset with all the others."""
    parts = [part for term in terms for part in parts_of(*term)]
    offset += sum(int(i.value) * stride for i, stride in parts if isinstance(i, Const))
    return [(index, stride) for index, stride in parts if not isinstance(index, Const)], offset


def _by_dimension(index: Expr, stride: int) -> Iterator[Term]:
    """The subscripts in a sum of multiples, which is how flang indexes an array of any rank."""
    match index:
        case Binary("+", left, right, Int(64)):
            yield from _by_dimension(left, stride)
            yield from _by_dimension(right, stride)
        case Binary("*", left, right, Int(64)):
            rest, factor = _without_constant(right)
            yield (replace(index, right=rest) if rest else left), stride * factor
        case _:
            yield index, stride


def _has_rows(kind: Type) -> bool:
    if isinstance(kind, Record):
        return any(_has_rows(field.type) for field in kind.fields)
    inner = pointee(kind) if isinstance(kind, ArrayOf | Pointer) else None
    return isinstance(inner, ArrayOf) or (isinstance(inner, Record) and _has_rows(inner))


def _without_constant(product: Expr) -> tuple[Expr | None, int]:
    """The rest of a product of extents, and the constant that it starts with."""
    match product:
        case Const(int(value)) if value > 0:
            return None, value
        case Binary("*", left, right, Int(64)):
            rest, factor = _without_constant(left)
            return (replace(product, left=rest) if rest else converted(right, product.type)), factor
    return product, 1


def pointer_to(target: Expr) -> Expr:
    match target:
        case Index(base, index) if base.type == Pointer(target.type):
            is_start = isinstance(index, Const) and index.value == 0
            return base if is_start else Binary("+", base, index, base.type)
    return AddressOf(target, Pointer(target.type))


def _descend(
    base: Expr, inside: bool, terms: list[Term], offset: int, kind: Type, is_exact: bool = False
) -> Expr | None:
    """If it `is_exact`, each term is a whole subscript, which needs no part of `offset`."""
    here = base
    while not (inside and not terms and not offset and _same(here.type, kind)):
        if isinstance(here.type, ArrayOf) or not inside:
            row = pointee(here.type)
            if not (size := size_of(row)):
                return None
            own = [(index, stride // size) for index, stride in terms if stride % size == 0]
            terms = [(index, stride) for index, stride in terms if stride % size]
            rows = _whole_rows(
                offset, size, bool(terms) and isinstance(row, ArrayOf) and not is_exact
            )
            here, inside, offset = Index(here, sum_of(own, rows), row), True, offset - rows * size
        elif isinstance(here.type, Record | Handle):
            # A varying offset needs an array, and `b[i - 1]` starts just before `b`.
            fields = [f for f in here.type.fields if not terms or _holds_array(f.type)]
            gaps = [max(f.offset - offset, offset - f.offset - size_of(f.type) + 1) for f in fields]
            near = [f for f in fields if terms and 0 < f.offset - offset <= size_of(f.type) // 4]
            found = ([] if is_exact else near) or [
                f for f, gap in zip(fields, gaps, strict=True) if gap <= 0
            ]
            if not found:
                return None
            here = Member(here, found[0].name, found[0].offset, found[0].type)
            offset -= found[0].offset
        else:
            return None
    return here


def _same(first: Type, second: Type) -> bool:
    return first == second or (isinstance(first, Pointer) and isinstance(second, Pointer))


def _holds_array(kind: Type) -> bool:
    if isinstance(kind, Record):
        return any(_holds_array(field.type) for field in kind.fields)
    return isinstance(kind, ArrayOf)


def _whole_rows(offset: int, size: int, column_varies: bool) -> int:
    """How many rows a constant offset stands for: `A[i + 1][j - 1]` is one row less one element.

    Any answer gives the same address. A poor one gives a subscript that leaves its row.
    """
    if not column_varies:
        return offset // size
    rows = (abs(offset) + (size - 1) // 4) // size
    return rows if offset > 0 else -rows


def _summands(index: Expr, stride: int) -> Iterator[Term]:
    """Multiply out. At 64 bits, arithmetic that wraps does so just as addresses do."""
    assert isinstance(index.type, Int)
    exact = index.type.bits == 64 or (index.type.signed and not getattr(index, "wraps", False))
    match index:
        case Const(value) if exact:
            yield Const(LONG.wrap(int(value)), LONG), stride
        case Cast(operand, Int(bits)) if isinstance(operand.type, Int) and (
            index.type.holds(operand.type) or operand.type.bits == bits == 64
        ):
            yield from _summands(operand, stride)
        case Binary("+" | "-" as op, left, right) if exact:
            yield from _summands(left, stride)
            yield from _summands(right, stride if op == "+" else -stride)
        case Binary("*", left, right) if exact:
            lefts, rights = list(_summands(left, stride)), list(_summands(right, 1))
            for (first, a), (second, b) in ((x, y) for x in lefts for y in rights):
                if isinstance(first, Const):
                    yield second, a * b * int(first.value)
                elif isinstance(second, Const):
                    yield first, a * b * int(second.value)
                else:
                    wide = converted(first, LONG), converted(second, LONG)
                    yield Binary("*", *wide, LONG, index.wraps), a * b
        case _:
            yield index, stride


def sum_of(terms: list[Term], constant: int = 0) -> Expr:
    total: Expr | None = None
    for index, factor in terms:
        if isinstance(index, Const):
            constant += int(index.value) * factor
            continue
        term = converted(index, LONG)
        if factor != 1:
            term = Binary("*", term, Const(factor, LONG), LONG)
        total = term if total is None else Binary("+", total, term, LONG)
    if total is None or not constant:
        return total or Const(constant, LONG)
    return Binary("+" if constant > 0 else "-", total, Const(abs(constant), LONG), LONG)
