"""The declarations and macros on which a function's loops rely: those that are not understood, and
those that another build could change."""

from __future__ import annotations

import re
import sys
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from polyloop.languages.c.read.libclang import CType, Cursor
from polyloop.languages.c.read.syntax import first_place
from polyloop.languages.c.read.unit import Unit
from polyloop.tree.stmt import Block, Loop, Scop, blocks

_UNNAMED = re.compile(r"(struct|union|enum) (\w+::)*\((unnamed|anonymous)[^)]*\)")


@dataclass
class Reliance:
    """By offset in the function: the macro `calls` to pin, finished `pins`, and `obstacles`."""

    calls: list[tuple[int, str]] = field(default_factory=list)
    pins: list[tuple[int, str]] = field(default_factory=list)
    obstacles: list[tuple[int, str]] = field(default_factory=list)

    def add(self, other: Reliance, at: int) -> None:
        self.calls += [(at, call) for _, call in other.calls]
        self.pins += [(at, pin) for _, pin in other.pins]
        self.obstacles += [(at, reason) for _, reason in other.obstacles]


def relied_on(
    function: Cursor, body: Block, inlined: Sequence[tuple[int, Cursor]], unit: Unit
) -> Reliance:
    """`inlined` has the offset of each inlined call, with its callee."""
    macros, spans, found = unit.macros, list(_outermost(body)), Reliance()
    for start, end in spans:
        for token in macros.changeable(function.file, start, end, start):
            found.add(_text(function.file, token.start, token.end, start, unit), token.start)
        for mark in unit.attributes.inside(function.file, start, end):
            reason = f"has {mark.shown}, which is not modelled"
            found.obstacles.append((max(mark.at, start), reason))
    for at, callee in inlined:
        found.add(_text(callee.file, callee.start, macros.end(callee), at, unit), at)

    def loop_of(part: Cursor) -> int | None:
        at = bisect_right(spans, (part.start, sys.maxsize))
        is_inside = at and part.start < spans[at - 1][1] and part.file == function.file
        return spans[at - 1][0] if is_inside else None

    names = [(p.start, loop_of(p), p) for p in _names(function)] if spans else []
    names += [(at, at, part) for at, callee in inlined for part in _names(callee)]
    known: dict[Cursor, Reliance] = {}
    for at, loop, part in names:
        if loop is None or not (target := part.referenced):
            continue
        if part.kind == "MEMBER_REF_EXPR":
            found.add(_field(part, target, loop, unit), at)
        elif target.kind != "ENUM_CONSTANT_DECL":
            if target not in known:
                known[target] = _declaration(target, at, unit)
            found.add(known[target], at)
    return found


def _text(file: str | None, start: int, end: int, use: int, unit: Unit) -> Reliance:
    calls, pins = (
        find(file, start, end, use) for find in (unit.macros.to_pin, unit.macros.numbers)
    )
    return Reliance([(use, call) for call in calls], [(use, pin) for pin in pins])


def _declaration(declaration: Cursor, use: int, unit: Unit) -> Reliance:
    """That of the declaration itself, and of the types that it is made from."""
    found, pending, seen = Reliance(), [declaration], {declaration}
    while pending:
        node = pending.pop()
        if node.kind == "FUNCTION_DECL" and node.is_system:
            continue
        if mark := unit.mark_on(node):
            found.obstacles.append((use, f"uses `{node.name}`, which has {mark}"))
        if node.is_system:
            continue
        value = node.initializer if node.kind == "VAR_DECL" else None
        end = value.start if value else unit.macros.end(node)
        found.add(_text(node.file, node.start, end, use, unit), use)
        if node.kind in ("TYPEDEF_DECL", "VAR_DECL", "PARM_DECL") and (
            unit.macros.is_conditional(node, use)
        ):
            found.pins.append((use, _type_pin(node, use, unit)))
        for child in (part for c in node.children if c is not value for part in c.descendants()):
            target = child.referenced if child.kind == "TYPE_REF" else None
            if target and target not in seen:
                seen.add(target)
                pending.append(target)
    return found


def _field(access: Cursor, declaration: Cursor, loop: int, unit: Unit) -> Reliance:
    """A field has a type and a place of its own, which the struct's name does not tell."""
    record = Cursor(declaration.cursor.semantic_parent)
    found = _declaration(record, loop, unit)
    if not unit.macros.is_conditional(record, loop):
        return found
    base, name = access.children[0], record.type.get_canonical().spelling
    root, place = first_place(base) or (None, "")
    if root and _is_visible(root, loop, unit):
        is_pointer = base.type.get_canonical().kind.name == "POINTER"
        name = f"__typeof__({place}{'[0]' * is_pointer})"
    elif _UNNAMED.search(name):
        reason = f"uses the field `{access.name}` of a struct that an `#if` can change"
        found.obstacles.append((loop, reason))
    place = f"(({name} *)0)->{access.name}"
    found.pins.append((loop, _has_type(place, declaration.type.get_canonical())))
    if declaration.cursor.get_field_offsetof():
        # In a union it would overlap the fields before it.
        found.pins.append((loop, f"__builtin_offsetof({name}, {access.name}) > 0"))
    return found


def _is_visible(variable: Cursor, offset: int, unit: Unit) -> bool:
    """Whether a variable that is named after this offset was declared before it."""
    function = Cursor(variable.cursor.semantic_parent)
    if function.kind != "FUNCTION_DECL":
        return True
    return function.file == unit.file and variable.start < offset < unit.macros.end(function)


def _type_pin(declaration: Cursor, use: int, unit: Unit) -> str:
    ctype, name = declaration.type.get_canonical(), declaration.name
    if declaration.kind == "TYPEDEF_DECL":
        return _has_type(f"(*({name} *)0)", ctype, name)
    if declaration.kind == "PARM_DECL" and ctype.kind.name.endswith("ARRAY"):
        # Its type is a pointer, whose qualifiers stand in the first brackets.
        inside = declaration.type.spelling.partition("[")[2].partition("]")[0]
        is_restrict = "restrict" in inside
        rows = _has_type(f"{name}[0]", ctype.element_type, any_qualifiers=True)
        own = _compatible(f"__typeof__({name}) *", f"__typeof__(&{name}[0]) __restrict *")
        return f"{rows} && {own}" if is_restrict else rows
    record = ctype
    while record.kind.name.endswith("ARRAY"):
        record = record.element_type
    # In another build the tag may be that of a union. Its fields have pins of their own.
    is_open = record.kind.name == "RECORD" and unit.macros.is_conditional(
        Cursor(record.get_declaration()), use
    )
    return _has_type(name, ctype, any_tag=is_open)


def _has_type(
    place: str, ctype: CType, name: str = "", any_qualifiers: bool = False, any_tag: bool = False
) -> str:
    """Pointers are compared, since the qualifiers of the types themselves would be ignored."""
    inner, innermost = ctype, place
    while inner.kind.name == "POINTER" or inner.kind.name.endswith("ARRAY"):
        inner = inner.get_pointee() if inner.kind.name == "POINTER" else inner.element_type
        innermost += "[0]"
    spelling = _UNNAMED.sub(f"__typeof__({innermost})", ctype.spelling)
    if any_tag:
        spelling = re.sub(r"\b(struct|union) \w+", f"__typeof__({innermost})", spelling)
    own, read = name or f"__typeof__({place})", f"__typeof__({spelling})"
    return _compatible(
        f"{'const ' * any_qualifiers}{own} *", f"{'const ' * any_qualifiers}{read} *"
    )


def _compatible(first: str, second: str) -> str:
    return f"__builtin_types_compatible_p({first}, {second})"


def _names(function: Cursor) -> Iterator[Cursor]:
    kinds = ("DECL_REF_EXPR", "TYPE_REF", "MEMBER_REF_EXPR")
    return (part for part in function.descendants() if part.kind in kinds)


def _outermost(block: Block) -> Iterator[tuple[int, int]]:
    for stmt in block:
        if isinstance(stmt, Loop | Scop):
            yield stmt.origin.start, stmt.origin.end
        else:
            yield from (span for inner in blocks(stmt) for span in _outermost(inner))
