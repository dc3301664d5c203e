"""What a user can ask about one loop nest."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import islpy as isl

from polyloop.analysis.dependences import dependences
from polyloop.analysis.directions import summaries
from polyloop.analysis.loops import loop_facts
from polyloop.analysis.value_based import direct_dependences
from polyloop.api import inputs, results
from polyloop.api.table import Table
from polyloop.nest import model, schedule, sets
from polyloop.nest.budget import ISL_LOCK
from polyloop.rewriting.location import Location, exit_count, working_on
from polyloop.rewriting.placed import Placed
from polyloop.tree.remark import Remark

if TYPE_CHECKING:
    import networkx as nx

    from polyloop.analysis.races import Race
    from polyloop.api.inputs import MachineSpec, Options, Sizes
    from polyloop.api.misses import MissReport
    from polyloop.cost.loading import Spec
    from polyloop.search.orders.drivers import Ranked


@dataclass(frozen=True, repr=False)
class NestFacts:
    """The half of `Nest` that asks questions and changes nothing."""

    _placed: Placed

    def __repr__(self) -> str:
        place = f" in {self.function}, line {self.line}" if self._site else ""
        state = f"order {' '.join(self.order)}" if self.modelled else f"not modelled: {self.reason}"
        return f"<Nest{place}: {state}>"

    @property
    def _model(self) -> model.Nest:
        return self._placed.model

    @property
    def _site(self) -> Location | None:
        return self._placed.location

    @property
    def _source(self) -> Location:
        return self._placed.source

    @property
    def file(self) -> str:
        return str(self._site.program.path) if self._site else ""

    @property
    def parameters(self) -> list[str]:
        """The names that `sizes` can give values to."""
        return [parameter.name for parameter in self._model.parameters]

    @property
    def function(self) -> str:
        return self._site.around.function.name if self._site else ""

    @property
    def line(self) -> int:
        """The line of its first loop."""
        return self._placed.line

    @property
    def modelled(self) -> bool:
        return self._placed.inner is not None

    @property
    def reason(self) -> str | None:
        return self._placed.reason

    @property
    def changed(self) -> bool:
        return self._placed.changed

    @property
    def remarks(self) -> tuple[Remark, ...]:
        return self._placed.remarks

    @property
    def loops(self) -> list[str]:
        """The names of all its loops, as the source has them."""
        return self._placed.loops

    @property
    def order(self) -> list[str]:
        """The loops around the deepest statement, outermost first."""
        return self._placed.order

    @property
    def assumptions(self) -> list[str]:
        """What the results take for granted, and emitted code tests at run time."""
        from polyloop.lift.assume import described

        with ISL_LOCK:
            return described(self._model)

    @property
    def statements(self) -> Table[results.StatementRow]:
        """With this build's macro values, as are all isl objects that a nest hands out."""
        nest, site = self._model, self._site
        found = (results.statement(nest, s, site.text(s) if site else "") for s in nest.statements)
        with ISL_LOCK:
            return results.statement_table(found)

    @property
    def domain(self) -> isl.UnionSet:
        with ISL_LOCK:
            return sets.union_set(statement.domain for statement in self.statements)

    @property
    def reads(self) -> isl.UnionMap:
        with ISL_LOCK:
            return sets.union_map(part for s in self.statements for part in sets.maps(s.reads))

    @property
    def writes(self) -> isl.UnionMap:
        with ISL_LOCK:
            return sets.union_map(part for s in self.statements for part in sets.maps(s.writes))

    @property
    def schedule(self) -> isl.Schedule:
        """A schedule tree with a mark that names each loop."""
        with ISL_LOCK:
            return schedule.as_isl(schedule.in_this_build(self._model))

    def outline(self) -> str:
        """The schedule as indented text."""
        from polyloop.nest.outline import outline

        with ISL_LOCK:
            return outline(self._model)

    def dependences(self, value_based: bool = False) -> Table[results.DependenceRow]:
        nest = self._model
        with working_on(self._site):
            found = direct_dependences(nest) if value_based else dependences(nest)
            return results.dependence_table([results.dependence(s) for s in summaries(nest, found)])

    def dependence_graph(self, value_based: bool = False) -> nx.MultiDiGraph[str]:
        """Statements as nodes. Each edge has a dependence's fields as its attributes."""
        import networkx as nx

        graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
        graph.add_nodes_from((s.name, {"text": s.text, "line": s.line}) for s in self.statements)
        graph.add_edges_from((d.source, d.sink, vars(d)) for d in self.dependences(value_based))
        return graph

    def parallelism(self) -> Table[results.LoopProperties]:
        """For each loop: whether it is parallel, vectorizable, or a reduction."""
        nest = self._model
        with working_on(self._site):
            bands = [band for band in schedule.bands(nest.schedule) if not band.unrolled]
            return results.property_table(
                [results.properties(b, loop_facts(nest, b)) for b in bands]
            )

    @property
    def pragmas(self) -> list[str]:
        """The OpenMP pragmas that run loops of it on threads or in vectors."""
        starts = {loop.origin.start for loop, _ in self._site.loops()} if self._site else set()
        found = self._site.around.function.constructs if self._site else ()
        return [str(c).strip("`") for c in found if starts.intersection(c.loops[:1])]

    @property
    def threaded(self) -> bool:
        """Whether a pragma in it or around it may give its code to threads or lanes."""
        from polyloop.lift.threads import is_threaded

        with ISL_LOCK:
            site = self._site
            return bool(site and is_threaded(site.around.function, site.region.origin))

    def races(self) -> Table[Race]:
        """Accesses that its pragmas let happen at once. Those with a `doubt` may be no races."""
        return results.race_table(self._judged()[0])

    @property
    def race_assumptions(self) -> list[str]:
        """What `races` takes for granted, in the code of all threads that run beside it."""
        return self._judged()[1]

    def _judged(self) -> tuple[list[Race], list[str]]:
        from polyloop.api.races import judged

        _ = self._placed.inner or self._model
        with ISL_LOCK:
            return judged(self._site) if self._site else ([], [])

    def trip_counts(self) -> Table[results.LoopRow]:
        """Each loop of the source with its form, its exits, and its trips as a sympy expression."""
        from polyloop.analysis.counting import trip_count

        nest = self._placed.inner
        nest = nest and replace(nest, schedule=schedule.source_order(nest.statements))
        with working_on(self._site):
            bands = list(schedule.bands(nest.schedule)) if nest else []
            trips = {band.counter: trip_count(nest, band) for band in bands if nest}
        if self._site is None:
            depths = {c: at for s in self._model.statements for at, (c, _) in enumerate(s.source)}
            return results.loop_table(
                results.LoopRow(c.name, 0, depths[c], "", 1, n) for c, n in trips.items()
            )
        counters = nest.site.counters if nest else {}
        counts = {label: trips.get(counter) for label, counter in counters.items()}
        return results.loop_table(
            results.LoopRow(
                name, loop.origin.line, depth, loop.form, exit_count(loop), counts.get(loop.after)
            )
            for name, (loop, depth) in zip(self._placed.counters, self._site.loops(), strict=True)
        )

    def rank(
        self,
        model: Spec = "locality",
        *,
        sizes: Sizes = None,
        machine: MachineSpec = None,
        options: Options = None,
    ) -> Table[Ranked]:
        """Every order of the deepest statement's loops, best legal order first."""
        from polyloop.search.orders.drivers import rank

        setting, nest = inputs.setting(model, options, machine, sizes), self._model
        with working_on(self._site):
            return results.rank_table(rank(nest, setting))

    def cost(
        self,
        model: Spec = "locality",
        *,
        sizes: Sizes = None,
        machine: MachineSpec = None,
        options: Options = None,
    ) -> float:
        """Of the nest as it is scheduled now, in the model's unit. Lower is better."""
        setting, nest = inputs.setting(model, options, machine, sizes), self._model
        with working_on(self._site):
            return setting.cost(nest)

    def features(self, *, sizes: Sizes = None, machine: MachineSpec = None) -> dict[str, float]:
        """Numbers that describe the schedule, under the same keys for every nest."""
        from polyloop.cost.features import features
        from polyloop.cost.order import orders

        nest, given = self._model, inputs.checked_sizes(sizes)
        with working_on(self._site):
            return features(orders(nest, inputs.described(machine), given))

    def misses(
        self, *, sizes: Sizes = None, machine: MachineSpec = None, simulate: bool = False
    ) -> MissReport:
        """Predicted misses for each cache level and array; with `simulate`, a simulator's too."""
        from polyloop.api.misses import report

        given = inputs.checked_sizes(sizes)
        return report(self._model, self._site, inputs.described(machine), given, simulate)
