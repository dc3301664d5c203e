"""The directives inside a loop.

Its text stays behind the new code, and so a `#define` in it still holds for the rest of the file.
The new code stands under the tests of the loop's `#if`s, as they come out in this build.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate

from polyloop.languages.c.read.choices import is_always_valid, test_of
from polyloop.languages.c.read.text import Directive, within
from polyloop.languages.c.read.unit import Unit

_OPENING = ("if", "ifdef", "ifndef")
# The marks of other compilers and of operating systems, on which gcc and clang agree.
_FOREIGN = re.compile(
    r"_+(MSC_VER|BORLANDC|TURBOC|WATCOMC|INTEL_COMPILER|PGI|NVCOMPILER|CUDACC|CUDA_ARCH|CRAYC?"
    r"|SUNPRO_C|IBMC|xlC|WIN32|WIN64|MINGW32|MINGW64|CYGWIN|APPLE|FreeBSD|linux|unix)_*"
)


class Directives:
    """Those in a range of the main file."""

    def __init__(self, unit: Unit, start: int, end: int) -> None:
        self._unit, self._text, self._start, self._end = unit, unit.text, start, end
        is_plain = unit.pragmas.is_only_about_pragmas(start, end)
        self._all = () if is_plain else within(unit.text.directives, start, end)

    @property
    def definitions(self) -> list[Directive]:
        return [own for own in self._all if own.name == "define"]

    @property
    def obstacle(self) -> str | None:
        """Why the loop cannot be modelled."""
        macros = self._unit.macros
        for own in self._all:
            if own.name in ("define", "undef"):
                pastes = "##" in macros.definitions.reached(own.words[1:])
                is_known = macros.transient.issuperset(own.words[1:2]) and not pastes
            else:
                is_known = own.name.startswith(("if", "el", "endif", "pragma", "error", "warning"))
            if not is_known:
                return f"holds a `#{own.name}`, which new code could not keep"
        return None

    @property
    def why_unwritable(self) -> str | None:
        conditionals = [own for own in self._all if own.name.startswith(("if", "el", "endif"))]
        if conditionals and not self._are_whole(conditionals):
            return f"holds a `#{conditionals[0].name}` that cuts through its statements"
        macros, file = self._unit.macros, self._unit.file
        for own in self._reached():
            # The reader is clang without threads, and the compiler may answer otherwise.
            asked = macros.definitions.reached(own.words[1:])
            if any(word[0] == "_" and not _FOREIGN.fullmatch(word) for word in asked):
                return f"holds a `#{own.name}` that asks about the compiler"
            places = (file, self._start), (file, own.start)
            changes = any(macros.changes_between(word, *places) for word in own.words[1:])
            if changes or not is_always_valid(test_of(own)):
                return f"holds a `#{own.name}` whose test cannot be repeated where the loop starts"
        return None

    @property
    def tests(self) -> list[str]:
        """Those that this build may come to."""
        return [test_of(own) for own in self._reached() if own.words != ("if", "0")]

    @property
    def dropped(self) -> list[range]:
        """What no build compiles in which the tests come out as they do here."""
        skipped = self._unit.macros.parsed.skipped(self._unit.file) if self._all else []
        chosen = [range(chain[0][0].start, chain[-1][1]) for chain in self._chains()]
        return [range(*span) for span in skipped if any(span[0] in own for own in chosen)]

    def _chains(self) -> Iterator[list[tuple[Directive, int]]]:
        """The branches of each `#if` that has more than pragmas."""
        for own in (own for own in self._all if own.name in _OPENING):
            chain = self._text.alternatives(own)
            if not self._unit.pragmas.is_only_about_pragmas(own.start, chain[-1][1] + 1):
                yield chain

    def _reached(self) -> Iterator[Directive]:
        dropped = self.dropped
        for chain in self._chains():
            if not any(span.start < chain[0][0].start < span.stop for span in dropped):
                yield from (own for own, _ in chain if own.name != "else")

    def _are_whole(self, conditionals: list[Directive]) -> bool:
        """Whether the loop ends at the same brace in every build."""
        depths = list(accumulate((d.name in _OPENING) - (d.name == "endif") for d in conditionals))
        is_cut = any(
            depth < (d.name != "endif") for d, depth in zip(conditionals, depths, strict=True)
        )
        if is_cut or depths[-1]:
            return False
        for opening, end in (branch for chain in self._chains() for branch in chain):
            before, inside = (
                self._braces(self._start, opening.start),
                self._braces(opening.end, end),
            )
            if not before[-1] or inside[-1] or min(inside) < 0:
                return False
        return True

    def _braces(self, start: int, end: int) -> list[int]:
        words = self._text.words(start, end)
        return list(accumulate(((word == "{") - (word == "}") for word in words), initial=0))
