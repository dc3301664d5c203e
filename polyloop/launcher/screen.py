"""Which loops are worth a search, judged from their tokens in a few milliseconds.

A wrong answer costs speed, of the program or of the build, and never a result.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from polyloop.launcher.preprocessed import Preprocessed

_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[\w$]+|[-+*/%&|^<>=!]=|->|\+\+|--|\S""")
_OPENING, _CLOSING = frozenset("([{"), frozenset(")]}")
_ASSIGNING = frozenset(("=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "++", "--"))
_CHOOSING = frozenset(("if", "?", "%"))
_NO_CALL = re.compile(
    r"if|for|while|switch|return|sizeof|else|do|void|char|short|int|long|float|double|unsigned"
    r"|_(_(attribute|extension|typeof)__|Pragma|Generic|Alignof)|typeof|__builtin_(expect|prefetch)"
    r"|__assert\w*|abort|exit|(__builtin_+)?mem(cpy|set|move)(_chk)?|[mc]alloc|free|omp_\w+"
)
_MATH = re.compile(
    r"(__builtin_)?(c?(a?(sin|cos|tan)h?|exp|log|pow|sqrt|abs)|atan2|cbrt|hypot|exp(2|m1)|erfc?|fma"
    r"|log(2|10|1p)|f(abs|max|min|mod)|l?l?(abs|rint|round)|floor|ceil|trunc|copysign|creal|cimag"
    r"|conj|nearbyint|ldexp|[lt]gamma|is(nan|inf\w*|finite))[fl]?"
)
_DO = re.compile(r"(?i)\s*(\d+\s+)?(\w+\s*:\s*)?(do\b(?!\s*=)|do\d|forall\b)")
_LONG_BODY = 8
"""With so many subscripts a compiler no longer tests arrays for overlap."""


class _Loop(NamedTuple):
    """Its keyword is the token at `start`, and its `body` is a range of tokens."""

    start: int
    body: range
    end: int


def may_have_loops(source: bytes, language: str | None) -> bool:
    """Without preprocessing, which for C++ and Fortran takes long."""
    if language == "Fortran":
        return bool(re.search(rb"(?i)\bdo\b|\bdo\d|\bforall\b", source))
    return language == "C" or bool(re.search(rb"\b(for|while)\b", source))


def promising(text: Preprocessed, language: str) -> frozenset[int]:
    """The lines on which such loops start."""
    pairs = [(n, word) for n, line in text.own_lines() for word in _TOKEN.findall(line)]
    words = [word for _, word in pairs]

    @cache
    def is_defined(name: str) -> bool:
        head = re.escape(name.encode()) + rb"\s*\([^;{}]*\)\s*\{"
        found = re.finditer(head, text.text)
        return any(re.search(rb"[\w*]\s*$", text.text[m.start() - 80 : m.start()]) for m in found)

    # In C++ a call may be a subscript, a constructor or a method, and only the IR tells.
    is_seen = is_defined if language == "C" else lambda _: True
    loops = list(_loops(words))
    found = (loop for loop in loops if _is_promising(words, loop, loops, is_seen, language))
    return frozenset(pairs[loop.start][0] for loop in found)


def promising_in_fortran(source: bytes) -> frozenset[int]:
    """Any `do` loop may be, since an assignment in it may be a loop too."""
    lines = enumerate(source.decode(errors="replace").split("\n"), 1)
    return frozenset(number for number, line in lines if _DO.match(line))


def _is_promising(
    words: Sequence[str],
    loop: _Loop,
    loops: Sequence[_Loop],
    is_seen: Callable[[str], bool],
    language: str,
) -> bool:
    """An innermost loop on arrays: in a nest, beside another, or hard for a compiler."""

    def calls(body: range) -> list[str]:
        named = (words[at] for at in body if words[at + 1 : at + 2] == ["("])
        return [name for name in named if name.isidentifier() and not _NO_CALL.fullmatch(name)]

    def is_plain(body: range) -> bool:
        return all(_MATH.fullmatch(name) or is_seen(name) for name in calls(body))

    body = words[loop.body.start : loop.body.stop]
    if any(other.start in loop.body for other in loops) or not is_plain(loop.body):
        return False
    if {"cout", "cerr", "printf", "fprintf", "push_back", "emplace_back"}.intersection(body):
        return False
    called = calls(loop.body)
    pointers = sum(a in (*_ASSIGNING, *"({;") and b == "*" for a, b in pairwise([";", *body]))
    subscripts = body.count("[") + pointers
    if language == "C" and not subscripts and not called:
        return False
    if not called and _ASSIGNING.isdisjoint(body):
        return False
    around = [other for other in loops if loop.start in other.body]
    if around and is_plain(around[-1].body):
        return True
    is_beside = any(o.start == loop.end or o.end == loop.start for o in loops)
    is_hard = bool(called) or not _CHOOSING.isdisjoint(body) or subscripts >= _LONG_BODY
    return bool(subscripts or language != "C") and (is_beside or is_hard)


def _loops(words: Sequence[str]) -> Iterator[_Loop]:
    """In the order of their starts, without the `do { } while (0)` of macros."""
    partner, stack, tails = {}, [], set()
    for at, word in enumerate(words):
        if word in _OPENING:
            stack.append(at)
        elif word in _CLOSING and stack:
            partner[stack.pop()] = at + 1

    def past_group(at: int) -> int:
        return partner.get(at, at + 1)

    def past(at: int) -> int:
        """The position after the statement that starts here."""
        word = words[at] if at < len(words) else "{"
        if word in ("for", "while", "switch", "if"):
            at = past(past_group(at + 1))
            return past(at + 1) if word == "if" and words[at : at + 1] == ["else"] else at
        if word == "do":
            return past(past(at + 1))
        while word != "{" and at < len(words) and words[at] not in (";", "}"):
            at = past_group(at)
        return past_group(at)

    for at, word in enumerate(words):
        if word == "do":
            tails.add(tail := past(at + 1))
            if words[tail + 2 : tail + 4] not in (["0", ")"], ["false", ")"]):
                yield _Loop(at, range(at + 1, min(tail, len(words))), past(tail))
        elif word in ("for", "while") and at not in tails:
            yield _Loop(at, range(past_group(at + 1), min(past(at), len(words))), past(at))
