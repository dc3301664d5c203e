"""Which loops are worth a search, judged from their tokens in a few milliseconds.

A wrong answer costs speed, of the program or of the build, and never a result.
"""

from __future__ import annotations

import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import takewhile
from math import prod
from typing import NamedTuple

from polyloop.launcher.outline import Loop, loops_in, own_statements, tokens
from polyloop.launcher.preprocessed import Preprocessed

_NO_CALL = (
    r"if|for|while|switch|return|sizeof|else|do|void|char|short|int|long|float|double|unsigned"
    r"|_(_(attribute|extension|typeof)__|Pragma|Generic|Alignof)|typeof|__builtin_(expect|prefetch)"
    r"|__assert\w*|abort|exit|(__builtin_+)?mem(cpy|set|move)(_chk)?|[mc]alloc|free|omp_\w+"
    r"|(__builtin_)?(l?l?abs|(fabs|creal|cimag|conj|copysign)[fl]?)|size|data|begin|end|static_cast"
)
_MATH = (
    r"(__builtin_)?(c?(a?(sin|cos|tan)h?|exp|log|pow|sqrt|abs)|atan2|cbrt|hypot|exp(2|m1)|erfc?|fma"
    r"|log(2|10|1p)|f(max|min|mod)|l?l?(rint|round)|floor|ceil|trunc|nearbyint|ldexp|[lt]gamma"
    r"|is(nan|inf\w*|finite))[fl]?"
)
_NO_KERNEL = frozenset(
    "cout cerr printf fprintf push_back emplace_back insert erase new delete string".split()  # noqa: SIM905
)
_STORE = r"(?:[\])]|\* \w+(?: \+\+)?|(?:\.|->) \w+) [-+*/|&^]?= "

FEW_SOURCES = 16
# In one file, so many are searched: the deepest, and then those that name most elements.
_MOST_LOOPS = 40
# Triangles and bands of two loops take longest to search, and gain least.
_MOST_SKEWED = 3
_FEW_ITERATIONS = 200
_FEW_TRIPS = 32
_FEW_STATEMENTS = 4
# With so many arrays a compiler no longer tests them for overlap.
_MANY_ARRAYS = 5
_MANY_CELLS = 4
_MANY_STATEMENTS = 30


class Screened(NamedTuple):
    """The lines on which the promising loops start, and those of the other outermost loops."""

    promising: frozenset[int]
    others: tuple[int, ...] = ()


def is_one_of_many(source: str, text: Preprocessed) -> bool:
    """Whether it seems part of a build so large that there is time only for clear kernels."""
    names = os.listdir(os.path.dirname(source) or ".")
    count = sum(name.endswith(os.path.splitext(source)[1]) for name in names)
    return count > FEW_SOURCES and text.has_own_headers


def screened(
    text: Preprocessed, is_c: bool, declared: Collection[str] = (), is_strict: bool = False
) -> Screened:
    """The user has told what the `declared` functions touch."""
    lines = text.own_lines()
    if not any("for" in line or "while" in line for _, line in lines):
        return Screened(frozenset())
    pairs = [(number, word) for number, line in lines for word in tokens(line)]
    screen = _Screen([word for _, word in pairs], text, is_c, declared)
    nests = sorted(screen.promising(), key=lambda nest: (-len(nest), -len(nest[0].cells)))
    nests = list(filter(_is_kernel, nests)) if is_strict else nests
    skewed = [nest for nest in nests if len(nest) == 2 and _is_skewed(*nest)][_MOST_SKEWED:]
    chosen = [nest[0] for nest in nests if nest not in skewed][:_MOST_LOOPS]
    others, end = [], 0
    for loop in screen.loops:
        if loop.start >= end and not any(loop is own or loop.holds(own) for own in chosen):
            others.append(pairs[loop.start][0])
        end = max(end, loop.end)
    return Screened(frozenset(pairs[loop.start][0] for loop in chosen), tuple(others))


class _Screen:
    def __init__(
        self, words: Sequence[str], text: Preprocessed, is_c: bool, declared: Collection[str]
    ) -> None:
        self.loops, self._is_c = list(loops_in(words)), is_c
        # In the headers of C++, too many functions have the same name.
        self._text = text.text if is_c else " ".join(words).encode()
        self._definition, self._declared = cache(self._find_definition), declared
        self._neighbours: dict[int, list[Loop]] = defaultdict(list)
        starts = [loop.start for loop in self.loops]
        for loop in self.loops:
            for later in self.loops[(at := bisect_left(starts, loop.end)) : at + 1]:
                between = words[loop.end : later.start]
                if {"{", "}", "if", "return"}.isdisjoint(between) and not _called(
                    " ".join(between)
                ):
                    self._neighbours[loop.start].append(later)
                    self._neighbours[later.start].append(loop)

    def promising(self) -> Iterator[list[Loop]]:
        """Innermost loops, each with the regular loops around it."""
        around: list[Loop] = []
        for loop, following in zip(self.loops, [*self.loops[1:], None], strict=False):
            around = [*(outer for outer in around if outer.holds(loop)), loop]
            if not (following and loop.holds(following)):
                nest = list(takewhile(self._is_regular, reversed(around)))
                yield from [nest] if nest and self._may_gain(nest) else []

    def _may_gain(self, nest: Sequence[Loop]) -> bool:
        """By another order of its loops, by fusion, or by vectors that compilers do not find."""
        loop = nest[0]
        if prod(each.trips for each in nest) < _FEW_ITERATIONS:
            return False
        if not (loop.cells or _called(loop.body) or (nest[1:] and nest[1].cells)):
            return False
        if nest[2:] or (nest[1:] and not _fills_rows(loop)):
            return True
        return self._fuses(nest[-1]) or self._is_hard(loop)

    def _is_regular(self, loop: Loop) -> bool:
        """Whether it counts, runs to its end, and calls only what can be seen."""
        words = set(loop.body.split())
        leaves = {"return", "goto"} & words or ("break" in words and not {"switch", "for"} & words)
        if leaves or _NO_KERNEL & words or not loop.counters:
            return False
        # In C++ a call may be a subscript, a constructor or a method, and only the IR tells.
        calls = _called(loop.body).difference(self._declared) if self._is_c else ()
        return all(re.fullmatch(_MATH, name) or self._is_plain(name) for name in calls)

    def _fuses(self, loop: Loop) -> bool:
        """Whether a neighbour goes over the same range, and over one of the same arrays."""
        return any(
            other.bounds == loop.bounds
            and _arrays(other) & _arrays(loop)
            and "( ;" not in (other.head[:3], loop.head[:3])
            and self._is_regular(other)
            for other in self._neighbours[loop.start]
        )

    def _is_hard(self, loop: Loop) -> bool:
        called = _called(loop.body)
        if loop.body.count(";") >= _MANY_STATEMENTS:
            return True
        if any(re.search(r"\b(for|while)\b(?! \( 0)", self._definition(name)) for name in called):
            return True
        helpers = " ".join(self._definition(name) for name in called)
        if not re.search(_STORE, f"{loop.body} {helpers}") or _has_recurrence(loop):
            return False
        if not self._is_c and {"*", "/", "*="}.isdisjoint(f"{loop.body} {helpers}".split()):
            return False
        names = "|".join(map(re.escape, loop.counters))
        at_edges = re.search(rf"\b({names})( [-+] \w+)*( \))* (%|[<>]=?|[=!]=) ", loop.body)
        moving = [cell for cell in loop.cells if not re.search(r"\[ \d+ \]", cell)]
        chooses = not {"if", "?"}.isdisjoint(loop.body.split()) and len(moving) >= _MANY_CELLS
        return bool(called or at_edges or chooses or len(_arrays(loop)) >= _MANY_ARRAYS)

    def _is_plain(self, name: str, depth: int = 3) -> bool:
        """Whether the file defines it, and all that it calls."""
        body = self._definition(name)
        inner = (other for other in _called(body) if not re.fullmatch(_MATH, other))
        return bool(body and depth) and all(self._is_plain(other, depth - 1) for other in inner)

    def _find_definition(self, name: str) -> str:
        """The body of the function, or nothing."""
        text = self._text
        for found in re.finditer(re.escape(name.encode()) + rb"\s*\([^;{}]*\)[\w\s]*\{", text):
            if not re.match(rb"\w", text[found.start() - 1 : found.start()]):
                depth = 0
                for brace in re.compile(rb"[{}]").finditer(text, found.end() - 1):
                    if not (depth := depth + (1 if brace[0] == b"{" else -1)):
                        body = text[found.end() - 1 : brace.end()].decode(errors="replace")
                        return " ".join(tokens(body))
        return ""


def _called(code: str) -> set[str]:
    names = set(re.findall(r"\b([A-Za-z_]\w*) \(", code))
    return {name for name in names if not re.fullmatch(_NO_CALL, name)}


def _arrays(loop: Loop) -> set[str]:
    return {cell.removeprefix("* ").split()[0] for cell in loop.cells} | _called(loop.body)


def _fills_rows(loop: Loop) -> bool:
    """Whether all that it does is to store to one element after another."""
    rows = {re.sub(r" \. \w+$", "", cell) for cell in loop.cells}
    is_along = any(row.endswith(f" {name} ]") for row in rows for name in loop.counters)
    is_simple = loop.body.count(";") == 1 and not _called(loop.body)
    return len(rows) == 1 and is_along and is_simple and bool(re.search(_STORE, loop.body))


def _has_recurrence(loop: Loop) -> bool:
    """Whether an iteration needs a scalar from the one before, as a filter with feedback does."""
    for name in set(re.findall(r"(?:^|[;{}] )(\w+(?: \[ \d+ \])?) = ", loop.body)) - loop.counters:
        own = rf"(?<![\w.>])(?<![.>] ){re.escape(name)}(?= )"
        first = re.search(rf"{own}( = (?:(?!{own})[^;])*;| [;,])?", loop.body)
        is_extreme = re.search(
            rf"[<>]=?( \()* {own}|{own}( \))* [<>]=? |(max|min)\w* \([^;]*{own}", loop.body
        )
        if first and not first[1] and not is_extreme:
            return True
    return False


def _is_skewed(inner: Loop, outer: Loop) -> bool:
    words = set(inner.head.split())
    return "?" in words or not words.isdisjoint(outer.counters)


def _is_kernel(nest: Sequence[Loop]) -> bool:
    """Three long loops that lie closely in one another; or two, around a stencil, a walk down
    columns or a math function.
    """
    close = [nest[0]]
    for outer in nest[1:]:
        if own_statements(outer) > _FEW_STATEMENTS:
            break
        close.append(outer)
    long = [loop for loop in close if loop.trips >= _FEW_TRIPS]
    if len(long) != 2 or _is_skewed(*long):
        return len(long) > 2
    along, across = (loop.counters for loop in long)
    cells = [cell for cell in nest[0].cells if along & set(cell.split())]
    planes = [cell for cell in cells if across & set(cell.split())]
    arrays = [cell.split()[0] for cell in cells]
    is_stencil = any(arrays.count(name) >= 3 for name in arrays)
    names = "|".join(map(re.escape, along))
    walks_columns = any(
        re.search(rf"\b({names})( [-+] \d+)? (\*|\] \[)|\* ({names})\b", c) for c in planes
    )
    has_math = any(re.fullmatch(_MATH, name) for name in _called(nest[0].body))
    return is_stencil or walks_columns or has_math
