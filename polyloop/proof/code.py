"""A function as a proof sees it: blocks of values in SSA form, with its callees inlined.

Most opcodes are LLVM's. These are the others, with their `detail`:

    argument  its position       constant  its bits           global    its name
    vector    (of its lanes)     undefined                    phi       the blocks before
    offset    bytes per index    pure      what it computes   event     what it does
    allocate  its kind           renew     (a local is born)  release   (it dies)
    require   (else undefined)   promise   what is promised   restrict  its `Scope`
    fill      (memset)           copy      (memcpy)           unwound   (did the event throw)
    multiple  of this number     span      the size and alignment of the struct at a pointer

An event is anything that is not modelled, such as a call or a return. It starts its block.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from polyloop.cfg.loops import Graph
from polyloop.languages.llvm.text import syntax

_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "x86_fp80": 80, "fp128": 128}


@dataclass(eq=False)
class Scope:
    """One call of a function. The outermost is that of the function which is proved."""

    parent: Scope | None = None

    def holds(self, other: Scope | None) -> bool:
        return other is not None and (other is self or self.holds(other.parent))


@dataclass(frozen=True)
class Tags:
    """What a load or a store promises. `types` go from its alias tag's type to the root."""

    align: int = 1
    types: tuple[str, ...] = ()
    member: str = ""
    scopes: frozenset[str] = frozenset()
    avoids: frozenset[str] = frozenset()

    def differ_in_type(self, other: Tags) -> bool:
        one, two = self.types, other.types
        return bool(one and two) and one[-1] == two[-1] and one[0] not in two and two[0] not in one

    def differ_in_scope(self, other: Tags) -> bool:
        """LLVM asks for more, so this may only be taken as a promise to check."""
        return bool(self.scopes & other.avoids or other.scopes & self.avoids)


@dataclass(eq=False)
class Value:
    """The operands of a load are its address and any mask. A store has its value before them."""

    opcode: str
    type: str = "void"
    operands: list[Value] = field(default_factory=list)
    detail: Any = None
    flags: frozenset[str] = frozenset()
    block: str | None = None
    line: str = ""
    name: str = ""
    scope: Scope | None = None

    def __repr__(self) -> str:
        return f"<{self.opcode} {self.name} at {self.line}>"

    @cached_property
    def lanes(self) -> int:
        """Those of what it gives or stores, or 0 for a scalar."""
        return syntax.lanes(self.operands[0].type if self.opcode == "store" else self.type)[0]

    @cached_property
    def element(self) -> str:
        return syntax.lanes(self.operands[0].type if self.opcode == "store" else self.type)[1]

    @property
    def address(self) -> Value:
        return self.operands[self.opcode == "store"]


def constant(kind: str, bits: int) -> Value:
    return Value("constant", kind, detail=bits)


@dataclass(frozen=True)
class Promise:
    """That the iterations of a loop are independent, with the clauses that go with it.

    With `threads`, a variable that is declared outside the loop is shared unless it is `private`,
    `copied` or `reduced`. `unknown` is a part that is not understood.
    """

    text: str
    threads: bool = False
    private: frozenset[str] = frozenset()
    copied: frozenset[str] = frozenset()
    reduced: tuple[tuple[str, str], ...] = ()
    depth: int = 1
    unknown: str = ""


@dataclass(eq=False)
class Block:
    """It goes to the first target if `test` holds, and otherwise to the last."""

    values: list[Value] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    test: Value | None = None

    @property
    def event(self) -> Value | None:
        return self.values[0] if self.values and self.values[0].opcode == "event" else None

    @property
    def phis(self) -> list[Value]:
        return [value for value in self.values if value.opcode == "phi"]


@dataclass(eq=False)
class Function:
    """`promises` and `shared` are by the header of a loop. The latter has the variables that it
    writes, but that are declared outside it. In C, an overflow is undefined even if nothing uses
    it.
    """

    name: str
    arguments: list[Value]
    blocks: dict[str, Block]
    pointer_bits: int
    is_little: bool
    is_c: bool
    line: str
    promises: dict[str, list[Promise]] = field(default_factory=dict)
    shared: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    @cached_property
    def graph(self) -> Graph:
        return Graph({label: block.targets for label, block in self.blocks.items()})

    def values(self) -> Iterator[Value]:
        """Each after the operands that it has in the same iteration."""
        for label in self.graph.order:
            yield from self.blocks[label].values

    @cached_property
    def users(self) -> dict[Value, list[Value]]:
        """The test of a block is used by a `branch`, which is in no block's list."""
        found: dict[Value, list[Value]] = defaultdict(list)
        blocks = ((label, self.blocks[label].test) for label in self.graph.order)
        branches = [Value("branch", operands=[test], block=label) for label, test in blocks if test]
        for value in [*self.values(), *branches]:
            for operand in dict.fromkeys(value.operands):
                found[operand].append(value)
        return found

    @cached_property
    def serial(self) -> dict[Value, int]:
        return {value: at for at, value in enumerate(self.values())}

    def changed(self) -> None:
        for name in ("graph", "users", "serial"):
            vars(self).pop(name, None)

    def bits(self, element: str) -> int:
        """Zero for an aggregate."""
        return (
            self.pointer_bits
            if element == "ptr"
            else syntax.bits_of(element) or _BITS.get(element, 0)
        )

    def bytes(self, kind: str) -> int:
        lanes, element = syntax.lanes(kind)
        return max(lanes, 1) * ((self.bits(element) + 7) // 8)

    def line_of(self, label: str) -> str:
        blocks = [label, *self.graph.successors(label)]
        return next((v.line for b in blocks for v in self.blocks[b].values if v.line), self.line)
