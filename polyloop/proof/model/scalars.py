"""Arithmetic, comparisons, conversions and addresses, as terms. A vector has them in each lane."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from polyloop.languages.llvm.text import syntax
from polyloop.proof.code import Function, Value
from polyloop.proof.failure import NoProof
from polyloop.proof.model.choices import cases, choose
from polyloop.proof.model.conditions import both, combined, either, is_table, leaves, negated, tests
from polyloop.proof.model.integers import HUGE, integer
from polyloop.proof.model.polynomial import Polynomial, has_address, is_affine, plus, times
from polyloop.proof.model.ranges import true_flags
from polyloop.proof.model.terms import Cases, Choice, Integer, Op, Pointer, Site, Term
from polyloop.proof.model.world import World

INTEGRAL = frozenset(
    {"add", "sub", "mul", "shl", "sdiv", "udiv", "srem", "urem", "ashr", "lshr", "and", "or", "xor"}
)
EFFECTS = frozenset({"EDOM", "ERANGE"})
"""The flags of a call that may set `errno`."""
JOINED = 4
_BITWISE = ("and", "or", "xor")
# Each comparison as one of a few: whether its sides are exchanged, and whether it is negated.
_COMPARISONS = {
    "icmp": {
        "ne": ("eq", False, True), "sgt": ("slt", True, False), "sge": ("slt", False, True),
        "sle": ("slt", True, True), "ugt": ("ult", True, False), "uge": ("ult", False, True),
        "ule": ("ult", True, True),
    },
    "fcmp": {
        "ogt": ("olt", True, False), "oge": ("ole", True, False), "une": ("oeq", False, True),
        "uge": ("olt", False, True), "ugt": ("ole", False, True), "ule": ("olt", True, True),
        "ult": ("ole", True, True), "ueq": ("one", False, True), "ord": ("uno", False, True),
    },
}  # fmt: skip
# A constant that leaves the other operand as it is.
_NEUTRAL = {"add": 0, "sub": 0, "mul": 1, "or": 0, "xor": 0, "and": -1, "shl": 0, "fsub": 0}


class Scalars:
    """`made` has the operations on data since it was last cleared."""

    def __init__(self, world: World, function: Function) -> None:
        self._world, self._function = world, function
        self._integers = world.integers
        self.made: list[Op] = []
        self._is_inside = False

    def constant(self, value: Value) -> Term:
        world = self._world
        if value.element == "ptr":
            return world.pointer(world.objects[None])
        if value.element == "i1":
            return world.true if value.detail else world.false
        return self._integers.constant(self._function.bits(value.element), value.detail)

    def _op(
        self,
        name: str,
        kind: str,
        operands: Sequence[Term],
        site: Site,
        flags: frozenset[str] = frozenset(),
    ) -> Term:
        if "fast" in flags:
            flags |= {"reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"}
        op = self._world.op(f"{name} {kind}", operands, site, flags)
        self.made.append(op if op.site else Op(op.name, op.operands, flags, site=site))
        if not op.site and flags - EFFECTS:
            self.made.append(Op(f"promise {op.name}", op.operands, flags - EFFECTS, site=site))
        return self._world.result(op, kind)

    def _each(self, operation: Callable[..., Term], *operands: Term) -> Term | None:
        """The operation on each leaf, if the operands are tables and one has a test."""
        is_wanted = any(isinstance(t, Choice) for t in operands) and all(map(is_table, operands))
        if not is_wanted:
            return None
        found: dict[tuple[Term, ...], Term] = {}
        table = combined(lambda *own: found.setdefault(own, operation(*own)), *operands)
        return table if is_table(table) and all(map(is_table, found.values())) else None

    def binary(
        self, opcode: str, flags: frozenset[str], kind: str, first: Term, second: Term, site: Site
    ) -> Term:
        if kind == "i1":
            return self._logical(opcode, flags, first, second, site)
        if isinstance(first, Integer) and isinstance(second, Integer) and opcode in INTEGRAL:
            if found := self._integers.arithmetic(opcode, flags, first, second, site):
                return found
        elif (
            opcode in _BITWISE
            and not flags
            and (found_term := self._masked(opcode, kind, first, second, site))
        ):
            return found_term
        is_mirrored = opcode in ("add", "mul", *_BITWISE)
        for term, other in ((first, second), (second, first))[: 1 + is_mirrored]:
            if isinstance(other, Integer) and other.constant is not None:
                known = self._integers.constant(other.bits, other.constant).low
                if known == _NEUTRAL.get(opcode):
                    return term
                if self._function.is_c and (opcode, known) == ("and", 0):
                    return other
        amount = second.constant if isinstance(second, Integer) and "nuw" not in flags else None
        if opcode == "sub" and amount is not None and abs(amount) < 1 << syntax.bits_of(kind) - 1:
            opcode, second = "add", self._integers.constant(syntax.bits_of(kind), -amount)
        bits = syntax.bits_of(kind)
        if opcode == "shl" and amount is not None and 0 <= amount < bits - 1:
            opcode, second = "mul", self._integers.constant(bits, 1 << amount)
        elif opcode == "add" and first is second and bits > 2:
            opcode, second = "mul", self._integers.constant(bits, 2)
        if flags and opcode in ("add", "sub", "mul"):
            flags -= true_flags(Op(f"{opcode} {kind}", (first, second)))
        return self._op(opcode, kind, [first, second], site, flags)

    def _logical(
        self, opcode: str, flags: frozenset[str], first: Term, second: Term, site: Site
    ) -> Term:
        if flags or opcode not in (*_BITWISE, "add", "sub"):
            raise NoProof("unsupported", f"`{opcode}` on truth values", site.line)
        if opcode in ("and", "or"):
            return (both if opcode == "and" else either)(first, second)
        return choose(self._world, second, negated(first), first, site)

    def _masked(self, opcode: str, kind: str, first: Term, second: Term, site: Site) -> Term | None:
        """A blend by bits is a choice."""

        def is_mask(term: Term) -> bool:
            return isinstance(term, Choice) and all(
                getattr(t, "constant", None) in (0, 1, -1) for t in leaves(term)
            )

        def again(one: Term, other: Term) -> Term:
            return self.binary(opcode, frozenset(), kind, one, other, site)

        if (
            is_constant_table(first)
            and is_constant_table(second)
            and len(leaves(first)) * len(leaves(second)) <= 2**JOINED
        ):
            return combined(again, first, second)
        if not (isinstance(first, Choice) and (is_mask(first) or not is_mask(second))):
            first, second = second, first
        if not isinstance(first, Choice):
            return None
        is_paired = isinstance(second, Choice) and second.test is first.test
        if not (is_paired or is_mask(first)):
            return None
        then, otherwise = (
            (second.then, second.otherwise)
            if is_paired and isinstance(second, Choice)
            else (second, second)
        )
        arms = again(first.then, then), again(first.otherwise, otherwise)
        return choose(self._world, self._world.result(first.test, "i1"), *arms, site)

    def _signed(self, opcode: str, term: Term, kind: str, site: Site) -> Term:
        """Negating a real number, or taking its magnitude, only changes its first bit."""
        bits = self._function.bits(kind)
        mask = self._integers.constant(bits, (1 << bits - 1) - (opcode == "and"))
        if isinstance(term, Integer) and term.constant is not None:
            return self.binary(opcode, frozenset(), f"i{bits}", term, mask, site)
        return self._world.op(f"{opcode} i{bits}", [term, mask], site)

    def compare(
        self,
        opcode: str,
        predicate: str,
        kind: str,
        sides: Sequence[Term],
        site: Site,
        flags: frozenset[str] = frozenset(),
    ) -> Term:
        first, second = sides
        if kind == "i1":
            first, second = (self._resized("sext", frozenset(), t, kind, "i8", site) for t in sides)
            kind = "i8"
        if opcode == "icmp" and (found := self._decided(predicate, kind, first, second, site)):
            return found
        predicate, swaps, negates = _COMPARISONS[opcode].get(predicate, (predicate, False, False))
        first, second = (second, first) if swaps else (first, second)
        bound = first.constant if isinstance(first, Integer) and first.signed else None
        if predicate == "slt" and bound is not None and bound + 1 < 1 << syntax.bits_of(kind) - 1:
            first, second = second, self._integers.constant(syntax.bits_of(kind), bound + 1)
            negates, flags = not negates, flags and flags | {"shifted"}
        condition = self._op(f"{opcode} {predicate} {kind}", "i1", [first, second], site, flags)
        return negated(condition) if negates else condition

    def _decided(
        self, predicate: str, kind: str, first: Term, second: Term, site: Site
    ) -> Term | None:
        """A comparison of integers or pointers that makes no new test of data."""

        def again(*sides: Term) -> Term:
            return self.compare("icmp", predicate, kind, sides, site)

        table = self._each(again, first, second)
        if table and set(tests(table)) <= {*tests(first), *tests(second)}:
            return table
        match first, second:
            case Cases(), _ if kind == "ptr":
                return cases(
                    self._world, [(s.where, again(s.term, second)) for s in first.sources], site
                )
            case Pointer(), Pointer():
                return self._compare_pointers(predicate, first, second, site)
            case Integer(), Integer():
                return self._integers.compared(predicate, first, second, site)
        return None

    def _compare_pointers(
        self, predicate: str, first: Pointer, second: Pointer, site: Site
    ) -> Term:
        world, bits = self._world, self._world.pointer_bits
        for one, other in ((first, second), (second, first)):
            starts = all(world.key(world.pointer(p.base)) == world.key(p) for p in (one, other))
            if predicate in ("eq", "ne") and other.base.kind == "null" != one.base.kind and starts:
                return (
                    world.is_null(one.base)
                    if predicate == "eq"
                    else negated(world.is_null(one.base))
                )
        sides = [self._address(first), self._address(second)]
        if first.base is second.base and first.base.kind != "null" and predicate[0] != "s":
            offsets = [
                integer(bits, p.offset, -HUGE, HUGE, None if is_affine(p.offset) else True)
                for p in (first, second)
            ]
            top = world.algebra.constant(1 << bits - 2)
            rooms = (
                room
                for p in (first, second)
                for room in (p.offset, plus(top, {(): p.offset[()]}, -1))
            )
            if predicate in ("eq", "ne"):
                sides = offsets
            # An object does not wrap around.
            elif self._is_inside or (
                bits == 64
                and not any(
                    world.space.matters(world.algebra.maybe_negative(room, site.domain))
                    for room in rooms
                )
            ):
                sides, predicate = offsets, "s" + predicate[1:]
        return self.compare("icmp", predicate, f"i{bits}", sides, site)

    def _address(self, pointer: Pointer) -> Integer:
        one = self._world.space.constant(1)
        own: Polynomial = {} if pointer.base.kind == "null" else {(pointer.base.address,): one}
        return self._world.index(plus(pointer.offset, own))

    def _resized(
        self, opcode: str, flags: frozenset[str], term: Term, source: str, kind: str, site: Site
    ) -> Term:
        bits, integers = self._function.bits(kind), self._integers
        if source == "i1":
            ends = (
                integers.constant(bits, 1 if opcode == "zext" else -1),
                integers.constant(bits, 0),
            )
            return choose(self._world, term, *ends, site)
        if kind == "i1":
            bit = self.binary(
                "and",
                frozenset(),
                source,
                term,
                integers.constant(self._function.bits(source), 1),
                site,
            )
            return self.compare(
                "icmp", "ne", source, [bit, integers.constant(self._function.bits(source), 0)], site
            )
        if isinstance(term, Pointer) and bits == self._world.pointer_bits:
            return self._address(term)
        if isinstance(term, Integer) and (
            found := integers.resized(opcode, flags, term, bits, site)
        ):
            return found
        if not flags and (
            table := self._each(
                lambda leaf: self._resized(opcode, flags, leaf, source, kind, site), term
            )
        ):
            return table
        if isinstance(term, Op) and not flags:
            name, *types = term.name.split()
            if (
                opcode == "sext"
                and name in ("add", "sub", "mul")
                and ("nsw" in term.flags or "nsw" in true_flags(term))
            ):
                # Where it does not overflow, it may as well be computed in the wider type.
                first, second = (
                    self._resized(opcode, flags, t, source, kind, site) for t in term.operands
                )
                return Op(
                    f"{name} {kind}",
                    (first, second),
                    term.flags - {"nuw"} | {f"{f} in {source}" for f in term.flags},
                    site=site,
                )
            if name in ("sext", "zext") and not term.flags and opcode in ("sext", name):
                return self._resized(name, flags, term.operands[0], types[0], kind, site)
        if opcode == "zext" and "nneg" in flags:
            opcode = "sext"
        return self._op(f"{opcode} {source}", kind, [term], site, flags)

    def _offset(self, value: Value, operands: Sequence[Term], site: Site) -> Term:
        world, bits = self._world, self._world.pointer_bits
        pointer, known, kind = operands[0], world.algebra.constant(0), f"i{bits}"
        if isinstance(pointer, Cases):
            parts = [
                (s.where, self._offset(value, [s.term, *operands[1:]], site))
                for s in pointer.sources
            ]
            return cases(world, parts, site)
        unknown = []
        for operand, index, scale in zip(
            value.operands[1:], operands[1:], value.detail, strict=True
        ):
            if operand.element != kind:
                how = "sext" if syntax.bits_of(operand.element) < bits else "trunc"
                index = self._resized(how, frozenset(), index, operand.element, kind, site)
            if isinstance(index, Integer) and not has_address(index.value):
                # On a narrow target, an index that is out of range can wrap into the object.
                view = index if bits == 64 else self._integers.view(index, True, site)
                if view:
                    known = plus(known, times(view.value, scale))
                    continue
            unknown.append((index, scale))
        if isinstance(pointer, Pointer):
            pointer = Pointer(pointer.base, plus(pointer.offset, known))
        elif (rest := world.index(known)).constant != 0:
            unknown.append((rest, 1))
        for index, scale in unknown:
            pointer = Op(f"offset {scale}", (pointer, world.data(index, site)), site=site)
        return pointer


def is_constant_table(term: Term) -> bool:
    return (
        isinstance(term, Choice)
        and is_table(term)
        and all(getattr(t, "constant", None) is not None for t in leaves(term))
    )
