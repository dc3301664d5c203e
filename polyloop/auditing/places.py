"""Where in the user's file the loops and accesses of some IR stand, and what they are called."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from polyloop.cfg.loops import NaturalLoop
from polyloop.languages.llvm.read.addresses import Addresses
from polyloop.languages.llvm.read.naming import Names
from polyloop.languages.llvm.read.source import Source
from polyloop.languages.llvm.text import syntax
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.debug import Debug
from polyloop.languages.llvm.text.ops import Access

_Node = Mapping[str, str]
_DO = re.compile(rb"(?i)[\s\d]*(?:\w+\s*:\s*)?do[\s\d,]+([a-z]\w*)\s*=")
_FOR = re.compile(rb"for\s*\([\w\s*]*?(\w+)\s*=")


def is_in_users_file(debug: Debug, scope: _Node) -> bool:
    # clang has two names for the standard input, from which it gets C.
    is_piped = debug.node(scope.get("file")).get("filename") == "<stdin>"
    return is_piped or debug.is_in_main_file(scope)


class Places:
    """For one function. `text` has the source's lines, or is None if the user gave the IR."""

    def __init__(self, source: Source, routine: Routine, text: Sequence[bytes] | None) -> None:
        self._source, self._routine, self._is_given = source, routine, text is None
        self._text = text or ()
        self._debug, self._addresses = source.debug, Addresses(routine, source.layout)

    def _is_own(self, location: _Node) -> bool:
        return is_in_users_file(self._debug, self._debug.node(location.get("scope")))

    def _locations(self, code: Iterable[Instruction]) -> Iterator[_Node]:
        found = (self._debug.node(i.node("!dbg")) for i in code if i.opcode != "debug")
        return (location for location in found if int(location.get("line", 0)))

    def _start(self, loop: NaturalLoop) -> _Node:
        ends = [self._routine.blocks[block].terminator for block in (*loop.latches, *loop.exiting)]
        listed = (node for end in ends for node in self._debug.items(end.node("!llvm.loop")))
        code = self._locations([*ends, *self._routine.instructions(loop.blocks)])
        return next((node for node in listed if "line" in node), None) or next(code, {})

    def _line(self, location: _Node) -> int:
        """Code from a header is at the call that brought it in."""
        while location and not self._is_own(location):
            location = self._debug.node(location.get("inlinedAt"))
        return int(location.get("line", 0))

    def is_own(self, loop: NaturalLoop) -> bool:
        """Whether it is written in the user's file, and not in a header."""
        return self._is_given or self._is_own(self._start(loop))

    def loop_line(self, loop: NaturalLoop) -> int:
        if self._is_given:
            return self._routine.blocks[loop.header].line
        return self._line(self._start(loop))

    def counter(self, loop: NaturalLoop) -> str | None:
        """As the text has it, for the passes may drop a variable's debug information."""
        start = self._start(loop) if self._text else {}
        line, column = int(start.get("line", 0)), int(start.get("column", 1))
        is_here = 0 < line <= len(self._text) and self._is_own(start)
        text = self._text[line - 1] if is_here else b""
        found = _FOR.match(text, column - 1) or _DO.match(text)
        return found[1].decode() if found else None

    def line(self, access: Instruction, block: str) -> int:
        """An access that a pass has moved has no position, and takes that of its address."""
        if self._is_given:
            return access.line
        address = self._routine.defining.get(access.access.address) if access.access else None
        near = self._locations(
            filter(None, [access, address, *self._routine.instructions([block])])
        )
        return self._line(next(near, {}))

    def inlined_from(self, loop: NaturalLoop) -> str:
        """The function in which the loop is written, if that is another."""
        start = {} if self._is_given else self._start(loop)
        scope = self._debug.node(start.get("scope")) if "inlinedAt" in start else {}
        while scope and scope[""] != "Subprogram":
            scope = self._debug.node(scope.get("scope"))
        if "name" not in scope:
            return ""
        is_fortran = "Fortran" in self._debug.unit.get("language", "")
        around = [] if is_fortran else self._debug.scopes(scope)
        return "::".join([*around, scope["name"]])

    @cached_property
    def _names(self) -> Names:
        return Names(self._source, self._routine)

    def array(self, pointer: str) -> str:
        """The variable through which the address is reached."""
        base = self._addresses.of(pointer).base
        if base[0] == "@":
            return self._source.shown(syntax.bare(base))
        if name := self._names.given([base]):
            return name
        if isinstance(load := self._routine.op(base), Access):
            return f"a pointer in {self.array(load.address).removeprefix('a pointer in ')}"
        if (made := self._routine.defining.get(base)) and made.callee:
            return f"the result of {self._source.shown(made.callee)}"
        return self._names.of([base]) if base[0] == "%" else base

    def described(self, access: Instruction) -> str:
        assert access.access
        verb = "store to" if access.opcode == "store" else "load from"
        return f"{verb} {self.array(access.access.address)}"

    def told(self, access: Instruction, block: str) -> str:
        return f"the {self.described(access)} on line {self.line(access, block)}"
