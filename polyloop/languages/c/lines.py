"""`#line` directives, with which a compiler gives the new file the line numbers of the old one."""

from __future__ import annotations

import re
from collections.abc import Iterator

from polyloop.errors import Internal, Unknown
from polyloop.languages.c.read.text import Text
from polyloop.tree.program import BEGIN_MARK, END_MARK, Program
from polyloop.tree.stmt import statements

_BEGIN, _END = (re.escape(mark.encode()) for mark in (BEGIN_MARK, END_MARK))
_ADDED = re.compile(rb"(?s)(\{ %b.*?%b \})|%b.*?%b(?:\r?\n){2}" % (_BEGIN, _END, _BEGIN, _END))
_BREAK = re.compile(rb"(?<!\\)(?<!\\\r)\n")
_STAGES = 8


def with_source_lines(program: Program, code: bytes) -> bytes:
    """New code counts as the first line of the nest that it is for."""
    source, numbers = program.source, _Numbers(program)
    added = list(_added(program, code))
    nests = [old.start for old, _ in added if old]
    kernels = [
        at for at, (old, text) in enumerate(added) if not old and b"\nPOLYLOOP_KERNEL" in text
    ]
    result, at = [], 0
    for index, (old, text) in enumerate(added):
        later = [start for start in nests if start >= old.start]
        # The kernels of a function stand in the order of its nests.
        rank = sum(added[other][0].start == old.start for other in kernels if other < index)
        own = numbers.directive(later[min(rank, len(later) - 1)] if later else old.start)
        # A nest may also hold copies of those before it, which have waited for it.
        kept = {source[o.start : o.stop]: o.start for o, _ in added[: index + 1][-_STAGES:] if o}
        pattern = b"|".join(map(re.escape, sorted(kept, key=len, reverse=True)))
        parts = re.split(b"(%b)" % pattern, text) if old else [text]
        new = b"".join(
            b"%b%b\n%b" % (numbers.resuming(kept[part]), part, own)
            if number % 2
            else _BREAK.sub(b"\n" + own, part)
            for number, part in enumerate(parts)
        )
        result += [source[at : old.start], b"\n", own, new, numbers.resuming(old.stop)]
        at = old.stop
    return b"".join(result) + source[at:]


def _added(program: Program, code: bytes) -> Iterator[tuple[range, bytes]]:
    """Each piece of new text, with the bytes of the source that it holds."""
    source, at, done = program.source, 0, 0
    origins = [s.origin for function in program.functions for s in statements(function.body)]
    for piece in _ADDED.finditer(code):
        start = end = at + piece.start() - done
        if source.startswith(piece[0], start):
            continue  # An earlier run has left it in the source.
        if piece[1]:
            ends = sorted({origin.end for origin in origins if origin.start >= start})
            for candidate in ends:
                if source[start:candidate] not in piece[0]:
                    break
                end = candidate
        if source[at:start] != code[done : piece.start()]:
            break
        yield range(start, end), piece[0]
        at, done = end, piece.end()
    if source[at:] != code[done:]:
        raise Internal("the lines of the source are not all in the new file")


class _Numbers:
    """The numbers that a compiler gives to lines, after the file's own `#line` directives."""

    def __init__(self, program: Program) -> None:
        self._source, self._text = program.source, Text(program.source)

    def directive(self, offset: int) -> bytes:
        shift: int | None = 0
        depth = needed = 0
        for directive in (d for d in self._text.directives if d.start < offset):
            name, *rest = directive.words or ("",)
            if name == "line" or name.isdecimal():
                number, needed = (rest or [""])[0] if name == "line" else name, depth
                shift = int(number) - self._line(directive.end) - 1 if number.isdecimal() else None
            elif name.startswith(("el", "endif")) and depth <= needed:
                shift = None
            depth += name.startswith("if") - (name == "endif")
        if shift is None:
            raise Unknown(f"the number of line {self._line(offset)} depends on a macro or an #if")
        return b"#line %d\n" % (self._line(offset) + shift)

    def resuming(self, offset: int) -> bytes:
        """Text after which the byte at this offset has its line and its column."""
        column = self._text.origin(offset, offset).column
        return b"\n" + self.directive(offset) + b" " * (column - 1)

    def _line(self, offset: int) -> int:
        return self._text.origin(offset, offset).line
