"""Read a file of LLVM assembly or bitcode."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from polyloop import limits
from polyloop.languages.file import read_source
from polyloop.languages.llvm.graph.promote import promotable_slots
from polyloop.languages.llvm.read.demote import demote_scalars
from polyloop.languages.llvm.read.effects import Effects
from polyloop.languages.llvm.read.function import FunctionReader
from polyloop.languages.llvm.read.idioms import expand_idioms
from polyloop.languages.llvm.read.normalize import normalize
from polyloop.languages.llvm.read.unread import unread
from polyloop.languages.llvm.read.values import Values
from polyloop.languages.llvm.text.binding import IRProgram, LoopSite
from polyloop.languages.llvm.text.code import Routine
from polyloop.languages.llvm.text.layout import Layout
from polyloop.languages.llvm.text.operands import arguments, integer_value
from polyloop.languages.llvm.text.parse import parse_module
from polyloop.tree.stmt import Loop


def read_llvm(path: Path, flags: Sequence[str] = (), source: bytes | None = None) -> IRProgram:
    """`source`, if given, stands in for the file's contents. `flags` are for a later compiler."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), limits.RECURSION))
    source = read_source(path) if source is None else source
    module = parse_module(source, str(path))
    layout, effects = Layout(module), Effects(module)
    routines = [_prepared(routine, layout, effects) for routine in module.routines]
    typical = _constant_arguments(routines)
    functions = []
    sites: dict[Loop, Callable[[], LoopSite]] = {}
    for routine in routines:
        if routine.is_oversized:
            functions.append(unread(module, routine, layout, str(routine.obstacle)))
            continue
        try:
            values = Values(module, routine, layout, effects, typical[routine.name])
            reader = FunctionReader(routine, layout, effects, values)
            functions.append(reader.function())
            sites |= reader.sites
        except RecursionError:
            functions.append(unread(module, routine, layout, "has too long a chain of values"))
    return IRProgram(
        path, source, "llvm", tuple(functions), tuple(flags), module=module, sites=sites
    )


def _prepared(routine: Routine, layout: Layout, effects: Effects) -> Routine:
    """Where variables still have stack slots, no optimiser has made scalars of its own."""
    if routine.is_oversized:
        return routine
    normal = normalize(routine)
    if routine.obstacle or promotable_slots(routine):
        return normal
    try:
        return demote_scalars(expand_idioms(effects.module, normal, layout), layout, effects)
    except RecursionError:
        return normal


def _constant_arguments(routines: list[Routine]) -> dict[str, dict[str, int]]:
    """For each function, the largest constant that the module passes for each parameter."""
    parameters = {routine.name: routine.parameters for routine in routines}
    found: dict[str, dict[str, int]] = {name: {} for name in parameters}
    for call in (i for routine in routines for i in routine.instructions()):
        if call.callee in found:
            known = found[call.callee]
            for parameter, argument in zip(parameters[call.callee], arguments(call), strict=False):
                if (number := integer_value(argument.value)) is not None:
                    known[parameter.name] = max(number, known.get(parameter.name, number))
    return found
