"""The accesses of all statements, with what must be assumed about overlap."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import partial

import islpy as isl

from polyloop.nest import assume, sets
from polyloop.nest.affine import Converter, Site, can_fail
from polyloop.nest.aliasing import Provenance, Root
from polyloop.nest.arrays import Arrays, Subscripts, root_name
from polyloop.nest.budget import tick
from polyloop.nest.choices import Unmodelled
from polyloop.nest.execute import Draft, Execution
from polyloop.nest.model import Access, Array, Region
from polyloop.nest.places import MovingPointer, Path, resolve
from polyloop.nest.touches import Touch, Touches
from polyloop.tree.expr import Call, Expr, Index, Var, walk
from polyloop.tree.stmt import NOWHERE, Evaluate, expressions, statements
from polyloop.tree.types import VOID


@dataclass(frozen=True, eq=False)
class _Use:
    """A touch by a statement; or, without a `draft`, one that the model itself stands in for:
    the read of a parameter, or a write to a variable that has a closed form."""

    touch: Touch
    path: Path
    draft: Draft | None


def has_effects(code: list[Expr]) -> bool:
    return any(isinstance(part, Call) and not part.pure for expr in code for part in walk(expr))


class Memory:
    def __init__(
        self, run: Execution, converter: Converter, provenance: Provenance, no_alias: bool
    ) -> None:
        self._run, self._converter, self._provenance = run, converter, provenance
        self._no_alias = no_alias
        self._uses: list[_Use] = []
        self._found: dict[_Use, tuple[Array, Subscripts]] = {}
        self._roots: dict[tuple[Expr, bool], Root] = {}
        self._overlaps: dict[Root, list[Root]] = defaultdict(list)
        self._world = Array("effects", None, VOID, "effects")
        self._read: set[Expr] = set()
        for draft in run.drafts:
            tick()
            for touch in Touches(draft, converter):
                self._add(touch, draft)
        self._build()

    def _add(self, touch: Touch, draft: Draft | None) -> None:
        converter, place = self._converter, touch.closed
        if isinstance(place, Var):
            symbol = place.symbol
            reachable = (
                symbol.storage in ("global", "static") or symbol in self._provenance.escaping
            )
            stored = converter.changes(symbol) and self._run.variables.is_stored(symbol)
            if not stored and not (reachable and (draft is None or not converter.changes(symbol))):
                return
        try:
            path = resolve(place, converter.is_invariant, self._no_alias)
        except MovingPointer as moving:
            reason = f"reaches memory through `{root_name(moving.pointer)}`, which changes in it"
            if isinstance(moving.pointer, Index):
                reason = (
                    f"reaches memory through the pointers in `{root_name(moving.pointer)}`; "
                    "pass --no-alias if the rows that they point to never overlap"
                )
            raise Unmodelled(reason, touch.site.origin) from None
        if path.indirect:
            converter.use(path.root, touch.site)
        self._uses.append(_Use(touch, path, draft))

    def _build(self) -> None:
        """Subscripts bring parameters, whose reads are uses too, so repeat until none is new."""
        promised = self._provenance
        arrays = Arrays(self._converter, self._run.private, promised.is_steady, promised.rows_bind)
        variables = self._run.variables
        groups: dict[tuple[Expr, str], list[_Use]] = {}
        built: dict[tuple[Expr, str], Array] = {}
        for symbol in (s for s in variables.values if not variables.is_stored(s)):
            self._add(Touch(Var(symbol), Var(symbol), True, Site(sets.EVERYWHERE, NOWHERE)), None)
        done = 0
        while self._add_parameter_reads() or done < len(self._uses):
            fresh, done = self._uses[done:], len(self._uses)
            for use in fresh:
                groups.setdefault(use.path.key, []).append(use)
            for key in dict.fromkeys(use.path.key for use in fresh):
                if key in built:
                    self._converter.taken.discard(built[key].name)
                built[key], found = arrays.build([(use.touch, use.path) for use in groups[key]])
                self._found.update(
                    (u, (built[key], s)) for u, s in zip(groups[key], found, strict=True)
                )
        for use, (array, subscripts) in self._found.items():
            path = use.path
            root = self._roots.setdefault(
                (path.root, path.indirect), Root(path.root, path.indirect)
            )
            root.add(path, array, use.touch.write, partial(_rows, use.touch.site, subscripts))
        self._check_stand_ins(groups)
        for use, (_, subscripts) in self._found.items():
            root = self._root_of(use)
            strays = any(index is None for index in subscripts[use.path.indirect :])
            if strays and root.arrays[1:] and not promised.rows_bind and not self._overlaps[root]:
                self._overlaps[root].append(root)
                self._distrust([u for u in self._uses if self._root_of(u) is root])

    def _add_parameter_reads(self) -> bool:
        count = len(self._uses)
        for note in list(self._converter.notes):
            if note.kind == "use" and note.expr and note.expr not in self._read:
                self._read.add(note.expr)
                reader = Draft(sets.EVERYWHERE, (), Evaluate(note.expr, note.origin), (), {})
                site = Site(sets.EVERYWHERE, note.origin, certain=False)
                for touch in Touches(reader, self._converter).reads(note.expr, site):
                    self._add(touch, None)
        return len(self._uses) > count

    def _distrust(self, uses: list[_Use]) -> None:
        self._converter.choices.varying.update(u.touch.place for u in uses if u.draft is None)

    def _check_stand_ins(self, groups: dict[tuple[Expr, str], list[_Use]]) -> None:
        """A parameter must not be written, nor a tracked variable be reached through a pointer."""
        for (root, pattern), uses in groups.items():
            real = [use.touch for use in uses if use.draft]
            if not pattern and any(touch.place != root for touch in real):
                self._distrust(uses)
                self._converter.choices.varying.add(root)
            elif any(touch.write for touch in real):
                self._distrust(uses)
                if any(key[0] == root and key[1].startswith(pattern + "[") for key in groups):
                    raise Unmodelled(
                        f"changes the row pointers in `{root_name(root)}`", real[0].site.origin
                    )

    def separate(
        self, holds: isl.Set, usable: set[str]
    ) -> tuple[list[tuple[Region, Region]], list[isl.Set]]:
        """The pairs that the guard must find apart, and where it may load their pointers.

        Any other pair that may overlap gives may-accesses.
        """
        apart, loads = [], []
        for pair in (
            () if self._no_alias else self._provenance.overlapping(list(self._roots.values()))
        ):
            tick()
            first, second = (root.region(holds) for root in pair)
            risky = [root.expr for root in pair if can_fail(root.expr)]
            safe = [assume.safe_to_evaluate(expr, self._converter, usable) for expr in risky]
            if first and second and all(where is not None for where in safe):
                apart.append((first, second))
                loads += [where for where in safe if where is not None]
                continue
            for root, other in (pair, pair[::-1]):
                self._overlaps[root].append(other)
                self._distrust([u for u in self._uses if self._root_of(u) is root])
        return apart, loads

    def _root_of(self, use: _Use) -> Root:
        return self._roots[use.path.root, use.path.indirect]

    def accesses(self, draft: Draft, name: str) -> tuple[Access, ...]:
        def make(
            array: Array, write: bool, site: Site, subscripts: Subscripts, place: Expr | None
        ) -> Access:
            indices = tuple(s and sets.on_domain(s, name, draft.counters) for s in subscripts)
            cells = sets.relation(sets.domain_of(site.where, name, draft.counters), indices)
            cells = cells.set_tuple_name(sets.OUT, array.name)
            return Access(array, write, cells, indices, site.certain and place is not None, place)

        def anywhere(array: Array, write: bool, site: Site) -> Access:
            rank = len(array.strides or array.private or ())
            return make(array, write, site, (None,) * rank, None)

        found: dict[object, Access] = {}
        for use in (use for use in self._uses if use.draft is draft):
            touch, (array, subscripts) = use.touch, self._found[use]
            key = touch.place, touch.write, id(touch.site.where), touch.site.certain
            if key not in found and not touch.site.where.is_empty():
                found[key] = make(array, touch.write, touch.site, subscripts, touch.place)
            for other in (a for root in self._overlaps[self._root_of(use)] for a in root.arrays):
                found[other, touch.write] = anywhere(other, touch.write, Site(draft.where, NOWHERE))
        if has_effects([e for stmt in statements([draft.body]) for e in expressions(stmt)]):
            shared = [a for root in self._roots.values() for a in root.arrays if a.private is None]
            for array in (self._world, *shared):
                for write in (False, True):
                    found[array, write] = anywhere(array, write, Site(draft.where, NOWHERE))
        return tuple(found.values())


def _rows(site: Site, subscripts: Subscripts) -> isl.Set:
    return sets.without_counters(sets.relation(site.where, subscripts[:1]).range())
