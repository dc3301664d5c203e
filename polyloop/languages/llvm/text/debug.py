"""Debug information: the source's files, positions, names and variables."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from polyloop.languages.llvm.text.ops import DebugRecord, Op
from polyloop.languages.llvm.text.syntax import unescaped

_FIELD = re.compile(r'(\w+): ("[^"]*"|!DIExpression\([^)]*\)|[^,()]+)')
_WHOLE = "!DIExpression()"
_FRAGMENT = re.compile(r"!DIExpression\(DW_OP_LLVM_fragment, (\d+), \d+\)")
_SCOPES = ("Namespace", "CompositeType", "Subprogram")


@dataclass(frozen=True)
class Binding:
    """A debug record: `value` is the variable, or its address if `is_address`.

    With an `offset` in bytes, it is only the part that starts there.
    """

    value: str
    variable: Mapping[str, str]
    is_address: bool
    offset: int | None
    is_inlined: bool


class Debug:
    """A node is a mapping of its fields, with its kind under the empty name."""

    def __init__(self, metadata: Mapping[str, str]) -> None:
        self._metadata = metadata
        self._nodes: dict[str | None, Mapping[str, str]] = {}

    def node(self, reference: str | None) -> Mapping[str, str]:
        if reference not in self._nodes:
            kind = re.match(r"!DI(\w+)\(", text := self._metadata.get(reference or "", ""))
            fields = {key: unescaped(value.strip('"')) for key, value in _FIELD.findall(text)}
            self._nodes[reference] = {"": kind[1], **fields} if kind else {}
        return self._nodes[reference]

    def items(self, reference: str | None) -> list[Mapping[str, str]]:
        """The nodes of a list."""
        return list(map(self.node, re.findall(r"!\d+", self._metadata.get(reference or "", ""))))

    def attached(self, text: str) -> Mapping[str, str]:
        """The `!dbg` in the text of a function's header, a global or an attachment."""
        found = re.search(r"!dbg (!\d+)", text)
        return self.node(found and found[1])

    @cached_property
    def unit(self) -> Mapping[str, str]:
        units = (key for key, text in self._metadata.items() if text.startswith("!DICompileUnit("))
        return self.node(next(units, None))

    def is_in_main_file(self, scope: Mapping[str, str]) -> bool:
        return self._path(scope) == self._main

    @cached_property
    def _main(self) -> str:
        return self._path(self.unit)

    def _path(self, scope: Mapping[str, str]) -> str:
        file = self.node(scope.get("file"))
        return os.path.normpath(os.path.join(file.get("directory", ""), file.get("filename", "")))

    def position(self, location: Mapping[str, str]) -> tuple[int, int] | None:
        """The line and column in the main file. Inlined code is at its outermost call."""
        while "inlinedAt" in location:
            location = self.node(location["inlinedAt"])
        line, scope = int(location.get("line", 0)), self.node(location.get("scope"))
        is_known = line and self.is_in_main_file(scope)
        return (line, int(location.get("column", 1))) if is_known else None

    def scopes(self, node: Mapping[str, str]) -> list[str]:
        """The namespaces, classes and functions around it that have names, outermost first."""
        names = []
        while node := self.node(node.get("scope")):
            if node[""] in _SCOPES and "name" in node:
                names.append(node["name"])
        return names[::-1]

    def binding(self, record: Op) -> Binding | None:
        match record:
            case DebugRecord("value" | "declare" as kind, [held, node, expression, *rest]):
                is_address = kind == "declare"
            case DebugRecord("assign", [_, node, part, _, held, expression, *rest]) if (
                part == expression == _WHOLE
            ):
                is_address = True
            case _:
                return None
        (spelling, _, value), variable = held.partition(" "), self.node(node)
        is_scalar = spelling.removesuffix("*").isidentifier() and value.startswith("%")
        fragment = _FRAGMENT.fullmatch(expression)
        if not (is_scalar and "name" in variable and (fragment or expression == _WHOLE)):
            return None
        is_inlined = "inlinedAt" in self.node(next(iter(rest), None))
        offset = int(fragment[1]) // 8 if fragment else None
        return Binding(value, variable, is_address, offset, is_inlined)


def plain_name(symbol: str) -> str:
    """A mangled name of C++ or flang without its scopes and types, where that is easily told."""
    if found := re.fullmatch(r"_Q[A-Z]\w*?[PE]C?([a-z][a-z\d_$]*)", symbol):
        return found[1]
    name, start = symbol, re.match(r"_ZL?(NK?)?(St)?", symbol)
    at = start.end() if start else len(symbol)
    while start and (length := re.match(r"L?(\d+)", symbol[at:])):
        at += length.end() + int(length[1])
        name = symbol[at - int(length[1]) : at]
        if not start[1]:
            break
    return name
