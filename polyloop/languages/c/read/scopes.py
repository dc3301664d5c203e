"""Which code lies under a pragma that sets something which is not modelled.

A setting lasts from its pragma until one that surely ends it, in each build that has it, or until
the end of its block. Headers count at each place where they are included.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf

from polyloop.languages.c.read.libclang import Cursor
from polyloop.languages.c.read.macros import Macros
from polyloop.languages.c.read.pragmas import spelt_in, unknown_setting
from polyloop.languages.c.read.text import Directive

Place = tuple[float, ...]
"""The offsets of the `#include`s that lead to a file, followed by one in it."""


@dataclass(frozen=True)
class _Kind:
    """Patterns for the pragmas that set a state, save it, put it back, and clear it.

    A state that is `on_declarations` sticks to what is declared under it, wherever that is used.
    Unless it `pops`, only some compilers keep it on the stack.
    """

    sets: str
    push: str = "(?!)"
    pop: str = "(?!)"
    clear: str = "(?!)"
    on_declarations: bool = False
    pops: bool = True


_PUSH, _POP = r"float_control .*\bpush\b", r"float_control \( pop\b"
_OFFLOADED = "omp (begin )?declare target$"
_ONLY_PUSH = r"float_control \( push \)$|clang attribute push$"
_KINDS = (
    _Kind(r"float_control", _PUSH, _POP),
    _Kind(r"clang fp", _PUSH, _POP),
    *(
        _Kind(f"STDC {name}", _PUSH, _POP, f"STDC {name} {cleared}", pops=False)
        for name, cleared in (
            ("FENV_ACCESS", "(OFF|DEFAULT)"),
            ("CX_LIMITED_RANGE", "(OFF|DEFAULT)"),
            ("FENV_ROUND", "FE_DYNAMIC"),
        )
    ),
    _Kind(r"fenv_access", _PUSH, _POP, r"fenv_access \( off", pops=False),
    _Kind(
        "GCC (optimize|target)",
        "GCC push_options",
        "GCC pop_options",
        "GCC reset_options",
        on_declarations=True,
    ),
    _Kind(
        r"clang attribute (push|\()",
        "clang attribute push",
        "clang attribute pop",
        on_declarations=True,
    ),
    _Kind(_OFFLOADED, _OFFLOADED, "omp end declare target"),
)
_UNKNOWN = _Kind("", on_declarations=True)


@dataclass(frozen=True)
class _Event:
    """A pragma, which is compiled if all its `conditions` hold. `block` is the end of its block."""

    place: Place
    file: str
    pragma: Directive
    conditions: frozenset[object]
    block: int | None

    def matches(self, pattern: str) -> bool:
        return bool(re.match(pattern, " ".join(self.pragma.words[1:])))


class Scopes:
    def __init__(self, macros: Macros, declared: Sequence[Cursor]) -> None:
        self._macros, self._file, self._declared = macros, macros.parsed.file, declared
        self._prefixes: dict[str | None, list[Place]] = defaultdict(list)
        self._scopes: list[tuple[Place, Place, str]] = []
        self.marked: dict[str, str] = {}
        """By name, the pragma that sticks to something at file scope."""
        self._found = found = {
            name: [pragma for pragma, _ in spelt_in(text, macros.definitions)]
            for name, text in macros.texts.items()
        }
        if not any(unknown_setting(pragma) for own in found.values() for pragma in own):
            return
        self._includes = sorted(set(macros.parsed.includes))
        events = list(self._events(self._file, (), frozenset(), (self._file,)))
        # These come by a flag, or through one of the system's headers.
        for at, name in enumerate(sorted(found.keys() - self._prefixes.keys())):
            events += self._events(name, (-1, at), frozenset([name]), (name,))
        events.sort(key=lambda event: event.place)
        for at, event in enumerate(events):
            if shown := unknown_setting(event.pragma):
                self._add(event, shown, events[:at], events[at + 1 :])

    def _events(
        self, file: str, prefix: Place, outer: frozenset[object], open_: tuple[str, ...]
    ) -> Iterator[_Event]:
        self._prefixes[file].append(prefix)
        for pragma in self._found[file]:
            conditions = (
                outer | self._conditions(file, pragma.start) | self._of_macros(file, pragma)
            )
            yield _Event(
                (*prefix, pragma.start), file, pragma, conditions, self._block(file, pragma)
            )
        for parent, offset, header in self._includes:
            if parent == file and header in self._found and header not in open_:
                inner = outer | self._conditions(file, offset)
                yield from self._events(header, (*prefix, offset), inner, (*open_, header))

    def _conditions(self, file: str, offset: int) -> frozenset[object]:
        """The `#if`s around the offset. Two with one text agree, if no `#define` bears on it."""
        text, known, found = self._macros.texts[file], self._macros.definitions, set[object]()
        for opening, end in text.branches:
            if opening.start <= offset < end and opening is not text.guard:
                is_fixed = known.reached(opening.words).isdisjoint(known.written)
                found.add(opening.words if is_fixed and opening.name[0] == "i" else (file, opening))
        return frozenset(found)

    def _of_macros(self, file: str, pragma: Directive) -> frozenset[object]:
        """The conditions under which the macros that spell the pragma do so."""
        known, found = self._macros.definitions, set[object]()
        words = known.reached(self._macros.texts[file].words(pragma.start, pragma.end))
        for name in words & known.written.keys():
            filled = [
                (own, directive.start)
                for own, at in known.written[name]
                for directive in self._macros.texts[own].directives
                if directive.start == at and directive.words[2:] not in ((), ("(", ")"))
            ]
            is_clear = len(filled) == 1 and name not in known.undefined
            found |= self._conditions(*filled[0]) if is_clear else {object()}
        return frozenset(found)

    def _block(self, file: str, pragma: Directive) -> int | None:
        """Where the innermost block around it ends."""
        at, end = pragma.start, self._macros.end
        function = self._function(file, at)
        parts = function.descendants() if function else ()
        blocks = (part for part in parts if part.kind == "COMPOUND_STMT" and part.file == file)
        return min((end(block) for block in blocks if block.start < at < end(block)), default=None)

    def _function(self, file: str, at: int) -> Cursor | None:
        found = (n for n in self._declared if n.kind == "FUNCTION_DECL" and n.file == file)
        return next((node for node in found if node.start <= at < self._macros.end(node)), None)

    def _add(self, event: _Event, shown: str, before: list[_Event], after: list[_Event]) -> None:
        kind = next((kind for kind in _KINDS if event.matches(kind.sets)), _UNKNOWN)
        is_pop = any(event.matches(own.pop) for own in _KINDS)
        if is_pop or event.matches(kind.clear) or event.matches(_ONLY_PUSH):
            return
        prefix, start, end = event.place[:-1], event.place, _end(event, kind, before, after)
        function = self._function(event.file, event.pragma.start)
        if kind is _UNKNOWN and event.block and function:
            start, end = (*prefix, function.start), (*prefix, self._macros.end(function))
        elif kind is _UNKNOWN and self._names_something(event.pragma):
            start = (-inf,)
        elif event.block and not kind.on_declarations:
            end = min(end, (*prefix, event.block))
        line = self._macros.texts[event.file].origin(event.pragma.start, 0).line
        place = f"line {line}" if event.file == self._file else f"{event.file}:{line}"
        self._scopes.append((start, end, f"{shown} ({place})"))
        for node in self._declared if kind.on_declarations and not function else ():
            is_meant = node.kind == "FUNCTION_DECL" or event.matches("clang attribute")
            if is_meant and self._meets(start, end, node.file, node.start, node.start + 1):
                self.marked.setdefault(node.name, f"{shown} ({place})")

    def _names_something(self, pragma: Directive) -> bool:
        """A pragma may be about something that is declared before it, as `weak` is."""
        own = {node.name for node in self._declared if not node.is_system}
        return not own.isdisjoint(pragma.words[2:])

    def _meets(self, first: Place, last: Place, file: str | None, start: int, end: int) -> bool:
        places = self._prefixes.get(file, ())
        return any(first < (*prefix, end) and (*prefix, start) < last for prefix in places)

    def over(self, start: int, end: int) -> str | None:
        """Why the code in this range of the main file must stay as it is."""
        for first, last, shown in self._scopes:
            if self._meets(first, last, self._file, start, end):
                return f"is compiled under {shown}, whose effect is not known"
        return None


def _end(event: _Event, kind: _Kind, before: list[_Event], after: list[_Event]) -> Place:
    """The first place at which the setting is surely over."""
    saved: list[_Event] = []
    can_pop = kind.pops and (event.matches(kind.push) or _is_saved(event, kind, before))
    ends = f"{kind.clear}|{kind.pop}" if can_pop else kind.clear
    for later in after:
        is_sure = later.conditions <= event.conditions and later.block == event.block
        if later.matches(kind.push):
            saved.append(later)
        elif later.matches(kind.pop) and saved:
            if later.conditions <= saved[-1].conditions | event.conditions:
                saved.pop()
        elif is_sure and not saved and later.matches(ends):
            return later.place
    return (inf,)


def _is_saved(event: _Event, kind: _Kind, before: list[_Event]) -> bool:
    """Whether a push is surely open at the event. Without one, a pop does nothing."""
    popped: list[_Event] = []
    for earlier in reversed(before):
        if earlier.matches(kind.pop):
            popped.append(earlier)
        elif earlier.matches(kind.push) and popped:
            if earlier.conditions <= popped[-1].conditions | event.conditions:
                popped.pop()
        elif earlier.matches(kind.push) and earlier.conditions <= event.conditions:
            return True
    return False
