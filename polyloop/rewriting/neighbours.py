"""Nests that follow each other, rewritten as one and still listed one by one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from polyloop.nest import schedule
from polyloop.rewriting.placed import Placed
from polyloop.rewriting.unit import Unit
from polyloop.tree.remark import Remark, Step
from polyloop.tree.stmt import Scop, statements


@dataclass(frozen=True, eq=False)
class Member(Placed):
    """It has the model, the code and the recipe of them all, and its own line and loops."""

    _alone: Placed = field(kw_only=True)

    @property
    def line(self) -> int:
        return self._alone.line

    @property
    def loops(self) -> list[str]:
        return self._alone.loops

    @property
    def order(self) -> list[str]:
        found = schedule.placements(self.model)
        here = [p for p in found if self._alone.source.holds(p.statement.origin)]
        return max(here, key=lambda p: len(p.statement.source)).order if here else self.loops

    @property
    def remarks(self) -> tuple[Remark, ...]:
        if (first := super().line) == self.line:
            return super().remarks
        return (Remark("join", "Joined", f"rewritten with the nest on line {first}", self.changed),)


def _members(whole: Placed, nests: Sequence[Placed]) -> list[Placed]:
    return [nest for nest in nests if whole.source.holds(nest.source.region.origin)]


def with_joined(
    nests: Sequence[Placed], joined: Unit, is_wanted: Callable[[Placed], bool]
) -> list[Placed]:
    """The nests, with one in the place of each run of them that `is_wanted`."""
    result = list(nests)
    names = {nest.source.around.function.name for nest in nests}
    for function in (f for f in joined.program.functions if f.name in names):
        has_run = any(isinstance(s, Scop) and not s.marked for s in statements(function.body))
        for whole in joined.nests(function.name) if has_run else ():
            own = _members(whole, result)
            is_run = whole.source.is_run and type(whole) is Placed
            if is_run and whole.inner and own[1:] and is_wanted(whole):
                at = result.index(own[0])
                result[at : at + len(own)] = [whole]
    return result


def is_named(steps: Sequence[Step], whole: Placed) -> bool:
    return any(step.name == "join" and whole.source.starts_at(step.at) for step in steps)


def one_by_one(results: Sequence[Placed], sources: Sequence[Placed]) -> Iterator[Placed]:
    """One result for each of the sources."""
    for result in results:
        if result.source.is_joined:
            for own in _members(result, sources):
                yield Member(
                    result.location, result.inner, result.reason, notes=result.notes, _alone=own
                )
        else:
            yield result
