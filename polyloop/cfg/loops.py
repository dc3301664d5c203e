"""Dominators and the natural-loop forest of a control-flow graph, in LLVM's terms."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import networkx as nx

from polyloop.errors import PolyloopError
from polyloop.tree.closure import closure

Edge = tuple[str, str]


class PreconditionError(PolyloopError, ValueError):
    """A question was asked of a loop or block for which it has no answer."""


def _digraph(successors: Mapping[str, Sequence[str]]) -> nx.DiGraph[str]:
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(successors)
    graph.add_edges_from((tail, head) for tail, heads in successors.items() for head in heads)
    return graph


class Graph:
    """The blocks that can be reached from the first one, and the edges between them."""

    def __init__(self, successors: Mapping[str, Sequence[str]]) -> None:
        self.entry = next(iter(successors))
        # Searching the last successor first puts the first one first in reverse postorder.
        whole = _digraph({block: targets[::-1] for block, targets in successors.items()})
        self.order = list(nx.dfs_postorder_nodes(whole, self.entry))[::-1]
        self.position = {block: index for index, block in enumerate(self.order)}
        self.digraph = _digraph({block: successors[block] for block in self.order})

    def successors(self, block: str) -> list[str]:
        return list(self.digraph.successors(block))

    def predecessors(self, block: str) -> list[str]:
        return list(self.digraph.predecessors(block))

    def reaching(self, ends: Iterable[str], barriers: Container[str] = ()) -> set[str]:
        """These blocks, and those from which they can be reached without passing a barrier."""
        return closure(ends, lambda end: (b for b in self.digraph.pred[end] if b not in barriers))

    @cached_property
    def idom(self) -> dict[str, str]:
        """The immediate dominator of every block but the entry."""
        found = nx.immediate_dominators(self.digraph, self.entry)
        return {block: found[block] for block in self.order[1:]}

    def dominates(self, first: str, second: str) -> bool:
        """Whether every path from the entry to `second` passes through `first`."""
        while self.position[second] > self.position[first]:
            second = self.idom[second]
        return first == second

    @cached_property
    def back_edges(self) -> list[Edge]:
        return [(tail, head) for tail, head in self.digraph.edges if self.dominates(head, tail)]

    @cached_property
    def loops(self) -> tuple[NaturalLoop, ...]:
        """Every natural loop, each before the loops inside it."""
        latches: dict[str, list[str]] = defaultdict(list)
        for latch, header in self.back_edges:
            latches[header] += [latch] if latch != header else []
        loops: list[NaturalLoop] = []
        innermost: dict[str, NaturalLoop] = {}
        for header in sorted(latches, key=self.position.__getitem__):
            members = self.reaching(latches[header], {header})
            blocks = tuple(sorted({header, *members}, key=self.position.__getitem__))
            loops.append(NaturalLoop(self, blocks, innermost.get(header)))
            innermost.update(dict.fromkeys(blocks, loops[-1]))
        return tuple(loops)

    @cached_property
    def innermost(self) -> dict[str, NaturalLoop]:
        """The smallest loop around each block that is in one."""
        return {block: loop for loop in self.loops for block in loop.blocks}

    @cached_property
    def irreducible(self) -> tuple[tuple[str, ...], ...]:
        """The regions with a cycle that can be entered at more than one block."""
        forward = self.digraph.copy()
        forward.remove_edges_from(self.back_edges)
        cycles = (part for part in nx.strongly_connected_components(forward) if len(part) > 1)
        regions = (tuple(sorted(part, key=self.position.__getitem__)) for part in cycles)
        return tuple(sorted(regions, key=lambda region: self.position[region[0]]))

    def loop(self, header: str) -> NaturalLoop:
        loop = self.innermost.get(header)
        if loop is None or loop.header != header:
            raise PreconditionError(f"block {header} is not the header of a loop")
        return loop


@dataclass(frozen=True, eq=False)
class NaturalLoop:
    """A header and the blocks that reach a back edge to it, in reverse postorder."""

    graph: Graph
    blocks: tuple[str, ...]
    parent: NaturalLoop | None

    def __contains__(self, block: str) -> bool:
        return block in self._members

    def __repr__(self) -> str:
        return f"<loop at depth {self.depth}: {', '.join(self.blocks)}>"

    @cached_property
    def _members(self) -> frozenset[str]:
        return frozenset(self.blocks)

    @property
    def header(self) -> str:
        return self.blocks[0]

    @property
    def depth(self) -> int:
        return sum(1 for _ in self.outwards())

    def outwards(self) -> Iterator[NaturalLoop]:
        """This loop and those around it."""
        loop: NaturalLoop | None = self
        while loop is not None:
            yield loop
            loop = loop.parent

    @property
    def latches(self) -> list[str]:
        return [block for block in self.graph.predecessors(self.header) if block in self]

    @property
    def entering(self) -> list[str]:
        return [block for block in self.graph.predecessors(self.header) if block not in self]

    @property
    def preheader(self) -> str | None:
        """The only block that enters the loop, if it goes nowhere else."""
        first, *others = self.entering
        return None if others or len(self.graph.successors(first)) > 1 else first

    @cached_property
    def exit_edges(self) -> list[Edge]:
        return [(b, s) for b in self.blocks for s in self.graph.successors(b) if s not in self]

    @property
    def exiting(self) -> list[str]:
        """The blocks inside the loop that have a successor outside."""
        return list(dict.fromkeys(block for block, _ in self.exit_edges))

    @property
    def exits(self) -> list[str]:
        """The blocks outside the loop that have a predecessor inside."""
        return list(dict.fromkeys(block for _, block in self.exit_edges))

    def is_exiting(self, block: str) -> bool:
        """Whether `block`, which must be inside the loop, can leave it."""
        if block not in self:
            raise PreconditionError(
                f"block {block} is outside the loop at {self.header}, so it is neither exiting "
                "nor not; test `block in loop` first"
            )
        return block in self.exiting

    @property
    def shared_exits(self) -> list[str]:
        """The exit blocks that can also be reached from outside the loop."""
        before = self.graph.predecessors
        return [block for block in self.exits if not all(b in self for b in before(block))]

    @property
    def is_simplified(self) -> bool:
        """Whether it has a preheader, one latch and dedicated exits."""
        return self.preheader is not None and len(self.latches) == 1 and not self.shared_exits

    @property
    def is_rotated(self) -> bool:
        """Whether it has one latch, which is exiting."""
        return len(self.latches) == 1 and self.is_exiting(self.latches[0])

    @property
    def latch_exit(self) -> str:
        """Where the test at the bottom leaves to. The loop must be rotated."""
        if not self.is_rotated:
            raise PreconditionError(
                f"the loop at {self.header} is not rotated, so it has no test at the bottom; "
                "run `rotate` first"
            )
        return next(target for block, target in self.exit_edges if block == self.latches[0])

    @property
    def touches_irreducible(self) -> bool:
        return any(block in self for region in self.graph.irreducible for block in region)
