"""Questions about the form of C's statements and expressions, which libclang leaves open."""

from __future__ import annotations

from collections.abc import Iterator

from polyloop.languages.c.read.libclang import Cursor
from polyloop.languages.c.read.text import Text, within

VARIABLES = ("VAR_DECL", "PARM_DECL")
LOOPS = {"FOR_STMT": "for", "WHILE_STMT": "while", "DO_STMT": "do"}


def is_assignment(node: Cursor) -> bool:
    increments = node.operator in ("=", "x++", "x--", "++x", "--x")
    return increments or node.kind == "COMPOUND_ASSIGNMENT_OPERATOR"


def is_done_once(loop: Cursor) -> bool:
    """Whether it is `do ... while (0)`."""
    test = loop.children[-1]
    return loop.kind == "DO_STMT" and test.kind == "INTEGER_LITERAL" and test.evaluate() == 0


def clauses_of(loop: Cursor, text: Text) -> list[Cursor | None] | None:
    """What a loop does first, its test and its step. None if a macro hides which is which."""
    if loop.kind != "FOR_STMT":
        return [None, loop.children[-1 if loop.kind == "DO_STMT" else 0], None]
    *present, body = loop.children
    if len(present) in (0, 3):
        return [*present] or [None] * 3
    # libclang omits absent clauses, so find the semicolons.
    marks = [t.start for t in within(text.code, loop.start, body.start) if t.word == ";"]
    if len(marks) != 2:
        return None
    clauses: list[Cursor | None] = [None] * 3
    for clause in present:
        clauses[sum(mark < clause.start for mark in marks)] = clause
    return clauses


def outermost_loops(node: Cursor) -> list[Cursor]:
    if node.kind in LOOPS:
        return [node]
    inner = (child for child in node.children if not child.is_expression)
    return [loop for child in inner for loop in outermost_loops(child)]


def never_returns(node: Cursor) -> bool:
    """Whether it is a call that does not return, or a block of expressions that ends in one."""
    if node.kind == "COMPOUND_STMT" and node.children:
        *first, last = node.children
        parts = (part for child in first for part in child.descendants())
        return never_returns(last) and not any(part.kind.endswith("_STMT") for part in parts)
    if (callee := node.callee) is None:
        return False
    own = (word for c in callee.children if c.kind.endswith("ATTR") for word in c.words[:1])
    return "noreturn" in callee.type.get_canonical().spelling or any("oreturn" in w for w in own)


def is_plain_case(node: Cursor) -> bool:
    return node.kind == "DEFAULT_STMT" or (node.kind == "CASE_STMT" and len(node.children) == 2)


def has_misplaced_case(part: Cursor) -> bool:
    while is_plain_case(part):
        part = part.children[-1]
    pending = [part]
    while pending:
        node = pending.pop()
        if node.kind in ("CASE_STMT", "DEFAULT_STMT"):
            return True
        if node.kind != "SWITCH_STMT" and not node.is_expression:
            pending += node.children
    return False


def variables_at(place: Cursor) -> list[Cursor]:
    """The variables that an lvalue could be, or be a field of."""
    inner = place.stripped()
    while inner.kind == "MEMBER_REF_EXPR":
        if inner.children[0].type_kind == "POINTER":
            return []
        inner = inner.children[0].stripped()
    if inner.kind == "ARRAY_SUBSCRIPT_EXPR" or inner.operator == "*":
        return []
    return [target for target in inner.named if target.kind in VARIABLES]


def assigned_in(node: Cursor) -> list[Cursor]:
    return [v for p in node.descendants() if is_assignment(p) for v in variables_at(p.children[0])]


def declared_in(scope: Cursor) -> Iterator[Cursor]:
    """The declarations directly in a function's head, a block or the head of a loop."""
    for child in scope.children:
        if child.kind.endswith("_DECL"):
            yield child
        if child.kind in ("DECL_STMT", "ENUM_DECL", "LABEL_STMT", "CASE_STMT", "DEFAULT_STMT"):
            yield from declared_in(child)


def address_taken(node: Cursor) -> list[Cursor]:
    """The variables whose address this expression takes. Assembly may take any operand's."""
    if node.kind == "ASM_STMT":
        return [variable for operand in node.children for variable in variables_at(operand)]
    is_address = node.kind == "UNARY_OPERATOR" and node.operator == "&"
    return variables_at(node.children[0]) if is_address else []


def first_place(node: Cursor) -> tuple[Cursor, str] | None:
    """The variable or type that a place starts from, and the place with all subscripts zero."""
    node = node.stripped()
    if node.kind in ("DECL_REF_EXPR", "TYPE_REF"):
        return (node.referenced, node.name) if node.referenced else None
    if node.kind not in ("MEMBER_REF_EXPR", "ARRAY_SUBSCRIPT_EXPR") and (
        node.kind != "UNARY_OPERATOR" or node.operator != "*"
    ):
        return None
    base = node.children[0]
    step = "[0]" * (base.type_kind != "RECORD")
    step += f".{node.name}" * (node.kind == "MEMBER_REF_EXPR")
    found = first_place(base)
    return found and (found[0], found[1] + step)


def parameters_of(function: Cursor) -> list[Cursor]:
    return [child for child in function.children if child.kind == "PARM_DECL"]
