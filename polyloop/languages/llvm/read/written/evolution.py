"""Values as polynomials in iteration numbers, and trip counts, as far as LLVM can tell them."""

from __future__ import annotations

from polyloop.cfg.loops import NaturalLoop
from polyloop.languages.llvm.read.polynomials import Polynomials, Value
from polyloop.languages.llvm.text.code import Routine
from polyloop.languages.llvm.text.layout import Layout
from polyloop.languages.llvm.text.ops import Branch, Compare, Compute
from polyloop.tree.polynomial import atom, polynomial

_FOLDED = {"udiv", "urem", "lshr", "and", "add", "sub", "mul", "shl", "sext", "zext", "trunc"}
_EXTREMA = ("llvm.smin.", "llvm.smax.", "llvm.umin.", "llvm.umax.")
_NEGATED = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "gt": "le", "le": "gt"}

UNTOLD = atom("untold")
"""A trip count that has a formula, but no polynomial one."""


class Evolution(Polynomials):
    """The atoms are values that are not looked into, and headers for their loops' iterations."""

    def __init__(self, routine: Routine, layout: Layout) -> None:
        super().__init__(routine, layout)
        self._counts: dict[str, Value | None] = {}

    def varying(self, value: Value) -> set[str]:
        """The headers of the loops that it changes with."""
        found = value.atoms & self.loops.keys()
        for name in value.atoms & self.routine.homes.keys():
            instruction = self.routine.defining.get(name)
            if instruction and (instruction.opcode in _FOLDED or instruction.calls(*_EXTREMA)):
                found.update(*(self.varying(self.of(used)) for used in instruction.uses))
            else:
                found |= self.around(name)
        return found

    def around(self, value: str) -> set[str]:
        """The headers of the loops around its definition."""
        loop = self.routine.graph.innermost.get(self.routine.homes.get(value, ""))
        return {outer.header for outer in loop.outwards()} if loop else set()

    def is_invariant(self, value: Value, loop: NaturalLoop) -> bool:
        return not any(header in loop for header in self.varying(value))

    def counters(self, loop: NaturalLoop) -> list[str]:
        phis = self.routine.blocks[loop.header].phis
        return [phi.result for phi in phis if loop.header in self.of(phi.result).atoms]

    def last(self, loop: NaturalLoop) -> Value | None:
        """How often the back edge is taken, or None if that is not computable."""
        if loop.header not in self._counts:
            self._counts[loop.header] = None
            match loop.exiting, loop.latches:
                case [block], [latch] if self.routine.graph.dominates(block, latch):
                    branch = self.routine.blocks[block].terminator
                    if branch.opcode == "br" and isinstance(branch.op, Branch):
                        stays = branch.targets[0] in loop
                        self._counts[loop.header] = self._count(loop, branch.op.tested.value, stays)
        return self._counts[loop.header]

    def _phi(self, name: str) -> Value | None:
        phi, loop = self.routine.phis[name], self.loops.get(self.routine.homes[name])
        if not loop:
            first, *others = set(phi.incoming.values())
            return None if others else self.of(first)
        if not loop.is_simplified or not (phi.type[0] == "i" or phi.type == "ptr"):
            return None
        # What is found while the phi stands for itself must be forgotten.
        saved = self._known, self._counts
        self._known, self._counts = {**self._known, name: atom(name)}, dict.fromkeys(self.loops)
        step = self.of(phi.incoming[loop.latches[0]]) - atom(name)
        is_counter = self.is_invariant(step, loop)
        self._known, self._counts = saved
        start = phi.incoming[loop.entering[0]]
        return self.of(start) + step * atom(loop.header) if is_counter else None

    def _is_exact(self, op: Compute, bits: int) -> bool:
        """LLVM counts modulo the type's size, so only an extension needs a proof."""
        if op.opcode in ("sext", "zext"):
            is_signed = op.opcode == "sext" or "nneg" in op.flags
            return self._fits(op.values[0], op.operands[0].type, is_signed)
        return op.opcode != "or" or "disjoint" in op.flags

    def _fits(self, name: str, kind: str, is_signed: bool) -> bool:
        """Whether its polynomial stays in the type, by its range or by its instructions' flags."""
        value, bits = self.of(name), int(kind[1:])
        if not self.varying(value):
            return True
        lasts = {h: self.last(self.loops[h]) for h in value.atoms & self.loops.keys()}
        far = [
            (last.number if len(term) == 1 and (last := lasts.get(term[0])) else None, factor)
            for term, factor in value.terms
        ]
        steps = [count * factor for count, factor in far if count is not None]
        if len(steps) == len(far):
            low, high = (
                value.constant + sum(pick(step, 0) for step in steps) for pick in (min, max)
            )
            least = -(1 << (bits - 1)) if is_signed else 0
            if least <= low and high < least + (1 << bits):
                return True
        return self._is_flagged(name, "nsw" if is_signed else "nuw", set())

    def _is_flagged(self, name: str, flag: str, seen: set[str]) -> bool:
        if name in seen or not self.of(name).atoms & self.loops.keys():
            return True
        seen.add(name)
        if phi := self.routine.phis.get(name):
            return all(self._is_flagged(value, flag, seen) for value in phi.incoming.values())
        instruction = self.routine.defining[name]
        kept = {flag, "disjoint", "sext", "zext"} & {instruction.opcode, *instruction.op.flags}
        return bool(kept) and all(self._is_flagged(u, flag, seen) for u in instruction.uses)

    def _count(self, loop: NaturalLoop, tested: str, stays: bool) -> Value | None:
        """The loop goes on while `tested` is `stays`."""
        if tested in ("undef", "poison", "false" if stays else "true"):
            return Value((), 0)
        test = self.routine.defining.get(tested)
        if test and test.opcode == ("and" if stays else "or"):
            return UNTOLD if all(self._count(loop, part, stays) for part in test.uses) else None
        if not (test and isinstance(op := test.op, Compare) and op.opcode == "icmp"):
            return None
        relation = op.predicate[-2:] if stays else _NEGATED[op.predicate[-2:]]
        gap = self.of(op.values[0]) - self.of(op.values[1])
        if relation[0] == "g":
            gap, relation = gap * -1, f"l{relation[1]}"
        start = gap.at({loop.header: Value((), 0)})
        step = gap.at({loop.header: Value((), 1)}) - start
        if gap != start + step * atom(loop.header) or not self.is_invariant(start, loop):
            return None
        flagged = (any(self._is_flagged(v, f, set()) for f in ("nsw", "nuw")) for v in op.values)
        return _solved(relation, start, step.number, all(flagged))


def _solved(relation: str, start: Value, step: int | None, never_wraps: bool) -> Value | None:
    """The first k at which `start + step * k` is not in that relation to 0."""
    first = start.number
    if relation == "eq":
        return Value((), int(first == 0)) if first is not None and step else None
    if relation == "ne":
        if step and all(factor % step == 0 for _, factor in start.all_terms):
            count = polynomial((term, -factor // step) for term, factor in start.all_terms)
            return UNTOLD if (count.number or 0) < 0 else count
        return UNTOLD if step and (step % 2 or (never_wraps and first is None)) else None
    closed = relation == "le"
    if first is not None and step is not None:
        if first >= closed:
            return Value((), 0)
        return Value((), -((first - closed) // step)) if step > 0 else None
    if step == 1 and (never_wraps or not closed):
        return Value((), closed) - start
    return UNTOLD if never_wraps and (step is None or step > 0) else None
