"""What the processor that a function is compiled for makes of the tree's vectors."""

from __future__ import annotations

import re
from dataclasses import replace

from polyloop.languages.llvm.text.binding import FloatBinary, LoopSite
from polyloop.languages.llvm.text.code import Routine
from polyloop.languages.llvm.text.layout import spelling_of
from polyloop.languages.llvm.text.module import Module
from polyloop.languages.llvm.text.promises import with_attributes
from polyloop.tree.expr import (
    Cast,
    Const,
    Expr,
    Fence,
    OnLanes,
    ScalarSum,
    Symbol,
    Var,
    is_load,
    operands,
    walk,
    with_operands,
)
from polyloop.tree.stmt import Block, Let, all_expressions, map_expressions, statements
from polyloop.tree.types import INT, ArrayOf, Type, integer, scalar_bytes
from polyloop.tree.vectors import Lanes, Mask, Vector

_LEAST = '"min-legal-vector-width"'
_WIDEST = {"<16 x float>", "<8 x double>", "<16 x i32>", "<8 x i64>"}


def vector_bytes(site: LoopSite) -> int:
    """The widest that it has. If the build is still to choose an x86, half of the widest of all."""
    attributes = site.module.function_attributes(site.routine.name)
    if features := attributes.get('"target-features"'):
        return 64 if "+avx512f" in features else 32 if "+avx" in features else 16
    is_plain = re.search(r'"x86-64(-v2)?"', attributes.get('"target-cpu"', ""))
    return 32 if (site.module.triple or "").startswith("x86_64") and not is_plain else 16


def with_legal_vectors(module: Module, routine: Routine) -> Routine:
    """x86's back end splits the vectors that are wider than a function asks for."""
    least = (module.function_attributes(routine.name) or routine.signature.trailing).get(_LEAST)
    if least and not re.search(r'"(512|\d{4,})"', least) and _WIDEST & {*routine.types.values()}:
        return with_attributes(module, routine, lambda text: text.replace(least, f'{_LEAST}="512"'))
    return routine


def lanes_of(kind: Type) -> int:
    assert isinstance(kind, Vector)
    return kind.size // scalar_bytes(kind.lane)


def fitted(site: LoopSite, block: Block) -> Block:
    """With vectors of the target's width under LLVM's names, and only the hints that it needs."""
    width = vector_bytes(site)
    # The vectors of 32-bit Arm take subnormal numbers for zero, and its scalars do not.
    flushes = re.match(r"arm(?!64)|thumb", site.module.triple or "")
    features = site.module.function_attributes(site.routine.name).get('"target-features"', "")
    # With leave to reorder sums, LLVM has a better way to vectors, which a fence would bar.
    parts = (part for expr in all_expressions(block) for part in walk(expr))
    may_reorder = any(isinstance(p, FloatBinary) and p.flags & {"fast", "reassoc"} for p in parts)
    has_fences = "+avx512f" in features and not may_reorder

    def sized(kind: Type) -> Type:
        if isinstance(kind, Vector):
            lane = "i1" if isinstance(kind, Mask) else spelling_of(kind.lane)
            kind = replace(kind, lane=integer(kind.widest)) if isinstance(kind, Mask) else kind
            lanes = 1 if flushes else 8 * width // kind.widest
            return replace(kind, name=f"<{lanes} x {lane}>", size=lanes * scalar_bytes(kind.lane))
        return replace(kind, element=sized(kind.element)) if isinstance(kind, ArrayOf) else kind

    def changed(expr: Expr) -> Expr:
        match expr:
            case Lanes(vector):
                return Const(lanes_of(sized(vector)), INT)
            case Var(symbol):
                return Var(renamed.get(symbol, symbol))
            case OnLanes("whole", (value,)) if "+avx" not in features:
                return changed(value)
            case Cast(mask, Mask()):
                return changed(mask)
            case ScalarSum(value):
                return changed(value)
            case Fence(value) if not (has_fences and is_load(value)):
                return changed(value)
        new = with_operands(expr, [changed(part) for part in operands(expr)])
        return new if (kind := sized(expr.type)) == expr.type else replace(new, type=kind)  # type: ignore[type-var]

    bound = (s for stmt in statements(block) if isinstance(stmt, Let) for s, _ in stmt.bindings)
    renamed: dict[Symbol, Symbol] = {
        symbol: replace(symbol, type=kind)
        for symbol in bound
        if (kind := sized(symbol.type)) != symbol.type
    }
    return map_expressions(block, changed)
