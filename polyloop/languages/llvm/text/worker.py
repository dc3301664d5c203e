"""The program that runs LLVM's parser and verifier, as a process of its own.

LLVM aborts on some broken input, such as an invalid function in a module with debug information.

    python worker.py text|bitcode < module > description.json
"""

import base64
import json
import re
import sys
from typing import Any


def main(encoding: str) -> None:
    import llvmlite.binding as llvm

    data = sys.stdin.buffer.read()
    try:
        module = (
            llvm.parse_bitcode(data)
            if encoding == "bitcode"
            else llvm.parse_assembly(data.decode(errors="replace"))
        )
        module.verify()
    except RuntimeError as error:
        sys.exit(str(error))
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
    description = {
        "text": str(module),
        "bitcode": base64.b64encode(module.as_bitcode()).decode(),
        "renamed": renamed,
        "functions": functions,
    }
    json.dump(description, sys.stdout)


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


if __name__ == "__main__":
    main(sys.argv[1])
