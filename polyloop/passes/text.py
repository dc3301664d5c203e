"""Pipelines as text, such as `unify-exits,interchange(i,j),mine.py:blocked(j,4),widen@12`."""

from __future__ import annotations

import re
from collections.abc import Iterable

from polyloop.errors import InputError
from polyloop.tree.remark import Step

# Commas between brackets belong to the argument, as those of an isl map do.
_ARGUMENT = r"(?:[^,(){}\[\]]|\{[^{}]*\}|\[[^\[\]]*\])+"
_NAME = r"[\w-]+(?=\s*(?:[@(,]|\Z))|.+?\.py:\w+"
_STEP = re.compile(
    rf"\s*({_NAME})(?:@(\d+(?::\d+)?))?\s*(?:\(({_ARGUMENT}(?:,{_ARGUMENT})*)?\))?\s*(,|\Z)"
)


def parse(text: str) -> list[Step]:
    steps: list[Step] = []
    at = 0
    while text[at:].strip() or not steps:
        found = _STEP.match(text, at)
        inside = (found[3] or "").strip() if found else ""
        arguments = tuple(part.strip() for part in re.findall(_ARGUMENT, inside))
        if not found or "" in arguments or inside.endswith(",") or inside.startswith(","):
            raise InputError(
                f"--passes:1:{at + 1}: cannot read {text[at:]!r}\n"
                "  help: write passes with commas between them, as in interchange(i,j),unroll(j,4)"
            )
        steps.append(Step(found[1], arguments, found[2] or ""))
        at = found.end()
    return steps


def written(steps: Iterable[Step]) -> str:
    return ",".join(map(str, steps))
