"""Subscripts for rows of a fixed length.

An offset such as `7488 * k + 104 * j + i` is affine, but isl can take hours to compare two of them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from math import gcd

import islpy as isl

from polyloop.proof.model.records import Access
from polyloop.proof.model.space import IN, PARAM, Space, number, scaled
from polyloop.tree.closure import closure

_SHORTEST = 4


def row_lengths(accesses: Sequence[Access], offsets: Iterable[isl.PwAff]) -> list[int]:
    """In bytes, the shortest first. They are those of the types, or else guessed from the
    offsets.
    """
    size = max(access.size for access in accesses)
    steps = closure(
        (a.value.address for a in accesses),
        lambda v: v.operands[:1] if v.opcode in ("offset", "restrict") else (),
    )
    found = {
        scale
        for step in steps
        if step.opcode == "offset"
        for scale, index in zip(step.detail, step.operands[1:], strict=True)
        if scale > size and (index.opcode != "constant" or index.detail)
    }
    if not found:
        pieces = (piece for offset in offsets for _, piece in offset.get_pieces())
        weights = sorted(
            {
                abs(w.to_python())
                for p in pieces
                for at in range(p.dim(IN))
                if (w := p.get_coefficient_val(IN, at)).is_int()
            }
            - {0}
        )
        found = {
            gcd(*weights[at:])
            for at in range(1, len(weights))
            if gcd(*weights[at:]) >= _SHORTEST**2 * weights[at - 1]
        }
    lengths: list[int] = []
    for length in sorted(found):
        lengths += (
            [length] if length >= _SHORTEST * size and length % [size, *lengths][-1] == 0 else []
        )
    return lengths


def subscripts(
    space: Space, offset: isl.PwAff, lengths: Sequence[int], size: int, domain: isl.Set
) -> tuple[list[isl.PwAff], isl.Set]:
    """The offset in its row, then which row of which plane, and so on. With where one is out of
    range.
    """
    parts, doubt = list[isl.PwAff](), space.nowhere
    for length in reversed(lengths):
        tried = []
        for rounded in (int, round):
            rows = _rows(offset, length, rounded)
            rest = offset.sub(scaled(rows, length))
            least = rest.intersect_domain(domain).min_val()
            if not least.is_int():
                least = rest.intersect_domain(isl.Set.from_point(domain.sample_point())).min_val()
            whole = space.constant(least.to_python() // length if least.is_int() else 0)
            rows, rest = rows.add(whole), rest.sub(scaled(whole, length))
            outside = domain & (rest.neg().pos_set() | rest.gt_set(space.constant(length - size)))
            tried.append((rows, rest, outside))
            if not space.matters(outside):
                tried = tried[-1:]
                break
        rows, offset, outside = tried[-1]
        parts, doubt = [rows, *parts], doubt | outside
    return [offset, *parts], doubt


def _rows(offset: isl.PwAff, length: int, rounded: Callable[[float], int]) -> isl.PwAff:
    """The offset over the length, with each coefficient rounded."""
    total = None
    for where, piece in offset.get_pieces():
        rows = piece.set_constant_val(number(0))
        for kind in (PARAM, IN, isl.dim_type.div):
            for at in range(piece.dim(kind)):
                weight = piece.get_coefficient_val(kind, at)
                rows = rows.set_coefficient_val(
                    kind, at, number(rounded(weight.to_python() / length) if weight.is_int() else 0)
                )
        own = isl.PwAff.alloc(where, rows)
        total = own if total is None else total.union_add(own)
    return offset if total is None else total
