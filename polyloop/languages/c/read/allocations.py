"""Memory from `malloc` and `calloc` that a function keeps in a variable of its own."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from polyloop.languages.c.read.blockwise import divided
from polyloop.languages.c.read.expressions import ExpressionReader, Unsupported
from polyloop.languages.c.read.initializers import zeroed
from polyloop.languages.c.read.libclang import Cursor
from polyloop.languages.c.read.syntax import is_assignment, variables_at
from polyloop.languages.c.read.unit import Unit
from polyloop.tree.expr import Binary, Symbol, Var
from polyloop.tree.stmt import Declare
from polyloop.tree.types import ULONG, ArrayOf, Float, Int, Pointer, Record, scalar_bytes

_ARGUMENTS = {"malloc": 1, "calloc": 2, "aligned_alloc": 2}
_TESTS = {"!", "==", "!=", "&&", "||"}
# The values of their parts go no further than their own. That of a statement may end a `({ ... })`.
_PASSING = {
    "PAREN_EXPR", "CSTYLE_CAST_EXPR", "StmtExpr", "COMPOUND_STMT", "LABEL_STMT", "CASE_STMT",
    "DEFAULT_STMT", "IF_STMT", "SWITCH_STMT", "FOR_STMT", "WHILE_STMT", "DO_STMT",
}  # fmt: skip


def _bare(node: Cursor) -> Cursor:
    while (node := node.stripped()).kind == "CSTYLE_CAST_EXPR":
        node = node.children[-1]
    return node


def _library_call(node: Cursor, unit: Unit) -> str | None:
    """The name of the function that it calls in every build, if that is not the user's."""
    call = _bare(node)
    if not (callee := call.callee) or callee.definition:
        return None
    can_change = any(unit.macros.changeable(call.file, call.start, call.start + 1, -1))
    return None if can_change or not unit.flags.has_builtin(callee.name) else callee.name


def _stores(node: Cursor) -> Iterator[tuple[Cursor, Cursor | None]]:
    """The variables that it sets, each with its new value where that is written out."""
    for part in node.descendants():
        if part.kind == "VAR_DECL" and part.initializer:
            yield part, part.initializer
        elif is_assignment(part):
            value = part.children[1] if part.operator == "=" else None
            yield from ((variable, value) for variable in variables_at(part.children[0]))


def allocates(value: Cursor | None, unit: Unit) -> bool:
    count = value and _ARGUMENTS.get(_library_call(value, unit) or "")
    return bool(value and count and len(_bare(value).children) == count + 1)


def fresh_pointers(function: Cursor, unit: Unit) -> list[Cursor]:
    """The local pointers that are only ever given new memory, or none."""
    found: dict[Cursor, list[bool]] = defaultdict(list)
    for variable, value in _stores(function) if _ARGUMENTS.keys() & unit.words else ():
        if not value or _bare(value).kind != "INTEGER_LITERAL" or _bare(value).evaluate():
            found[variable].append(allocates(value, unit))
    local = (v for v in found if v.kind == "VAR_DECL" and not v.lives_forever)
    return [v for v in local if all(found[v]) and v.type_kind == "POINTER"]


def confined(function: Cursor, fresh: Sequence[Cursor], unit: Unit) -> dict[Cursor, list[int]]:
    """For its own arrays and those pointers, the offsets of the uses that could reach a cell."""
    local = (p for p in function.descendants() if p.kind == "VAR_DECL" and not p.lives_forever)
    # An attribute such as `cleanup` may hand out the address.
    plain = (v for v in local if not any(unit.attributes.on(v)))
    arrays = (v for v in plain if v.type_kind.endswith("ARRAY"))
    found: dict[Cursor, list[int]] = {variable: [] for variable in (*fresh, *arrays)}
    for use in telling_uses(function.children[-1], unit) if found else ():
        if use.referenced in found:
            found[use.referenced].append(use.start)
    return {variable: offsets for variable, offsets in found.items() if offsets}


def telling_uses(body: Cursor, unit: Unit) -> Iterator[Cursor]:
    """The uses of names, but for those whose value is surely dropped, tested, sized or freed."""
    pending = [(body, False)]
    while pending:
        node, is_seen = pending.pop()
        if node.kind == "DECL_REF_EXPR":
            yield from [node] if is_seen else []
        elif not (freed(node, unit) or _is_only_sized(node)):
            pending += (
                (child, _is_seen(node, at, is_seen)) for at, child in enumerate(node.children)
            )


def _is_seen(node: Cursor, at: int, is_seen: bool) -> bool:
    """Whether an operand's value may be kept or followed, given whether the node's own is."""
    if node.operator in _TESTS or (node.operator == "," and not at):
        return False
    is_target = node.operator == "=" and not at
    is_passed_on = is_target or node.operator == "," or node.is_implicit or node.kind in _PASSING
    return is_seen or not is_passed_on


def _is_only_sized(node: Cursor) -> bool:
    """Whether it is a `sizeof` that reads no cell. That of a variable length runs its operand."""
    if node.kind != "CXX_UNARY_EXPR":
        return False
    parts = (part for child in node.children for part in child.descendants())
    cells = (p for p in parts if p.kind in ("ARRAY_SUBSCRIPT_EXPR", "UNARY_OPERATOR"))
    return node.evaluate() is not None or (
        all(cell.type_kind.endswith("ARRAY") for cell in cells)
        and not any(part.kind == "CALL_EXPR" or is_assignment(part) for part in node.descendants())
    )


def freed(statement: Cursor, unit: Unit) -> Cursor | None:
    """The variable that the statement passes to `free`."""
    if statement.kind != "CALL_EXPR" or _library_call(statement, unit) != "free":
        return None
    argument = _bare(statement.children[-1])
    return argument.referenced if argument.kind == "DECL_REF_EXPR" else None


def short_lived(nodes: Sequence[Cursor], unit: Unit) -> dict[Cursor, Cursor]:
    """The variables that one of the statements allocates and a later one frees, with the calls."""
    found = {}
    for at, variable in ((at, v) for at, node in enumerate(nodes) if (v := freed(node, unit))):
        stores = [(node, value) for node in nodes for v, value in _stores(node) if v == variable]
        if len(stores) == 1 and not variable.lives_forever:
            node, value = stores[0]
            is_plain = node.kind == "DECL_STMT" or (
                node.operator == "=" and node.children[1] is value
            )
            if value and is_plain and node in nodes[:at] and allocates(value, unit):
                found[variable] = value
    return found


def allocate(pointer: Var, value: Cursor, expressions: ExpressionReader) -> None:
    """Hoist the declaration of an array in the call's place. That allocation never fails."""
    call, origin = _bare(value), expressions.origin
    sizes = [expressions.value(node) for node in call.children[1:]]
    kind = pointer.type.target if isinstance(pointer.type, Pointer) else None
    if not isinstance(kind, Int | Float | Record):
        raise Unsupported("allocates rows or pointers")
    size = Binary("*", sizes[0], sizes[1], ULONG, True) if call.name == "calloc" else sizes[-1]
    block = Symbol(pointer.symbol.name, ArrayOf(kind, divided(size, scalar_bytes(kind))))
    expressions.hoist(
        Declare(block, origin), *(zeroed(Var(block), origin) if call.name == "calloc" else ())
    )
    expressions.assign(pointer, Var(block))
