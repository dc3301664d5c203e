"""LLVM's answer for each pair of accesses, against the iterations that really meet."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache, partial
from math import inf
from typing import TypeVar

import islpy as isl

from polyloop.auditing.addresses import Addresses, Model, Reach
from polyloop.auditing.answers import Answer, hull
from polyloop.auditing.results import AuditedPair
from polyloop.cfg.loops import NaturalLoop
from polyloop.errors import Unknown
from polyloop.interpret import interpreter
from polyloop.interpret.arithmetic import Unsure
from polyloop.interpret.comparison import described
from polyloop.interpret.instructions import Instance
from polyloop.interpret.interpreter import Inputs, TooLong
from polyloop.interpret.memory import Address
from polyloop.languages.llvm.read.addresses import Addresses as Bases
from polyloop.languages.llvm.read.source import Source
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.ops import Allocation
from polyloop.lift import delinearize
from polyloop.lift.choices import Unmodelled
from polyloop.nest import sets
from polyloop.nest.budget import budget
from polyloop.processes import renew
from polyloop.tree.expr import AddressOf, Expr, Symbol, Var

_T = TypeVar("_T")
SHIFT = "#shift"
"""How far one root lies behind another that it may overlap."""

Example = tuple[Inputs, list[int]]
"""Small inputs, and the iterations in which two accesses then meet."""

_BRIEF = 200_000
"""The steps after which a run starts again, and leaps."""

DATA = "an address or a branch depends on data"
PRODUCT = "an address has a product of symbols"
METADATA = "LLVM's answer may rest on alias metadata"
CONDITIONAL = "LLVM's answer holds only under a test at run time"
UNDEFINED = "every input that runs both takes some access out of range"
BEYOND = "runs beyond the limits on iterations and offsets may have another answer"
FORMULA = "LLVM gives a distance as a formula, which is not checked"


@dataclass(frozen=True, eq=False)
class Site:
    """A load or a store, with the loops around it, outermost first."""

    instruction: Instruction
    loops: tuple[NaturalLoop, ...]
    block: str

    @property
    def writes(self) -> bool:
        return self.instruction.opcode == "store"

    @property
    def line(self) -> int:
        return self.instruction.line

    @cached_property
    def text(self) -> str:
        result = self.instruction.result
        return f"{result} = " * bool(result) + self.instruction.text.split(", align")[0]


@dataclass(frozen=True)
class Meeting:
    """Pairs of iteration numbers in which two accesses overlap: `sure` ones, and all `possible`.

    `doubt` says why these differ. With `shifted`, the first argument lies behind the second root.
    """

    model: Model
    depth: int
    sure: isl.Map
    possible: isl.Map
    doubt: str = ""
    shifted: tuple[str, str] | None = None

    def _common(self, pairs: isl.Map) -> isl.Map:
        """From each pair to the differences in the common loops."""
        wrapped, first = pairs.wrap(), pairs.dim(sets.IN)
        ends = [[sets.dimension(wrapped, at + k) for k in (first, 0)] for at in range(self.depth)]
        return sets.relation(wrapped, [sink.sub(source) for sink, source in ends])

    def deltas(self, pairs: isl.Map) -> isl.Set:
        if (key := (id(pairs), self.depth)) not in self.model.deltas:
            found = self._common(pairs).range()
            found = sets.coalesced(found.project_out(sets.PARAM, 0, found.dim(sets.PARAM)))
            self.model.deltas[key] = pairs, found
        return self.model.deltas[key][1]

    def points(self, pairs: isl.Map, deltas: isl.Set) -> isl.Set:
        """Both iterations of each pair that has one of these differences."""
        return self._common(pairs).intersect_range(deltas).domain().flatten()

    def examples(self, deltas: isl.Set) -> Iterator[Example]:
        """For some pair with one of these differences."""
        kinds = (self.sure, self.possible)[: 1 + bool(self.doubt)]
        return self.inputs_of(self.points(pairs, deltas) for pairs in kinds)

    def inputs_of(self, choices: Iterable[isl.Set]) -> Iterator[Example]:
        """One for each of these sets of `points`."""
        for points in choices:
            names = list(points.get_var_dict(sets.PARAM))
            points = points.move_dims(sets.SET, 0, sets.PARAM, 0, len(names))
            if points.is_empty():
                continue
            numbers = sets.coordinates(_small(points).sample_point(), sets.SET)
            values, arguments = dict(zip(names, numbers, strict=False)), self.model.arguments
            inputs: dict[str, int | tuple[str, int]]
            inputs = {arguments[name]: v for name, v in values.items() if name in arguments}
            if self.shifted:
                inputs[self.shifted[0]] = self.shifted[1], values.get(SHIFT, 0)
            yield inputs, numbers[len(names) :]


def _small(points: isl.Set) -> isl.Set:
    """Each coordinate in turn is made as small as a few tries can make it."""
    for at in reversed(range(points.dim(sets.SET))):
        index = sets.dimension(points, at)
        parts = (points & sets.between(index, -k, k) for k in (0, 1, 2, 4, 16, 256, 1 << 16))
        points = next((part for part in parts if not part.is_empty()), points)
    return points


class Accesses:
    """Those of one function, in the order in which LLVM lists them.

    With more than `most` of them, it `is_large`, and each nest is modelled without the code before.
    """

    def __init__(self, source: Source, routine: Routine, most: float = inf) -> None:
        self._source, self.routine, innermost = source, routine, routine.graph.innermost
        self.sites = [
            Site(i, tuple(innermost[name].outwards())[::-1] if name in innermost else (), name)
            for name, block in routine.blocks.items()
            for i in block.instructions
            if i.opcode in ("load", "store")
        ]
        self.is_large = len(self.sites) > most
        addresses = Bases(routine, source.layout)
        accesses = ((site, site.instruction.access) for site in self.sites)
        self.bases = {site: addresses.of(own.address).base for site, own in accesses if own}
        self._objects = {site: base for site, base in self.bases.items() if self._is_object(base)}
        self._model, self.meetings = cache(self._lifted), cache(self._meetings)

    @cached_property
    def _addresses(self) -> Addresses:
        return Addresses(self._source, self.routine)

    def _is_object(self, base: str) -> bool:
        known = self._source.module.globals.get(base)
        return known.distinct if known else isinstance(self.routine.op(base), Allocation)

    def are_apart(self, first: Site, second: Site) -> bool:
        """Whether they are plainly in two variables, as most pairs of a large function are."""
        one, other = self._objects.get(first), self._objects.get(second)
        return bool(one and other and one != other)

    def size(self, site: Site) -> int:
        return self._addresses.sizes[site.line]

    def _lifted(self, line: int | None) -> Model | str:
        if self.routine.obstacle:
            return f"the function {self.routine.obstacle}"
        return or_reason(lambda: self._addresses.model(line))

    def _meetings(self, first: Site, second: Site) -> Meeting | str:
        """By all the function's code; or, where that depends on data, by the nest's alone."""
        is_inside = first.loops and first.loops[:1] == second.loops[:1]
        line = self.routine.blocks[first.loops[0].header].line if is_inside else None
        found = self._meeting(line if self.is_large else None, first, second)
        is_open = isinstance(found, str) or found.doubt == DATA
        if is_open and is_inside and not self.is_large:
            inner = self._meeting(line, first, second)
            return found if isinstance(inner, str) else inner
        return found

    def _meeting(self, line: int | None, first: Site, second: Site) -> Meeting | str:
        if isinstance(model := self._model(line), str):
            return model
        if not {first.line, second.line} <= self._addresses.sizes.keys():
            return "the access is to a variable on the stack, or to memory of an unknown kind"
        if any(
            len(model.reaches.get(s.line, _idle(s)).iterations) != len(s.loops)
            for s in (first, second)
        ):
            return "its loops change when they are given one latch"
        return or_reason(lambda: _meet(model, first, second))

    def judged(self, first: Site, second: Site, answer: Answer | None, excuse: str) -> AuditedPair:
        """With an `excuse`, nothing is analysed."""
        said = answer.text if answer else ""
        pair = AuditedPair(first.text, second.text, first.line, second.line, said)
        if answer is None:
            return replace(pair, note="LLVM gives no answer that can be read")
        if answer.levels is None and self.are_apart(first, second):
            return replace(pair, exact="none", verdict="equal")
        meeting = excuse or self.meetings(first, second)
        found: AuditedPair | Meeting | str = meeting
        if not isinstance(meeting, str):
            found = or_reason(lambda: self._compared(pair, first, second, answer, meeting))
        if isinstance(found, AuditedPair):
            return found
        says_all = answer.levels is not None and set(answer.levels) <= {"<=>"}
        return replace(pair, note=str(found), unconfirmed=not says_all)

    def _compared(
        self, pair: AuditedPair, first: Site, second: Site, answer: Answer, meeting: Meeting
    ) -> AuditedPair:
        depth, possible = meeting.depth, meeting.deltas(meeting.possible)
        sure = meeting.deltas(meeting.sure) if meeting.doubt else possible
        box = answer.box(depth)
        if first is second:
            # An instance meets itself, which LLVM may or may not count.
            itself = Answer("", (0,) * depth).box(depth)
            box, sure, possible = (deltas | itself for deltas in (box, sure, possible))
        best = hull(possible)
        is_alone = first is second and set(best.levels or ()) <= {0}
        pair = replace(pair, exact="none" if is_alone else best.text)
        if not possible.is_subset(box):
            pair = replace(pair, unconfirmed=True, note=meeting.doubt)
            if answer.conditional:
                return replace(pair, note=CONDITIONAL)
            if answer.levels is None and all(map(_has_alias_metadata, (first, second))):
                return replace(pair, note=METADATA)
            try:
                witness = self.witness(first, second, meeting.examples(possible - box))
            except Unsure as unsure:
                return replace(
                    pair, note=meeting.doubt or f"it seems unsound, but the run {unsure}"
                )
            return replace(pair, verdict="unsound", note=witness, unconfirmed=False)
        if meeting.doubt == UNDEFINED:
            return replace(pair, note=UNDEFINED)
        is_all = best.levels is not None and set(best.levels) <= {"<=>"}
        for beyond in () if is_all else meeting.model.beyond:
            far = _meet(beyond, first, second)
            if not far.deltas(far.possible).is_subset(best.box(depth)):
                return replace(pair, note=BEYOND)
        levels = zip(answer.levels or (), best.levels or (), strict=False)
        known = tuple(own if level == "" else level for level, own in levels)
        box &= Answer("", known).box(depth)
        if not box.is_subset(best.box(depth)):
            return replace(pair, verdict="coarser")
        if meeting.doubt and not box.is_subset(hull(sure).box(depth)):
            return replace(pair, note=meeting.doubt)
        if "" in (answer.levels or ()):
            return replace(pair, note=FORMULA)
        return replace(pair, verdict="equal")

    def witness(self, first: Site, second: Site, examples: Iterable[Example]) -> str:
        """Raises `Unsure` unless a whole run is defined, and shows such a pair."""
        unsure, sizes = Unsure("does not show it"), self._addresses.sizes
        for inputs, numbers in examples:
            one = first.line, tuple(numbers[: len(first.loops)])
            other = second.line, tuple(numbers[len(first.loops) :])
            try:
                seen = self._seen(inputs, {one, other})
            except Unsure as error:
                unsure = error
                continue
            if one in seen and other in seen and seen[one][0] == seen[other][0]:
                (name, start), (_, later) = seen[one], seen[other]
                if -sizes[second.line] < later - start < sizes[first.line]:
                    return (
                        f"{described(inputs)}the first in iteration {list(one[1])} and the second "
                        f"in iteration {list(other[1])} both touch "
                        f"byte {max(start, later)} of {name}"
                    )
        raise unsure

    def _seen(self, inputs: Inputs, watched: set[Instance]) -> Mapping[Instance, Address]:
        """A leap does not look at type tags, so it needs a function in which they cannot clash."""
        run = partial(interpreter.run, self._source.module, self.routine, inputs, watched)
        if len({site.instruction.attachment("!tbaa") for site in self.sites} - {None}) < 2:
            try:
                return run(_BRIEF).seen
            except TooLong:
                with suppress(Unsure):
                    return run(_BRIEF, leaps=1 << 64).seen
        return run().seen


def or_reason(work: Callable[[], _T]) -> _T | str:
    renew()
    try:
        with budget():
            return work()
    except Unmodelled as error:
        return f"the loop {error.reason}"
    except Unknown as error:
        return error.message
    except RecursionError:
        return "the function has too long a chain of values"


def _has_alias_metadata(site: Site) -> bool:
    return any(map(site.instruction.attachment, ("!tbaa", "!alias.scope", "!noalias")))


def _idle(site: Site) -> Reach:
    return Reach(sets.NOWHERE, (sets.constant(0),) * len(site.loops), True, 1)


@lru_cache(maxsize=256)
def _near(sizes: tuple[int, int], modulus: int, moved: int | None) -> isl.Map:
    """From the start of an access to that of another which it overlaps. One may be `moved`."""
    gap = "b - a" + {None: "", 0: " - s", 1: " + s"}[moved]
    tests = f"-{sizes[1]} < {gap} < {sizes[0]}"
    if modulus:
        tests = f"{tests} or {gap} > {modulus - max(sizes)} or {gap} < -{modulus - max(sizes)}"
    if moved is None:
        return isl.Map(f"{{ [a] -> [b] : {tests} }}")
    near = isl.Map(f"[s] -> {{ [a] -> [b] : ({tests}) and s mod {min(sizes)} = 0 }}")
    return near.set_dim_name(sets.PARAM, 0, SHIFT)


def _meet(model: Model, first: Site, second: Site) -> Meeting:
    one, other = (model.reaches.get(site.line, _idle(site)) for site in (first, second))
    depth = sum(a is b for a, b in zip(first.loops, second.loops, strict=False))
    every, nothing, is_defined = model.all_pairs(one, other)
    doubt = UNDEFINED if not is_defined else "" if one.certain and other.certain else DATA
    inputs = model.defined if is_defined else model.inputs

    def meeting(pairs: isl.Map) -> Meeting:
        pairs = pairs.intersect_params(inputs)
        return Meeting(model, depth, nothing if doubt else pairs, pairs, doubt)

    def overlapping(moved: int | None = None) -> isl.Map:
        near = _near((one.size, other.size), model.modulus, moved)
        return one.starts.apply_range(near).apply_range(other.starts.reverse())

    if every.is_empty() or _are_apart(one.root, other.root, first, second):
        return Meeting(model, depth, nothing, nothing)
    if one.root is None or other.root is None:
        return Meeting(model, depth, nothing, every, DATA)
    if one.root != other.root:
        names = [_name(model, root) for root in (one.root, other.root)]
        if not all(names):
            return Meeting(model, depth, nothing, every, DATA)
        if not (one.offset and other.offset):
            return meeting(every)
        # Some distance between the two makes any two instances meet.
        moved = int(names[0][0] == "@")
        return replace(meeting(overlapping(moved)), shifted=(names[moved], names[1 - moved]))
    if one.offset and other.offset:
        return meeting(overlapping())
    if not (one.polynomials and other.polynomials):
        return Meeting(model, depth, nothing, every, DATA)
    both = [*one.polynomials, *other.polynomials]
    terms = [term for polynomial in both for term in polynomial.terms]
    why = DATA if doubt or any(term.coefficient is None for term in terms) else PRODUCT
    lengths = delinearize.row_lengths(both) or ()
    rows = [
        delinearize.split([replace(p, where=p.where & r.where) for p in r.polynomials], lengths)
        for r in (one, other)
    ]
    if why == DATA or one.size != other.size or not (lengths and rows[0] and rows[1]):
        return Meeting(model, depth, nothing, every, why)
    strays = sets.without_counters(rows[0][1] | rows[1][1]).params()
    pairs = one.cells(rows[0][0]).apply_range(other.cells(rows[1][0]).reverse())
    unsure = every.intersect_params(strays)
    sure = pairs.intersect_params(inputs - strays)
    return Meeting(model, depth, sure, sure | unsure, "" if unsure.is_empty() else PRODUCT)


def _object(root: Expr | None) -> Symbol | None:
    return (
        root.place.symbol if isinstance(root, AddressOf) and isinstance(root.place, Var) else None
    )


def _name(model: Model, root: Expr) -> str:
    """Of an argument or a global."""
    symbol = _object(root)
    return f"@{symbol.name}" if symbol else model.arguments.get(root, "")


def _are_apart(one: Expr | None, other: Expr | None, first: Site, second: Site) -> bool:
    """By the rules on objects, on `noalias`, and on constants."""
    if one == other:
        return False
    for root, rival, site in (one, other, second), (other, one, first):
        own = _object(root) or (root.symbol if isinstance(root, Var) else None)
        is_argument = isinstance(rival, Var) and rival.symbol.storage == "parameter"
        if own and own.restrict and (is_argument or _object(rival)):
            return True
        if own and _object(root):
            is_kept = own.const and site.instruction.opcode == "store"
            if is_kept or _object(rival) or (is_argument and own.storage == "local"):
                return True
    return False
