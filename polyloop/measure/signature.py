"""Which functions of two versions must be compared, and their signatures."""

from __future__ import annotations

import re

from polyloop.errors import InputError
from polyloop.languages.known import builder_of
from polyloop.languages.language import NOT_COMPILED
from polyloop.languages.signature import Signature
from polyloop.measure.layout import parts
from polyloop.tree.program import KERNEL, Function, Program
from polyloop.tree.stmt import Block, For, Loop, blocks, mentioned
from polyloop.tree.types import Float, Int

_STREAMS = frozenset({"stdin", "stdout", "stderr"})


def find_function(program: Program, name: str) -> Function:
    for function in program.functions:
        if function.name == name != NOT_COMPILED:
            return function
    defined = ", ".join(function.name for function in program.functions) or "none"
    raise InputError(f"{program.path} defines no function {name}; it defines: {defined}")


def have_same_parameters(first: Program, second: Program, name: str) -> bool:
    def shape(function: Function) -> list[object]:
        kinds = [function.result, *(parameter.type for parameter in function.parameters)]
        if all(find_function(program, name).rules.is_text for program in (first, second)):
            kinds = [part for kind in kinds for part in parts(kind)]
        return [(type(k), k.bits if isinstance(k, Int | Float) else None) for k in kinds]

    return shape(find_function(first, name)) == shape(find_function(second, name))


def reached(program: Program, function: Function) -> list[Function]:
    """The function, then those of the file that it may call, directly or not."""
    found = [function]
    for caller in found:
        found += [f for f in program.functions if f.name in caller.callees and f not in found]
    return found


def signature_of(program: Program, name: str, other: Program | None = None) -> Signature:
    """The function's signature, with any variable of `program` that only `other` touches."""
    function = find_function(program, name)
    functions = reached(program, function)
    variables = {symbol.name: symbol for f in functions for symbol in f.globals}
    if other is not None:
        local = {s.name for f in functions for s in mentioned(f.body) if s.storage != "global"}
        for symbol in (s for f in reached(other, find_function(other, name)) for s in f.globals):
            if symbol.name in program.names and symbol.name not in local:
                variables.setdefault(symbol.name, symbol)
    written = (f for f in functions if not f.name.startswith(KERNEL))
    inner = [s for f in written for s in mentioned(f.body) if s not in function.parameters]
    # The tree does not say which fields of a struct are `restrict`.
    spelled = re.findall(rb"restrict_*\s+(\w+)\s*[;,]", program.source)
    return Signature(
        name,
        function.parameters,
        function.result,
        tuple(s for s in variables.values() if not s.const and s.name not in _STREAMS),
        frozenset(callee for f in functions for callee in f.callees),
        _depth(function.body) + max((_depth(f.body) for f in functions[1:]), default=0),
        frozenset(s.name for s in (*function.parameters, *variables.values()) if s.restrict)
        | {field.decode() for field in spelled},
        any(symbol.restrict and symbol.storage != "global" for symbol in inner)
        or any(builder_of(program).promises(program, f) for f in functions),
        tuple(symbol for symbol in variables.values() if symbol.const),
    )


def edited(first: Program, second: Program) -> set[str]:
    """The functions of `first` whose text is not the same in `second`."""
    after = {function.name: _text(second, function) for function in second.functions}
    return {f.name for f in first.functions if _text(first, f) != after.get(f.name)}


def same_surroundings(first: Program, second: Program) -> bool:
    """Whether equal text means the same in both: all outside their functions is equal."""
    own, other = (builder_of(program).surroundings(program) for program in (first, second))
    return own is not None and own == other


def _text(program: Program, function: Function) -> bytes:
    return builder_of(program).text_of(program, function)


def _depth(block: Block) -> int:
    depths = (
        isinstance(stmt, Loop | For) + _depth(inner) for stmt in block for inner in blocks(stmt)
    )
    return max(depths, default=0)
