"""The source's names for values, from debug information or from the values' own names."""

from __future__ import annotations

import re
from collections.abc import Sequence

from polyloop.languages.llvm.text import syntax
from polyloop.languages.llvm.text.code import Routine
from polyloop.languages.llvm.text.module import Module

_DECORATED = re.compile(r"([A-Za-z_]\w*)(?:\.(?:\d+|addr|lcssa\d*|ph\d*|i\d*|sroa|value))*")
_RECORD = re.compile(
    rf"dbg[_.](?:value|declare)\((?:metadata )?\w+\*? (%{syntax.NAME}), (?:metadata )?(!\d+),"
    r" (?:metadata )?!DIExpression\(\)"
)


class Names:
    def __init__(self, module: Module, routine: Routine) -> None:
        self._routine = routine
        self._recorded: dict[str, str] = {}
        self._recorded_at_home: dict[str, str] = {}
        for block in routine.graph.order:
            for text in (i.text for i in routine.blocks[block].instructions if i.opcode == "debug"):
                if (record := _RECORD.search(text)) and record[2] in module.variable_names:
                    value, name = record[1], module.variable_names[record[2]]
                    self._recorded.setdefault(value, name)
                    if routine.homes.get(value) == block:
                        self._recorded_at_home.setdefault(value, name)

    def of(self, values: Sequence[str]) -> str:
        """A name for the variable that holds these values, of which the first matters most.

        A counter without a name is called after its loop's header.
        """
        first, routine = values[0], self._routine
        home = routine.homes.get(first)
        loop = routine.graph.innermost.get(home or "")
        carried = loop is not None and loop.header == home and first in routine.phis
        if first in self._recorded_at_home:
            return self._recorded_at_home[first]
        steps = []
        if loop and carried:
            # The variable that a counter is stepped in is surer than one that it is copied to.
            inputs = (routine.phis[first].incoming[latch] for latch in loop.latches)
            steps = [value for value in inputs if value not in routine.phis]
        for value in [*steps, *values]:
            if value in self._recorded:
                return self._recorded[value]
        for value in values:
            if (own := _DECORATED.fullmatch(syntax.bare(value))) and (
                value == first or value in routine.phis
            ):
                return own[1]
        if home and carried and any(_steps_by_constant(routine, first, step) for step in steps):
            return syntax.bare(home)
        if syntax.is_numbered(first):
            return ("v" if home else "arg") + syntax.bare(first)
        return re.sub(r"\W|^(?=\d)", "_", syntax.bare(first))


def _steps_by_constant(routine: Routine, phi: str, step: str) -> bool:
    instruction = routine.defining.get(step)
    if instruction is None or instruction.opcode not in ("add", "sub", "getelementptr"):
        return False
    return [value for value in instruction.uses if value in routine.types] == [phi]
