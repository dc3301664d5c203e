"""Running a loop on several threads."""

from __future__ import annotations

from dataclasses import replace

from polyloop.errors import Unknown
from polyloop.nest import schedule, sets
from polyloop.nest.model import Band, Nest
from polyloop.transform import names
from polyloop.transform.checked import remarked, rescheduled
from polyloop.tree.expr import Call, walk
from polyloop.tree.stmt import all_expressions
from polyloop.tree.threads import QUERIES


def parallelize(nest: Nest, loop: str) -> Nest:
    """Run a loop's iterations at once, with OpenMP.

        for i: S(i)   ->   #pragma omp parallel for
                           for i: S(i)

    Raises `Illegal`, with a witness, if the loop carries a dependence.
    """
    return names.each_named(nest, loop, _on_threads)


def _on_threads(nest: Nest, band: Band) -> Nest:
    name = band.counter.name
    code = (e for s in nest.statements for e in (*s.bindings.values(), *all_expressions(s.body)))
    parts = (part for expr in (*code, *(p.value for p in nest.parameters)) for part in walk(expr))
    if nest.site.constructs or any(
        isinstance(part, Call) and part.name in QUERIES for part in parts
    ):
        raise Unknown(f"cannot run {name} in parallel: the source already gives it to threads")
    if not sets.is_bounded(schedule.span(nest, band)):
        raise Unknown(f"cannot run {name} in parallel: only a test on data ends it")
    tree = schedule.replaced(nest.schedule, band, (replace(band, threads=True),))
    result = rescheduled(nest, tree, f"run {name} in parallel")
    return remarked(result, "parallel", "Parallelized", f"{name} runs on OpenMP threads")
