"""Bringing a function as close to its source as it can be brought. A rewritten one stays so."""

from __future__ import annotations

from polyloop.languages.llvm.graph.algebra import simplified
from polyloop.languages.llvm.graph.chosen import with_chosen_values
from polyloop.languages.llvm.graph.promote import promotable_slots
from polyloop.languages.llvm.read.collapsed import with_boxes
from polyloop.languages.llvm.read.counters import (
    with_do_variables,
    with_indices,
    with_shared_variables,
    with_unused_variables,
)
from polyloop.languages.llvm.read.demote import demote_scalars
from polyloop.languages.llvm.read.hoisting import with_containers_loaded
from polyloop.languages.llvm.read.idioms import expand_idioms
from polyloop.languages.llvm.read.inlining import Inliner
from polyloop.languages.llvm.read.naming import Names
from polyloop.languages.llvm.read.normalize import normalize
from polyloop.languages.llvm.read.references import with_scalars_loaded, with_shapes_loaded
from polyloop.languages.llvm.read.source import Source
from polyloop.languages.llvm.text.code import Routine


class Preparation:
    def __init__(self, source: Source) -> None:
        self._source, self._layout = source, source.layout
        self._inliner = Inliner(source, self.normal)
        self._normal: dict[str, Routine] = {}

    def normal(self, symbol: str) -> Routine:
        """The function with its loops in the source's form, and with all its calls."""
        if symbol not in self._normal:
            source, routine = self._source, self._source.module.defined[symbol]
            if source.is_fortran and not routine.obstacle and routine.graph.loops:
                routine = with_unused_variables(routine, Names(source, routine).known)
            routine = routine if routine.is_oversized else normalize(routine)
            if source.is_compiled and not routine.obstacle and ".omp_" in symbol:
                routine = with_boxes(routine)
                routine = with_shared_variables(routine, Names(source, routine).given)
            if source.is_fortran and not routine.obstacle:
                routine = with_do_variables(simplified(routine))
            elif source.is_compiled and not routine.obstacle:
                routine = normalize(with_chosen_values(simplified(routine)))
                routine = with_indices(routine, self._layout, Names(source, routine).of)
            self._normal[symbol] = routine
        return self._normal[symbol]

    def of(self, routine: Routine) -> Routine:
        normal = self.normal(routine.name)
        if routine.obstacle or not normal.graph.loops:
            return normal
        try:
            return self._restored(self._inliner.in_loops(normal), bool(promotable_slots(routine)))
        except RecursionError:
            return normal

    def _restored(self, routine: Routine, had_slots: bool) -> Routine:
        """Where variables still had stack slots, no optimiser has made scalars of its own."""
        source = self._source
        if source.is_fortran:
            routine = self._with_arguments_loaded(routine)
        if had_slots and not source.is_compiled:
            return routine
        restore = with_containers_loaded if source.is_compiled else demote_scalars
        return restore(source, expand_idioms(source.module, routine, source.layout))

    def _with_arguments_loaded(self, routine: Routine) -> Routine:
        names, arguments = Names(self._source, routine), [p.name for p in routine.parameters]
        scalars = {p: names.of([p]) for p in arguments if names.is_scalar(p)}
        arrays = {p: (names.of([p]), kind) for p in arguments if (kind := names.assumed_shape(p))}
        return with_shapes_loaded(with_scalars_loaded(routine, scalars), self._layout, arrays)
