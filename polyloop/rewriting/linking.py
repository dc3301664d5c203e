"""Summaries of the functions in the files that a program is linked from."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from polyloop.errors import PolyloopError
from polyloop.languages.file import read_source
from polyloop.languages.known import read_program
from polyloop.lift.choices import Unmodelled
from polyloop.lift.lift import summarized
from polyloop.lift.surroundings import Surroundings
from polyloop.nest.budget import apart, budget
from polyloop.tree.program import Function, Program
from polyloop.tree.summary import Summary

# A name that starts a line at file scope, or follows a type there, and whose list ends in no `;`.
_DEFINITION = re.compile(
    rb"^(?:[\w*][\w* \t]*[ \t*])?(\w+)\s*\([^;{}]*\)[^;{}()]*(?:\{|\w;)", re.MULTILINE
)


class Linked:
    """Files, each with its flags. One is read only when a loop calls something that it defines."""

    def __init__(self, files: Sequence[tuple[Path, tuple[str, ...]]]) -> None:
        self.files = tuple(files)
        self._programs: dict[tuple[Path, tuple[str, ...]], Program | None] = {}
        self._summaries: dict[Function, Summary | None] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return Linked, (self.files,)

    @cached_property
    def _mentions(self) -> dict[str, list[tuple[Path, tuple[str, ...]]]]:
        found = defaultdict(list)
        for file in (file for file in self.files if file[0].suffix == ".c"):
            with suppress(PolyloopError):
                for name in set(_DEFINITION.findall(read_source(file[0]))):
                    found[os.fsdecode(name)].append(file)
        return found

    def _read(self, file: tuple[Path, tuple[str, ...]]) -> Program | None:
        if file not in self._programs:
            self._programs[file] = None
            with suppress(PolyloopError):
                self._programs[file] = read_program(*file)
        return self._programs[file]

    def summary(self, caller: Program, name: str) -> Summary | None:
        """Of the caller's own function of that name, or else of the only one that it could be."""
        found = [(caller, f) for f in caller.functions if f.name == name]
        others = [] if found else list(map(self._read, self._mentions.get(name, ())))
        found += [
            (p, f) for p in others if p for f in p.functions if f.name == name and not f.is_internal
        ]
        if len(found) != 1 or not all(others):
            return None
        program, function = found[0]
        if function not in self._summaries:
            # A function that calls itself has none.
            self._summaries[function] = None
            around = Surroundings(function, summary=partial(self.summary, program))
            with suppress(Unmodelled, PolyloopError), apart(), budget():
                self._summaries[function] = summarized(around, str(program.path))
        return self._summaries[function]
