"""A module as its reader knows it: as plain IR, or as the C++ or Fortran that it was made from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from functools import cached_property

from polyloop.languages.llvm.read.declared import DeclaredTypes
from polyloop.languages.llvm.read.effects import Effects
from polyloop.languages.llvm.text import syntax
from polyloop.languages.llvm.text.binding import SOURCE_MARK
from polyloop.languages.llvm.text.code import Routine
from polyloop.languages.llvm.text.debug import Binding, plain_name
from polyloop.languages.llvm.text.layout import Layout, size_of
from polyloop.languages.llvm.text.module import Module
from polyloop.languages.llvm.text.spans import HELPER_PREFIX
from polyloop.tree.closure import closure
from polyloop.tree.stmt import Origin
from polyloop.tree.types import Type

UNNAMED = "loop"


class Source:
    """Only a module that `is_compiled` by polyloop goes by the source's names.

    An origin's `start` is always a line of the IR. With `located`, its position is the source's.
    """

    def __init__(self, module: Module, located: bool) -> None:
        self.module, self.debug, self.layout = module, module.debug, Layout(module)
        self.effects, self.is_compiled = Effects(module), SOURCE_MARK in module.metadata
        self.is_located = located and self.is_compiled
        self.is_fortran = self.is_compiled and "Fortran" in self.debug.unit.get("language", "")
        self.types = DeclaredTypes(self.debug, self.is_fortran)

    @cached_property
    def functions(self) -> dict[str, str]:
        """The name to show for each function that the user wrote, by its symbol."""
        debug, routines = self.debug, self.module.routines
        if not self.is_compiled:
            return {r.name: r.name for r in routines if not r.name.startswith(HELPER_PREFIX)}
        found = ((routine.name, debug.attached(routine.header)) for routine in routines)
        own = {
            symbol: node
            for symbol, node in sorted(found, key=lambda pair: int(pair[1].get("line", 0)))
            if debug.is_in_main_file(node) and "name" in node
            if "DIFlagArtificial" not in node.get("flags", "") or ".omp_outlined" in symbol
        }

        def name(symbol: str) -> str:
            if self.is_fortran:
                return own[symbol]["name"].lower()
            return "::".join([*debug.scopes(own[symbol]), own[symbol]["name"]])

        return _distinct(
            list(own), name, lambda symbol: f"{name(symbol)}@{own[symbol].get('line')}"
        )

    @cached_property
    def variables(self) -> dict[str, str]:
        """The name to show for each global variable, by its symbol."""
        symbols = list(map(syntax.bare, self.module.globals))
        return _distinct(symbols, self.shown)

    def shown(self, symbol: str) -> str:
        """A name for any symbol, which others may have too."""
        if symbol in self.functions or not self.is_compiled:
            return self.functions.get(symbol, symbol)
        return plain_name(symbol).strip("_") if self.is_fortran else plain_name(symbol)

    def loop_name(self, header: str) -> str:
        """What stands in for the name of a counter."""
        return UNNAMED if self.is_compiled else syntax.bare(header)

    def callees(self, symbol: str) -> frozenset[str]:
        """Those of a function, and of the functions from headers that it calls."""

        def called(caller: str) -> list[str]:
            routine = self.module.defined.get(caller)
            return [i.callee for i in routine.instructions() if i.callee] if routine else []

        found = closure(called(symbol), lambda name: [] if name in self.functions else called(name))
        return frozenset(self.functions.get(name, name) for name in found)

    def pointee(self, binding: Binding) -> Type | None:
        return self.types.pointee(binding) if self.is_compiled else None

    def global_type(self, name: str) -> Type | None:
        known = self.module.globals.get(name)
        if not (self.is_compiled and known):
            return None
        expressions = list(map(self.debug.node, known.debug))
        return self.types.global_variable(expressions, size_of(self.layout.type(known.type)))

    def is_common_block(self, name: str) -> bool:
        return self.is_fortran and name in self.module.globals and name.endswith("_")

    @property
    def absent_loops(self) -> list[int]:
        """The lines of the source's loops of which the compiler made no code."""
        nodes = self.module.items(SOURCE_MARK) if self.is_located else []
        return [line for node in nodes for line in self.module.numbers(node)]

    def origin(self, line: int) -> Origin:
        """Where this line of the IR came from."""
        return Origin(*self._positions.get(line, (line, 1)), line, line + 1)

    @cached_property
    def _positions(self) -> Mapping[int, tuple[int, int]]:
        found: dict[int, tuple[int, int]] = {}
        for routine in self.module.routines if self.is_located else ():
            if routine.name in self.functions:
                found |= self._positions_in(routine)
        return found

    def _positions_in(self, routine: Routine) -> dict[int, tuple[int, int]]:
        """What has no position of its own takes the one before it, and a block that of its end."""
        debug, found = self.debug, {}
        last = int(debug.attached(routine.header).get("line", 1)), 1
        found[routine.span.start + 1] = last
        for block in routine.blocks.values():
            for instruction in block.instructions:
                location = debug.node(instruction.node("!dbg"))
                found[instruction.line] = last = debug.position(location) or last
            found[block.line] = last
        for loop in () if routine.is_oversized else routine.graph.loops:
            listed = debug.items(routine.blocks[loop.latches[0]].terminator.node("!llvm.loop"))
            if start := next(filter(None, map(debug.position, listed)), None):
                found[routine.blocks[loop.header].line] = start
        return found


def _distinct(symbols: list[str], *namings: Callable[[str], str]) -> dict[str, str]:
    """For each symbol the first naming that tells it from the others, or else the symbol."""
    found: dict[str, str] = {}
    for naming in namings:
        names = {symbol: naming(symbol) for symbol in symbols if symbol not in found}
        counts = Counter([*names.values(), *found.values()])
        found |= {s: name for s, name in names.items() if counts[name] == 1 or name == s}
    return {symbol: found.get(symbol, symbol) for symbol in symbols}
