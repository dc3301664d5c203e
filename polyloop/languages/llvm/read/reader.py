"""Read a file of LLVM assembly or bitcode."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from polyloop import limits
from polyloop.languages.file import read_source
from polyloop.languages.llvm.read.confined import confined_slots
from polyloop.languages.llvm.read.function import FunctionReader
from polyloop.languages.llvm.read.prepare import Preparation
from polyloop.languages.llvm.read.source import Source
from polyloop.languages.llvm.read.unread import absent, unread
from polyloop.languages.llvm.read.written.listing import listed
from polyloop.languages.llvm.text.binding import IRProgram, LoopSite
from polyloop.languages.llvm.text.code import Routine
from polyloop.languages.llvm.text.ops import integer_value
from polyloop.languages.llvm.text.parse import parse_module
from polyloop.tree.stmt import Loop

_FOR_LINKING = re.compile(r"-([lL].|Wl,|march|mcpu|pthread)|[^-].*\.(o|a|so)$")
# No other file can count on such a definition, since a compiler may drop it.
_UNSHARED = {"private", "internal", "linkonce", "linkonce_odr", "available_externally"}


def read_llvm(
    path: Path, flags: Sequence[str] = (), source: bytes | None = None, located: bool = False
) -> IRProgram:
    """`source`, if given, stands in for the file's contents. `flags` are for a later compiler.

    With `located`, `path` is the file that was compiled to this IR, and positions are its own.
    """
    sys.setrecursionlimit(max(sys.getrecursionlimit(), limits.RECURSION))
    source = read_source(path) if source is None else source
    module = parse_module(source, str(path))
    view = Source(module, located)
    preparation = Preparation(view)
    routines = [preparation.of(module.defined[symbol]) for symbol in view.functions]
    typical = _constant_arguments(routines, map(preparation.normal, view.functions))
    functions = []
    sites: dict[Loop, Callable[[], LoopSite]] = {}
    for routine in routines:
        if routine.is_oversized:
            functions.append(unread(view, routine, str(routine.obstacle)))
            continue
        try:
            reader = FunctionReader(view, routine, typical[routine.name])
            own = None if view.is_compiled else partial(listed, view, routine.name)
            functions.append(replace(reader.function(), lister=own))
            sites |= reader.sites
        except RecursionError:
            functions.append(unread(view, routine, "has too long a chain of values"))
    pairs = zip(functions, view.functions, strict=True)
    functions = [
        replace(
            function,
            confined=tuple(confined_slots(function.body)),
            callees=view.callees(symbol),
            is_internal=not _UNSHARED.isdisjoint(module.defined[symbol].signature.leading),
        )
        for function, symbol in pairs
    ]
    return IRProgram(
        path,
        source,
        "llvm",
        (*functions, *absent(view.absent_loops)),
        tuple(filter(_FOR_LINKING.match, flags) if view.is_compiled else flags),
        module=module,
        sites=sites,
        origin=view.origin,
        symbols={name: symbol for symbol, name in view.functions.items()},
        variables={name: symbol for symbol, name in view.variables.items()},
    )


def _constant_arguments(
    routines: list[Routine], callers: Iterable[Routine]
) -> dict[str, dict[str, int]]:
    """For each function, the largest constant that the callers pass for each parameter."""
    parameters = {routine.name: routine.parameters for routine in routines}
    found: dict[str, dict[str, int]] = {name: {} for name in parameters}
    for call in (i for routine in callers for i in routine.instructions()):
        if call.callee in found:
            known = found[call.callee]
            for parameter, argument in zip(parameters[call.callee], call.op.operands, strict=False):
                if (number := integer_value(argument.value)) is not None:
                    known[parameter.name] = max(number, known.get(parameter.name, number))
    return found
