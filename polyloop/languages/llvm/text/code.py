"""Instructions, blocks and functions. Whatever is not understood is carried along as text."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

from polyloop.cfg.loops import Graph
from polyloop.languages.llvm.text import ops, syntax
from polyloop.languages.llvm.text.header import Argument, Header, header
from polyloop.tree.closure import closure


@dataclass(frozen=True)
class Instruction:
    """`result = text, attachments`, where `type` is the result's, and `op` is the text's meaning.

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
    def op(self) -> ops.Op:
        return ops.parse(self.opcode, self.text)

    @property
    def access(self) -> ops.Access | None:
        is_access = self.opcode in ("load", "store")
        return self.op if is_access and isinstance(self.op, ops.Access) else None

    @property
    def plain(self) -> ops.Access | None:
        """The load or the store, if it is plain."""
        return memory if (memory := self.access) and memory.plain else None

    @property
    def is_plain_load(self) -> bool:
        return self.opcode == "load" and self.plain is not None

    @property
    def call(self) -> ops.Call | None:
        is_call = self.opcode in ("call", "invoke")
        return self.op if is_call and isinstance(self.op, ops.Call) else None

    @cached_property
    def callee(self) -> str | None:
        """The name of the function that is called directly."""
        return syntax.bare(call.target) if (call := self.call) and call.target[0] == "@" else None

    @property
    def is_assembly(self) -> bool:
        return self.call is not None and self.call.target[0] == '"'

    @property
    def is_musttail(self) -> bool:
        return self.call is not None and "musttail" in self.call.flags

    @property
    def bundle(self) -> str | None:
        """The tag of a call's first operand bundle."""
        return self.call.bundles[0][0] if self.call and self.call.bundles else None

    def calls(self, *prefixes: str) -> bool:
        return (self.callee or "").startswith(prefixes)

    def attachment(self, kind: str) -> str | None:
        return next((text for text in self.attachments if text.split()[0] == kind), None)

    def node(self, kind: str) -> str:
        """The metadata that is attached as this kind, such as `!7`, or nothing."""
        return (self.attachment(kind) or "").removeprefix(kind).strip()

    def only(self, *kinds: str) -> tuple[str, ...]:
        """The attachments of these kinds."""
        return tuple(filter(None, map(self.attachment, kinds)))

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


@dataclass(frozen=True, eq=False)
class Routine:
    """A function definition. `header` is its text up to the brace, and `span` its lines.

    `obstacle` is a reason why its blocks must not be edited; if it `is_oversized`, its loops are
    not even looked for. `reserved` are the module's type names, which no value may share.
    """

    header: str
    blocks: Mapping[str, BasicBlock]
    span: range
    reserved: frozenset[str] = field(default=frozenset(), repr=False)
    obstacle: str | None = None
    is_oversized: bool = False

    @cached_property
    def signature(self) -> Header:
        return header(self.header)

    @property
    def name(self) -> str:
        return self.signature.name

    @property
    def result(self) -> str:
        return self.signature.result

    @property
    def parameters(self) -> tuple[Argument, ...]:
        return self.signature.parameters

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

    @property
    def merged(self) -> list[str]:
        """The values that flow into phis."""
        return [value for phi in self.phis.values() for value in phi.incoming.values()]

    def op(self, value: str) -> ops.Op:
        """What computes the value: an instruction, or a constant expression."""
        return made.op if (made := self.defining.get(value)) else ops.constant(value)

    def sources(self, values: Iterable[str], inputs: Callable[[str], Iterable[str]]) -> set[str]:
        """These values, and all that flow into them through phis, and through `inputs`."""
        phis = self.phis
        return closure(values, lambda v: phis[v].incoming.values() if v in phis else inputs(v))

    def words(self) -> list[str]:
        """Those of its code, without the debug records."""
        texts = (i.text for i in self.instructions() if i.opcode != "debug")
        return syntax.tokens(" ".join([*texts, *self.merged]))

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

    def changed(self, blocks: Mapping[str, BasicBlock]) -> Routine:
        """With these blocks in place of those of the same names."""
        return replace(self, blocks={**self.blocks, **blocks})

    def rewritten(
        self,
        rewrite: Callable[[Instruction], Iterable[Instruction]],
        blocks: Collection[str] | None = None,
    ) -> Routine:
        """With what `rewrite` gives in place of each instruction, in these blocks or in all."""
        changed = {}
        for name in self.blocks if blocks is None else blocks:
            code = tuple(new for old in self.blocks[name].instructions for new in rewrite(old))
            changed[name] = replace(self.blocks[name], instructions=code)
        return self.changed(changed)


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


class Code:
    """New straight-line `instructions`, with the attachments and the line of `like`."""

    def __init__(self, namer: Namer, like: Instruction | None = None, stem: str = "%0") -> None:
        self.namer, self._like, self._stem = namer, like or jump(""), stem
        self.instructions: list[Instruction] = []

    def add(self, text: str, name: str | None = None) -> str:
        """Give the name of its result."""
        kind = ops.result_type(text)
        result = None if kind == "void" else name or self.namer.fresh(self._stem)
        made = replace(self._like, result=result, opcode=text.split()[0], text=text, type=kind)
        self.instructions.append(made)
        return result or ""

    def taken(self) -> tuple[Instruction, ...]:
        """All that have been added since the last time."""
        instructions, self.instructions = self.instructions, []
        return tuple(instructions)


def succeeded(blocks: dict[str, BasicBlock], targets: Iterable[str], old: str, new: str) -> None:
    """Have the phis of the `targets` among these blocks take from `new` what came from `old`."""
    for target in blocks.keys() & targets:
        blocks[target] = replace(blocks[target], phis=blocks[target].renamed({old: new}).phis)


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
