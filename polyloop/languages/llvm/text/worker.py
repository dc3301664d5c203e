"""LLVM's parser and verifier, which run in a process of their own.

LLVM aborts on some broken input, such as an invalid function in a module with debug information.
"""

import faulthandler
import os
import re
import tempfile
from typing import Any

from polyloop.processes import isolated


def described(data: bytes, is_bitcode: bool) -> dict[str, Any] | str:
    """The fields of a `ValidModule`, or else what LLVM says against the module."""
    import llvmlite.binding as llvm

    def work() -> dict[str, Any] | str:
        faulthandler.disable()
        os.dup2(errors.fileno(), 2)
        parse = llvm.parse_bitcode if is_bitcode else llvm.parse_assembly
        try:
            source = data if is_bitcode else data.decode(errors="replace")
            (module := parse(source, llvm.create_context())).verify()
        except RuntimeError as error:
            return str(error)
        return _fields(module, llvm)

    with tempfile.TemporaryFile() as errors:
        found = isolated(work)
        errors.seek(0)
        return found or errors.read().decode(errors="replace")


def _fields(module: Any, llvm: Any) -> dict[str, Any]:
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
    return {
        "text": str(module),
        "bitcode": module.as_bitcode(),
        "renamed": renamed,
        "functions": functions,
    }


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
