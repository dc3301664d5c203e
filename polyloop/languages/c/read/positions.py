"""Where statements stand in the main file, and what their text there allows."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

from polyloop.languages.c.read.declarations import Declarations
from polyloop.languages.c.read.libclang import Cursor
from polyloop.languages.c.read.pragmas import SCOP
from polyloop.languages.c.read.syntax import LOOPS
from polyloop.languages.c.read.text import within
from polyloop.languages.c.read.unit import Unit
from polyloop.tree.program import GENERATED
from polyloop.tree.stmt import Assign, Block, Origin
from polyloop.tree.types import Float, Int, Pointer

_ENDS_IN_BODY = {"FOR_STMT", "WHILE_STMT", "IF_STMT", "SWITCH_STMT", "LABEL_STMT", "UNEXPOSED_STMT"}


class Positions:
    """The statements of an inlined function all stand at its `call`, and have no text."""

    def __init__(self, unit: Unit, declarations: Declarations, call: Origin | None = None) -> None:
        self._unit, self._declarations = unit, declarations
        self._text, self._macros = unit.text, unit.macros
        self.call = call
        self._reached = 0

    def at_call(self, call: Origin) -> Positions:
        return Positions(self._unit, self._declarations, call)

    def is_included(self, node: Cursor) -> bool:
        """Whether it comes from an `#include` inside the function."""
        return not self.call and node.file != self._unit.file

    def origin(self, node: Cursor) -> Origin:
        if self.call:
            return self.call
        if self.is_included(node):
            return self._text.next_include(self._reached)
        self._reached = node.start
        end, last = self._macros.end(node), node
        while last.kind in _ENDS_IN_BODY and last.children:
            last = last.children[-1]
        if last.kind not in ("COMPOUND_STMT", "NULL_STMT", "DECL_STMT"):
            end = self._text.past_semicolon(end) or end
        return self._text.origin(node.start, end)

    def owns_text(self, parent: Cursor | None, at: int, nodes: list[Cursor]) -> bool:
        """Whether the bytes of `nodes[at]` produce nothing else, as those of a macro might."""
        node = nodes[at]
        if self.call or parent is None or parent.start == node.start or parent.file != node.file:
            return False
        near = [other for other in nodes[max(at - 1, 0) : at + 2] if other.file == node.file]
        return all(self._macros.end(first) <= second.start for first, second in pairwise(near))

    def with_whole_text(self, origin: Origin, node: Cursor) -> Origin:
        text = self._text.between(origin.start, origin.end)
        return replace(origin, text=text) if self._is_movable(node) else origin

    def with_text(self, block: Block, node: Cursor) -> Block:
        """If the block is one assignment, it gets the text of this expression or declaration."""
        start, end = node.start, self._macros.end(node)
        if value := node.kind == "VAR_DECL" and node.initializer:
            start = node.name_at
            if self._text.words(start, value.start) != [node.name, "="]:
                return block
        if len(block) != 1 or not isinstance(block[0], Assign):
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
            isinstance(symbol.type, Int | Float)
            or (isinstance(symbol.type, Pointer) and symbol.storage == "local")
            for part in node.descendants()
            for operand in _unevaluated(part)
            for symbol in self._declarations.named_in(operand)
        )

    def scop_marks(self, node: Cursor) -> list[bool]:
        """For each scop pragma directly before the statement, whether it opens a region."""
        if self.call or self.is_included(node):
            return []
        found = (pragma.words for pragma in self._unit.pragmas.before(node.start))
        return [words == SCOP[0] for words in found if words in SCOP]

    def pragma_obstacle(self, node: Cursor) -> str | None:
        """Why the loops in this statement must stay as they are."""
        return None if self.call else self._unit.pragmas.governing(node.start, node.kind in LOOPS)

    def obstacle_in(self, origin: Origin) -> str | None:
        if self._text.is_generated(origin):
            return GENERATED
        start, end = origin.start, origin.end
        found = (
            *within(self._text.directives, start, end),
            *self._unit.pragmas.inside(self._unit.file, start, end),
        )
        for directive in sorted(found):
            words = " ".join(directive.words[: 1 + (directive.name == "pragma")])
            return f"holds a `#{words}`, which new code could not keep"
        return None


def _unevaluated(node: Cursor) -> list[Cursor]:
    """The operand of `sizeof` or `_Alignof`, or that of a `typeof` in a cast."""
    if node.kind == "CXX_UNARY_EXPR":
        return node.children
    return node.children[:-1] if node.kind == "CSTYLE_CAST_EXPR" else []
