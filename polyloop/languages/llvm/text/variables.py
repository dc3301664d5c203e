"""Global variables, and how far their declarations can be taken at their word."""

from __future__ import annotations

import re
from dataclasses import dataclass

from polyloop.languages.llvm.text import syntax

_DEFINITION = re.compile(r"([\w\s()]*?)\b(global|constant)\s(.*)", re.DOTALL)
_MAY_BE_LARGER = frozenset({"external", "common", "available_externally"})
_ORDINARY = re.compile(
    r"private|internal|(weak|linkonce)_odr|dso_(local|preemptable)|default|hidden|protected"
    r"|dll(im|ex)port|(local_)?unnamed_addr|thread_local(\(\w+\))?|externally_initialized"
    r"|align|comdat(\(.*)?|code_model|no_sanitize_\w+|sanitize_address_dyninit|!dbg|!type"
)


@dataclass(frozen=True)
class Global:
    """One that is not `distinct` may share its memory with another, or have none: it is weak, has
    a name in assembly, lies in a named section, or has a property that polyloop does not know.

    Unless it is `sized`, the linker may give it more memory than its type has. `debug` has
    its nodes in the debug information.
    """

    type: str
    constant: bool
    initializer: str
    distinct: bool
    sized: bool
    debug: tuple[str, ...]


def variable(name: str, definition: str, in_assembly: frozenset[str]) -> Global | None:
    """None for what is no variable in the default address space."""
    found = _DEFINITION.match(definition)
    if not found or re.search("addrspace|alias|ifunc", found[1]):
        return None
    first, *rest = syntax.fields(found[3])
    _, kind, initializer = syntax.split_type(first)
    words = {*found[1].split(), *(part.split()[0] for part in rest)}
    name = syntax.bare(name)
    is_ordinary = all(_ORDINARY.fullmatch(word) for word in words - _MAY_BE_LARGER)
    distinct = is_ordinary and name not in in_assembly and not name.startswith("\\01")
    sized = words.isdisjoint(_MAY_BE_LARGER)
    debug = tuple(part.split()[1] for part in rest if part.startswith("!dbg "))
    return Global(kind, found[2] == "constant", initializer, distinct, sized, debug)
