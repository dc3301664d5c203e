"""The result of repeating the interchange pass on one nest."""

from __future__ import annotations

import html
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import TYPE_CHECKING

from polyloop.api.table import Table
from polyloop.errors import Unknown

if TYPE_CHECKING:
    import networkx as nx

    from polyloop.convergence.runs import Landscape, Trajectory
    from polyloop.search.orders.decision import Decision

Runs = list[list[str]]


@dataclass(frozen=True, eq=False, repr=False)
class Convergence:
    """What repeated runs of the pass do under `model`, and under a real `opt` if one is named.

    What concerns all starting orders raises `Unknown` if there were too many to explore.
    """

    model: str
    _trajectory: Trajectory
    _explored: Landscape | Unknown
    opt: str | None = None
    _replayed: Runs | str = ""

    @property
    def opt_runs(self) -> Runs | None:
        """The `runs` of the real `opt`, unless there is none, or it lost the loops or crashed."""
        return None if isinstance(self._replayed, str) else self._replayed

    @property
    def converges(self) -> bool:
        """Whether the source's order comes to rest."""
        return self._trajectory.converges

    @property
    def runs(self) -> Runs:
        """The source's order, then the order after each run, until one repeats."""
        return [list(order) for order in self._trajectory.runs]

    @property
    def decisions(self) -> tuple[tuple[Decision, ...], ...]:
        """For each run, every decision with its `rule`, its `reason` and if it is `applied`."""
        return self._trajectory.decisions

    @property
    def _landscape(self) -> Landscape:
        if isinstance(self._explored, Unknown):
            raise self._explored
        return self._explored

    @property
    def graph(self) -> nx.DiGraph[str]:
        """A node such as `i,j` for each order, and an edge, with its `rules`, for each run."""
        return self._landscape.graph

    @property
    def cycles(self) -> list[Runs]:
        """Every cycle that some legal starting order leads to."""
        orders = self.graph.nodes
        return [[list(orders[node]["order"]) for node in cycle] for cycle in self._landscape.cycles]

    @property
    def runs_to_settle(self) -> int | None:
        """The most runs that any start needs to come to rest. None if one never does."""
        return self._landscape.runs_to_settle

    @property
    def ends_alike(self) -> bool:
        """Whether all starts come to rest in the same order."""
        return self._landscape.ends_alike

    def svg(self) -> str:
        """A drawing of `graph`."""
        from polyloop.convergence.drawing import svg

        return svg([(self.model, self._landscape)])

    def __repr__(self) -> str:
        parts = self._verdict(), self._table(), "\n".join(self._reasons()), self._all_starts()
        return "\n\n".join(filter(None, map(str, [*parts, self._comparison()])))

    def _repr_html_(self) -> str:
        drawing = "" if isinstance(self._explored, Unknown) else self.svg()
        return f"<pre>{html.escape(repr(self))}</pre>{drawing}"

    def _verdict(self) -> str:
        runs, entry = self._trajectory.runs, self._trajectory.entry
        if not self.converges:
            return f"endless under {self.model}: {' -> '.join(map(','.join, runs[entry:]))}"
        when = f"after {_runs(entry)}" if entry else "as it is"
        return f"settles under {self.model}: {','.join(runs[-1])} {when}"

    def _table(self) -> Table[int]:
        rows = list(zip_longest(self.runs, self.opt_runs or [], fillvalue=list[str]()))
        rules = ["", *(", ".join(d.rule for d in run if d.applied) for run in self.decisions)]
        return Table(
            range(len(rows)),
            {
                "run": lambda at: at or "source",
                self.model: lambda at: " ".join(rows[at][0]),
                self.opt or "": lambda at: " ".join(rows[at][1]),
                "swapped by": lambda at: "".join(rules[at : at + 1]),
            },
        )

    def _reasons(self) -> Iterator[str]:
        """Every swap; or, if there is none, why not."""
        moves = self._trajectory.entry or not self.converges
        for number, run in enumerate(self.decisions, 1):
            for decision in dict.fromkeys(d for d in run if d.applied or not moves):
                yield f"run {number}: {textwrap.indent(str(decision), '  ').lstrip()}"

    def _all_starts(self) -> str:
        if isinstance(landscape := self._explored, Unknown):
            return f"other starting orders are not explored: {landscape.message}"
        if len(landscape.starts) == 1:
            return "no other order is legal"
        ends = (" -> ".join([*end, end[0]]) if end[1:] else end[0] for end in landscape.ends)
        if landscape.runs_to_settle is None:
            outcome = "not all settle"
        elif landscape.runs_to_settle == 0:
            return f"none of the {len(landscape.starts)} legal starting orders moves"
        else:
            alike = "alike" if landscape.ends_alike else "not alike"
            outcome = f"all settle within {_runs(landscape.runs_to_settle)}, {alike}"
        return f"of {len(landscape.starts)} legal starting orders, {outcome}: {'; '.join(ends)}"

    def _comparison(self) -> str:
        if self.opt_runs is None:
            return f"{self.opt} {self._replayed}" if self.opt else ""
        return f"{self.opt} {'agrees' if self.opt_runs == self.runs else 'differs'}"


def _runs(count: int) -> str:
    return f"{count} run{'s' * (count != 1)}"
