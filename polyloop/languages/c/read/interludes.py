"""The statements between two loops, where the first loop could as well run after them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

from polyloop.languages.c.read.allocations import allocates, telling_uses
from polyloop.languages.c.read.libclang import Cursor
from polyloop.languages.c.read.syntax import LOOPS, is_assignment, never_returns
from polyloop.languages.c.read.text import is_identifier, within
from polyloop.languages.c.read.unit import Unit
from polyloop.tree.program import Interlude

_STATEMENTS = {"DECL_STMT", "NULL_STMT", "COMPOUND_STMT", "IF_STMT", "RETURN_STMT"}
_LOADS = {"ARRAY_SUBSCRIPT_EXPR", "MEMBER_REF_EXPR"}


def interludes(node: Cursor, unit: Unit) -> Iterator[Interlude]:
    """Those in a block and in its branches, outside all loops."""
    children = node.children if node.kind in ("COMPOUND_STMT", "IF_STMT") else []
    loops = [at for at, child in enumerate(children) if child.kind in LOOPS]
    for first, second in pairwise(loops) if node.kind == "COMPOUND_STMT" else ():
        own = children[first : second + 1]
        if own[2:] and all(part.file == unit.file for part in own):
            yield from filter(None, [_interlude(own[0], own[1:-1], own[-1], unit)])
    yield from (found for child in children for found in interludes(child, unit))


def _interlude(
    first: Cursor, nodes: Sequence[Cursor], second: Cursor, unit: Unit
) -> Interlude | None:
    macros, text = unit.macros, unit.text
    start, end = nodes[0].start, second.start
    if within(text.directives, first.start, end) or unit.pragmas.inside(
        unit.file, first.start, end
    ):
        return None
    if macros.is_positional(text.words(first.start, start)) or macros.end(first) > start:
        return None
    for token in macros.changeable(unit.file, start, end, start):
        if any(
            map(is_identifier, macros.definitions.reached([token.word]) - macros.definitions.names)
        ):
            return None
    if any(unit.attributes.inside(unit.file, start, end)):
        return None
    parts = [part for node in nodes for part in node.descendants()]
    stays = [part for node in nodes for part in _on_the_way(node)]
    if any(p.kind.endswith("_STMT") and p.kind not in _STATEMENTS for p in parts):
        return None
    if not all(_is_harmless(part, unit) for part in stays):
        return None
    named = [part.referenced for part in parts if part.kind == "DECL_REF_EXPR" and part.referenced]
    leaves = any(map(_leaves, parts))
    loads = any(p.kind in _LOADS or (p.kind, p.operator) == ("UNARY_OPERATOR", "*") for p in stays)
    return Interlude(
        first.start,
        second.start,
        names=frozenset(macros.definitions.reached(text.words(start, end))),
        sets=frozenset(
            [part.name for part in stays if part.kind == "VAR_DECL"]
            + [part.children[0].stripped().name for part in stays if is_assignment(part)]
        ),
        shows=frozenset(use.name for node in nodes for use in telling_uses(node, unit)),
        looks=leaves or loads or any(own.kind == "VAR_DECL" and own.lives_forever for own in named),
        leaves=leaves,
    )


def _leaves(node: Cursor) -> bool:
    """Whether the function ends before this statement does."""
    last = node.children[-1] if node.kind == "COMPOUND_STMT" and node.children else node
    return last.kind == "RETURN_STMT" or never_returns(last)


def _on_the_way(node: Cursor) -> Iterator[Cursor]:
    """The parts that may run on the way to the next loop. Only sizes of types are computed."""
    is_sized = node.kind == "CXX_UNARY_EXPR" and node.evaluate() is not None
    if not (_leaves(node) or is_sized):
        yield node
        yield from (part for child in node.children for part in _on_the_way(child))


def _is_harmless(part: Cursor, unit: Unit) -> bool:
    """Whether it changes nothing but the function's own variables, and the heap's free list."""
    if part.kind.endswith("_DECL"):
        is_own = part.kind == "VAR_DECL" and not part.lives_forever
        return is_own and not part.type.get_canonical().is_volatile_qualified()
    if not part.is_expression:
        return True
    if part.kind == "CALL_EXPR":
        return allocates(part, unit)
    if is_assignment(part):
        target = part.children[0].stripped()
        return bool(
            target.kind == "DECL_REF_EXPR"
            and target.referenced
            and not target.referenced.lives_forever
        )
    is_known = part.kind != "UNEXPOSED_EXPR" or part.is_implicit
    return is_known and not part.type.get_canonical().is_volatile_qualified()
