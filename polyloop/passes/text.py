"""Pipelines as text, such as `unify-exits,interchange(i,j),unroll(j,4)`."""

from __future__ import annotations

import re
from dataclasses import dataclass

from polyloop.tree.remark import Step
from polyloop.errors import InputError

_STEP = re.compile(r"\s*([\w-]+)\s*(?:\(([^()]*)\))?\s*(,|\Z)")


def parse(text: str) -> list[Step]:
    steps: list[Step] = []
    at = 0
    while text[at:].strip() or not steps:
        found = _STEP.match(text, at)
        inside = (found[2] or "").strip() if found else ""
        arguments = tuple(part.strip() for part in inside.split(",")) if inside else ()
        if not found or "" in arguments:
            raise InputError(
                f"--passes:1:{at + 1}: cannot read {text[at:]!r}\n"
                "  help: write passes with commas between them, as in interchange(i,j),unroll(j,4)"
            )
        steps.append(Step(found[1], arguments))
        at = found.end()
    return steps
