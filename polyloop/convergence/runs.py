"""Repeating the interchange pass: from the source's order, and from every legal order."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from polyloop.cost.permutations import layout, legal_orders
from polyloop.cost.setting import Setting
from polyloop.nest import schedule
from polyloop.nest.budget import tick
from polyloop.nest.model import Nest
from polyloop.search.orders.decision import Decision
from polyloop.search.orders.drivers import driver

if TYPE_CHECKING:
    import networkx as nx

EXPLORED_DEPTH = 5

Names = tuple[str, ...]


@dataclass(frozen=True)
class Trajectory:
    """`runs` holds the source's order, then the order after each run, until one repeats.

    `decisions[k]` led from `runs[k]` to `runs[k + 1]`, and the last order is `runs[entry]` again.
    """

    runs: tuple[Names, ...]
    decisions: tuple[tuple[Decision, ...], ...]
    entry: int

    @property
    def converges(self) -> bool:
        return self.entry == len(self.runs) - 2

    @property
    def is_sound(self) -> bool:
        """Whether the exact check allows every swap on the way."""
        return not any(decision.unsound for run in self.decisions for decision in run)


@dataclass(frozen=True, eq=False)
class Landscape:
    """A node for each order, named like `i,j`, with one edge to the order after one run.

    Nodes have an `order`, and `start` marks the legal ones that runs were started from. Edges
    have the `rules` behind their swaps. In an imperfect nest, primes tell apart states that differ
    only in the other statements.
    """

    graph: nx.DiGraph[str]

    @property
    def starts(self) -> list[str]:
        return [node for node in self.graph if self.graph.nodes[node]["start"]]

    @cached_property
    def ends(self) -> list[list[str]]:
        """The fixed points and cycles, each in the order in which runs visit it."""
        import networkx as nx

        position = {node: at for at, node in enumerate(self.graph)}
        firsts = (
            min(end, key=position.__getitem__) for end in nx.attracting_components(self.graph)
        )
        return [
            list(nx.dfs_preorder_nodes(self.graph, node))
            for node in sorted(firsts, key=position.__getitem__)
        ]

    @property
    def cycles(self) -> list[list[str]]:
        return [end for end in self.ends if len(end) > 1]

    @cached_property
    def distances(self) -> dict[str, int]:
        """The runs from each node to its fixed point or cycle."""
        import networkx as nx

        last = {node for end in self.ends for node in end}
        found = nx.multi_source_dijkstra_path_length(self.graph.reverse(), last)
        return {node: int(distance) for node, distance in found.items()}

    @property
    def runs_to_settle(self) -> int | None:
        """The most runs that change something, from any start. None if one never settles."""
        return None if self.cycles else max(self.distances.values())

    @property
    def ends_alike(self) -> bool:
        """Whether every start comes to rest with the deepest statement in the same order."""
        return not self.cycles and len({self.graph.nodes[n]["order"] for (n,) in self.ends}) == 1


def follow(nest: Nest, setting: Setting) -> Trajectory:
    """Swaps that the model wrongly allows are followed, and marked: no code is emitted here."""
    states, runs = [layout(nest)], [schedule.deepest_order(nest)]
    run, decisions = driver(setting, emitting=False), []
    while states[-1] not in states[:-1]:
        tick()
        nest, made = run(nest)
        states.append(layout(nest))
        runs.append(schedule.deepest_order(nest))
        decisions.append(tuple(made))
    return Trajectory(tuple(runs), tuple(decisions), states.index(states[-1]))


def explore(nest: Nest, setting: Setting) -> Landscape:
    """Run the pass from every legal order of the deepest statement's loops."""
    import networkx as nx

    graph: nx.DiGraph[str] = nx.DiGraph()
    nodes: dict[object, str] = {}
    pending: list[tuple[str, Nest]] = []

    def node(state: Nest, start: bool) -> str:
        if (key := layout(state)) not in nodes:
            name = ",".join(order := schedule.deepest_order(state))
            while name in graph:
                name += "'"
            nodes[key] = name
            graph.add_node(name, order=order, start=start)
            pending.append((name, state))
        return nodes[key]

    run = driver(setting, emitting=False)
    for start in legal_orders(nest, EXPLORED_DEPTH).values() or [nest]:
        node(start, start=True)
    for name, state in pending:
        tick()
        after, decisions = run(state)
        rules = tuple(dict.fromkeys(decision.rule for decision in decisions if decision.applied))
        graph.add_edge(name, node(after, start=False), rules=rules)
    return Landscape(graph)
