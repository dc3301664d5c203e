"""The generated part of a driver for LLVM IR. It is IR too, so it can pass any type."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from polyloop.languages.llvm.text import syntax
from polyloop.languages.llvm.text.binding import IRProgram
from polyloop.languages.llvm.text.code import Routine
from polyloop.languages.signature import Signature, shared_globals
from polyloop.tree.program import Program

# The attributes that say how an argument is passed, as opposed to what it is promised to be.
_PASSING = ("signext", "zeroext", "inreg", "nest", "swift", "byval", "sret")


def as_ir(program: Program) -> IRProgram:
    assert isinstance(program, IRProgram)
    return program


def with_driver(
    program: IRProgram,
    text: str | None,
    signatures: Sequence[Signature],
    undefined: Sequence[str],
    probes: int,
) -> str:
    """The module, or `text` in its place, with a driver, and with the `undefined` globals."""
    module = program.module
    text = text or module.written().decode(errors="surrogateescape")
    text = re.sub(r"(?m)^(\s*define\s+)available_externally\b", r"\1internal", text)
    for name, variable in module.globals.items():
        if syntax.bare(name) in undefined:
            declared = module.definitions[name]
            storage = "thread_local " * ("thread_local" in declared)
            aligned = "".join(re.findall(r",\s*align \d+", declared))
            defined = f"{name} = {storage}global {variable.type} zeroinitializer{aligned}"
            line = re.search(rf"(?m)^\s*{re.escape(name)}\s*=.*", text)
            text = text.replace(line[0], defined, 1) if line else text
    variables = [program.variables.get(name, name) for name in shared_globals(signatures)]
    calls = ", ".join(f"ptr @polyloop_call_{index}" for index in range(len(signatures)))
    lines = [
        text,
        "@polyloop_argv = external global [2 x ptr]",
        f"@polyloop_probes = constant i64 {probes}",
        f"@polyloop_calls = constant [{len(signatures)} x ptr] [{calls}]",
        f"@polyloop_global_bytes = constant [{len(variables)} x i64] zeroinitializer",
        "define ptr @polyloop_global(i64 %index) {",
        "  %at0 = getelementptr i8, ptr null, i64 0",
    ]
    for k, name in enumerate(variables):
        lines.append(f"  %is{k} = icmp eq i64 %index, {k}")
        lines.append(f"  %at{k + 1} = select i1 %is{k}, ptr {_spelling(name)}, ptr %at{k}")
    lines.append(f"  ret ptr %at{len(variables)}\n}}")
    for index, signature in enumerate(signatures):
        lines += _call(index, program.routine(signature.name))
    return "\n".join([*lines, ""])


def _spelling(name: str) -> str:
    return f"@{name}" if name.isdigit() else f'@"{name}"'


def _call(index: int, routine: Routine) -> Iterator[str]:
    # Through a volatile pointer, the function is compiled as for an unknown caller.
    yield f"@polyloop_callee_{index} = global ptr {_spelling(routine.name)}"
    yield f"define internal void @polyloop_call_{index}(ptr %at) {{"
    for k in range(len(routine.parameters) + 1):
        yield f"  %slot{k} = getelementptr ptr, ptr %at, i64 {k}"
        yield f"  %place{k} = load ptr, ptr %slot{k}"
    arguments = []
    for k, parameter in enumerate(routine.parameters):
        own = parameter.attributes
        kept = (*_PASSING, "align") if "byval" in own else _PASSING
        passing = [text for name, text in own.items() if name.startswith(kept)]
        value = f"%argument{k}"
        if routine.name == "main":
            value = "@polyloop_argv" if k else "1"
        else:
            yield f"  {value} = load {parameter.type}, ptr %place{k}, align 1"
        arguments.append(" ".join([parameter.type, *passing, value]))
    kinds = [parameter.type for parameter in routine.parameters]
    kinds += ["..."] if routine.signature.is_variadic else []
    call = f"call {routine.signature.convention} {routine.result} ({', '.join(kinds)})"
    yield f"  %callee = load volatile ptr, ptr @polyloop_callee_{index}"
    yield f"  {'%result = ' * (routine.result != 'void')}{call} %callee({', '.join(arguments)})"
    if routine.result != "void":
        yield f"  store {routine.result} %result, ptr %place{len(routine.parameters)}, align 1"
    yield "  ret void\n}"
