"""Which nests of a file are worth a search, and at which sizes."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from polyloop.errors import Refused
from polyloop.languages.file import read_source
from polyloop.languages.known import is_compiled
from polyloop.locality.layout import number
from polyloop.locality.sizes import is_possible, resolve
from polyloop.nest import sets
from polyloop.nest.model import Nest
from polyloop.profiles import COLD, Counts, counts_for
from polyloop.rewriting.location import working_on
from polyloop.rewriting.placed import Placed
from polyloop.transform.moves import trip_count
from polyloop.tree.program import Function, Program
from polyloop.tree.remark import Remark
from polyloop.tree.stmt import Loop, Stmt, statements

_LARGEST = 1 << 31


@dataclass(frozen=True)
class Focus:
    """By default all nests are searched, at guessed sizes.

    `lines` are those on which the promising loops start. `counts` are for the lines of `text`.
    """

    lines: frozenset[int] | None = None
    counts: Counts | None = None
    text: Sequence[str] = field(default=(), repr=False)

    def profiled(self, program: Program, profile: str) -> Focus:
        source = read_source(program.path) if is_compiled(program.path) else program.source
        counts = counts_for(profile, str(program.path), source)
        return Focus(self.lines, counts, ["", *source.decode(errors="replace").split("\n")])

    def has_interest_in(self, function: Function) -> bool:
        """Whether its nests are to be modelled at all."""
        return self.lines is None or self._is_promising(function.body)

    def share(self, nest: Placed) -> float | None:
        """That of its own lines in the profile's work."""
        if not self.counts or self.counts.doubt:
            return None
        loops = [loop for loop, _ in nest.source.loops() if loop.origin.line >= nest.line]
        return self.counts.share(_lines(loops[:1] if nest.source.is_run else [nest.source.region]))

    def passed_over(self, nest: Placed) -> Remark | None:
        """Why it gets no search."""
        if self.counts and not self.counts.doubt:
            lines = _lines([nest.source.region])
            if not any(self.counts.runs.get(line) for line in lines):
                is_listed = not self.counts.runs.keys().isdisjoint(lines)
                return (
                    Remark("profile", "Cold", "it did not run in the profile")
                    if is_listed
                    else None
                )
            if self.counts.share(self._with_callees(nest.source.program, lines)) < COLD:
                return Remark("profile", "Cold", f"it has under {COLD:.1%} of the profile's work")
        if self.lines is not None and not self._is_promising([nest.source.region]):
            message = "it is not among the file's promising loops, so it was not searched"
            return Remark("optimize", "NotPromising", message)
        return None

    def sizes(self, nest: Placed, given: Mapping[str, int]) -> Mapping[str, int]:
        """With those at which its loops make as many trips as they did in the profile."""
        if not self.counts or self.counts.doubt:
            return given
        trips = _Trips(self.counts.runs, self.text, nest.source.around.function)
        with suppress(Refused), working_on(nest.location):
            return _fitted(
                nest.model, dict(trips.of(loop for loop, _ in nest.source.loops())), given
            )
        return given

    def _is_promising(self, block: Iterable[Stmt]) -> bool:
        loops = (stmt for stmt in statements(block) if isinstance(stmt, Loop))
        return any(loop.origin.line in (self.lines or ()) for loop in loops)

    def _with_callees(self, program: Program, lines: range) -> set[int]:
        """With the lines of the file's functions that they name, whose work may be theirs."""
        found, new = set[int](), set(lines)
        while new:
            found |= new
            words = set(
                re.findall(
                    r"\w+", " ".join(self.text[n] for n in new if n < len(self.text)).lower()
                )
            )
            called = (f for f in program.functions if _short(f.name) in words)
            new = {line for function in called for line in _lines(function.body)} - found
        return found


def _short(name: str) -> str:
    """As a call spells `grid::step<double>` or `sum@39`."""
    return re.split("[<@]", name)[0].rpartition(":")[2].lower()


def _lines(block: Sequence[Stmt]) -> range:
    own = [stmt.origin.line for stmt in statements(block) if stmt.origin.line]
    first = next((stmt.origin.line for stmt in block if stmt.origin.line), 0)
    return range(first, max(own) + 1) if first else range(0)


class _Trips:
    """gcov counts a loop's test once for each entry and once for each iteration."""

    def __init__(self, runs: Mapping[int, int], text: Sequence[str], function: Function) -> None:
        self._runs, self._text = runs, text
        every = (s for s in statements(function.body) if isinstance(s, Loop) and not s.is_inlined)
        self._spans = {loop.origin.line: _lines([loop]) for loop in reversed(list(every))}

    def of(self, loops: Iterable[Loop]) -> Iterator[tuple[Loop, float]]:
        """The mean number in one run, for those loops that have a line to themselves."""
        own = [loop for loop in loops if not loop.is_inlined]
        lines = [loop.origin.line for loop in own]
        for loop, line in zip(own, lines, strict=True):
            entries = self._entries(line) if lines.count(line) == 1 else None
            if entries and (iterations := self._tests(line) - entries) > 0:
                yield loop, iterations / entries

    def _head(self, line: int) -> range:
        """The lines up to the bracket that closes the loop's head."""
        end, head = line + 1, "".join(self._text[line : line + 1])
        while head.count("(") > head.count(")") and end < len(self._text):
            head, end = head + self._text[end], end + 1
        return range(line, end)

    def _tests(self, line: int) -> int:
        return max(self._runs.get(own, 0) for own in self._head(line))

    def _entries(self, line: int) -> int | None:
        return self._from_inside(line) or self._from_outside(line)

    def _from_inside(self, line: int) -> int | None:
        """The first line of its body runs once in each iteration."""
        body = (n for n in self._spans[line] if n not in self._head(line) and n in self._runs)
        if (first := next(body, None)) is None:
            return None
        iterations = self._from_inside(first) if first in self._spans else self._runs[first]
        return max(0, self._tests(line) - iterations) if iterations else None

    def _from_outside(self, line: int) -> int | None:
        """It is entered as often as the code before it runs."""
        earlier = (n for n in self._runs if n < line and re.search(r"\w", self._text[n]))
        if (before := max(earlier, default=None)) is None:
            return None
        around = [start for start, span in self._spans.items() if before in span]
        if ended := [start for start in around if line not in self._spans[start]]:
            return self._entries(min(ended))
        if around and before in self._head(parent := max(around)):
            entries = self._from_outside(parent)
            return entries and max(0, self._tests(parent) - entries)
        return self._runs[before]


def _fitted(nest: Nest, trips: Mapping[Loop, float], given: Mapping[str, int]) -> Mapping[str, int]:
    """Each loop, from the outside in, fixes one parameter that is still free."""
    guessed = resolve(nest, given)
    values = {name: size.value for name, size in guessed.items()}
    free = [name for name, size in guessed.items() if size.source not in ("--size", "constant")]
    found = dict(given)
    for loop, mean in trips.items():
        counter = nest.site.counters.get(loop.after)
        if counter is None or (formula := trip_count(nest, counter)) is None:
            continue

        def at(name: str, value: int) -> int:
            return number(formula, {**values, name: value}) or 0

        names = [name for name in free if name in sets.names(formula)]
        if name := next((name for name in names if at(name, _LARGEST) > at(name, 0)), None):
            values[name] = bisect_left(range(_LARGEST), round(mean), key=partial(at, name))
            found |= {name: values[name] for name in names}
            free = [name for name in free if name not in names]
    whole = {name: size.value for name, size in resolve(nest, found).items()}
    return found if is_possible(nest, whole) else given
