"""A module: its lines, what they declare, and how to write it with some functions replaced."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from polyloop.cfg.ir import syntax
from polyloop.cfg.ir.code import Instruction, Routine

DECLARATIONS = {
    "calloc": "declare noalias ptr @calloc(i64, i64)",
    "free": "declare void @free(ptr)",
    "llvm.memset.p0.i64": "declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)",
    "llvm.dbg.value": "declare void @llvm.dbg.value(metadata, metadata, metadata)",
}
"""The functions that new code may call."""


@dataclass(frozen=True)
class Global:
    type: str
    constant: bool
    initializer: str


@dataclass(frozen=True, eq=False)
class Module:
    """`entities` are the statements outside function definitions, without comments."""

    lines: tuple[str, ...]
    entities: tuple[str, ...]
    routines: tuple[Routine, ...]

    def _matching(self, pattern: str) -> Iterator[re.Match[str]]:
        compiled = re.compile(pattern, re.DOTALL)
        return (found for entity in self.entities if (found := compiled.match(entity)))

    @cached_property
    def data_layout(self) -> str | None:
        return next((m[1] for m in self._matching(r'target\s+datalayout\s*=\s*"(.*)"')), None)

    @cached_property
    def types(self) -> dict[str, str]:
        """The definition of each named type."""
        return {m[1]: m[2] for m in self._matching(rf"(%{syntax.NAME})\s*=\s*type\s*(.*)")}

    @cached_property
    def globals(self) -> dict[str, Global]:
        """The variables in the default address space. Aliases and functions are not."""
        found = {}
        for m in self._matching(rf"(@{syntax.NAME})\s*=([\w\s()]*?)\b(global|constant)\s(.*)"):
            if not re.search("addrspace|alias|ifunc", m[2]):
                _, kind, initializer = syntax.split_type(syntax.fields(m[4])[0])
                found[m[1]] = Global(kind, m[3] == "constant", initializer)
        return found

    @cached_property
    def variable_names(self) -> dict[str, str]:
        """The source name of each local variable in the debug information."""
        pattern = r'(!\d+)\s*=\s*(?:distinct )?!DILocalVariable\(name: "([^"]*)"'
        return {m[1]: m[2] for m in self._matching(pattern)}

    @cached_property
    def signatures(self) -> dict[str, str]:
        """The text that declares or defines each function."""
        found = {
            syntax.bare(m[1]): m[0] for m in self._matching(rf"declare\s.*?(@{syntax.NAME}).*")
        }
        return found | {routine.name: routine.header for routine in self.routines}

    @cached_property
    def _attribute_groups(self) -> dict[str, str]:
        return {m[1]: m[2] for m in self._matching(r"attributes\s*(#\d+)\s*=\s*\{(.*)\}")}

    def attributes(self, call: Instruction) -> str:
        """The function attributes of a call and of its callee."""
        found = []
        for text in call.text, self.signatures.get(call.callee or "", ""):
            if called := re.search(rf"[%@]{syntax.NAME}\s*(?=\()", text):
                found.append(text[syntax.bracketed(text, called.end())[1] + 1 :])
        return re.sub(r"#\d+", lambda m: self._attribute_groups.get(m[0], ""), " ".join(found))

    def written(self, changed: Iterable[Routine] = ()) -> bytes:
        """The module's text, with these routines in place of those they were made from."""
        lines = list(self.lines)
        ending = "\r" if lines[0].endswith("\r") else ""
        missing: dict[str, None] = {}
        for routine in sorted(changed, key=lambda routine: -routine.span.start):
            text = "\n".join(_definition(routine))
            lines[routine.span.start : routine.span.stop] = [t + ending for t in text.split("\n")]
            for name, declaration in DECLARATIONS.items():
                if f"@{name}(" in text and name not in self.signatures:
                    missing[f"{ending}\n{declaration}{ending}\n"] = None
        return ("\n".join(lines) + "".join(missing)).encode(errors="surrogateescape")


def _definition(routine: Routine) -> Iterator[str]:
    """Unnamed values are numbered afresh, since older releases of LLVM allow no gaps."""
    names = [parameter.name for parameter in routine.parameters]
    edges: Counter[tuple[str, str]] = Counter()
    for name, block in routine.blocks.items():
        names += [name, *block.definitions]
        edges.update((name, target) for target in block.terminator.targets)
    numbers = {name: f"%{n}" for n, name in enumerate(filter(syntax.is_numbered, names))}
    yield f"{syntax.renamed(routine.header, numbers)} {{"
    for position, (name, block) in enumerate(routine.blocks.items()):
        yield ("\n" if position else "") + f"{numbers.get(name, name)[1:]}:"
        for phi in block.phis:
            pairs = (
                f"[ {v}, {b} ]" for b, v in phi.incoming.items() for _ in range(edges[b, name])
            )
            text = " ".join([f"  {phi.result} = phi", *phi.flags, phi.type, ", ".join(pairs)])
            yield syntax.renamed(text, numbers)
        for instruction in block.instructions:
            result = f"{instruction.result} = " if instruction.result else ""
            text = ", ".join([f"  {result}{instruction.text}", *instruction.attachments])
            yield syntax.renamed(text, numbers)
    yield "}"
