"""A file as text: its tokens, comments and directives by byte offset, whatever `#if` selects."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, TypeVar

from polyloop.tree.program import BEGIN_MARK, END_MARK
from polyloop.tree.stmt import Origin

_SPLICE = re.compile(rb"\\[ \t]*(?:\r\n?|\n)")
_TOKEN = re.compile(
    rb"""(?P<end>[\r\n]+)|(?P<comment>/\*.*?\*/|//[^\r\n]*)|\A\xef\xbb\xbf
    |(?P<word>(?:u8|[LuU])?(?:"(?:\\.|[^"\\\r\n])*"|'(?:\\.|[^'\\\r\n])*')
      |\.?\d(?:[eEpP][-+]|'\w|[\w.])*|[\w$\x80-\xff]+
      |%:%:|\?\?=|%[:>]|<[%:]|:>|\.\.\.|(?:<<|>>|[-+*/%&|^!=<>])=|->|\+\+|--|<<|>>|&&|\|\||\#\#|\S)""",
    re.VERBOSE | re.DOTALL,
)
_ALTERNATIVES = {"%:": "#", "??=": "#", "%:%:": "##", "<%": "{", "%>": "}", "<:": "[", ":>": "]"}
_OPENING = {"if", "ifdef", "ifndef"}
_CLOSING = {"elif", "elifdef", "elifndef", "else", "endif"}


class Token(NamedTuple):
    start: int
    end: int
    word: str


class Directive(NamedTuple):
    """`words` follow the `#`. One that `is_function_like` defines a macro with parameters."""

    start: int
    end: int
    words: tuple[str, ...]
    is_function_like: bool = False

    @property
    def name(self) -> str:
        return self.words[0] if self.words else ""


_Placed = TypeVar("_Placed", Token, Directive)


def within(items: Sequence[_Placed], start: int, end: int) -> Sequence[_Placed]:
    """Those of the sorted items that start in the range."""
    first, last = (bisect_left(items, at, key=lambda item: item.start) for at in (start, end))
    return items[first:last]


def is_identifier(word: str) -> bool:
    return word[0].isalpha() or word[0] in "_$" or word[0] > "\x7f"


def words_of(text: str) -> list[str]:
    found = _TOKEN.finditer(text.encode(errors="surrogateescape"))
    return [match[0].decode(errors="surrogateescape") for match in found if match["word"]]


def past_group(words: Sequence[str], at: int) -> int:
    """The position after the bracket that closes the one at `at`."""
    depth = 0
    for end in range(at, len(words)):
        depth += (words[end] in ("(", "[", "{")) - (words[end] in (")", "]", "}"))
        if depth <= 0:
            return end + 1
    return len(words)


def split_at_commas(words: Sequence[str]) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    depth = 0
    for word in words:
        depth += (word == "(") - (word == ")")
        if word == "," and not depth:
            parts.append([])
        else:
            parts[-1].append(word)
    return parts


def _lexed(source: bytes) -> Iterator[tuple[str | None, Token]]:
    """Lines are joined first, as in the compiler, and offsets then mapped back."""
    gaps = [(found.start(), len(found[0])) for found in _SPLICE.finditer(source)]
    removed = [0, *accumulate(size for _, size in gaps)]
    joints = [start - before for (start, _), before in zip(gaps, removed, strict=False)]
    for found in _TOKEN.finditer(_SPLICE.sub(b"", source)):
        (start, end), word = found.span(), found[0].decode(errors="surrogateescape")
        if gaps:
            start += removed[bisect_right(joints, start)]
            end += removed[bisect_left(joints, end)]
        yield found.lastgroup, Token(start, end, _ALTERNATIVES.get(word, word))


class Text:
    """`code` holds the tokens outside directives, and `spelt` their words."""

    def __init__(self, source: bytes) -> None:
        self.source = source
        self.code: list[Token] = []
        self.directives: list[Directive] = []
        self._comments: list[Token] = []
        line: list[Token] = []
        for kind, token in _lexed(source + b"\n\n"):
            if kind == "word":
                line.append(token)
            elif kind == "comment":
                self._comments.append(token)
            elif line and line[0].word == "#":
                words = tuple(token.word for token in line[1:])
                joined = words[2:3] == ("(",) and line[2].end == line[3].start
                self.directives.append(Directive(line[0].start, line[-1].end, words, joined))
                line = []
            else:
                self.code += line
                line = []
        self.spelt = [token.word for token in self.code]

    @cached_property
    def comments(self) -> list[Origin]:
        return [self.origin(c.start, c.end, self.between(c.start, c.end)) for c in self._comments]

    @cached_property
    def _marks(self) -> list[Token]:
        return [comment for comment in self._comments if comment.word in (BEGIN_MARK, END_MARK)]

    @cached_property
    def _breaks(self) -> list[int]:
        return [found.end() for found in re.finditer(rb"\r\n?|\n", self.source)]

    @cached_property
    def branches(self) -> list[tuple[Directive, int]]:
        """The directive that opens each branch of an `#if`, with the offset at which it ends."""
        found, opened = [], list[Directive]()
        for directive in self.directives:
            if directive.name in _CLOSING and opened:
                found.append((opened.pop(), directive.start))
            if directive.name in (_OPENING | _CLOSING) - {"endif"}:
                opened.append(directive)
        return found

    @cached_property
    def guard(self) -> Directive | None:
        """The `#ifndef` that keeps a header from being read twice."""
        named = [directive for directive in self.directives if directive.name != "pragma"][:2]
        match [directive.words for directive in named]:
            case [test, ("define", name, *value)] if value in ([], ["1"]):
                tests = ("ifndef", name), ("if", "!", "defined", "(", name, ")")
                end = next((end for opening, end in self.branches if opening is named[0]), 0)
                holds_all = not self.code or named[0].start < self.code[0].start < end
                if test in tests and holds_all and (self.code or not value):
                    return named[0]
        return None

    def alternatives(self, branch: Directive) -> list[tuple[Directive, int]]:
        """All `branches` of its `#if`."""
        chains: dict[int, list[tuple[Directive, int]]] = {}
        for opening, end in self.branches:
            chains[end] = [*chains.pop(opening.start, []), (opening, end)]
        return next(own for own in chains.values() if branch in dict(own))

    def is_dead(self, offset: int) -> bool:
        """Whether it lies under `#if 0`."""
        return any(d.words == ("if", "0") and d.start <= offset < end for d, end in self.branches)

    def brace_depth(self, offset: int) -> int:
        words = self.spelt[: self.index(offset)]
        return words.count("{") - words.count("}")

    def between(self, start: int, end: int) -> str:
        return self.source[start:end].decode(errors="surrogateescape")

    def origin(self, start: int, end: int, text: str | None = None) -> Origin:
        line = bisect_right(self._breaks, start)
        column = start - (self._breaks[line - 1] if line else 0)
        return Origin(line + 1, column + 1, start, end, text)

    def index(self, offset: int) -> int:
        """The position in `code` of the first token from `offset` on."""
        return bisect_left(self.code, offset, key=lambda token: token.start)

    def words(self, start: int, end: int) -> list[str]:
        return self.spelt[self.index(start) : self.index(end)]

    def past_call(self, at: int) -> int:
        """The position in `code` after the name at `at`, and after its arguments if it has any."""
        return past_group(self.spelt, at + 1) if self.spelt[at + 1 : at + 2] == ["("] else at + 1

    def past_semicolon(self, offset: int) -> int | None:
        """The end of the next token, if that is a semicolon with no directive before it."""
        for token in self.code[(at := self.index(offset)) : at + 1]:
            if token.word == ";" and not within(self.directives, offset, token.start):
                return token.end
        return None

    def is_generated(self, origin: Origin) -> bool:
        """Whether the range holds code that polyloop wrote, or lies in such code."""
        before = within(self._marks, 0, origin.start)
        is_open = bool(before) and before[-1].word == BEGIN_MARK
        return is_open or bool(within(self._marks, origin.start, origin.end))

    def next_include(self, offset: int) -> Origin:
        """The position of the first `#include` from `offset` on."""
        later = within(self.directives, offset, len(self.source))
        start = next((d.start for d in later if d.name == "include"), offset)
        return self.origin(start, start)
