"""From a control-flow graph to loops, conditionals and forward jumps.

Within a loop, with each inner loop as one node, the graph is acyclic. A node that one edge enters
is written inside the branch that takes the edge. Any other follows its immediate dominator,
behind a label (Ramsey, "Beyond Relooper", 2022).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from polyloop.cfg.loops import Graph, NaturalLoop
from polyloop.tree.expr import Expr, negation
from polyloop.tree.stmt import Block, If, Jump, Label, Loop, Opaque, Origin, Place, Stmt, statements

# Past these, code is written flat, with jumps, so that the tree's depth is bounded.
_DEEPEST_BRANCH = 40
_LONGEST_CHAIN = 4


@dataclass(frozen=True)
class Arm:
    """An edge, with the statements that run on it. The last arm of a block has no condition."""

    condition: Expr | None
    copies: Block
    target: str


@dataclass(frozen=True)
class Node:
    """A basic block. One without arms ends in a `Return`, or is never left."""

    statements: Block
    arms: tuple[Arm, ...]
    origin: Origin


MakeLoop = Callable[[NaturalLoop, Block, Block, Label, Mapping[Label, str]], Loop]
"""Takes a loop, its `init`, `body` and `after`, and the block behind each label that leaves it."""


def structure(graph: Graph, nodes: Mapping[str, Node], make_loop: MakeLoop) -> Block:
    """The function's body. A backward edge of an irreducible region becomes an `Opaque`."""
    return _tidy(_Structurer(graph, nodes, make_loop).sequence(graph.entry, None), frozenset())


class _Structurer:
    def __init__(self, graph: Graph, nodes: Mapping[str, Node], make_loop: MakeLoop) -> None:
        self.graph, self.nodes, self.make_loop = graph, nodes, make_loop
        self.labels = {block: Label(f"goto {block[1:]}") for block in graph.order}
        self.afters = {loop: Label("break") for loop in graph.loops}
        self.nexts = {loop: Label("continue") for loop in graph.loops}
        self.main_exits = {loop: _main_exit(loop) for loop in graph.loops}
        self.inlined: set[str] = set()
        self.followers: dict[tuple[str, NaturalLoop | None], list[str]] = defaultdict(list)
        depths = {graph.entry: 0}
        for block, dominator in graph.idom.items():
            own = graph.innermost.get(block)
            heads = own is not None and own.header == block
            level = own.parent if own and heads else own
            sources = own.entering if own and heads else graph.predecessors(block)
            inner = self._child(level, dominator)
            depths[block] = depths[dominator] + (len(nodes[dominator].arms) > 1)
            if sources == [dominator] and inner is None and depths[block] <= _DEEPEST_BRANCH:
                self.inlined.add(block)
            else:
                depths[block] = depths[dominator]
                self.followers[inner.header if inner else dominator, level].append(block)

    def _child(self, level: NaturalLoop | None, block: str) -> NaturalLoop | None:
        """The loop directly inside `level` that holds `block`."""
        own = self.graph.innermost.get(block)
        return own and next((loop for loop in own.outwards() if loop.parent is level), None)

    def sequence(self, first: str, level: NaturalLoop | None, copies: Block = ()) -> Block:
        """`first` and all that it dominates within `level`, entered by an edge with `copies`."""
        result: list[Stmt] = []
        pending = [first]
        while pending:
            block = pending.pop()
            if block != first and block not in self.inlined:
                result.append(Place(self.labels[block]))
            pending += reversed(self.followers[block, level])
            if inner := self._child(level, block):
                result += self._loop(inner, copies)
                copies = ()
                continue
            node = self.nodes[block]
            tests, last = self._branches(block, level)
            result += [*copies, *node.statements, *tests]
            copies = ()
            if last and last.target in self.inlined and self._is_forward(block, last.target):
                pending.append(last.target)
                copies = last.copies
            elif last:
                result += self._follow(block, last, level)
        return tuple(result)

    def _branches(self, block: str, level: NaturalLoop | None) -> tuple[Block, Arm | None]:
        """A block's conditionals, and the arm that goes on behind them, if one does."""
        node = self.nodes[block]
        if not node.arms:
            return (), None
        *tested, last = node.arms
        if len(tested) == 1 and tested[0].condition and self._leaves(last, level):
            flipped = replace(last, condition=negation(tested[0].condition))
            tested, last = [flipped], tested[0]
        arms = [(a.condition, self._follow(block, a, level)) for a in tested if a.condition]
        if len(tested) > _LONGEST_CHAIN or all(self._leaves(arm, level) for arm in tested):
            return tuple(If(test, code, (), node.origin) for test, code in arms), last
        chain = self._follow(block, last, level)
        for test, code in reversed(arms):
            chain = (If(test, code, chain, node.origin),)
        return chain, None

    def _leaves(self, arm: Arm, level: NaturalLoop | None) -> bool:
        if level:
            return arm.target not in level
        return arm.target in self.inlined and not self.nodes[arm.target].arms

    def _is_forward(self, source: str, target: str) -> bool:
        return self.graph.position[source] < self.graph.position[target]

    def _follow(self, source: str, arm: Arm, level: NaturalLoop | None) -> Block:
        origin = self.nodes[source].origin
        if self._is_forward(source, arm.target):
            if arm.target in self.inlined:
                return self.sequence(arm.target, level, arm.copies)
        elif not self.graph.dominates(arm.target, source):
            return (*arm.copies, Opaque("a jump back into an irreducible region", origin=origin))
        return (*arm.copies, Jump(self._label(arm.target, level), origin))

    def _label(self, target: str, level: NaturalLoop | None) -> Label:
        for loop in level.outwards() if level else ():
            if target == loop.header:
                return self.nexts[loop]
            if target == self.main_exits[loop]:
                return self.afters[loop]
        return self.labels[target]

    def _loop(self, loop: NaturalLoop, init: Block) -> Block:
        body = _tidy((*self.sequence(loop.header, loop), Place(self.nexts[loop])), frozenset())
        exits = {self._label(target, loop): target for target in loop.exits}
        made = self.make_loop(loop, init, body, self.afters[loop], exits)
        onwards = self.main_exits[loop]
        return (made, Jump(self._label(onwards, loop.parent), made.origin)) if onwards else (made,)


def _main_exit(loop: NaturalLoop) -> str | None:
    """The exit that most looks like the end of the loop, as against a `break` or `goto`."""

    def oddness(edge: tuple[str, str]) -> tuple[bool, bool, bool]:
        source, target = edge
        stays = loop.parent is None or target in loop.parent
        return not stays, source not in loop.latches, source != loop.header

    return min(loop.exit_edges, key=oddness)[1] if loop.exit_edges else None


def _tidy(block: Block, following: frozenset[Label]) -> Block:
    """Drop jumps to the very next position, and labels that nothing jumps to."""
    result: list[Stmt] = []
    for stmt in reversed(block):
        match stmt:
            case Jump(target) if target in following:
                continue
            case If(condition, then, otherwise, origin):
                then, otherwise = _tidy(then, following), _tidy(otherwise, following)
                if otherwise and not then:
                    condition, then, otherwise = negation(condition), otherwise, ()
                stmt = If(condition, then, otherwise, origin)
        following = following | {stmt.label} if isinstance(stmt, Place) else frozenset()
        result.append(stmt)
    if not any(isinstance(stmt, Place) for stmt in result):
        return tuple(reversed(result))
    used = {stmt.target for stmt in statements(result) if isinstance(stmt, Jump)}
    return tuple(s for s in reversed(result) if not isinstance(s, Place) or s.label in used)
