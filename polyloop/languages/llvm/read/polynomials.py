"""Integers and addresses as polynomials in SSA values, to tell when two are equal."""

from __future__ import annotations

from polyloop.languages.llvm.read.addresses import Addresses
from polyloop.languages.llvm.text.code import Phi, Routine
from polyloop.languages.llvm.text.layout import Layout
from polyloop.languages.llvm.text.ops import Compute, integer_value
from polyloop.languages.llvm.text.syntax import bits_of
from polyloop.tree.polynomial import Polynomial, atom

_MOST_TERMS = 40
Value = Polynomial[str]


class Polynomials:
    """Each polynomial is congruent to its value, read as signed, modulo 2**64."""

    def __init__(self, routine: Routine, layout: Layout) -> None:
        self.routine, self.addresses = routine, Addresses(routine, layout)
        self.loops = {loop.header: loop for loop in routine.graph.loops}
        self._known: dict[str, Value] = {}

    def of(self, value: str) -> Value:
        if value not in self._known:
            found = self._phi(value) if value in self.routine.phis else self._computed(value)
            self._known[value] = found if found and len(found.terms) < _MOST_TERMS else atom(value)
        return self._known[value]

    def _phi(self, name: str) -> Value | None:
        self._known[name] = atom(name)  # where it leads back to itself
        if self.routine.homes[name] in self.loops:
            return None
        first, *others = set(map(self.of, self.routine.phis[name].incoming.values()))
        return None if others else first

    def _computed(self, name: str) -> Value | None:
        if (constant := integer_value(name)) is not None:
            return Value((), constant)
        if address := self.addresses.computed(name):
            terms = (self.of(index.value) * stride for index, stride in address.terms)
            return sum(terms, self.of(address.base) + address.offset)
        op, bits = self.routine.op(name), bits_of(self.routine.types.get(name, "ptr"))
        if not (bits and isinstance(op, Compute) and self._is_exact(op, bits)):
            return None
        match op:
            case Compute("sext" | "zext" | "trunc", [only]):
                return self.of(only)
            case Compute("add" | "or", [left, right]):
                return self.of(left) + self.of(right)
            case Compute("sub", [left, right]):
                return self.of(left) - self.of(right)
            case Compute("mul", [left, right]):
                return self.of(left) * self.of(right)
            case Compute("shl", [left, right]) if self.of(right).number in range(bits - 1):
                return self.of(left) * (1 << self.of(right).constant)
        return None

    def _is_exact(self, op: Compute, bits: int) -> bool:
        """Whether it gives what it would give on integers of any length."""
        if bits not in (32, 64) or op.operands[0].type not in ("i32", "i64"):
            return False
        if op.opcode in ("zext", "or", "trunc"):
            return not op.flags.isdisjoint({"nneg", "disjoint"})
        return "nsw" in op.flags or bits == 64

    def step(self, phi: Phi) -> int | None:
        """What each iteration adds to a loop header's phi, if that is a constant."""
        loop = self.loops.get(self.routine.homes[phi.result])
        if not (loop and loop.is_simplified and phi.type in ("i32", "i64", "ptr")):
            return None
        return (self.of(phi.incoming[loop.latches[0]]) - atom(phi.result)).number

    def canonical(self, value: Value) -> Value:
        """With counters in terms of iteration numbers, which relates the counters of one loop."""
        values = {}
        for name in value.atoms & self.routine.phis.keys():
            phi, header = self.routine.phis[name], self.routine.homes[name]
            if step := self.step(phi):
                start = self.of(phi.incoming[self.loops[header].entering[0]])
                values[name] = self.canonical(start) + atom(header) * step
        return value.at(values)
