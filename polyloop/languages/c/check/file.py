"""A new file, parsed again with the user's flags and held against the old one."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

from polyloop.errors import Internal, contained
from polyloop.languages.c.check.expressions import Expressions
from polyloop.languages.c.check.names import Differs, Names
from polyloop.languages.c.check.statements import Statements, flattened
from polyloop.languages.c.emit.splice import Printed
from polyloop.languages.c.read.flags import parse_flags
from polyloop.languages.c.read.libclang import Cursor, Parsed
from polyloop.languages.c.read.text import words_of
from polyloop.languages.language import Misprinted
from polyloop.tree.program import Program


def read_back(program: Program, source: bytes, printed: Sequence[Printed]) -> None:
    """Raise `Misprinted` unless each new nest is as meant, and all else as it was."""
    if printed:
        check = _Check(program, source, printed)
        try:
            with contained():
                check.file()
        except Internal as fault:
            raise Misprinted(fault.message, check.latest.region) from fault


def _spelt(source: bytes) -> str:
    return " ".join(words_of(source.decode(errors="surrogateescape")))


def _sort(declaration: Cursor) -> tuple[str, str, bool]:
    return declaration.kind, declaration.name, declaration.is_local


class _Check:
    """`latest` is the nest that gets the blame: the last one that the check has come to."""

    def __init__(self, program: Program, source: bytes, printed: Sequence[Printed]) -> None:
        self._program, self._source, self._printed = program, source, printed
        self._waiting = {own.start: own for own in printed}
        self._nests: list[tuple[list[Cursor], Cursor]] = []
        self._defined: set[str] = set()
        self._partners: dict[Cursor, Cursor] = {}
        self.latest = printed[0]

    def file(self) -> None:
        path, flags = self._program.path, parse_flags(self._program.flags).for_reading
        new = Parsed(path, self._source, flags, "code")
        for place, message in new.errors():
            self._blame(place.offset if place.file == new.file else len(self._source))
            raise Internal(f"{message} in `{self._line(place.offset)}`")
        self._bytes()
        old = Parsed(path, self._program.source, flags, "code")
        before, after = ([node for node in own.nodes if not node.is_system] for own in (old, new))
        self._defined = {node.name for node in after if node.definition is node.referenced}
        if len(before) != len(after):
            raise Internal("the file declares other things")
        try:
            for first, second in zip(before, after, strict=True):
                if first.pretty != second.pretty:
                    self._same(first, second)
                while self._nests:
                    self._nest(*self._nests.pop(0))
        except Differs as differs:
            self._blame(differs.node.start)
            raise Internal(f"{differs} in `{self._line(differs.node.start)}`") from differs
        for self.latest in self._waiting.values():  # noqa: B020
            raise Internal("it is not a statement of its function")

    def _blame(self, offset: int) -> None:
        self.latest = next((p for p in reversed(self._printed) if p.start <= offset), self.latest)

    def _line(self, offset: int) -> str:
        start = self._source.rfind(b"\n", 0, offset) + 1
        line = self._source[start:].partition(b"\n")[0]
        return line.decode(errors="replace").strip()[:120]

    def _bytes(self) -> None:
        old, at, new_at = self._program.source, 0, 0
        for self.latest in self._printed:  # noqa: B020
            origin = self.latest.region.origin
            if old[at : origin.start - origin.lead] != self._source[new_at : self.latest.start]:
                raise Internal("the bytes before it changed")
            at, new_at = origin.end, self.latest.end
        if old[at:] != self._source[new_at:]:
            raise Internal("the bytes after it changed")
        self.latest = self._printed[0]

    def _moved(self, offset: int) -> int | None:
        shift = 0
        for own in (own for own in self._printed if own.region.origin.start <= offset):
            if offset < own.region.origin.end:
                return None
            shift = own.end - own.region.origin.end
        return offset + shift

    def _same(self, old: Cursor, new: Cursor) -> None:
        """Code that was not rewritten has the same form, types and bindings."""
        pending = [(old, new)]
        while pending:
            old, new = pending.pop()
            if (old.kind, old.operator) != (new.kind, new.operator):
                raise Differs("the user's code has another form", new)
            if old.kind in ("VAR_DECL", "PARM_DECL") and old.referenced and new.referenced:
                self._partners[old.referenced] = new.referenced
                if old.type.get_size() != new.type.get_size():
                    raise Differs(f"`{new.name}` has another type", new)
            elif old.kind == "DECL_REF_EXPR" and old.referenced and new.referenced:
                partner = self._partners.get(old.referenced)
                is_alike = _sort(old.referenced) == _sort(new.referenced)
                if not (new.referenced is partner if partner else is_alike):
                    raise Differs(f"`{new.name}` is bound to another declaration", new)
            pending += reversed(self._paired(old, new))

    def _paired(self, old: Cursor, new: Cursor) -> list[tuple[Cursor, Cursor]]:
        """Their children. A new nest stands for all those in the old one's range."""
        pairs, left = [], deque(old.children)
        for node in new.children:
            if node.kind == "COMPOUND_STMT" and node.start in self._waiting and left:
                end, inside = self._waiting[node.start].region.origin.end, []
                while left and left[0].file == old.file and left[0].start < end:
                    inside.append(left.popleft())
                self._nests.append((inside, node))
            elif left:
                pairs.append((left.popleft(), node))
            else:
                raise Differs("the user's code has another form", node)
        if left:
            raise Differs("a part of the user's code is gone", new)
        return pairs

    def _nest(self, old: list[Cursor], node: Cursor) -> None:
        self.latest = own = self._waiting.pop(node.start)
        if node.end != own.end:
            raise Differs("its braces do not match", node)

        def original(left: deque[Cursor]) -> None:
            origin = own.region.origin
            text = _spelt(self._program.source[origin.start : origin.end])
            if text not in _spelt(self._source[own.start : own.end]):
                raise Differs("the nest as it was has another text", left[0])
            for stmt in flattened(old):
                self._same(stmt, left.popleft())

        start = own.region.origin.start
        function = next(f for f in self._program.functions if start < f.origin.end)
        names = Names(node.file, range(own.start, own.end), self._moved, self._defined)
        expressions = Expressions(self._source, names, function.rules.wraps)
        Statements(self._source, own.region, function.result, names, expressions, original).block(
            own.code, node
        )
