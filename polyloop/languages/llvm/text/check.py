"""Ask LLVM whether a module is valid, and what it holds.

That is done in a process of its own, since LLVM aborts on some broken input, such as an invalid
function in a module with debug information.
"""

from __future__ import annotations

import faulthandler
import os
import re
import tempfile
from importlib.util import find_spec
from typing import Any, NamedTuple

from polyloop.errors import InputError
from polyloop.languages.llvm.text import syntax
from polyloop.processes import isolated

_BITCODE_MAGIC = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")

Outline = list[list[tuple[str, str]]]
"""The opcode and result type of each instruction in each block of a function."""


class ValidModule(NamedTuple):
    """A valid module as LLVM writes it. If `renamed`, some values have new names."""

    text: str
    bitcode: bytes
    renamed: bool
    functions: list[Outline]


def is_bitcode(source: bytes) -> bool:
    return source.startswith(_BITCODE_MAGIC)


def require_llvmlite(name: str) -> None:
    if find_spec("llvmlite") is None:
        raise InputError(
            f"{name}: reading LLVM IR needs llvmlite; install it with: pip install 'polyloop[llvm]'"
        )


def check(source: bytes, name: str) -> ValidModule:
    """Parse and verify a module, or raise `InputError` with LLVM's message."""
    require_llvmlite(name)
    if not is_bitcode(source) and b"\0" in source:
        raise InputError(f"{name}: neither LLVM bitcode nor LLVM assembly in UTF-8")
    import llvmlite.binding as llvm

    def work() -> ValidModule | str:
        faulthandler.disable()
        os.dup2(errors.fileno(), 2)
        parse = llvm.parse_bitcode if is_bitcode(source) else llvm.parse_assembly
        try:
            text = source if is_bitcode(source) else source.decode(errors="replace")
            (module := parse(text, llvm.create_context())).verify()
        except RuntimeError as error:
            return str(error)
        return _described(module, llvm)

    with tempfile.TemporaryFile() as errors:
        if isinstance(found := isolated(work), ValidModule):
            return found
        errors.seek(0)
        raise InputError(_located(found or errors.read().decode(errors="replace"), source, name))


def _located(message: str, source: bytes, name: str) -> str:
    """The parser gives a position. The verifier only quotes instructions, so look them up."""
    message = re.sub(r"LLVM (IR|bitcode) parsing error\n|LLVM ERROR: Broken.*", "", message).strip()
    if "<string>:" in message:
        return message.replace("<string>:", f"{name}:")

    def words(line: str) -> list[str]:
        code = re.split(r",\s*(?:!|align\b)|\s#\d", syntax.without_comment(line))[0]
        return syntax.tokens(code)

    lines = [words(line) for line in source.decode(errors="replace").split("\n")]
    quoted = [words(line) for line in message.splitlines() if line.startswith("  ")]
    found = [lines.index(line) + 1 for line in quoted if line and line in lines]
    where = f"{name}:{found[-1]}" if found else name
    return f"{where}: error: invalid LLVM IR: {message or 'LLVM crashed while reading it'}"


def _described(module: Any, llvm: Any) -> ValidModule:
    renamed = _separate_values_from_types(module)
    if re.search(r"^%0 = type ", str(module), re.MULTILINE):
        # A numbered type prints as an address on its own. By now no value is numbered.
        text = re.sub(r'"[^"]*"|%(\d+)\b', lambda m: f"%type.{m[1]}" if m[1] else m[0], str(module))
        module, renamed = llvm.parse_assembly(text, llvm.create_context()), True
    functions = [
        [[(i.opcode, _spelling(i.type)) for i in block.instructions] for block in function.blocks]
        for function in module.functions
        if not function.is_declaration
    ]
    return ValidModule(str(module), module.as_bitcode(), renamed, functions)


def _spelling(kind: Any) -> str:
    return str(kind).split(" = type ")[0]


def _separate_values_from_types(module: Any) -> bool:
    """Rename the values that are spelt like a type, so that a name alone tells which it is."""
    types = {name.strip('"') for name in re.findall(r"^%(.*) = type ", str(module), re.MULTILINE)}
    if "0" in types:
        types.add("")
    renamed = False
    for function in module.functions if types else ():
        blocks = list(function.blocks)
        results = [i for block in blocks for i in block.instructions if str(i.type) != "void"]
        for value in [*function.arguments, *blocks, *results] if blocks else ():
            if value.name in types:
                value.name = f"{value.name or 'v'}.value"
                renamed = True
    return renamed
