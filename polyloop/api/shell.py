"""Nests whose outer loops must keep their text, as those under OpenMP's pragmas must.

Questions go to the model of the whole. Passes go to its *parts*, the outermost nests inside those
loops, each of which has its own model and guard. So no guard encloses shared work, and nothing
moves across a pragma.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import zip_longest
from typing import TYPE_CHECKING

from polyloop.api.nest import Nest
from polyloop.api.site import Site, lowered, working_on
from polyloop.errors import InputError, NoSuchLoop, Refused, Unknown
from polyloop.languages.known import language_of
from polyloop.lift.find import Found
from polyloop.nest import model, schedule
from polyloop.tree.remark import Remark, Step
from polyloop.tree.stmt import Loop

if TYPE_CHECKING:
    from polyloop.cost.setting import Setting


def nest_of(site: Site, found: Found) -> Nest:
    return (Shell if found.nest and found.nest.site.fixed else Nest)._at(site, found)


@dataclass(frozen=True, eq=False, repr=False)
class Shell(Nest):
    _found: Found = field(kw_only=True)
    _changed: tuple[Nest, ...] | None = field(default=None, kw_only=True)

    @classmethod
    def _at(cls, site: Site, found: Found) -> Nest:
        return cls(site, found.nest, _found=found)

    @cached_property
    def _parts(self) -> tuple[Nest, ...]:
        found = () if self._changed else self._found.parts()
        site = self._source
        return self._changed or tuple(Nest(replace(site, region=f.region), f.nest) for f in found)

    def _with_parts(self, parts: Iterable[Nest]) -> Nest:
        return replace(self, _changed=tuple(parts))

    @cached_property
    def _kept(self) -> list[Loop]:
        inner = {loop for part in self._parts for loop, _ in part._source.loops()}
        return [loop for loop, _ in self._source.loops() if loop not in inner]

    @property
    def _why(self) -> str:
        return f"the loop {super()._model.site.fixed}"

    @property
    def _model(self) -> model.Nest:
        return self._replayed if self._changed and self.changed else super()._model

    @cached_property
    def _replayed(self) -> model.Nest:
        """The whole with the parts' recipes, unless one of their steps means more to the whole."""
        from polyloop.passes.pipeline import run_given

        source = super()._model
        with working_on(self._site):
            with suppress(Refused, InputError):
                steps = (step for part in self._parts for step in part._model.recipe)
                whole = reduce(run_given, steps, source)
                if set(_orders(whole)) == set(self._orders()):
                    return whole
            raise Unknown(
                "only its parts have this schedule; read the rewritten file to analyse it"
            )

    def _orders(self) -> Iterable[tuple[str, tuple[str, ...]]]:
        for name, order in _orders(super()._model):
            statement = super()._model.by_name[name]
            part = next((part for part in self._parts if name in part._model.by_name), None)
            depth = len(statement.counters) - len(
                part._model.by_name[name].counters if part else ()
            )
            inner = [own for other, own in _orders(part._model) if other == name] if part else [()]
            yield from ((name, (*order[:depth], *own)) for own in inner)

    @property
    def order(self) -> list[str]:
        deepest = self._inner and self._changed and schedule.deepest(self._inner)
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
        rest = "the nests inside are rewritten one by one" if self._parts else "it stays as it is"
        own = (replace(r, line=r.line or p.line) for p in self._parts for r in p.remarks)
        return Remark("model", "Fixed", f"{self._why}, so {rest}"), *own, *self._notes

    @property
    def recipe(self) -> str:
        return ",".join(filter(None, (part.recipe for part in self._changed or ())))

    def _for_parts(self, steps: Sequence[Step]) -> list[Step]:
        """A step for this nest is one for each part. Raises `Unknown` if it names a kept loop."""
        origin = self._source.loops()[0][0].origin
        here = "", f"{origin.line}", f"{origin.line}:{origin.column}"
        found = [replace(step, at="") if step.at in here else step for step in steps]
        self._refuse_if_named(found, self._kept, self._why)
        return found

    def _run(self, steps: Sequence[Step], setting: Setting | None = None) -> Nest:
        parts = list(self._parts)
        for step in self._for_parts(steps):
            missing = []
            for at, part in enumerate(parts):
                try:
                    parts[at] = part._run([step], setting)
                except NoSuchLoop as absent:
                    missing.append(absent)
            if len(missing) == len(parts) and (step.arguments or step.at):
                raise missing[0] if missing else NoSuchLoop(f"{step} names no loop of this nest")
        return self._with_parts(parts)

    def moves(self) -> list[str]:
        from polyloop.passes.text import parse

        return [
            str(replace(step, at=f"{part.line}:{part._source.region.origin.column}"))
            for part in self._parts
            for move in part.moves()
            for step in parse(move)
        ]

    def sample(self, count: int, seed: int = 0) -> list[Nest]:
        drawn = zip_longest(*(part.sample(count, seed) for part in self._parts))
        return [
            self._with_parts(new or old for new, old in zip(parts, self._parts, strict=True))
            for parts in drawn
        ]

    def code(self) -> bytes:
        if self._changed is None:
            return super().code()
        program = self._source.program
        with working_on(self._site):
            blocks = {p._source.region: lowered(p._model) for p in self._parts if p.changed}
        return language_of(program).spliced(program, blocks)


def _orders(nest: model.Nest) -> Iterable[tuple[str, tuple[str, ...]]]:
    return ((p.statement.name, tuple(p.order)) for p in schedule.placements(nest))


def parts_of(nests: Iterable[Nest]) -> list[Nest]:
    """With the parts of each shell in its place."""
    return [part for n in nests for part in (n._parts if isinstance(n, Shell) else (n,))]


def regrouped(nests: Iterable[Nest], parts: Iterable[Nest]) -> tuple[Nest, ...]:
    """The inverse of `parts_of`, for those parts after a change."""
    rest = iter(parts)
    return tuple(
        n._with_parts([next(rest) for _ in n._parts]) if isinstance(n, Shell) else next(rest)
        for n in nests
    )
