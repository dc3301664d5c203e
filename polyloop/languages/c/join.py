"""Which neighbouring loops C can replace as one."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import pairwise

from polyloop.languages.c.stages import with_stages
from polyloop.tree.expr import root_name
from polyloop.tree.join import as_region, with_runs
from polyloop.tree.program import Program
from polyloop.tree.stmt import Assign, Block, Scop, Stmt

_SETTING = re.compile(r"(\w+)\s*=\s*-?\d[\w.]*;")
_DEFINING = re.compile(rb"\b(define|undef)\b")


def with_neighbours_joined(program: Program) -> Program:
    """It joins outermost loops with only comments and plain assignments between, and stages."""

    def is_next(first: Stmt, second: Stmt) -> bool:
        between = program.source[first.origin.end : second.origin.start - second.origin.lead]
        for comment in program.comments:
            if first.origin.end <= comment.start < second.origin.start:
                between = between.replace(program.source[comment.start : comment.end], b"", 1)
        return first.origin.end <= second.origin.start and not between.strip()

    constructs = (c for function in program.functions for c in function.constructs)
    governed = [c.origin.start for c in constructs if c.is_on or not c.loops]

    def region_of(run: Block) -> Scop | None:
        start, end = run[0].origin.start, run[-1].origin.end
        is_plain = all(map(_is_setting, run[1:-1])) and all(is_next(*two) for two in pairwise(run))
        # The pins of the last loop are tested before the first.
        is_plain &= not _DEFINING.search(program.source, start, run[-1].origin.start)
        is_free = is_plain and not any(start <= at < end for at in governed)
        return as_region(run, end) if is_free else None

    functions = (
        replace(f, body=with_stages(with_runs(f.body, region_of), f, program.source))
        for f in program.functions
    )
    return replace(program, functions=tuple(functions))


def _is_setting(stmt: Stmt) -> bool:
    """Whether it is one like `sum = 0;`, in which no macro or other build has a say."""
    found = _SETTING.fullmatch(stmt.origin.text or "")
    return (
        isinstance(stmt, Assign) and bool(found) and root_name(stmt.target) == (found and found[1])
    )
