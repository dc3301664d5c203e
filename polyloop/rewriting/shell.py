"""Nests whose outer loops must keep their text, as those under OpenMP's pragmas must.

Questions go to the model of the whole. Passes go to its *parts*, the outermost nests inside those
loops or a thread's `Slice` of one, each of which has its own model and guard. So no guard encloses
shared work, and nothing moves across a pragma.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import TYPE_CHECKING

from polyloop.errors import InputError, NoSuchLoop, Refused, Unknown, contained
from polyloop.lift.find import Found
from polyloop.nest import schedule
from polyloop.nest.budget import budget
from polyloop.nest.model import Nest
from polyloop.rewriting.location import Location, working_on
from polyloop.rewriting.placed import Faces, Placed
from polyloop.transform.untile import recovered
from polyloop.tree.remark import Remark, Step
from polyloop.tree.slices import Slice
from polyloop.tree.stmt import Loop

if TYPE_CHECKING:
    from polyloop.cost.setting import Setting

_HINDERED = "has a bound, an exit or a call that hinders only the whole"


def placed(location: Location, found: Found) -> Placed:
    if found.nest and found.nest.site.fixed:
        return Shell(location, found.nest, _found=found)
    return Placed(location, found.nest, found.reason, found.coarser, found.finer)


def _plain(nest: Nest) -> Nest:
    """A loop over tiles hinders nothing if it can be taken out."""
    with suppress(Refused), contained(), budget():
        return recovered(nest).plain
    return nest


def opened(nest: Placed) -> Shell | None:
    """With the nests inside its parts for parts, where those have freer models."""
    if not nest.inner or nest.changed or not any(part.finer(_plain) for part in nest.parts):
        return None
    parts = [
        found
        for part in nest.parts
        for found in part.finer(_plain)
        or [Found(part.source.region, part.inner, coarser=part.coarser)]
    ]
    site = nest.inner.site
    model = replace(nest.inner, site=replace(site, fixed=site.fixed or _HINDERED))
    found = Found(nest.source.region, model, parts=lambda: parts)
    return Shell(nest.location, model, _found=found, _is_opened=True)


def opened_for(steps: Sequence[Step], nest: Placed) -> Placed:
    """Opened, if one of the steps asks for that."""
    places = (step.at for step in steps if step.name == "inside")
    is_asked = nest.location and any(not at or nest.source.starts_at(at) for at in places)
    return (is_asked and opened(nest)) or nest


@dataclass(frozen=True, eq=False)
class Shell(Placed):
    _found: Found = field(kw_only=True)
    _changed: tuple[Placed, ...] | None = field(default=None, kw_only=True)
    _is_opened: bool = field(default=False, kw_only=True)

    @cached_property
    def parts(self) -> tuple[Placed, ...]:
        found = () if self._changed else self._found.parts()
        own = (
            Placed(replace(self.source, region=f.region), f.nest, None, f.coarser, f.finer)
            for f in found
        )
        return self._changed or tuple(own)

    def with_parts(self, parts: Iterable[Placed]) -> Placed:
        return replace(self, _changed=tuple(parts))

    @cached_property
    def _kept(self) -> list[Loop]:
        inner = {loop.after for part in self.parts for loop, _ in part.source.loops()}
        return [loop for loop, _ in self.source.loops() if loop.after not in inner]

    @property
    def _why(self) -> str:
        return f"the loop {super().model.site.fixed}"

    @property
    def model(self) -> Nest:
        return self._replayed if self._changed and self.changed else super().model

    @cached_property
    def _replayed(self) -> Nest:
        """The whole with the parts' recipes, unless one of their steps means more to the whole."""
        from polyloop.passes.pipeline import run_given

        source = super().model
        with working_on(self.location):
            with suppress(Refused, InputError):
                steps = (step for part in self.parts for step in part.model.recipe)
                whole = reduce(run_given, steps, source)
                if set(_orders(whole)) == set(self._orders()):
                    return whole
            raise Unknown(
                "only its parts have this schedule; read the rewritten file to analyse it"
            )

    def _orders(self) -> Iterable[tuple[str, tuple[str, ...]]]:
        for name, order in _orders(super().model):
            statement = super().model.by_name[name]
            part = next((part for part in self.parts if name in part.model.by_name), None)
            depth = len(statement.counters) - len(part.model.by_name[name].counters if part else ())
            inner = [own for other, own in _orders(part.model) if other == name] if part else [()]
            yield from ((name, (*order[:depth], *own)) for own in inner)

    @property
    def order(self) -> list[str]:
        deepest = self.inner and self._changed and schedule.deepest(self.inner)
        found = (
            order for name, order in self._orders() if deepest and name == deepest.statement.name
        )
        return list(next(found)) if deepest else super().order

    @property
    def changed(self) -> bool:
        return super().changed or any(part.changed for part in self._changed or ())

    @property
    def remarks(self) -> tuple[Remark, ...]:
        if self._changed is None:
            return super().remarks
        rest = "the nests inside are rewritten one by one" if self.parts else "it stays as it is"
        own = [replace(r, line=r.line or p.line) for p in self.parts for r in p.remarks]
        if any(isinstance(p.source.region, Slice) and p.line == self.line for p in self.parts):
            rest = "each thread's share of the iterations is a nest of its own"
            own = [remark for part in self.parts for remark in part.remarks]
        return Remark("model", "Fixed", f"{self._why}, so {rest}"), *own, *self.notes

    @property
    def recipe(self) -> str:
        own = ",".join(filter(None, (part.recipe for part in self._changed or ())))
        return (
            f"{self.source.anchored([Step('inside')])[0]},{own}" if own and self._is_opened else own
        )

    def for_parts(self, steps: Sequence[Step]) -> list[Step]:
        """A step for this nest is one for each part. Raises `Unknown` if it names a kept loop."""
        found = [replace(s, at="") if self.source.starts_at(s.at) else s for s in steps]
        self.refuse_if_named(found, self._kept, self._why)
        return found

    def run(self, steps: Sequence[Step], faces: Faces, setting: Setting | None = None) -> Placed:
        parts = list(self.parts)
        for step in self.for_parts(steps):
            missing = []
            for at, part in enumerate(parts):
                try:
                    parts[at] = part.run([step], faces, setting)
                except NoSuchLoop as absent:
                    missing.append(absent)
            if len(missing) == len(parts) and (step.arguments or step.at):
                raise missing[0] if missing else NoSuchLoop(f"{step} names no loop of this nest")
        return self.with_parts(parts)

    def moves(self, faces: Faces) -> list[Step]:
        return [
            replace(step, at=f"{part.line}:{part.source.region.origin.column}")
            for part in self.parts
            for step in part.moves(faces)
        ]


def _orders(nest: Nest) -> Iterable[tuple[str, tuple[str, ...]]]:
    return ((p.statement.name, tuple(p.order)) for p in schedule.placements(nest))
