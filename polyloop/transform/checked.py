"""The door through which every new schedule passes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import filterfalse

from polyloop.analysis.legality import Violation, miscounts, violations
from polyloop.analysis.reductions import within_reduction
from polyloop.analysis.witness import Illegal, Miscounted
from polyloop.errors import Unknown
from polyloop.lower.errno import REORDERS_CALLS, needs_notes
from polyloop.nest import schedule, sets
from polyloop.nest.model import Nest, Tree
from polyloop.transform.privatize import privatize
from polyloop.transform.relax import relax
from polyloop.tree.remark import Remark


def rescheduled(
    nest: Nest,
    tree: Tree,
    action: str,
    advise: Callable[[Violation], str] = lambda _: "",
    is_kept: Callable[[Violation], bool] = lambda _: False,
) -> Nest:
    """The nest with a new schedule, after any privatizing and relaxing that makes it legal.

    `action` completes "cannot ...". Raises `Illegal`, with a witness, or `Unknown`. A violation
    `is_kept` if the lowering will keep that order in spite of the schedule.
    """
    before, nest = nest, replace(nest, schedule=tree, changed=True)
    while miscount := next(miscounts(nest), None):
        if not (here := miscount.instances.intersect_params(sets.in_this_build(nest))).is_empty():
            raise Miscounted(action, replace(miscount, instances=here))
        nest = pinned(nest, sets.names(miscount.instances))
    _keep_unbounded_loops(nest, action)
    while violation := next(filterfalse(is_kept, violations(nest)), None):
        if violation.other_builds:
            nest = pinned(nest, sets.names(violation.pairs))
        elif freed := privatize(nest, violation) or relax(nest, violation.link.dependence):
            nest = freed
        else:
            raise Illegal(action, nest, violation, lambda v: _advice(v) or advise(v))
    has_vectors = any(band.vectors for band in schedule.bands(tree))
    can_note = nest.site.has_errno and not has_vectors
    if not can_note and needs_notes(nest) and not needs_notes(before):
        raise Unknown(f"cannot {action}: {REORDERS_CALLS}")
    return nest


def pinned(nest: Nest, names: Iterable[str]) -> Nest:
    """The nest with the guard testing that these macros, or else all, have their present values."""
    known, before = sets.known_values(nest).keys(), nest.assumptions.pinned
    more = (known & set(names)) - before or known
    return replace(nest, assumptions=replace(nest.assumptions, pinned=before | more))


def remarked(nest: Nest, pass_name: str, name: str, message: str, applied: bool = True) -> Nest:
    return replace(nest, remarks=(*nest.remarks, Remark(pass_name, name, message, applied)))


def _advice(violation: Violation) -> str:
    dependence = violation.link.dependence
    if (found := within_reduction(dependence)) and not found.is_exact:
        return "floating-point results depend on their order; --reassociate allows another"
    if any(a.place is None or b.place is None for a, b in dependence.accesses):
        return "the arrays may overlap; declare the pointers `restrict`, or pass --no-alias"
    return ""


def _keep_unbounded_loops(nest: Nest, action: str) -> None:
    """A loop that only a test on data ends must stay inside the loops whose iteration it ends."""
    for placement in schedule.placements(nest):
        statement = placement.statement
        if not statement.guards or statement.domain.is_bounded():
            continue
        cut = [band.counter.root for band in placement.bands]
        for depth, counter in enumerate(statement.counters):
            inner = statement.domain.project_out(
                sets.SET, depth + 1, len(statement.counters) - depth - 1
            )
            if not inner.move_dims(sets.PARAM, 0, sets.SET, 0, depth).is_bounded():
                before = cut[: cut.index(counter)] if counter in cut else []
                if set(before) != set(statement.counters[:depth]):
                    raise Unknown(f"cannot {action}: only a test on data ends loop {counter.name}")
