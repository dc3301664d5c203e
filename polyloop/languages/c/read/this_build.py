"""The pragmas that this build compiles, as it would with OpenMP switched on."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

from polyloop.languages.c.read.definitions import Definitions
from polyloop.languages.c.read.pragmas import runs_at_once, spelt_in
from polyloop.languages.c.read.text import Directive, Text, is_identifier, within
from polyloop.languages.c.read.unit import Unit

_SWITCH = "_OPENMP"
_TESTS = ("ifdef", _SWITCH), ("if", _SWITCH), ("if", "defined", _SWITCH)


class ThisBuild:
    def __init__(self, unit: Unit) -> None:
        self._unit, known = unit, unit.macros.definitions
        self._active = Definitions(chain(*known.active.values()), {})
        self._is_on = _SWITCH in known.active
        self._found = {file: self._find(file, text) for file, text in unit.macros.texts.items()}

    def _find(self, file: str, text: Text) -> list[tuple[Directive, bool]]:
        taken = set() if self._is_on else set(_only_for_pragmas(text))
        skipped = [span for span in self._unit.macros.parsed.skipped(file) if span[0] not in taken]
        found = spelt_in(text, self._active)
        kept = (pair for pair in found if not any(a <= pair[0].start < b for a, b in skipped))
        return sorted(kept, key=lambda pair: pair[0].start)

    def within(self, start: int, end: int) -> Sequence[Directive]:
        """In this range of the main file."""
        return within([pragma for pragma, _ in self._found[self._unit.file]], start, end)

    def governing(self, start: int, end: int) -> list[Directive]:
        return [pragma for pragma in self.within(start, end) if runs_at_once(pragma)]

    def expanded(self, words: Sequence[str]) -> list[str]:
        return [*words[:1], *self._active.expansion(words[1:])]

    @property
    def per_thread(self) -> set[str]:
        """The names of the `threadprivate` variables at file scope."""
        return {
            word
            for file, found in self._found.items()
            for pragma, _ in found
            if pragma.words[1:3] == ("omp", "threadprivate")
            and not self._unit.macros.texts[file].brace_depth(pragma.start)
            for word in filter(is_identifier, self._active.expansion(pragma.words[3:]))
        }

    def obstacle(self, start: int, end: int) -> str:
        """Why the pragmas and the code in this range of the main file may be other than read."""
        text, known = self._unit.text, self._unit.macros.definitions
        for pragma, is_bare in self._found[self._unit.file]:
            if start <= pragma.start < end:
                line = text.origin(pragma.start, 0).line
                words = known.reached([*pragma.words, *text.words(pragma.start, pragma.end)])
                if not is_bare:
                    return f"a macro puts code beside the pragma on line {line}"
                if runs_at_once(pragma) and any(map(self._has_two_meanings, words)):
                    return f"the pragma on line {line} uses a macro that is redefined"
        if not self._is_on and self._needs_switch(start, end):
            return f"the code depends on `{_SWITCH}`; pass -fopenmp after --"
        return ""

    def _has_two_meanings(self, name: str) -> bool:
        is_removed = name in self._unit.macros.definitions.undefined
        return name in self._active.names and (is_removed or len(self._active.of(name)) > 1)

    def _needs_switch(self, start: int, end: int) -> bool:
        main, known = self._unit.text, self._unit.macros.definitions
        directives = (word for d in within(main.directives, start, end) for word in d.words)
        used = known.reached([*main.words(start, end), *directives])
        for text in self._unit.macros.texts.values():
            for first, last in _conditionals(text):
                is_inside = text is main and first < end and start < last
                found = within(text.directives, first, last)
                if is_inside or any(d.name == "define" and used & {*d.words[1:2]} for d in found):
                    return True
        return False


def _only_for_pragmas(text: Text) -> list[int]:
    """Where each `#ifdef _OPENMP` starts that has no `#else`, and holds only pragmas."""
    return [
        opening.start
        for opening, end in text.branches
        if tuple(word for word in opening.words if word not in "()") in _TESTS
        and not text.words(opening.end, end)
        and {d.name for d in within(text.directives, opening.end, end + 1)} <= {"pragma", "endif"}
    ]


def _conditionals(text: Text) -> list[tuple[int, int]]:
    """The range of each other `#if` that tests for OpenMP, through all its branches."""
    plain = _only_for_pragmas(text)
    found = (d for d, _ in text.branches if _SWITCH in d.words and d.start not in plain)
    return [(opening.start, text.alternatives(opening)[-1][1]) for opening in found]
