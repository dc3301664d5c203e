"""A guarded kernel as a function of its own.

The old loop then keeps its registers, and the kernel's parameters can be `noalias`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from polyloop.languages.llvm.emit.regions import Region
from polyloop.languages.llvm.text.binding import BLOCK_PREFIX, ExitEdge, Foreign
from polyloop.languages.llvm.text.code import BasicBlock, Instruction, Namer, Routine, jump
from polyloop.languages.llvm.text.layout import spelling_of
from polyloop.languages.llvm.text.module import Module
from polyloop.languages.llvm.text.promises import without_attachments
from polyloop.languages.llvm.text.spans import HELPER_PREFIX
from polyloop.tree import kernel as tree
from polyloop.tree.expr import AddressOf, Cast, Expr, Symbol, Var, rewrite, substitute, walk
from polyloop.tree.stmt import (
    Assign,
    Block,
    If,
    Label,
    Let,
    Original,
    Stmt,
    all_expressions,
    map_expressions,
    mentioned,
    statements,
)
from polyloop.tree.types import ULONG, VOID, ArrayOf, Float, Int, Pointer

KERNEL = f"{HELPER_PREFIX}kernel"
"""The name of each such function starts with this."""

# How code is generated. The others tell of the one function, and its calls.
_SHARED = re.compile(
    r'"(?!instrument-|alloc-|modular-).*|nounwind|uwtable|mustprogress|opt(size|none)|minsize'
    r"|null_pointer_is_valid|noredzone|noimplicitfloat|ssp\w*|\w*sanitiz\w*|s\w+stack|vscale_range"
)


class Outlined(NamedTuple):
    """The `block` for the one `region` of a new function."""

    region: Region
    block: Block


def kernels_of(module: Module, routine: Routine) -> list[Routine]:
    called = dict.fromkeys(i.callee or "" for i in routine.instructions() if i.calls(KERNEL))
    return [module.defined[name] for name in called if name in module.defined]


def outlined(region: Region, block: Block, number: int) -> tuple[Block, Outlined | None]:
    """The block with a call in its kernel's place, if it is guarded and can be moved."""
    site, code = region.site, list(statements(block))
    kernel = next((stmt for stmt in code if isinstance(stmt, tree.Kernel)), None)
    if not (
        kernel and any(isinstance(stmt, Original) for stmt in code) and _is_movable(region, kernel)
    ):
        return block, None
    stem = f"{KERNEL}.{re.sub(r'[^A-Za-z0-9_]', '_', site.routine.name)}"
    name = f"{stem}.{number + sum(known.startswith(KERNEL) for known in site.module.symbols)}"
    shared = {symbol: at for symbol, at in site.addresses.items() if at[0] == "@"}
    moved, again = _with_addresses_apart(replace(kernel, outcome=None))
    used = mentioned([kernel, moved])  # A pointer that only the guard tests is still in a `sizeof`.
    caller = tree.Caller(
        lambda part: isinstance(part, Var) and part.symbol in shared, site.addresses, used
    )
    calling, routine = tree.closed(moved, name, caller)
    calling = _with_copies(calling, set(used) - site.addresses.keys())
    own = Outlined(_region_for(region, routine, shared), routine.body)
    return _with(block, kernel, (Let(again, calling),)), own


def _with_addresses_apart(
    kernel: tree.Kernel,
) -> tuple[tree.Kernel, tuple[tuple[Symbol, Expr], ...]]:
    """The guard gets each pointer again, in the variables that are given.

    It freezes addresses, and LLVM would use a frozen pointer in place of the `noalias` one.
    """
    if len(kernel.body) != 1 or not isinstance(first := kernel.body[0], Let):
        return kernel, ()
    again, own = dict[Expr, Symbol](), dict(first.bindings)

    def rule(part: Expr) -> Expr | None:
        match part:
            case Cast(Var(s) | AddressOf(Var(s)) as pointer, kind) if (
                kind == ULONG and s not in own
            ):
                if isinstance(pointer.type, Pointer | ArrayOf):
                    second = again.setdefault(pointer, Symbol(f"{s.name}.again", Pointer(VOID)))
                    return Cast(Var(second), kind)
        return None

    bindings = tuple((symbol, value and rewrite(value, rule)) for symbol, value in first.bindings)
    kernel = replace(kernel, body=(replace(first, bindings=bindings),))
    return kernel, tuple((symbol, pointer) for pointer, symbol in again.items())


def _is_movable(region: Region, kernel: tree.Kernel) -> bool:
    """Variable arguments belong to their function, and a struct in a register has no address."""
    parts = (part for expr in all_expressions([kernel]) for part in walk(expr))
    if any(isinstance(part, Foreign) and part.template.calls("llvm.va_") for part in parts):
        return False
    bound = {s for stmt in statements([kernel]) if isinstance(stmt, Let) for s, _ in stmt.bindings}
    given = (s for s in mentioned([kernel]) if s not in bound and s not in region.site.addresses)
    return all(isinstance(symbol.type, Int | Float | Pointer | ArrayOf) for symbol in given)


def _with_copies(calling: Block, in_registers: set[Symbol]) -> Block:
    """A variable in a register has no address, so the call gets that of a copy."""
    parts = (part for expr in all_expressions(calling) for part in walk(expr))
    places = (part.place for part in parts if isinstance(part, AddressOf))
    held = (p.symbol for p in places if isinstance(p, Var) and p.symbol in in_registers)
    copies = {symbol: Var(Symbol(symbol.name, symbol.type)) for symbol in held}
    body = map_expressions(calling, lambda expr: substitute(expr, copies))
    body += tuple(Assign(Var(symbol), copy) for symbol, copy in copies.items())
    return (Let(tuple((copy.symbol, Var(symbol)) for symbol, copy in copies.items()), body),)


def _with(block: Block, old: Stmt, new: Block) -> Block:
    def changed(stmt: Stmt) -> Iterator[Stmt]:
        match stmt:
            case _ if stmt is old:
                yield from new
            case If(_, then, otherwise):
                yield replace(
                    stmt, then=_with(then, old, new), otherwise=_with(otherwise, old, new)
                )
            case Let(_, body):
                yield replace(stmt, body=_with(body, old, new))
            case _:
                yield stmt

    return tuple(part for stmt in block for part in changed(stmt))


def _region_for(region: Region, routine: tree.Routine, shared: dict[Symbol, str]) -> Region:
    """That of an empty function at the module's end, with the old loop's instructions."""
    site, namer = region.site, Namer(region.site.routine)
    names = {own.symbol: namer.fresh(f"%{own.symbol.name}.in") for own in routine.parameters}

    def declared(own: tree.Parameter) -> str:
        """The caller has frozen the integers that it was given."""
        is_frozen = isinstance(own.type, Int) and own.symbol in site.entering
        promise = " noalias" if own.is_apart else " noundef" if is_frozen else ""
        return f"{spelling_of(own.type)}{promise} {names[own.symbol]}"

    parameters = ", ".join(map(declared, routine.parameters))
    attributes = site.module.function_attributes(site.routine.name)
    kept = (text for name, text in attributes.items() if _SHARED.fullmatch(name))
    header = " ".join([f"define internal void @{routine.name}({parameters}) noinline", *kept])
    start, old, end = (BLOCK_PREFIX + role for role in ("kernel", "unused", "return"))
    code = {start: jump(old), old: jump(end), end: Instruction(None, "ret", "ret void")}
    blocks = {name: BasicBlock((), (last,)) for name, last in code.items()}
    at = len(site.module.lines)
    after, arrays = (
        Label("the end"),
        {s: n for s, n in names.items() if isinstance(s.type, ArrayOf)},
    )
    own = replace(
        site,
        routine=Routine(header, blocks, range(at, at), site.routine.reserved),
        header=old,
        entering={symbol: name for symbol, name in names.items() if symbol not in arrays},
        addresses=shared | arrays,
        exits={after: ExitEdge(end, {}, {})},
    )
    return Region(own, region.instructions, after)


def with_own_scope(module: Module, kernel: Routine, added: int) -> tuple[Routine, list[str]]:
    """With locations of its own, and their nodes. Other kernels have `added` so many."""
    taken = (int(key[1:]) for key in module.metadata if key[1].isdigit())
    number = max(taken, default=0) + 1 + added
    debug, scope, nodes = module.debug, f"!{number}", dict[str, str]()

    def outermost(instruction: Instruction) -> Mapping[str, str]:
        location = debug.node(instruction.node("!dbg"))
        while "inlinedAt" in location:
            location = debug.node(location["inlinedAt"])
        return location

    def moved(instruction: Instruction) -> list[Instruction]:
        if not (location := outermost(instruction)):
            return [instruction]
        line, column = location.get("line", 0), location.get("column", 0)
        text = f"!DILocation(line: {line}, column: {column}, scope: {scope})"
        own = nodes.setdefault(text, f"!{number + 1 + len(nodes)}")
        rest = without_attachments(instruction, "!dbg").attachments
        return [replace(instruction, attachments=(f"!dbg {own}", *rest))]

    caller = next(filter(None, map(outermost, kernel.instructions())), None)
    if caller is None:
        return kernel, []
    while caller[""] != "Subprogram":
        caller = debug.node(caller["scope"])
    fields = (f"{key}: {caller[key]}" for key in ("file", "line", "type", "unit") if key in caller)
    flags = "flags: DIFlagArtificial, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition"
    own = f'{scope} = distinct !DISubprogram(name: "{kernel.name}", {", ".join(fields)}, {flags})'
    kernel = replace(kernel.rewritten(moved), header=f"{kernel.header} !dbg {scope}")
    return kernel, [own, *(f"{name} = {text}" for text, name in nodes.items())]
