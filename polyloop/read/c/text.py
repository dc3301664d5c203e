"""The main file as text: its tokens, comments and directives, by byte offset."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass

from polyloop.read.c.libclang import Token, Unit
from polyloop.tree.program import BEGIN_MARK, END_MARK
from polyloop.tree.stmt import Origin

_LOGICAL_LINE = re.compile(rb"(?:\\\r?\n|[^\r\n])*")


@dataclass(frozen=True)
class Directive:
    start: int
    end: int
    words: tuple[str, ...]


class Text:
    def __init__(self, unit: Unit) -> None:
        self.file, self.source = unit.file, unit.source
        self._breaks = [found.end() for found in re.finditer(rb"\r\n?|\n", self.source)]
        self.comments = [
            self.origin(t.start, t.end, self.between(t.start, t.end))
            for t in unit.tokens
            if t.kind == "COMMENT"
        ]
        self._marks = [c for c in self.comments if c.text in (BEGIN_MARK, END_MARK)]
        self._tokens = [token for token in unit.tokens if token.kind != "COMMENT"]
        self._starts = [token.start for token in self._tokens]
        self._directives: list[Directive] = []
        for token in self._tokens:
            inside = self._directives and token.start < self._directives[-1].end
            if not inside and self.spelling(token) in ("#", "_Pragma"):
                self._directives.append(self._directive_at(token))

    def _directive_at(self, token: Token) -> Directive:
        if self.spelling(token) == "_Pragma":
            at = bisect_left(self._starts, token.start)
            call = self._tokens[at : at + 4]
            words = self.spelling(call[-2]).strip('"').split()
            return Directive(token.start, call[-1].end, ("pragma", *words))
        line = _LOGICAL_LINE.match(self.source, token.start)
        assert line
        return Directive(token.start, line.end(), tuple(self.words(token.end, line.end())))

    def between(self, start: int, end: int) -> str:
        return self.source[start:end].decode(errors="surrogateescape")

    def spelling(self, token: Token) -> str:
        return self.between(token.start, token.end)

    def origin(self, start: int, end: int, text: str | None = None) -> Origin:
        line = bisect_right(self._breaks, start)
        column = start - (self._breaks[line - 1] if line else 0)
        return Origin(line + 1, column + 1, start, end, text)

    def tokens(self, start: int, end: int) -> list[Token]:
        return self._tokens[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def words(self, start: int, end: int) -> list[str]:
        return [self.spelling(token) for token in self.tokens(start, end)]

    def identifiers(self, start: int, end: int) -> list[tuple[int, str]]:
        found = self.tokens(start, end)
        return [(t.start, self.spelling(t)) for t in found if t.kind == "IDENTIFIER"]

    def past_semicolon(self, offset: int) -> int | None:
        """The end of the next token, if that is a semicolon."""
        at = bisect_left(self._starts, offset)
        if at < len(self._tokens) and self.spelling(self._tokens[at]) == ";":
            return self._tokens[at].end
        return None

    def is_generated(self, origin: Origin) -> bool:
        """Whether the range holds code that polyloop wrote, or lies in such code."""
        marks = self._marks
        first, last = (
            bisect_left(marks, at, key=lambda m: m.start) for at in (origin.start, origin.end)
        )
        return first < last or (first > 0 and marks[first - 1].text == BEGIN_MARK)

    def directives(self, start: int, end: int) -> list[Directive]:
        first = bisect_left(self._directives, start, key=lambda d: d.start)
        return self._directives[first : bisect_left(self._directives, end, key=lambda d: d.start)]

    def next_include(self, offset: int) -> Origin:
        """The position of the first `#include` from `offset` on."""
        later = self.directives(offset, len(self.source))
        start = next((d.start for d in later if d.words[:1] == ("include",)), offset)
        return self.origin(start, start)

    def directives_before(self, offset: int) -> list[Directive]:
        """The directives that stand directly before `offset`, with no code between."""
        found = []
        at = bisect_left(self._directives, offset, key=lambda d: d.start)
        while at and not self.tokens(self._directives[at - 1].end, offset):
            at -= 1
            found.append(self._directives[at])
            offset = self._directives[at].start
        return found

    def conditional_identifiers(self, start: int, end: int) -> list[tuple[int, str]]:
        """The identifiers under an `#if` that opens in the range."""
        found, opened = [], []
        for directive in self.directives(start, end):
            if directive.words[:1] in (("if",), ("ifdef",), ("ifndef",)):
                opened.append(directive.end)
            elif directive.words[:1] == ("endif",) and opened:
                found += self.identifiers(opened.pop(), directive.start)
        return found
