"""The accesses of all statements, with what must be assumed about overlap."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import islpy as isl

from polyloop.lift import assume
from polyloop.lift.affine import Context, Converter, Note, can_fail
from polyloop.lift.aliasing import Provenance, Root, begin_together, common_cells
from polyloop.lift.arrays import Arrays, Subscripts, touched
from polyloop.lift.choices import Unmodelled
from polyloop.lift.execute import Draft, Execution
from polyloop.lift.places import MovingPointer, Path, resolve, why_moving
from polyloop.lift.summaries import at_call, effect
from polyloop.lift.surroundings import Surroundings
from polyloop.lift.tables import Tables
from polyloop.lift.touches import RANGING, Touch, Touches
from polyloop.nest import sets
from polyloop.nest.budget import tick
from polyloop.nest.model import Access, Affine, Array, Assumptions, Region
from polyloop.tree.expr import (
    Bytes,
    Call,
    Const,
    Expr,
    Index,
    Symbol,
    Var,
    root_name,
    substitute,
    symbols,
    walk,
)
from polyloop.tree.stmt import NOWHERE, Evaluate, Origin, impure_calls
from polyloop.tree.summary import Effect
from polyloop.tree.types import VOID, Pointer

_PROMISE = "pass --no-alias if the rows that they point to never overlap"


@dataclass(frozen=True, eq=False)
class _Use:
    """A touch by a statement; or, without a `draft`, one that the model itself stands in for:
    the read of a parameter, or a write to a variable that has a closed form."""

    touch: Touch
    path: Path
    draft: Draft | None


class Memory:
    """The pointers in `relatives` are taken for their values. `fixed` is as in `Nest`."""

    def __init__(
        self,
        run: Execution,
        converter: Converter,
        around: Surroundings,
        relatives: Mapping[Symbol, Expr],
    ) -> None:
        self._relatives = relatives
        self.fixed: str | None = None
        self._run, self._converter, self._around = run, converter, around
        self._provenance, self._rows_bind = Provenance(around), around.function.rules.rows_bind
        self._uses: list[_Use] = []
        self._found: dict[_Use, tuple[Array, Subscripts]] = {}
        self._roots: dict[tuple[Expr, bool], Root] = {}
        self._overlaps: dict[Array, list[Array]] = defaultdict(list)
        self._common: dict[tuple[Array, Array], isl.Map | None] = {}
        self._world = Array("effects", None, VOID, "effects")
        self._pointers: dict[tuple[Expr, str], dict[Expr, bool]] = defaultdict(dict)
        self._read: set[Expr | Note] = set()
        self.tables = Tables(run, converter, around)
        self._arrays = Arrays(converter, run.private, around, self.tables)
        for draft in run.drafts:
            tick()
            defined = replace(draft, forms=draft.forms | self.tables.definitions[draft])
            for touch in Touches(defined, converter, self._effects):
                self._add(touch, draft)
                self.tables.note(touch, draft)
        self._build()

    def _effects(self, call: Call, origin: Origin) -> Iterator[Effect]:
        control, visible = self._run.control, self._around.globals
        return at_call(control.summaries[call.name], call, visible, control.foreign, origin)

    def effects(self, holds: isl.Set, names: Mapping[str, Symbol]) -> Iterator[Effect]:
        """What others can see of the accesses. Cells are known only where `holds` always does."""
        cells: dict[tuple[Array, bool], tuple[Path, list[isl.Set | None]]] = {}
        for use, (array, subscripts) in self._found.items():
            own = {s for s in symbols(use.path.root) if s.storage not in ("global", "static")}
            if use.path.indirect or not own:
                is_known = subscripts and subscripts[0] and not (array.split or array.flat)
                first = (
                    touched(use.touch.site, subscripts[:1])
                    if is_known and holds.plain_is_universe()
                    else None
                )
                # A closed form may rest on the variable's value before.
                for write in dict.fromkeys([use.touch.write, use.touch.write and bool(use.draft)]):
                    cells.setdefault((array, write), (use.path, []))[1].append(first)
        for (_, write), (path, parts) in cells.items():
            known = [part for part in parts if part is not None]
            yield effect(
                path, write, sets.joined(known) if len(known) == len(parts) else None, names
            )

    def _add(self, touch: Touch, draft: Draft | None) -> None:
        converter, place = self._converter, touch.closed
        if isinstance(place, Var):
            symbol = place.symbol
            stored = converter.changes(symbol) and self._run.variables.is_stored(symbol)
            stands_in = draft is None or not converter.changes(symbol)
            if not stored and not (self._around.is_reachable(symbol) and stands_in):
                return
        elif related := self._relatives.keys() & symbols(place):
            place = substitute(place, self._relatives)
            for symbol in related:
                converter.use(Var(symbol), touch.site)
        try:
            path = self._path(place)
        except MovingPointer as moving:
            name = root_name(moving.pointer)
            body = tuple(draft.body for draft in self._run.drafts)
            why = why_moving(moving.pointer, body, self._run.private)
            reason = f"reaches memory through `{name}`, {why}"
            if isinstance(moving.pointer, Index) and not self._rows_bind:
                reason = f"reaches memory through the pointers in `{name}`; {_PROMISE}"
            raise Unmodelled(reason, touch.site.origin) from None
        if path.indirect:
            for symbol in self._run.private.keys() & symbols(path.root):
                raise Unmodelled(
                    f"declares `{symbol.name}`, and uses it as another type", touch.site.origin
                )
            converter.use(path.root, touch.site)
        self._uses.append(_Use(touch, path, draft))

    def _path(self, place: Expr) -> Path:
        return resolve(place, self._converter.is_invariant, self._is_row)

    def _is_row(self, pointer: Expr) -> bool:
        """A table whose pointers all stay the same is simply that many roots. Where no guard
        tests those, no two of them may be the same pointer under different subscripts.
        """
        converter, no_alias = self._converter, self._around.no_alias
        if not (no_alias or self._rows_bind):
            return False
        table = self._path(pointer)
        moves = not all(converter.is_invariant(s.index) for s in table.subscripts)
        known = self._pointers[table.key]
        known[pointer] = all(isinstance(s.index, Const) for s in table.subscripts)
        if moves or (no_alias and len(known) > 1 and not all(known.values())):
            converter.choices.tables.add(table.key)
        return table.key in converter.choices.tables

    def _build(self) -> None:
        """Subscripts bring parameters, whose reads are uses too, so repeat until none is new."""
        arrays, variables = self._arrays, self._run.variables
        groups: dict[tuple[Expr, str], list[_Use]] = {}
        built: dict[tuple[Expr, str], Array] = {}
        for symbol in (s for s in variables.values if not variables.is_stored(s)):
            self._add(
                Touch(Var(symbol), Var(symbol), True, Context(sets.EVERYWHERE, NOWHERE)), None
            )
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
        self.tables.take_notes()
        for use, (array, subscripts) in self._found.items():
            root = self._roots.setdefault(_root_key(use.path), Root(*_root_key(use.path)))
            root.measurable &= set(self._run.control.foreign.values()).isdisjoint(
                symbols(root.expr)
            )
            lookup, site = arrays.lookups.get(use.touch), use.touch.site
            stays = self._rows_bind and not array.split and all(subscripts[:1])
            root.scatters |= bool(lookup and use.touch.write and not stays)
            root.is_relied_on |= use.draft is None
            if lookup and lookup.is_sure and all(subscripts[: array.rows]):
                subscripts = lookup.formulas
                site = replace(site, where=self.tables.within(site.where, subscripts))
            root.add(use.path, array, use.touch.write, site, subscripts)
            is_plain = use.path.pattern == "[{}]" and use.touch in arrays.polynomials
            root.polynomials += (
                map(self.tables.bounded, arrays.polynomials[use.touch]) if is_plain else [None]
            )
        self._check_stand_ins(groups)
        for use, (array, subscripts) in self._found.items():
            table = self._roots.get((use.path.first, True))
            sure = use.touch.site.certain and all(index is not None for index in subscripts)
            if table and table.rows and sure and isinstance(array.element, Pointer):
                table.loaded.append(touched(use.touch.site, subscripts))
            root = self._roots[_root_key(use.path)]
            strays = any(index is None for index in subscripts[use.path.indirect :])
            if strays and root.arrays[1:] and not self._rows_bind and not self._overlaps[array]:
                self._let_overlap(list(product(root.arrays, root.arrays)))

    def _add_parameter_reads(self) -> bool:
        count = len(self._uses)
        for note in list(self._converter.notes):
            key = note if note.holder else note.expr
            if note.kind == "use" and note.expr and key and key not in self._read:
                self._read.add(key)
                self._add_reads(note, note.expr)
        return len(self._uses) > count

    def _add_reads(self, note: Note, expr: Expr) -> None:
        """A row pointer that may have changed is its holder's value no more."""
        site = Context(sets.EVERYWHERE, note.origin, certain=False)
        if note.holder:
            site = Context(note.where, note.origin, note.certain)
        reader = Draft(site.where, (), Evaluate(expr, note.origin), (), {})
        for touch in Touches(reader, self._converter).reads(expr, site):
            moves = any(isinstance(part, Affine) for part in walk(touch.place))
            self._add(
                replace(touch, place=Var(note.holder)) if note.holder and moves else touch, None
            )

    def _distrust(self, uses: list[_Use]) -> None:
        self._converter.choices.varying.update(u.touch.place for u in uses if u.draft is None)

    def _let_overlap(self, pairs: list[tuple[Array, Array]]) -> None:
        for first, second in pairs:
            self._overlaps[first].append(second)
            self._overlaps[second].append(first)
        arrays = {array for pair in pairs for array in pair}
        self._distrust([use for use in self._uses if self._found[use][0] in arrays])

    def _check_stand_ins(self, groups: dict[tuple[Expr, str], list[_Use]]) -> None:
        """A parameter must not be written, nor a tracked variable be reached through a pointer."""
        for (root, pattern), uses in groups.items():
            real = [use.touch for use in uses if use.draft]
            if not pattern and any(touch.place != root for touch in real):
                self._distrust(uses)
                self._converter.choices.varying.add(root)
            elif any(touch.write for touch in real):
                self._distrust(uses)
                if (root, pattern) in self._converter.choices.tables:
                    raise Unmodelled(
                        f"changes the row pointers in `{root_name(root)}`", real[0].site.origin
                    )

    @property
    def placing(self) -> set[str]:
        """The parameters in the subscripts of the arrays that are written."""
        written = {array for root in self._roots.values() for array in root.written}
        indices = (i for array, own in self._found.values() if array in written for i in own if i)
        return {
            name for index in indices for name in sets.names(index) if not sets.is_counter(name)
        }

    def separate(self, holds: isl.Set, usable: set[str]) -> Assumptions:
        """With the pairs that the guard must find apart, and what it reads to do that.

        Any other pair that may overlap gives may-accesses.
        """
        apart, loads, limits = [], list[isl.Set](), self.tables.limits(holds)
        roots = list(self._roots.values())
        region = cache(lambda root: root.region(holds))
        for pair in self._provenance.overlapping(roots):
            tick()
            if begin_together(*pair):
                self._join(*pair)
                continue
            # The promise is about different arrays.
            if self._around.no_alias and not self._provenance.may_be_views(*pair):
                continue
            first, second = map(region, pair)
            risky = [root.expr for root in pair if can_fail(root.expr) and not root.rows]
            safe = [assume.safe_to_evaluate(expr, self._converter, usable) for expr in risky]
            can_test = all(where is not None for where in safe)
            if first and second and can_test and self._may_scan(pair, (first, second)):
                apart.append((first, second))
                for where in (w for w in (*safe, first.small, second.small) if w is not None):
                    (limits if self.tables.scanned([where]) else loads).append(where)
            else:
                self._give_up(*pair)
        self._check_tables()
        loads, limits = (list({id(w): w for w in own}.values()) for own in (loads, limits))
        scanned = self.tables.scanned([*limits, *(r.cells for pair in apart for r in pair)])
        return Assumptions(
            holds, apart=tuple(apart), loads=tuple(loads), scanned=scanned, limits=tuple(limits)
        )

    def _may_scan(self, pair: tuple[Root, Root], regions: tuple[Region, Region]) -> bool:
        """Whether any scan that the test of two regions needs is of use, and reads what it may.

        A store that could change a bound or a pointer could keep the source from part of the table.
        """
        if any(a.scatters and b.is_relied_on for a, b in (pair, pair[::-1])):
            return False
        if not self.tables.scanned(region.cells for region in regions):
            return True
        if not self._rivals(*pair):
            return False
        if any(region.rows for region in regions):
            # The test of all rows then follows the scan.
            roots = self._roots.values()
            pairs = ((a, b) for a, b in product(roots, roots) if a.rows or b.rows)
            if any(a.written and b.is_relied_on and self._rivals(a, b) for a, b in pairs):
                return False
        self._prefer_inner_nests()
        return True

    def _check_tables(self) -> None:
        """An entry is what the guard finds only if no store can reach its table."""
        for use, (array, subscripts) in self._found.items():
            is_written = array in self._roots[_root_key(use.path)].written
            if is_written or self._overlaps[array] or not all(subscripts):
                self.tables.distrust(use.touch.closed)

    def _join(self, first: Root, second: Root) -> None:
        pairs = list(product(first.arrays, second.arrays))
        self._let_overlap(pairs)
        for pair in (*pairs, *((b, a) for a, b in pairs)):
            self._common[pair] = common_cells(*pair)

    def _rivals(self, first: Root, second: Root) -> list[tuple[Array, Array]]:
        """Their arrays that the types do not keep apart."""
        untyped = {self._found[use][0] for use in self._uses if isinstance(use.touch.place, Bytes)}
        untyped.update(first.arrays if self._provenance.may_be_views(first, second) else ())
        return [
            (a, b)
            for a, b in product(first.arrays, second.arrays)
            if (a in first.written or b in second.written)
            and (untyped & {a, b} or self._provenance.may_alias(a.element, b.element))
        ]

    @property
    def _is_deep(self) -> bool:
        return any(len(draft.counters) > 2 for draft in self._run.drafts)

    def _prefer_inner_nests(self) -> None:
        """The nests inside a deep one may have exact models, which are worth more."""
        if self._is_deep and self._run.variables.guessed:
            self.fixed = "picks a row by data"

    def _give_up(self, first: Root, second: Root) -> None:
        if not (pairs := self._rivals(first, second)):
            return
        self._prefer_inner_nests()
        table = next((root for root in (first, second) if root.rows), None)
        if self._is_deep and table:
            name = root_name(table.expr)
            reason = f"uses the pointers in `{name}` in a way that no test can bound; {_PROMISE}"
            raise Unmodelled(reason, NOWHERE)
        self._let_overlap(pairs)

    def accesses(self, draft: Draft, name: str) -> tuple[Access, ...]:
        def make(
            array: Array, write: bool, site: Context, subscripts: Subscripts, place: Expr | None
        ) -> Access:
            counters = (*draft.counters, *[RANGING] * isinstance(place, Call))
            indices = tuple(s and sets.on_domain(s, name, counters) for s in subscripts)
            domain = sets.domain_of(site.where, name, counters)
            owners = (array.private or ()) if array.strides else ()
            copy = (sets.dimension(domain, at) if place else None for at in range(len(owners)))
            cells = sets.relation(domain, (*copy, *indices))
            if isinstance(place, Call):
                cells = cells.project_out(sets.IN, len(draft.counters), 1).set_tuple_name(
                    sets.IN, name
                )
                plain = (s if s and RANGING.key not in sets.names(s) else None for s in subscripts)
                indices = tuple(s and sets.on_domain(s, name, draft.counters) for s in plain)
            cells = cells.set_tuple_name(sets.OUT, array.name)
            return Access(array, write, cells, indices, site.certain and place is not None, place)

        def anywhere(array: Array, write: bool, site: Context) -> Access:
            rank = len(array.strides or array.private or ())
            return make(array, write, site, (None,) * rank, None)

        found: dict[object, Access] = {}
        for use in (use for use in self._uses if use.draft is draft):
            touch, (array, subscripts) = use.touch, self._found[use]
            key: object = (
                touch.place,
                array,
                touch.write,
                id(touch.site.where),
                touch.site.certain,
                touch.is_fed,
            )
            key = use if isinstance(touch.place, Call) else key
            if key not in found and not touch.site.where.is_empty():
                access = make(array, touch.write, touch.site, subscripts, touch.place)
                lookup = self._arrays.lookups.get(touch)
                lookup = self.tables.lookup(touch, draft, lookup) if lookup else None
                found[key] = replace(access, is_fed=touch.is_fed, lookup=lookup)
            for other in self._overlaps[array]:
                shadow = anywhere(other, touch.write, Context(draft.where, NOWHERE))
                if (common := self._common.get((array, other))) is None:
                    found[other, touch.write] = shadow
                elif key in found:
                    cells = found[key].relation.apply_range(common)
                    found[other, key] = replace(shadow, relation=cells)
        for call in (call for call in impure_calls((draft.body,)) if not call.obstacle):
            for array in (self._world, *self._within_reach()):
                for write in (False,) if call.reads_only else (False, True):
                    found[array, write] = anywhere(array, write, Context(draft.where, NOWHERE))
        return tuple(found.values())

    def _within_reach(self) -> list[Array]:
        """The arrays that a callee could find."""
        roots = (root for root in self._roots.values() if not self._is_kept_here(root))
        return [array for root in roots for array in root.arrays]

    def _is_kept_here(self, root: Root) -> bool:
        if not isinstance(root.expr, Var) or (symbol := root.expr.symbol) in self._around.shown:
            return False
        if root.indirect:
            return symbol.restrict and self._around.is_steady(symbol)
        return not self._around.is_reachable(symbol)


def _root_key(path: Path) -> tuple[Expr, bool]:
    return (path.subscripts[path.rows].row, True) if path.rows else (path.root, path.indirect)
