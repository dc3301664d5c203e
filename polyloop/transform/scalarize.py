"""Keeping array cells in scalars."""

from __future__ import annotations

from dataclasses import replace

from polyloop.analysis.loops import is_innermost
from polyloop.nest import schedule
from polyloop.nest.model import Band, Nest, Tree
from polyloop.transform import names
from polyloop.transform.checked import remarked


def scalarize(nest: Nest, *loops: str) -> Nest:
    """In innermost loops, load each cell once and store it once, outside the loop if it can be.

        for k: C[i] += A[i][k] * x[k]   ->   c = C[i]; for k: c += A[i][k] * x[k]; C[i] = c

    The order of the statements stays. Lowering leaves in memory each array of which two accesses
    might meet, and tells the compiler of each loop whose iterations are independent.
    """
    chosen = [band for name in loops for band in names.named(nest, name)]
    inner = [b for b in schedule.bands(tuple(chosen) or nest.schedule) if is_innermost(b)]
    message = f"cells stay in scalars in {', '.join(dict.fromkeys(b.counter.name for b in inner))}"
    return remarked(scalarized(nest, inner), "scalarize", "Scalarized", message) if inner else nest


def scalarized(nest: Nest, chosen: list[Band]) -> Nest:
    def marked(tree: Tree) -> Tree:
        return tuple(
            node if not isinstance(node, Band)
            else replace(node, scalars=True, independent=True) if node in chosen
            else replace(node, body=marked(node.body))
            for node in tree
        )  # fmt: skip

    return replace(nest, schedule=marked(nest.schedule), changed=True)
