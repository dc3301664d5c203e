"""A new file, parsed again with the user's flags and held against the old one."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence

from polyloop.errors import Internal, contained
from polyloop.languages.c.check.expressions import Expressions
from polyloop.languages.c.check.names import Differs, Names
from polyloop.languages.c.check.statements import Statements, flattened
from polyloop.languages.c.emit.splice import Piece
from polyloop.languages.c.read.flags import parse_flags
from polyloop.languages.c.read.libclang import Cursor, Parsed
from polyloop.languages.language import Misprinted
from polyloop.tree.join import Deferred
from polyloop.tree.kernel import Routine
from polyloop.tree.program import KERNEL, Function, Program
from polyloop.tree.slices import OriginalBody
from polyloop.tree.stmt import Original
from polyloop.tree.types import Type


def read_back(program: Program, source: bytes, pieces: Sequence[Piece]) -> None:
    """Raise `Misprinted` unless each new nest is as meant, and all else as it was."""
    if pieces:
        check = _Check(program, source, pieces)
        try:
            with contained():
                check.file()
        except Internal as fault:
            raise Misprinted(fault.message, check.latest.region) from fault


def _sort(declaration: Cursor) -> tuple[str, str, bool]:
    return declaration.kind, declaration.name, declaration.is_local


class _Check:
    """`latest` is the piece that gets the blame: the last one that the check has come to."""

    def __init__(self, program: Program, source: bytes, pieces: Sequence[Piece]) -> None:
        self._program, self._source = program, source
        self._pieces: dict[range, Piece] = {}
        shift = 0
        for piece in pieces:
            start, shift = piece.old.start + shift, shift + len(piece.text) - len(piece.old)
            self._pieces[range(start, start + len(piece.text))] = piece
        self._waiting = {span.start: span for span, piece in self._pieces.items() if piece.old}
        self._nests: list[tuple[list[Cursor], Cursor]] = []
        self._kept: dict[int, list[Cursor]] = {}
        """The statements of each nest as it was, by where they started."""
        self._defined: set[str] = set()
        self._partners: dict[Cursor, Cursor] = {}
        self.latest = pieces[0]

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
        try:
            after = self._without_kernels(after)
            if len(before) != len(after):
                raise Internal("the file declares other things")
            for first, second in zip(before, after, strict=True):
                if first.pretty != second.pretty:
                    self._same(first, second)
                while self._nests:
                    self._nest(*self._nests.pop(0))
        except Differs as differs:
            self._blame(differs.node.start)
            raise Internal(f"{differs} in `{self._line(differs.node.start)}`") from differs
        for span in self._waiting.values():
            self.latest = self._pieces[span]
            raise Internal("it is not a statement of its function")

    def _without_kernels(self, declarations: list[Cursor]) -> list[Cursor]:
        """Those that are left once each kernel has been checked."""
        named = {node.name: node for node in declarations if node.name.startswith(KERNEL)}
        kernels = set()
        for span, piece in self._pieces.items():
            if isinstance(piece.code, Routine):
                self.latest, node = piece, named.get(piece.code.name)
                if not (node and node.is_internal and node.start in span and node.end in span):
                    raise Internal("its kernel is not a function of its own")
                self._statements(span, node, piece.code.result).routine(piece.code, node)
                kernels.add(node.name)
        return [node for node in declarations if node.name not in kernels]

    def _blame(self, offset: int) -> None:
        earlier = (piece for span, piece in reversed(self._pieces.items()) if span.start <= offset)
        self.latest = next(earlier, self.latest)

    def _line(self, offset: int) -> str:
        start = self._source.rfind(b"\n", 0, offset) + 1
        line = self._source[start:].partition(b"\n")[0]
        return line.decode(errors="replace").strip()[:120]

    def _bytes(self) -> None:
        old, at, new_at = self._program.source, 0, 0
        for span, self.latest in self._pieces.items():  # noqa: B020
            if old[at : self.latest.old.start] != self._source[new_at : span.start]:
                raise Internal("the bytes before it changed")
            at, new_at = self.latest.old.stop, span.stop
            if old[self.latest.old.start : at] not in self._source[span.start : new_at]:
                raise Internal("the nest as it was has another text")
        if old[at:] != self._source[new_at:]:
            raise Internal("the bytes after it changed")

    def _moved(self, offset: int) -> int | None:
        shift = 0
        for span, piece in self._pieces.items():
            if offset in piece.old:
                return None
            shift = span.stop - piece.old.stop if piece.old.start <= offset else shift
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
                end, inside = self._pieces[self._waiting[node.start]].old.stop, []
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
        span = self._waiting.pop(node.start)
        self.latest = piece = self._pieces[span]
        self._kept[piece.old.start] = old
        if node.end != span.stop:
            raise Differs("its braces do not match", node)

        def original(meant: Original, left: deque[Cursor]) -> None:
            own = self._kept[meant.origin.start] if isinstance(meant, Deferred) else old
            while isinstance(meant, OriginalBody) and own[0].start < meant.origin.start:
                own = own[0].children[-1:]
            for stmt in flattened(own):
                self._same(stmt, left.popleft())

        assert piece.code and not isinstance(piece.code, Routine)
        self._statements(span, node, self._function().result, original).block(piece.code, node)

    def _function(self) -> Function:
        start = self.latest.region.origin.start
        return next(f for f in self._program.functions if start < f.origin.end)

    def _statements(
        self,
        span: range,
        node: Cursor,
        result: Type,
        original: Callable[[Original, deque[Cursor]], None] | None = None,
    ) -> Statements:
        names = Names(node.file, span, self._moved, self._defined)
        expressions = Expressions(self._source, names, self._function().rules.wraps)
        return Statements(self._source, self.latest.region, result, names, expressions, original)
