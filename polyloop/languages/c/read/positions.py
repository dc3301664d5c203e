"""Where statements stand in the main file, and what their text there allows."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from polyloop.languages.c.read.declarations import Declarations
from polyloop.languages.c.read.directives import Directives
from polyloop.languages.c.read.libclang import Cursor
from polyloop.languages.c.read.openmp import ALONE, NotUnderstood
from polyloop.languages.c.read.pragmas import SCOP
from polyloop.languages.c.read.syntax import LOOPS, outermost_loops
from polyloop.languages.c.read.text import Directive, within
from polyloop.tree.expr import Call
from polyloop.tree.program import GENERATED
from polyloop.tree.stmt import Assign, Block, Evaluate, Origin
from polyloop.tree.threads import Construct
from polyloop.tree.types import Float, Int

_ENDS_IN_BODY = {"FOR_STMT", "WHILE_STMT", "IF_STMT", "SWITCH_STMT", "LABEL_STMT", "UNEXPOSED_STMT"}


class Positions:
    """The statements of an inlined function all stand at its `call`, and have no text."""

    def __init__(self, declarations: Declarations, call: Origin | None) -> None:
        self._unit, self._declarations = declarations.unit, declarations
        self._text, self._macros = self._unit.text, self._unit.macros
        self.call = call
        self.unwritable: list[tuple[int, str]] = []
        """As in `Function`."""
        self._reached = 0
        self._cut_short: set[Cursor] = set()
        """The statements that end inside a macro, which goes on after them."""
        self._constructs: dict[Directive, Construct] = {}

    def is_included(self, node: Cursor) -> bool:
        """Whether it comes from an `#include` inside the function."""
        return not self.call and node.file != self._unit.file

    def origin(self, node: Cursor) -> Origin:
        if self.call:
            return self.call
        if self.is_included(node):
            return self._text.next_include(self._reached)
        self._reached = node.start
        end = self._macros.end(node)
        end = (_needs_semicolon(node) and self._text.past_semicolon(end)) or end
        origin = self._text.origin(node.start, end)
        hints = self._unit.pragmas.lead_from(node.start) if node.kind in LOOPS else None
        return origin if hints is None else replace(origin, lead=node.start - hints)

    def owns_text(self, parent: Cursor | None, at: int, nodes: list[Cursor]) -> bool:
        """Whether the bytes of `nodes[at]` produce nothing else, as those of a macro might."""
        node = nodes[at]
        if self.call or parent is None or parent.start == node.start or parent.file != node.file:
            return False
        end = self._macros.end
        near = [other for other in nodes[max(at - 1, 0) : at + 2] if other.file == node.file]
        is_closed = parent.kind == "COMPOUND_STMT" or parent in self._cut_short
        if (is_closed and end(node) == end(parent)) or (
            near[-1] is not node and end(node) > near[-1].start
        ):
            self._cut_short.add(node)
            return False
        is_apart = near[0] is node or end(near[0]) <= node.start
        return is_apart and (node.kind not in LOOPS or self._has_own_end(node))

    def _has_own_end(self, node: Cursor) -> bool:
        """Whether its last token is written out, or comes from a macro of its own."""
        end = self._macros.end(node)
        last = (use.name for use in self._macros.uses(node.file, node.start, end) if use.end == end)
        is_written = not _needs_semicolon(node) or bool(self._text.past_semicolon(end))
        return is_written or ";" in self._macros.definitions.reached(last)

    def with_whole_text(self, origin: Origin, node: Cursor) -> Origin:
        text = self._text.between(origin.start, origin.end)
        return replace(origin, text=text) if self._is_movable(node) else origin

    def with_text(self, block: Block, node: Cursor) -> Block:
        """A block of one assignment or call gets the text of this expression or declaration."""
        start, end = node.start, self._macros.end(node)
        if value := node.kind == "VAR_DECL" and node.initializer:
            start = node.name_at
            if self._text.words(start, value.start) != [node.name, "="]:
                return block
        match block:
            case (Assign(),) if node.kind != "CALL_EXPR":
                pass
            case (Evaluate(Call(name)),) if node.kind == "CALL_EXPR" and name == node.name:
                pass
            case _:
                return block
        if not self._text.past_semicolon(end) or not self._is_movable(node):
            return block
        origin = replace(block[0].origin, text=self._text.between(start, end) + ";")
        return (replace(block[0], origin=origin),)

    def _is_movable(self, node: Cursor) -> bool:
        """Whether its text means the same in new code, which binds only the variables it reads."""
        if self._macros.is_positional(self._text.words(node.start, self._macros.end(node))):
            return False
        return not any(
            isinstance(symbol.type, Int | Float) or symbol.storage == "local"
            for part in node.descendants()
            for operand in _unevaluated(part)
            for symbol in self._declarations.named_in(operand)
        )

    def is_assertion(self, node: Cursor) -> bool:
        return any(
            u.name == "assert" for u in self._macros.uses(node.file, node.start, node.start + 1)
        )

    def scop_marks(self, node: Cursor) -> list[bool]:
        """For each scop pragma directly before the statement, whether it opens a region."""
        if self.call or self.is_included(node):
            return []
        found = (pragma.words for pragma in self._unit.pragmas.before(node.start))
        return [words == SCOP[0] for words in found if words in SCOP]

    def govern(self, node: Cursor, origin: Origin) -> str | None:
        """Note the constructs on this statement, and tell why its loops cannot be modelled."""
        pragmas = self._unit.pragmas
        if self.call or not (found := pragmas.before(node.start)):
            return None
        for pragma in (pragma for pragma in found if pragma not in self._constructs):
            with suppress(NotUnderstood):
                construct, depth = self._construct(pragma)
                governed = _collapsed(node, depth)
                loops = tuple(loop.start for loop in governed)
                if governed:
                    construct = self._repeatable(construct, pragma, origin, governed[-1])
                if ALONE.isdisjoint(construct.words):
                    self._constructs[pragma] = replace(construct, origin=origin, loops=loops)
        return pragmas.governing(node.start, node.kind in LOOPS)

    def _construct(self, pragma: Directive) -> tuple[Construct, int]:
        construct, depth = self._unit.pragmas.construct(pragma)
        is_on = "_OPENMP" in self._macros.definitions.active
        has_lanes = is_on or ("-fopenmp-simd",) in self._unit.flags.flags
        has_lanes &= "simd" in construct.words
        return replace(construct, at=pragma.start, is_on=is_on, has_lanes=has_lanes), depth

    def _repeatable(
        self, construct: Construct, pragma: Directive, origin: Origin, innermost: Cursor
    ) -> Construct:
        """With its `body`, if that and the pragma are written out, under at most a plain `#if`."""
        text, body = self._text, innermost.children[-1]
        reached, own = self._reached, self.origin(body)
        self._reached = reached
        lead = within(text.directives, origin.start - origin.lead, origin.start)
        is_conditional = len(lead) == 3 and (lead[1], lead[2].name) == (pragma, "endif")
        listed = construct.said("private", "firstprivate", "reduction", "schedule")
        if not (
            (is_conditional or list(lead) == [pragma])
            and not self._macros.is_positional(text.words(own.start, own.end))
            and self._unit.pragmas.is_only_about_pragmas(origin.start, origin.end)
            and self._macros.definitions.names.isdisjoint(listed)
            and self.owns_text(innermost, len(innermost.children) - 1, innermost.children)
            and not within(text.directives, origin.start, body.start - own.lead)
        ):
            return construct
        condition = text.between(lead[0].start, lead[0].end).strip() if is_conditional else ""
        return replace(construct, body=own, condition=condition)

    def constructs(self, function: Origin) -> Iterator[Construct]:
        """Those that govern the statements which were read, and those that stand alone."""
        yield from self._constructs.values()
        for pragma in self._unit.pragmas.matter(function.start, function.end):
            with suppress(NotUnderstood):
                construct, _ = self._construct(pragma)
                if not ALONE.isdisjoint(construct.words):
                    yield replace(construct, origin=self._text.origin(pragma.start, pragma.end))

    def obstacle_in(self, origin: Origin) -> str | None:
        if self._text.is_generated(origin):
            return GENERATED
        start, end, pragmas = origin.start, origin.end, self._unit.pragmas
        if self.call:
            return None
        if setting := self._unit.scopes.over(start, start + 1):
            return setting
        directives = Directives(self._unit, start, end)
        if directives.obstacle:
            return directives.obstacle
        if reason := directives.why_unwritable:
            self.unwritable.append((start, reason))
        inside = pragmas.inside(self._unit.file, start, end)
        for shown in filter(None, map(pragmas.refusal, inside)):
            return f"holds a {shown}, which new code could not keep"
        if not origin.lead and pragmas.hints_from(start) is None:
            return (
                "has a hint that shares an `#if` with other code, or stands before another pragma"
            )
        return None


def _needs_semicolon(node: Cursor) -> bool:
    """Whether one follows what libclang calls the statement's range."""
    while node.kind in _ENDS_IN_BODY and node.children:
        node = node.children[-1]
    return node.kind not in ("COMPOUND_STMT", "NULL_STMT", "DECL_STMT")


def _collapsed(node: Cursor, depth: int) -> list[Cursor]:
    """The outermost loops, down to that depth."""
    loops = outermost_loops(node) if depth else []
    return [
        *loops,
        *(inner for loop in loops for inner in _collapsed(loop.children[-1], depth - 1)),
    ]


def _unevaluated(node: Cursor) -> list[Cursor]:
    """The operand of `sizeof` or `_Alignof`, or that of a `typeof` in a cast."""
    if node.kind == "CXX_UNARY_EXPR":
        return node.children
    return node.children[:-1] if node.kind == "CSTYLE_CAST_EXPR" else []
