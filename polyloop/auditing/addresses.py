"""The bytes that each load and store touches in each iteration, with nothing assumed.

The lifter executes the code, but no value in memory is taken to stay the same, integers wrap where
they may, and a loop may run for ever. Subscripts play no part: an address is a root and an offset.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from itertools import pairwise
from math import gcd

import islpy as isl

from polyloop.languages.llvm.graph.promote import promotable_slots
from polyloop.languages.llvm.read.function import FunctionReader
from polyloop.languages.llvm.read.normalize import normalize
from polyloop.languages.llvm.read.source import Source
from polyloop.languages.llvm.read.subscripts import Term, sum_of
from polyloop.languages.llvm.text.binding import Foreign
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.layout import size_of
from polyloop.lift import assume, delinearize
from polyloop.lift.affine import Context, Converter
from polyloop.lift.choices import Choices, Unmodelled
from polyloop.lift.control import Control
from polyloop.lift.execute import Draft, Execution
from polyloop.lift.surroundings import Surroundings
from polyloop.lift.variables import Variables
from polyloop.nest import sets
from polyloop.tree.expr import (
    AddressOf,
    Binary,
    Cast,
    Const,
    Expr,
    Index,
    Member,
    Select,
    Symbol,
    Var,
    substitute,
    walk,
)
from polyloop.tree.stmt import Loop, Scop, all_expressions, assigned, statements
from polyloop.tree.types import LONG, ArrayOf, Pointer, Record, pointee

LONGEST = 1 << 40
"""Runs in which a loop has more iterations are left out, so that few 64-bit counters wrap."""

_PROBE = "llvm.prefetch.probe"
_IN_RANGE = ("inbounds", "nusw", "nuw")


@dataclass(frozen=True)
class Reach:
    """One access, which runs `where` the counters allow; surely so, if it is `certain`.

    `iterations` number those of its loops from zero. It touches `size` bytes at `offset` from
    `root`. Where that is not affine, there may be `polynomials`, in units of `size`.
    """

    where: isl.Set
    iterations: tuple[isl.PwAff, ...]
    certain: bool
    size: int
    root: Expr | None = None
    offset: isl.PwAff | None = None
    polynomials: tuple[delinearize.Expansion, ...] = ()

    def cells(self, cell: Sequence[isl.PwAff | None]) -> isl.Map:
        """From iteration numbers to these coordinates."""
        both = sets.relation(self.where, [*self.iterations, *cell])
        cells = isl.Map.from_range(sets.without_counters(both.range()))
        return sets.coalesced(cells.move_dims(sets.IN, 0, sets.OUT, 0, len(self.iterations)))

    @cached_property
    def instances(self) -> isl.Map:
        return self.cells([])

    @cached_property
    def when(self) -> str:
        return str(self.instances)

    @cached_property
    def starts(self) -> isl.Map:
        return self.cells([self.offset])


@dataclass(frozen=True)
class Model:
    """`reaches` are by line, and lack the accesses that never run.

    Nor have they the instances that leave their object or come too late. `inputs` are the values
    that the parameters can have, and `defined` those without such instances.
    `arguments` names the function's argument behind a parameter or root.

    The models `beyond` have what the limits on iterations and offsets leave out. In one with a
    `modulus`, offsets that far apart may have wrapped round to the same address.
    """

    reaches: Mapping[int, Reach]
    inputs: isl.Set
    defined: isl.Set
    arguments: Mapping[object, str]
    beyond: tuple[Model, ...] = ()
    modulus: int = 0
    deltas: dict[tuple[int, int], tuple[isl.Map, isl.Set]] = field(default_factory=dict, init=False)
    """The differences that were worked out, by the identity of the pairs and the depth."""
    _pairs: dict[tuple[str, str], tuple[isl.Map, isl.Map, bool]] = field(
        default_factory=dict, init=False
    )

    def all_pairs(self, one: Reach, other: Reach) -> tuple[isl.Map, isl.Map, bool]:
        """All pairs of their instances, no pairs, and whether a defined run has any.

        If none has, the pairs are those of all inputs. Most accesses of a loop share this answer.
        """
        if (key := (one.when, other.when)) not in self._pairs:
            every = one.instances.apply_range(other.instances.reverse())
            defined = every.intersect_params(self.defined)
            is_defined = not defined.is_empty()
            every = defined if is_defined else every.intersect_params(self.inputs)
            self._pairs[key] = every, isl.Map.empty(every.get_space()), is_defined
        return self._pairs[key]


class Addresses:
    """A function with a probe before each access, which keeps its address through all reading."""

    def __init__(self, source: Source, routine: Routine) -> None:
        self._slots, self._layout = promotable_slots(routine), source.layout
        words = pairwise(routine.words())
        self._may_wrap = any(a == "getelementptr" and b not in _IN_RANGE for a, b in words)
        self.sizes: dict[int, int] = {}
        """Of the accesses that have a probe, by line."""
        probed = normalize(routine.rewritten(self._probed))
        reader = FunctionReader(source, probed, {})
        self._function, values = reader.function(), reader.values
        self._arguments: dict[object, str] = {
            Var(values.scalars[p.name]): p.name for p in routine.parameters
        }
        unsized = {name for name, known in source.module.globals.items() if not known.sized}
        self._extents = {
            AddressOf(Var(symbol), Pointer(symbol.type)): size_of(symbol.type)
            for name, symbol in values.objects.items()
            if name not in unsized and getattr(symbol.type, "extent", True)
        }

    def _probed(self, instruction: Instruction) -> Iterator[Instruction]:
        memory, line = instruction.access, instruction.line
        size = memory and size_of(self._layout.type(memory.type))
        if (
            memory
            and size
            and memory.address not in self._slots
            and memory.operands[0].type == "ptr"
        ):
            self.sizes[line] = size
            yield Instruction(None, "call", f"call void @{_PROBE}(ptr {memory.address})", line=line)
        yield instruction

    def model(self, line: int | None) -> Model:
        """Of the loop whose header is on that line, or of all the code. Raises `Unmodelled`."""
        function = self._function
        loops = [stmt for stmt in statements(function.body) if isinstance(stmt, Loop)]
        region: Loop | Scop = Scop(function.body, function.origin)
        region = next((loop for loop in loops if loop.origin.start == line), region)
        for loop in (loop for loop in statements([region]) if isinstance(loop, Loop)):
            if loop.obstacle:
                raise Unmodelled(loop.obstacle, loop.origin)
        around, choices = Surroundings(function), Choices()
        control, snapshots = Control(region, around), dict[Symbol, Symbol]()
        while True:
            count = choices.count()
            converter, run = _executed(control, around, choices, snapshots)
            reaches = [found for draft in run.drafts for found in self._reaches(draft, converter)]
            inputs = assume.type_ranges(list(converter.parameters.values()))
            _assume_nothing(
                converter, inputs, _early(c.count for c in run.counters.values() if c.count)
            )
            if choices.count() == count:
                break
        if len(dict(reaches)) < len(reaches):
            raise Unmodelled("has code that was copied to give it one entry", region.origin)
        named = {p.name: self._arguments.get(p.value) for p in converter.parameters.values()}
        arguments = self._arguments | {key: name for key, name in named.items() if name}
        whole = Model(dict(reaches), inputs, inputs, arguments)
        # This limit comes first, since it keeps the sets that the others cut simple.
        short = _within(whole, lambda reach: _early(reach.iterations))
        early = _within(short, self._in_object)
        near = _within(early, self._near)
        beyond = [] if short is whole and near is early else [_within(whole, self._in_object)]
        if self._may_wrap and near is not early:
            beyond.append(replace(early, modulus=1 << (32 if self._layout.is_narrow else 64)))
        return replace(near, beyond=tuple(beyond))

    def _in_object(self, reach: Reach) -> Iterator[isl.Set]:
        size = self._extents.get(reach.root) if isinstance(reach.root, AddressOf) else None
        if size and reach.offset:
            yield sets.between(reach.offset, 0, size - reach.size)
        elif reach.offset and not self._may_wrap:
            # No object is larger than half of the address space.
            half = 1 << (31 if self._layout.is_narrow else 63)
            yield sets.between(reach.offset, -half, half - reach.size)

    def _near(self, reach: Reach) -> Iterator[isl.Set]:
        farthest = (1 << 31) - reach.size if self._layout.is_narrow else 1 << 62
        if reach.offset:
            yield sets.between(reach.offset, -farthest, farthest)

    def _reaches(self, draft: Draft, converter: Converter) -> Iterator[tuple[int, Reach]]:
        parts = (part for expr in all_expressions([draft.body]) for part in walk(expr))
        for probe in (p for p in parts if isinstance(p, Foreign) and p.template.callee == _PROBE):
            line, site = probe.template.line, Context(draft.where, draft.body.origin)
            is_certain = not draft.guards and getattr(draft.body, "value", None) is probe
            iterations = tuple(counter.count for counter in draft.counters if counter.count)
            reach = Reach(draft.where, iterations, is_certain, self.sizes[line])
            root, terms = _parts(substitute(probe.arguments[0], draft.forms))
            if isinstance(root, Foreign) and root.name in ("undef", "poison"):
                continue  # No defined run gets here.
            if isinstance(root, AddressOf) or converter.is_invariant(root):
                offset = converter.attempt(partial(converter.value, sum_of(terms), site))
                reach = replace(reach, root=root, offset=offset)
                if gcd(reach.size, *(stride for _, stride in terms)) == reach.size:
                    cells = sum_of([(index, stride // reach.size) for index, stride in terms])
                    polynomials = tuple(delinearize.expand(cells, converter, site))
                    reach = replace(reach, polynomials=polynomials)
            yield line, reach


def _within(model: Model, limits: Callable[[Reach], Iterable[isl.Set]]) -> Model:
    """Without the instances that pass these limits. If there are none, it is the same object."""
    defined, kept = model.defined, {}
    for line, reach in model.reaches.items():
        where = reach.where
        for limit in limits(reach):
            if (strays := where - limit).intersect_params(model.inputs).is_empty():
                continue
            where = sets.coalesced(where & limit)
            kept[line] = replace(reach, where=where)
            # isl may take for ever over the complement of a set with large remainders.
            is_plain = not any(part.dim(isl.dim_type.div) for part in strays.get_basic_sets())
            if reach.certain and is_plain:
                defined = sets.coalesced(defined - sets.without_counters(strays).params())
    return replace(model, reaches={**model.reaches, **kept}, defined=defined) if kept else model


def _executed(
    control: Control, around: Surroundings, choices: Choices, snapshots: dict[Symbol, Symbol]
) -> tuple[Converter, Execution]:
    changed = set(assigned(control.body))

    def changes(symbol: Symbol) -> bool:
        is_scalar = not isinstance(symbol.type, ArrayOf | Record)
        return is_scalar and (symbol in changed or around.is_reachable(symbol))

    converter = Converter(choices, changes, {}, loads_are_invariant=False)
    variables = Variables(
        control.body, converter, {}, lambda symbol: not around.is_reachable(symbol), snapshots
    )
    live = around.liveness.at.__getitem__
    return converter, Execution(control, converter, variables, live, sets.EVERYWHERE)


def _early(iterations: Iterable[isl.PwAff]) -> list[isl.Set]:
    return [sets.shifted(number.neg(), LONGEST).nonneg_set() for number in iterations]


def _assume_nothing(converter: Converter, inputs: isl.Set, early: list[isl.Set]) -> None:
    choices = converter.choices
    for note in converter.notes:
        if note.kind == "use":
            continue
        around = (
            limit
            for limit in early
            if {*sets.names(limit)} <= {*note.where.get_var_dict(sets.PARAM)}
        )
        if not reduce(isl.Set.intersect, around, note.where).intersect_params(inputs).is_empty():
            choices.modular.add(note.origin)
            if note.kind != "wrap":
                choices.endless.add(note.origin)
                choices.unbounded.add(note.origin)


def _parts(pointer: Expr) -> tuple[Expr, list[Term]]:
    """A root, and the indices from there with their strides."""
    match pointer:
        case Cast(operand) if isinstance(operand.type, Pointer | ArrayOf):
            return _parts(operand)
        case Binary("+" | "-" as op, base, index):
            root, terms = _parts(base)
            return root, [*terms, (index, size_of(pointee(base.type)) * (1 if op == "+" else -1))]
        case AddressOf(Index(base, index)):
            return _parts(Binary("+", base, index, base.type))
        case AddressOf(Member(base, _, offset)):
            root, terms = _parts(AddressOf(base, pointer.type))
            return root, [*terms, (Const(1, LONG), offset)]
        case AddressOf(place):
            return AddressOf(place, Pointer(place.type)), []
        case Var() | Index() | Member() if isinstance(pointer.type, ArrayOf):
            return _parts(AddressOf(pointer, Pointer(pointer.type)))
        case Select(test, then, otherwise):
            (root, first), (other, second) = _parts(then), _parts(otherwise)
            if root == other:
                return root, [(Select(test, sum_of(first), sum_of(second), LONG), 1)]
    return pointer, []
