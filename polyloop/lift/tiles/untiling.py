"""Lifting a nest once more, without its loops over tiles."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace

import islpy as isl

from polyloop.errors import Unknown
from polyloop.lift.affine import Converter
from polyloop.lift.choices import Unmodelled
from polyloop.lift.execute import Execution
from polyloop.lift.surroundings import Surroundings
from polyloop.lift.tiles.merging import Merging, NotTiles
from polyloop.lift.tiles.region import RelaxedRegion
from polyloop.nest import schedule, sets
from polyloop.nest.model import Final, Nest
from polyloop.nest.tiling import NoTiles, Tiles, Tiling
from polyloop.tree.expr import Symbol, Var, symbols
from polyloop.tree.stmt import (
    Assign,
    Label,
    Loop,
    Opaque,
    Scop,
    assigned,
    expressions,
    mentioned,
    statements,
)
from polyloop.tree.types import ArrayOf


class Untiling:
    """What the lifter needs to lift the relaxed region, and to merge its tiles."""

    def __init__(self, region: Loop | Scop, around: Surroundings, kept: Collection[Label]) -> None:
        self._source, self._around = region, around
        self.relaxed = RelaxedRegion(region, around, kept)
        self._last: Merging | None = None

    def merge(self, run: Execution, converter: Converter, finals: Iterable[Final]) -> isl.Set:
        """It gives the parameter values for which the drafts are then right."""
        # The lifter may have made variables of fields, which could carry values between tiles.
        loops = {s.after: s for s in statements(run.control.body) if isinstance(s, Loop)}
        for own in self.relaxed.loops:
            if not set(assigned([loops[own.loop.after]])) <= set(assigned([own.loop])):
                raise NotTiles(own)
        kept = {symbol for final in finals for symbol in symbols(final.value)}
        scratch = [symbol for symbol in self._scratch() if symbol not in kept]
        self._last = Merging(run, converter, self._around, self.relaxed.loops, scratch)
        return self._last.assumed.params()

    def _scratch(self) -> Iterator[Symbol]:
        """The function's own arrays, whose cells no code outside the region can get at."""
        function, origin = self._around.function, self._source.origin
        inside = {id(stmt) for stmt in statements([self._source])}
        seen: set[Symbol] = set()
        for stmt in (stmt for stmt in statements(function.body) if id(stmt) not in inside):
            is_set = isinstance(stmt, Assign) and isinstance(stmt.target, Var)
            seen.update(s for expr in expressions(stmt)[is_set:] for s in symbols(expr))
            seen |= stmt.mentions if isinstance(stmt, Opaque) else set()
        confined = {
            s for s, first, last in function.confined if origin.start <= first <= last < origin.end
        }
        for symbol in mentioned([self._source]):
            is_slot = symbol.storage == "local" and isinstance(symbol.type, ArrayOf)
            is_alone = symbol in confined if function.rules.is_text else symbol not in seen
            is_hidden = function.unseen or symbol.name in self._around.hidden
            if (is_slot or symbol in function.fresh) and is_alone and not is_hidden:
                yield symbol

    def tiling(self, nest: Nest) -> Tiling:
        """`nest` is what the last merging led to."""
        merging, by_body = self._last, {id(s.body[0]): s for s in nest.statements}
        assert merging
        pairs = [
            (m, by_body[id(m.draft.body)]) for m in merging.merged if id(m.draft.body) in by_body
        ]
        loops = tuple(
            Tiles(
                replace(merging.marks[loop].counters[-1], name=loop.source.name),
                loop.source.loop.after,
                merging.sizes[loop],
                merging.depths[loop],
                {
                    s.name: (position := m.positions[loop])
                    and sets.on_domain(position, s.name, s.counters)
                    for m, s in pairs
                    if loop in m.positions
                },
            )
            for loop in sorted(
                self.relaxed.loops, key=lambda loop: len(merging.marks[loop].counters)
            )
        )
        copied = tuple(statement for merged, statement in pairs if merged.is_copied)
        own = tuple(statement for statement in nest.statements if statement not in copied)
        site = replace(nest.site, untiled=None, was_tiled=True)
        plain = replace(nest, statements=own, schedule=schedule.source_order(own), site=site)
        used = _used(plain)
        parameters = (replace(p, is_only_tested=p.name not in used) for p in plain.parameters)
        return Tiling(replace(plain, parameters=tuple(parameters)), loops, copied)


def _used(nest: Nest) -> set[str]:
    """The parameters that bear on the instances, or on where their cells lie."""
    admitted = nest.types & nest.assumptions.holds
    parts: list[isl.Set | isl.Map | isl.PwAff | None] = []
    for statement in nest.statements:
        parts.append(statement.domain.gist_params(admitted))
        parts += (access.relation.gist_params(admitted) for access in statement.accesses)
    for array in nest.arrays:
        parts += (
            *array.extents,
            *(factor for stride in array.strides for factor in stride.factors),
        )
    return {name for part in parts if part is not None for name in sets.names(part)}


def untiled(
    region: Loop | Scop,
    around: Surroundings,
    lift: Callable[[Untiling], Nest],
    kept: frozenset[Label],
) -> Tiling:
    """The loops behind the labels in `kept` stay, as do those that do not run over tiles."""
    while (untiling := Untiling(region, around, kept)).relaxed.loops:
        try:
            return untiling.tiling(lift(untiling))
        except Unmodelled as error:
            raise NoTiles(f"without its tiles, the loop {error.reason}") from None
        except NotTiles as error:
            source = error.loop.source
            kept |= {source.loop.after}
            if source.strided and any(symbols(source.size)):
                why = "the code inside depends on where the tiles start or end"
                raise Unknown(f"cannot untile {source.name}: {why}") from None
    raise NoTiles("no loop runs over tiles")
