"""Instructions, blocks and functions. Whatever is not understood is carried along as text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

from polyloop.cfg.loops import Graph
from polyloop.languages.llvm.text import syntax


@dataclass(frozen=True)
class Instruction:
    """`result = text, attachments`, where `type` is the result's.

    Two opcodes are not LLVM's. `debug` is a debug record in either of its spellings. `copy`
    gives `result` the value `text`, and lasts until `restore_ssa`.
    """

    result: str | None
    opcode: str
    text: str
    type: str = "void"
    attachments: tuple[str, ...] = ()
    line: int = 0

    @cached_property
    def uses(self) -> list[str]:
        return syntax.locals_in(self.text)

    @cached_property
    def targets(self) -> list[str]:
        return syntax.labels_in(self.text)

    @cached_property
    def _call(self) -> tuple[str, int, int] | None:
        return syntax.argument_list(self.text) if self.opcode in ("call", "invoke") else None

    @cached_property
    def callee(self) -> str | None:
        """The name of the function that is called directly."""
        return syntax.bare(self._call[0]) if self._call and self._call[0][0] == "@" else None

    @property
    def is_assembly(self) -> bool:
        return self._call is not None and self._call[0][0] == '"'

    @property
    def call_parts(self) -> tuple[list[str], str]:
        """The text of each argument of a call, and what follows them."""
        assert self._call
        _, start, end = self._call
        after = re.split(r"\sto\s+label\s", self.text[end + 1 :])[0]
        return syntax.fields(self.text[start:end]), after

    @property
    def bundle(self) -> str | None:
        """The tag of a call's first operand bundle."""
        found = self._call and re.search(r'\[\s*"([^"]*)"\s*\(', self.call_parts[1])
        return found[1] if found else None

    def calls(self, *prefixes: str) -> bool:
        return (self.callee or "").startswith(prefixes)

    def attachment(self, kind: str) -> str | None:
        return next((text for text in self.attachments if text.split()[0] == kind), None)

    def renamed(self, names: Mapping[str, str]) -> Instruction:
        """With other operands and targets, and the same result."""
        if names.keys().isdisjoint(self.uses) and names.keys().isdisjoint(self.targets):
            return self
        return replace(self, text=syntax.renamed(self.text, names))


def copy(result: str, kind: str, value: str) -> Instruction:
    return Instruction(result, "copy", value, kind)


def jump(target: str) -> Instruction:
    return Instruction(None, "br", f"br label {target}")


def branch(condition: str, then: str, otherwise: str) -> Instruction:
    return Instruction(None, "br", f"br i1 {condition}, label {then}, label {otherwise}")


@dataclass(frozen=True)
class Phi:
    """`incoming` has one value per predecessor, however many edges come from it."""

    result: str
    type: str
    incoming: Mapping[str, str]
    flags: tuple[str, ...] = ()
    line: int = 0


@dataclass(frozen=True)
class BasicBlock:
    phis: tuple[Phi, ...]
    instructions: tuple[Instruction, ...]
    line: int = 0

    @property
    def terminator(self) -> Instruction:
        return self.instructions[-1]

    @property
    def definitions(self) -> dict[str, str]:
        """The type of each value that is defined here."""
        items: tuple[Phi | Instruction, ...] = (*self.phis, *self.instructions)
        return {item.result: item.type for item in items if item.result}

    @property
    def is_landing_pad(self) -> bool:
        return any(instruction.opcode == "landingpad" for instruction in self.instructions)

    def ending(self, *instructions: Instruction) -> BasicBlock:
        """With `instructions` in place of the terminator."""
        return replace(self, instructions=(*self.instructions[:-1], *instructions))

    def renamed(self, names: Mapping[str, str]) -> BasicBlock:
        """With other operands, targets and predecessors, and the same results."""
        phis = tuple(
            replace(
                phi, incoming={names.get(b, b): names.get(v, v) for b, v in phi.incoming.items()}
            )
            for phi in self.phis
        )
        return BasicBlock(phis, tuple(i.renamed(names) for i in self.instructions), self.line)


@dataclass(frozen=True)
class Argument:
    name: str
    type: str
    attributes: frozenset[str]


@dataclass(frozen=True, eq=False)
class Routine:
    """A function definition. `header` is its text up to the brace, and `span` its lines.

    `obstacle` is a reason why its blocks must not be edited; if it `is_oversized`, its loops are
    not even looked for. `reserved` are the module's type names, which no value may share.
    """

    name: str
    header: str
    result: str
    parameters: tuple[Argument, ...]
    blocks: Mapping[str, BasicBlock]
    span: range
    reserved: frozenset[str] = field(default=frozenset(), repr=False)
    obstacle: str | None = None
    is_oversized: bool = False

    @cached_property
    def graph(self) -> Graph:
        return Graph({name: block.terminator.targets for name, block in self.blocks.items()})

    @cached_property
    def types(self) -> dict[str, str]:
        """The type of every local value."""
        found = {parameter.name: parameter.type for parameter in self.parameters}
        for block in self.blocks.values():
            found.update(block.definitions)
        return found

    @cached_property
    def homes(self) -> dict[str, str]:
        """The block that defines each value other than a parameter."""
        return {v: name for name, block in self.blocks.items() for v in block.definitions}

    @cached_property
    def defining(self) -> dict[str, Instruction]:
        return {i.result: i for i in self.instructions() if i.result}

    @cached_property
    def phis(self) -> dict[str, Phi]:
        return {phi.result: phi for block in self.blocks.values() for phi in block.phis}

    def instructions(self, blocks: Iterable[str] | None = None) -> Iterator[Instruction]:
        for name in self.blocks if blocks is None else blocks:
            yield from self.blocks[name].instructions

    def uses(self) -> Iterator[tuple[str, str]]:
        """Each use of a value, with its block. A phi uses a value at the end of a predecessor."""
        for name, block in self.blocks.items():
            for phi in block.phis:
                yield from ((value, source) for source, value in phi.incoming.items())
            for instruction in block.instructions:
                if instruction.opcode != "debug":
                    yield from ((value, name) for value in instruction.uses)

    def with_blocks(self, blocks: Mapping[str, BasicBlock]) -> Routine:
        return replace(self, blocks=blocks)


class Namer:
    """Hands out local names that a routine does not use."""

    def __init__(self, routine: Routine) -> None:
        self._taken = {*routine.types, *routine.blocks, *routine.reserved}
        self._next: dict[str, Iterator[int]] = {}

    def fresh(self, like: str = "%0", suffix: str = "") -> str:
        """A name like `like`. A number gives another number, unless there is a suffix."""
        if syntax.is_numbered(like):
            stem = suffix.lstrip(".")
        else:
            stem = re.sub(r"[^-\w.$]|^(?=\d)", "_", syntax.bare(like), flags=re.ASCII) + suffix
        name = f"%{stem or 0}"
        while name in self._taken:
            number = next(self._next.setdefault(stem, count(1)))
            name = f"%{stem}.{number}" if stem else f"%{number}"
        self._taken.add(name)
        return name


def inserted(
    blocks: Mapping[str, BasicBlock], before: str, new: Mapping[str, BasicBlock]
) -> dict[str, BasicBlock]:
    """The blocks with `new` ones laid out just before the one named."""
    result: dict[str, BasicBlock] = {}
    for name, block in blocks.items():
        if name == before:
            result.update(new)
        result[name] = block
    return result
