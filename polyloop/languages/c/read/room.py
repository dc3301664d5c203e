"""Where new code can stand outside the function that it is for."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import replace
from functools import cached_property

from polyloop.languages.c.read.libclang import Cursor
from polyloop.languages.c.read.text import within
from polyloop.languages.c.read.unit import Unit
from polyloop.tree.program import Function, Room

_INLINE = frozenset({"inline", "__inline", "__inline__"})
_TAGS = {"STRUCT_DECL": "struct", "UNION_DECL": "union", "ENUM_DECL": "enum"}


class Rooms:
    def __init__(self, unit: Unit) -> None:
        self._unit, self._text, self._definitions = unit, unit.text, unit.macros.definitions

    def with_room(self, function: Function, node: Cursor) -> Function:
        first, end = self._first_token(node), function.origin.end
        at = self._above_comments(first)
        around = [(d.start, stop) for d, stop in self._text.branches if d.start < at < stop]
        targets = self._unit.pragmas.on_targets(at)
        since, outside = targets[-1].end if targets else 0, self._outside_conditions(at)
        function = replace(function, prelude=(since, outside) if since <= outside else (at, at))
        if any(stop < end for _, stop in around) or not self._is_like_another(node, first, end):
            return function
        inner = tuple((d.start, stop) for d, stop in self._text.branches if at <= d.start < end)
        words = self._definitions.reached(self._text.words(first, end))
        room = Room(at, self._own(function, node, first, words), inner, "register" in words)
        return replace(function, room=room)

    @cached_property
    def _declared(self) -> list[tuple[int, Cursor]]:
        """What the file itself declares, by where each ends."""
        own = (n for n in self._unit.declared if not n.is_system and n.file == self._unit.file)
        return sorted(((self._unit.macros.end(node), node) for node in own), key=lambda n: n[0])

    def _first_token(self, node: Cursor) -> int:
        """libclang leaves out macros that are empty in this build, and some attributes."""
        text, count = self._text, bisect_right(self._declared, node.start, key=lambda n: n[0])
        at, floor = text.index(node.start), text.index(self._declared[count - 1][0] if count else 0)
        depth = 0
        while at > floor and (depth > 0 or text.spelt[at - 1] not in (";", "{", "}")):
            at -= 1
            depth += (text.spelt[at] == ")") - (text.spelt[at] == "(")
        return text.code[at].start

    def _above_comments(self, at: int) -> int:
        """The start of the line, and of the comments that stand directly above it."""
        comments, source = self._text.comments, self._text.source
        for comment in reversed(comments[: bisect_right(comments, at, key=lambda c: c.start)]):
            gap, margin = source[comment.end : at], comment.start - comment.column + 1
            if gap.strip() or gap.count(b"\n") > 1 or source[margin : comment.start].strip():
                break
            at = comment.start
        return len(source[:at].rstrip(b" \t"))

    def _outside_conditions(self, at: int) -> int:
        while opening := [d.start for d, end in self._text.branches if d.start < at <= end]:
            at = min(opening)
        return at

    def _is_like_another(self, node: Cursor, first: int, end: int) -> bool:
        """Whether a `static` function just before it is compiled as it is, and may be called."""
        unit, text, body = self._unit, self._text, node.children[-1].start
        is_inline = not _INLINE.isdisjoint(self._definitions.reached(text.words(first, body)))
        return not (
            (is_inline and not node.is_internal)
            # A macro may give it another name each time that the file is included.
            or text.words(node.name_at, node.name_at + 1) != [node.name]
            or node.name in unit.attributes.shaped
            or within(text.directives, first, body)
            or any(d.name.startswith("include") for d in within(text.directives, body, end))
            or unit.pragmas.shape_function(first, end)
        )

    def _own(self, function: Function, node: Cursor, first: int, words: set[str]) -> frozenset[str]:
        """What the function declares or defines in any build, and the macros that lead to that."""
        end = function.origin.end
        inside = [n for stop, n in self._declared if first < stop and n.start < end]
        parts = (part for outer in inside for part in (outer, *outer.descendants()))
        declared = [p for p in parts if p.kind.endswith("_DECL") and p.kind != "FIELD_DECL"]
        own = {part.name for part in declared}
        own |= {f"{_TAGS[part.kind]} {part.name}" for part in declared if part.kind in _TAGS}
        head = self._definitions.reached(self._text.words(first, node.children[-1].start))
        own |= head.intersection(symbol.name for symbol in function.globals)
        own |= {name for _, name in function.hidden} - function.callees
        directives = within(self._text.directives, first, end)
        defined = {d.words[1] for d in directives if d.name in ("define", "undef") and d.words[1:]}
        own |= defined
        macros = self._definitions.written.keys() if defined else words & self._definitions.names
        return frozenset(own).union(m for m in macros if self._definitions.reached([m]) & own)
