"""New code around nests, their kernels before their functions, and one prelude of macros.

Every byte of the old file is still there, and in the same order.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple

from polyloop.errors import Internal, contained
from polyloop.languages.c.emit.deferring import by_stretch
from polyloop.languages.c.emit.outline import outlined
from polyloop.languages.c.emit.sharing import shared_out
from polyloop.languages.c.emit.shield import shield_for
from polyloop.languages.c.emit.statements import AsItWas, StatementPrinter
from polyloop.languages.c.emit.vectors import with_vectors
from polyloop.languages.c.emit.warnings import in_bounds, quieted
from polyloop.languages.language import Misprinted, Replacements
from polyloop.tree.join import Stages
from polyloop.tree.kernel import Routine
from polyloop.tree.program import BEGIN_MARK, END_MARK, KERNEL, Function, Program
from polyloop.tree.slices import Slice
from polyloop.tree.stmt import Assign, Block, Evaluate, Let, Loop, Origin, Scop, statements

_LINE_BREAK = re.compile(r"(?<!\\)(?<!\\\r)(?:\r\n|\n)")
_DEFINED = re.compile(r"^#define (\w+)", re.MULTILINE)


class Piece(NamedTuple):
    """Text that takes the place of the bytes in `old`, for the sake of a `region`.

    It is that region's `code`, or the function that holds its kernel, or else a prelude.
    """

    old: range
    text: bytes
    region: Loop | Scop
    code: Block | Routine | None = None


def splice(program: Program, replacements: Replacements) -> tuple[bytes, list[Piece]]:
    """The new file, and its pieces in order."""
    pieces, names = list[Piece](), set(program.names)
    needed: dict[int, dict[str, None]] = defaultdict(dict)
    preludes: dict[int, Piece] = {}
    for region in sorted(replacements, key=lambda region: region.origin.start):
        function = next(f for f in program.functions if region.origin.start < f.origin.end)
        stretch, at = function.prelude
        preludes.setdefault(stretch, Piece(range(at, at), b"", region))
        try:
            with contained():
                printer = _NestPrinter(program, function, region, needed[stretch])
                pieces += printer.pieces(replacements[region], _kernel_names(function, names))
        except Internal as fault:
            raise Misprinted(fault.message, region) from fault
    defined = set(program.macros)
    for stretch, piece in preludes.items():
        own = dict.fromkeys(_DEFINED.findall(text := "\n".join(needed[stretch])))
        lines = [*(f"#undef {name}" for name in own if name in defined), *text.splitlines()]
        preludes[stretch] = piece._replace(text=_apart(program, lines))
        defined.update(own)
    pieces = sorted([*preludes.values(), *pieces], key=lambda piece: piece.old.start)
    result, at = bytearray(), 0
    for piece in pieces:
        result += program.source[at : piece.old.start] + piece.text
        at = piece.old.stop
    return bytes(result) + program.source[at:], pieces


def _kernel_names(function: Function, taken: set[str]) -> Iterator[str]:
    """Each is then taken too."""
    for name in (KERNEL + function.name + (f"_{n}" if n > 1 else "") for n in count(1)):
        if name not in taken:
            taken.add(name)
            yield name


def _joined(program: Program, lines: Iterable[str]) -> bytes:
    """With the file's line endings."""
    newline = "\r\n" if program.source.partition(b"\n")[0].endswith(b"\r") else "\n"
    return newline.join(lines).encode(errors="surrogateescape")


def _apart(program: Program, lines: list[str]) -> bytes:
    """Lines to stand between two declarations."""
    return _joined(program, [BEGIN_MARK, *lines, END_MARK, "", ""])


class _NestPrinter:
    """It adds the definitions that the code needs to `macros`."""

    def __init__(
        self, program: Program, function: Function, region: Loop | Scop, macros: dict[str, None]
    ) -> None:
        self._program, self._function, self._region = program, function, region
        self._macros, self._tests = macros, " && ".join(function.choices_in(region.origin))

    def pieces(self, block: Block, names: Iterator[str]) -> list[Piece]:
        program, region, origin = self._program, self._region, self._region.origin
        source = _Source(program, region, block)
        code, routines = outlined(program.source, self._function, region, quieted(block), names)
        code = with_vectors(code)
        if isinstance(region, Slice):
            code = quieted(shared_out(region, code, self._function.pins_in(origin)))
        pieces, at = [], self._function.room.at if self._function.room else 0
        for routine in routines:
            routine = routine._replace(body=with_vectors(routine.body))
            lines = self._lines(routine, source)
            lines = [f"#if {self._tests}", *lines, "#endif"] if self._tests else lines
            pieces.append(Piece(range(at, at), _apart(program, lines), region, routine))
        if not isinstance(region, Stages):
            return [*pieces, self._piece(origin, code, source)]
        for own, part in by_stretch(region, code, self._function):
            source.take(own)
            pieces.append(self._piece(own, part, source))
        return pieces

    def _piece(self, origin: Origin, code: Block, source: _Source) -> Piece:
        lines = self._lines(code, source)
        if self._tests:
            lines = [f"#if {self._tests}", *lines, "#else", AsItWas(source.original), "#endif"]
        body = (
            line
            if line[:1] in ("#", "") and not isinstance(line, AsItWas)
            else source.margin + line
            for line in lines
        )
        text = _joined(self._program, [f"{{ {BEGIN_MARK}", *body, f"{source.margin}{END_MARK} }}"])
        return Piece(range(origin.start - origin.lead, origin.end), text, self._region, code)

    def _lines(self, code: Block | Routine, source: _Source) -> list[str]:
        program, block = self._program, code
        if isinstance(block, Routine):
            block = (Let(tuple((own.symbol, None) for own in block.parameters), block.body),)
        shield = shield_for(block, program.macros)
        printer = StatementPrinter(program, source.indent, source.original, source.comments, shield)
        lines = printer.routine(code) if isinstance(code, Routine) else printer.block(code)
        self._macros.update(printer.macros)
        return [*shield.raised, *in_bounds(program, self._region, block, lines), *shield.lowered]


def excerpt(block: Block) -> str:
    """Generated code on its own, for reading."""
    printer = StatementPrinter(None, "  ", "/* the nest as it was */", lambda _: [])
    lines = printer.block(with_vectors(block))
    return "\n".join([*printer.macros, *lines]) + "\n"


class _Source:
    """The text of one region."""

    def __init__(self, program: Program, region: Loop | Scop, block: Block) -> None:
        self._program, self._origin = program, region.origin
        self.take(region.origin)
        self.margin = self._margin(region.origin)
        deeper = (self._margin(stmt.origin) for stmt in statements([region]) if stmt.origin.line)
        inner = next((m for m in deeper if m.startswith(self.margin) and m != self.margin), "")
        self.indent = inner[len(self.margin) :] or "  "
        self._attach(block)

    def take(self, origin: Origin) -> None:
        """Those are the bytes that the next piece stands for."""
        self.original = self._text(origin.start - origin.lead, origin.end)

    def _text(self, start: int, end: int) -> str:
        return self._program.source[start:end].decode(errors="surrogateescape")

    def _margin(self, origin: Origin) -> str:
        line = self._text(origin.start - origin.column + 1, origin.start)
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _attach(self, block: Block) -> None:
        """Give each comment to the statement on its line, or else to the next one."""
        own = (s for s in statements(block) if s.origin.line and isinstance(s, Assign | Evaluate))
        origins = sorted({stmt.origin for stmt in own}, key=lambda origin: origin.start)
        comments = self._program.comments
        self._comments: dict[int, list[Origin]] = defaultdict(list)
        first, last = (
            bisect_left(comments, at, key=lambda c: c.start)
            for at in (self._origin.start, self._origin.end)
        )
        for comment in comments[first:last]:
            at = bisect_left(origins, comment.start, key=lambda origin: origin.start)
            if at and "\n" not in self._text(origins[at - 1].end, comment.start):
                at -= 1
            for origin in origins[at : at + 1]:
                self._comments[origin.start].append(comment)

    def comments(self, origin: Origin) -> list[str]:
        """The statement's comments, the first time that it is printed."""
        lines = []
        for comment in self._comments.pop(origin.start, []):
            first, *rest = _LINE_BREAK.split(comment.text or "")
            lines += [first, *(line.removeprefix(self._margin(comment)) for line in rest)]
        return lines
