"""The schedules that one kind of decision leads to, such as whether to fuse."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence

from polyloop.errors import InputError
from polyloop.nest.budget import budget
from polyloop.nest.model import Nest
from polyloop.nest.outline import fingerprint
from polyloop.passes.pipeline import pass_named
from polyloop.plugins import Face
from polyloop.search.space import candidates, tried
from polyloop.tree.remark import Step

ANY = "*"


def check_pattern(pattern: Step) -> None:
    found = pass_named(pattern.name)
    if not found.is_searched:
        raise InputError(f"{pattern.name} lists no moves of its own, so it is no decision")
    found.loops(Step(pattern.name, tuple("1" if a == ANY else a for a in pattern.arguments)))


def outcomes(nest: Nest, patterns: Sequence[Step], face: Face | None) -> Iterator[Nest]:
    """Each other schedule that such moves reach, those with the fewest moves first.

    A bare name stands for all the candidates of its pass. In `unroll(*,3)`, the star stands for
    their first arguments.
    """
    with budget():
        seen, waiting = {fingerprint(nest)}, deque([nest])
    while waiting:
        start = waiting.popleft()
        for step in dict.fromkeys(s for pattern in patterns for s in _steps(start, pattern, face)):
            if result := tried(start, step, face):
                with budget():
                    key = fingerprint(result)
                if key not in seen:
                    seen.add(key)
                    waiting.append(result)
                    yield result


def _steps(nest: Nest, pattern: Step, face: Face | None) -> Iterator[Step]:
    for step in candidates(nest, [pass_named(pattern.name)], face):
        own = dict(enumerate(step.arguments))
        words = [own.get(at, "") if a == ANY else a for at, a in enumerate(pattern.arguments)]
        if all(words):
            yield Step(step.name, tuple(words) or step.arguments)
