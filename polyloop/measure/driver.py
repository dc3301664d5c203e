"""The generated part of a driver: one call for each function, and the globals' addresses."""

from __future__ import annotations

from collections.abc import Sequence

from polyloop.measure.signature import Signature, shared_globals
from polyloop.tree.types import VOID, ArrayOf, Pointer, Type


def appended_driver(signatures: Sequence[Signature], undefined: Sequence[str] = ()) -> str:
    """C to follow the source in one translation unit, where it sees `static` names too.

    It also defines the variables in `undefined`, which the source only declares.
    """
    variables = shared_globals(signatures)
    lines = [f"__typeof__({name}) {name};" for name in undefined]
    for index, signature in enumerate(signatures):
        # Gives an `inline` function its external definition.
        lines.append(f"extern __typeof__({signature.name}) {signature.name};")
        lines.append(_call(index, signature, signature.name))
    sizes = [f"sizeof {name}" for name in variables]
    return _with_tables(lines, len(signatures), variables, sizes)


def separate_driver(signatures: Sequence[Signature]) -> str:
    """A translation unit of its own, to link with an object that exports every name used."""
    names = shared_globals(signatures)
    variables = [f"polyloop_variable_{index}" for index in range(len(names))]
    lines = [f'extern char {v}[] __asm__("{n}");' for v, n in zip(variables, names, strict=True)]
    for index, signature in enumerate(signatures):
        callee = f"polyloop_function_{index}"
        parameters = ", ".join(_spelling(p.type) for p in signature.parameters) or "void"
        result = _spelling(signature.result)
        lines.append(f'{result} {callee}({parameters}) __asm__("{signature.name}");')
        lines.append(_call(index, signature, callee))
    return _with_tables(lines, len(signatures), variables, ["0"] * len(variables))


def _spelling(kind: Type) -> str:
    return "void *" if isinstance(kind, Pointer | ArrayOf) else kind.name


def _call(index: int, signature: Signature, callee: str) -> str:
    kinds = [*(parameter.type for parameter in signature.parameters), signature.result]
    *arguments, result = (f"*({_spelling(t)} *)polyloop_at[{k}]" for k, t in enumerate(kinds))
    if signature.name == "main" and arguments:
        arguments = ["1", '(char *[]){(char[]){"main"}, 0}', "(char *[]){0}"][: len(arguments)]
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


def _with_tables(lines: list[str], calls: int, variables: list[str], sizes: list[str]) -> str:
    tables = {
        "void (*const polyloop_calls[])(void **)": [f"polyloop_call_{k}" for k in range(calls)],
        "const unsigned long polyloop_global_bytes[]": sizes,
    }
    definitions = [f"{table} = {{{', '.join([*rows, '0'])}}};" for table, rows in tables.items()]
    # A function, since the address of a thread-local variable is no constant.
    addresses = "".join(f"(void *)&{name}, " for name in variables)
    lookup = (
        "void *polyloop_global(unsigned long polyloop_index) {\n"
        f"  return (void *[]){{{addresses}0}}[polyloop_index];\n"
        "}"
    )
    return "\n".join([*lines, *definitions, lookup, ""])
