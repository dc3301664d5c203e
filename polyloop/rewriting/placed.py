"""A nest as its file has it: where it stands, and its model or the reason that it has none."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING

from polyloop.errors import InputError, Unknown
from polyloop.lift.declared import advice
from polyloop.lift.find import Found, Plain
from polyloop.nest import schedule
from polyloop.nest.model import Nest
from polyloop.plugins import Face
from polyloop.rewriting.location import Location, counter_name, lowered, working_on
from polyloop.tree.remark import Remark, Step
from polyloop.tree.stmt import Loop, statements

if TYPE_CHECKING:
    from polyloop.cost.setting import Setting

Faces = Callable[["Placed"], Face]
"""How a user's pass or strategy is to see each nest."""
_IN_VAIN = ("Refused", "NotProfitable")
_ONE_THREAD = Remark(
    "emit",
    "OneThread",
    "a build with OpenMP runs the loop as it was; pass -fopenmp after -- to rewrite it for threads",
)


@dataclass(frozen=True, eq=False)
class Placed:
    """One that was built from isl text has no `location`, and has that text as `given`."""

    location: Location | None
    inner: Nest | None
    reason: str | None = None
    coarser: Callable[[], Found] | None = None
    finer: Callable[[Plain], list[Found]] = lambda _: []
    given: tuple[str | None, ...] = field(default=(), kw_only=True)
    notes: tuple[Remark, ...] = field(default=(), kw_only=True)
    """What passes over the control-flow graph had to say about its loops."""

    @property
    def model(self) -> Nest:
        if self.inner is None:
            with working_on(self.location):
                raise Unknown(self.reason)
        return self.inner

    @property
    def source(self) -> Location:
        if self.location is None:
            raise InputError("a nest that was built from isl text has no code")
        return self.location

    @property
    def line(self) -> int:
        return self.location.start.line if self.location else 0

    @property
    def counters(self) -> list[str]:
        """The name of each loop at its location."""
        if self.location is None:
            tree = schedule.source_order(self.model.statements)
            return [band.counter.name for band in schedule.bands(tree)]
        known = self.inner.site.counters if self.inner else {}
        found = (loop for loop, _ in self.location.loops())
        return [known[s.after].name if s.after in known else counter_name(s) for s in found]

    @property
    def loops(self) -> list[str]:
        return self.counters

    @property
    def order(self) -> list[str]:
        placement = self.inner and schedule.deepest(self.inner)
        return placement.order if placement else self.loops

    @property
    def changed(self) -> bool:
        is_rewired = any(note.applied for note in self.notes)
        return is_rewired or (self.inner is not None and self.inner.changed)

    @property
    def remarks(self) -> tuple[Remark, ...]:
        if self.inner is None:
            remark = Remark("model", "NotModelled", str(self.reason))
            return self._advised(remark) if "calls `" in remark.message else remark, *self.notes
        at = self.location
        is_serial = at and self.changed and at.around.function.is_serial(at.region.origin)
        own = (self._advised(r) if r.name in _IN_VAIN else r for r in self.inner.remarks)
        return *own, *self.notes, *([_ONE_THREAD] if is_serial else [])

    def _advised(self, remark: Remark) -> Remark:
        line = self.location and advice(self.location.region, self.location.around.touches)
        return replace(remark, message=f"{remark.message}\n  {line}") if line else remark

    @property
    def recipe(self) -> str:
        from polyloop.passes.text import written

        steps = self.inner.recipe if self.inner else ()
        return written(self.location.anchored(steps) if self.location else steps)

    @property
    def parts(self) -> tuple[Placed, ...]:
        """The nests that passes rewrite for it, each with a guard of its own."""
        return (self,)

    def with_parts(self, parts: Iterable[Placed]) -> Placed:
        [whole] = parts
        return whole

    def for_parts(self, steps: Sequence[Step]) -> Sequence[Step]:
        return steps

    def own(self, step: Step) -> Step:
        return self.location.own(step, self.counters) if self.location else step

    def run(self, steps: Sequence[Step], faces: Faces, setting: Setting | None = None) -> Placed:
        """Steps that need no model need no `setting`."""
        from polyloop.passes.pipeline import run_given

        nest, face = self.model, faces(self)
        with working_on(self.location):
            for step in map(self.own, steps):
                if setting:
                    from polyloop.search.steps import run_step

                    nest = run_step(nest, step, replace(setting, face=face))
                else:
                    nest = run_given(nest, step, face)
        return replace(self, inner=nest)

    def refuse_if_named(self, steps: Sequence[Step], kept: Collection[Loop], why: str) -> None:
        """A step cannot be carried out if it names a `kept` loop, and others only inside that."""
        from polyloop.passes.pipeline import loops_named

        pairs = zip(self.counters, self.source.loops(), strict=True)
        names = {loop: {name, f"{name}@{loop.origin.line}"} for name, (loop, _) in pairs}
        for step, loop in product(steps, kept):
            wanted = set() if step.at else set(loops_named(step))
            inside = (names[s] for s in statements([loop]) if isinstance(s, Loop))
            if (wanted & names[loop] and wanted <= set().union(*inside)) or (
                step.name == "schedule" and self.inner
            ):
                with working_on(self.location):
                    raise Unknown(f"cannot {step}: {why}")

    def moves(self, faces: Faces) -> list[Step]:
        from polyloop.search.space import moves

        return [step for step, _ in moves(self.model, faces(self))]

    @cached_property
    def code(self) -> bytes:
        """The whole file with this nest rewritten."""
        with working_on(self.location):
            changed = (part for part in self.parts if part.model.changed)
            return self.source.spliced({p.source.region: lowered(p.model) for p in changed})


def parts_of(nests: Iterable[Placed]) -> list[Placed]:
    return [part for nest in nests for part in nest.parts]


def regrouped(nests: Iterable[Placed], parts: Iterable[Placed]) -> tuple[Placed, ...]:
    """The inverse of `parts_of`, for those parts after a change."""
    rest = iter(parts)
    return tuple(nest.with_parts([next(rest) for _ in nest.parts]) for nest in nests)
