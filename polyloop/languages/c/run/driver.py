"""The generated part of a driver for C: one call for each function, and the globals' addresses."""

from __future__ import annotations

import codecs
import json
import os
from collections.abc import Sequence
from pathlib import Path

from polyloop.languages.builder import Driven
from polyloop.languages.signature import Signature, shared_globals
from polyloop.tree.program import Program
from polyloop.tree.types import VOID, ArrayOf, Pointer, Type


def with_driver(program: Program, driven: Driven, target: Path) -> list[str]:
    signatures, undefined, probed = driven
    driver = _driver(signatures, undefined, len(probed.probes) if probed else 0)
    if not probed:
        return written(program, driver, target)
    unit = target.with_name(f"{target.name}.i")
    unit.write_bytes(f'{probed.text}\n# 1 "<driver>"\n{driver}'.encode(errors="surrogateescape"))
    return [str(unit)]


def written(program: Program, driver: str, target: Path) -> list[str]:
    """The compiler's arguments for a copy of the source that has the driver after it."""
    unit = target.with_name(f"{target.name}.c")
    name = json.dumps(str(program.path), ensure_ascii=False)
    unit.write_bytes(
        os.fsencode(f"#line 1 {name}\n")
        + program.source.removeprefix(codecs.BOM_UTF8)
        + f'\n\n#line 1 "<driver>"\n{driver}'.encode()
    )
    return ["-iquote", str(program.path.absolute().parent), str(unit)]


def _driver(signatures: Sequence[Signature], undefined: Sequence[str], probes: int) -> str:
    """C to follow the source in one translation unit, where it sees `static` names too.

    It also defines the variables in `undefined`, which the source only declares. It is C89 but for
    keywords that GCC and clang know in every dialect.
    """
    variables = shared_globals(signatures)
    lines = [f"__typeof__({name}) {name};" for name in undefined]
    lines += ["extern char *polyloop_argv[];", f"const unsigned long polyloop_probes = {probes};"]
    for index, signature in enumerate(signatures):
        # Gives an `inline` function its external definition.
        lines.append(f"extern __typeof__({signature.name}) {signature.name};")
        lines.append(_call(index, signature))
    calls = "".join(f"polyloop_call_{index}, " for index in range(len(signatures)))
    sizes = "".join(f"sizeof {name}, " for name in variables)
    cases = (f"  if (polyloop_index == {k}) return (void *)&{v};" for k, v in enumerate(variables))
    lines += [
        f"void (*const polyloop_calls[])(void **) = {{{calls}0}};",
        f"const unsigned long polyloop_global_bytes[] = {{{sizes}0}};",
        # A function, since the address of a thread-local variable is no constant.
        "void *polyloop_global(unsigned long polyloop_index) {",
        *cases,
        "  return 0;\n}\n",
    ]
    return "\n".join(lines)


def _spelling(kind: Type) -> str:
    return "void *" if isinstance(kind, Pointer | ArrayOf) else kind.name


def _call(index: int, signature: Signature) -> str:
    callee = signature.name
    kinds = [*(parameter.type for parameter in signature.parameters), signature.result]
    *arguments, result = (f"*({_spelling(t)} *)polyloop_at[{k}]" for k, t in enumerate(kinds))
    if signature.name == "main" and arguments:
        arguments = ["1", "(void *)polyloop_argv", "(void *)(polyloop_argv + 1)"][: len(arguments)]
    store = "" if signature.result == VOID else f"{result} = ({_spelling(signature.result)})"
    if not isinstance(signature.result, Pointer):
        store = store and f"{result} = "
    # Through a volatile pointer, the function is compiled as for an unknown caller.
    return (
        f"static void polyloop_call_{index}(void **polyloop_at) {{\n"
        f"  __typeof__({callee}) *volatile polyloop_callee = {callee};\n"
        f"  {store}polyloop_callee({', '.join(arguments)});\n"
        "}"
    )
