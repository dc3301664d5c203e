"""Subscripts that come from tables which the nest only reads.

An entry such as `owner[t]` counts as one more counter, which lies between the least and the largest
value that the guard finds in the table. So the subscript is affine, though it is not known.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import islpy as isl

from polyloop.lift.affine import Converter
from polyloop.lift.definitions import definitions
from polyloop.lift.delinearize import Expansion
from polyloop.lift.execute import Draft, Execution
from polyloop.lift.surroundings import Surroundings
from polyloop.lift.touches import Touch
from polyloop.nest import sets
from polyloop.nest.model import Affine, Entry, Lookup
from polyloop.tree.expr import (
    Bytes,
    Call,
    Cast,
    Const,
    Expr,
    Symbol,
    is_load,
    operands,
    rewrite,
    root_name,
    substitute,
    walk,
    with_meanings,
)
from polyloop.tree.types import Int, Pointer

_KEY = "@entry"
# Arithmetic that wraps for entries and sizes up to these, as a hash does, is meant to.
_USUAL, _SMALL = 1 << 20, 64


def keys_in(thing: isl.Set | isl.PwAff | None) -> list[str]:
    """Those of the entries that it depends on."""
    return [] if thing is None else [n for n in sets.names(thing) if n.startswith(_KEY)]


def known(index: isl.PwAff | None) -> isl.PwAff | None:
    """The subscript, unless it depends on an entry."""
    return None if keys_in(index) else index


def _cell(expr: Expr) -> Expr:
    """An entry may be a load with another sign, which is how IR reads an unsigned one."""
    match expr:
        case Cast(Expr(type=Int(bits)) as cell, Int() as kind) if bits == kind.bits:
            return cell
    return expr


def _is_likely(where: isl.Set, keys: list[str]) -> bool:
    """Whether it has a point with entries that are usual, at small sizes and counters."""
    for name in sets.names(where):
        low, high = (1, _USUAL) if name in keys else (0, _SMALL)
        where &= sets.between(sets.variable(name), low, high)
    return not where.is_empty()


class Tables:
    """`entries` gathers those that subscripts use, by their loads."""

    def __init__(self, run: Execution, converter: Converter, around: Surroundings) -> None:
        self._converter, self._around, self._variables = converter, around, run.variables
        self.definitions = definitions(run.drafts, self._is_steady)
        self._sure: dict[Expr, list[tuple[Draft, Touch]]] = {}
        self.entries: dict[Expr, Entry] = {}
        self._wrong: list[isl.Set] = []

    def _can_scan(self, load: Expr) -> bool:
        """Not if another table tells where it lies: a store might have changed that one."""
        converter = self._converter
        return (
            converter.loads_are_invariant
            and is_load(load)
            and isinstance(load.type, Int)
            and not isinstance(load, Bytes)
            and any(isinstance(part, Affine) for part in walk(load))
            and all(converter.is_invariant(part, counters=True) for part in operands(load))
        )

    def _is_steady(self, symbol: Symbol, value: Expr) -> bool:
        is_pointer = isinstance(symbol.type, Pointer) and symbol in self._variables.guessed
        if not (is_pointer or isinstance(symbol.type, Int)) or self._around.is_reachable(symbol):
            return False
        value = with_meanings(value)
        rest = rewrite(value, lambda part: Const(0, part.type) if self._can_scan(part) else None)
        is_plain = rest != value and not any(isinstance(part, Call) for part in walk(rest))
        return is_plain and self._converter.is_invariant(rest, counters=True)

    def note(self, touch: Touch, draft: Draft) -> None:
        """The guard may read only what the source surely does."""
        is_steady = (touch.site.origin, touch.place) not in self._converter.choices.unscanned
        if touch.site.certain and not touch.write and is_steady and self._can_scan(touch.closed):
            self._sure.setdefault(touch.closed, []).append((draft, touch))

    def value(self, load: Expr, where: isl.Set) -> isl.PwAff | None:
        """The variable that stands for the load, if the guard can make all of those in `where`."""
        if not (is_load(cell := _cell(load)) and (reads := self._sure.get(cell))):
            return None
        forms = (part.value for part in walk(cell) if isinstance(part, Affine))
        keys = {name for form in forms for name in sets.names(form) if sets.is_counter(name)}
        counters = tuple(c for c in reads[0][0].counters if c.key in keys)
        read = sets.joined(sets.domain_of(own.site.where, "Entry", counters) for _, own in reads)
        if not (read.is_bounded() and sets.domain_of(where, "Entry", counters).is_subset(read)):
            return None
        if load not in self.entries:
            key, name, taken = f"{_KEY}{len(self.entries)}", root_name(cell), self._converter.taken
            ends = (sets.fresh(f"{sets.isl_name(name)}_{end}", taken) for end in ("least", "most"))
            where = sets.in_counters(read, counters)
            self.entries[load] = Entry(name, key, load, counters, where, *ends)
        return sets.variable(self.entries[load].key)

    def distrust(self, cell: Expr) -> None:
        """From now on, no entry stands for this load."""
        if any(_cell(load) == cell for load in self.entries):
            places = ((touch.site.origin, touch.place) for _, touch in self._sure[cell])
            self._converter.choices.unscanned.update(places)

    def within(self, where: isl.Set, values: Iterable[isl.Set | isl.PwAff | None]) -> isl.Set:
        """With each entry in these values between the ends that the guard finds."""
        keys = {key for value in values for key in keys_in(value)}
        for entry in (entry for entry in self.entries.values() if entry.key in keys):
            own, least, most = map(sets.variable, (entry.key, entry.least, entry.most))
            where &= least.le_set(own) & own.le_set(most)
        return where

    def bounded(self, polynomial: Expansion) -> Expansion:
        coefficients = (term.coefficient for term in polynomial.terms)
        return replace(polynomial, where=self.within(polynomial.where, coefficients))

    def take_notes(self) -> None:
        """What goes wrong only for some entries is tested after the scan, and not before."""
        for note in (n for n in self._converter.notes if self.entries and keys_in(n.where)):
            keys, fitting = keys_in(note.where), sets.EVERYWHERE
            own = [entry for entry in self.entries.values() if entry.key in keys]
            for entry in own:
                kind = entry.load.type
                assert isinstance(kind, Int)
                fitting &= sets.between(sets.variable(entry.key), kind.low, kind.high)
            if note.kind == "wrap" and _is_likely(note.where & fitting, keys):
                for entry in own:
                    self.distrust(_cell(entry.load))
            fine = sets.projected(fitting - note.where, keys)
            sometimes, note.where = note.where & fine, sets.coalesced(fine.complement())
            if not (sometimes & fitting).is_empty():
                wrong = sets.without_counters(self.within(sometimes, [sometimes]))
                self._wrong.append(sets.coalesced(wrong).params())

    def limits(self, holds: isl.Set) -> list[isl.Set]:
        """What the ends of the tables must satisfy, each set once."""
        found = (wrong.gist(holds) for wrong in self._wrong if not wrong.is_disjoint(holds))
        return [sets.coalesced(w.complement()) for w in {str(w): w for w in found}.values()]

    def scanned(self, tested: Iterable[isl.Set | None]) -> tuple[Entry, ...]:
        """The entries whose ends these sets name."""
        names = {name for where in tested if where is not None for name in sets.names(where)}
        return tuple(e for e in self.entries.values() if not names.isdisjoint((e.least, e.most)))

    def lookup(self, touch: Touch, draft: Draft, found: Lookup) -> Lookup | None:
        """With the place and the entries of this touch. The place of a callee's is not known."""
        if isinstance(touch.place, Call):
            return None
        keys = {key for index in found.formulas for key in keys_in(index)}
        entries = tuple(entry for entry in self.entries.values() if entry.key in keys)

        def closed(part: Expr) -> Expr | None:
            load = substitute(part, draft.forms) if is_load(_cell(part)) else None
            return load if any(load == entry.load for entry in entries) else None

        place = rewrite(with_meanings(substitute(touch.place, self.definitions[draft])), closed)
        return replace(found, place=place, entries=entries)
