"""The values that loops carry in registers, and which of them are reductions over two loops."""

from __future__ import annotations

from collections import defaultdict

from polyloop.cfg.loops import NaturalLoop
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.ops import Compare

_OPERATORS = {"add": "+", "sub": "-", "mul": "*", "and": "&", "or": "|", "xor": "^"}
_OPERATORS |= {"fadd": "+", "fsub": "+", "fmul": "*"}
_EXTREMA = {"smin", "smax", "umin", "umax", "minimum", "maximum", "minimumnum", "maximumnum"}


class Registers:
    def __init__(self, routine: Routine, reassociate: bool) -> None:
        self._routine, self._reassociate = routine, reassociate
        self.users: dict[str, list[tuple[str, str | Instruction]]] = defaultdict(list)
        """For each value, the instructions and the names of the phis that use it, with blocks."""
        for name, block in routine.blocks.items():
            for phi in block.phis:
                for value in phi.incoming.values():
                    self.users[value].append((name, phi.result))
            for instruction in (i for i in block.instructions if i.opcode != "debug"):
                for value in instruction.uses:
                    self.users[value].append((name, instruction))

    def reduced(self, name: str, outer: NaturalLoop, inner: NaturalLoop) -> tuple[str, str] | None:
        """The phi of `inner` that takes over the phi `name` and hands it back, and its operator."""
        phis = self._routine.phis
        result = phis[name].incoming[outer.latches[0]]
        while result in phis and len(phis[result].incoming) == 1:
            [result] = phis[result].incoming.values()
        for phi in self._routine.blocks[inner.header].phis:
            if phi.incoming == {inner.entering[0]: name, inner.latches[0]: result}:
                operator = self._operator(phi.result, result, inner)
                return (phi.result, operator) if operator else None
        return None

    def _operator(self, name: str, result: str, loop: NaturalLoop) -> str | None:
        """That of all the steps from the phi to `result`, if nothing else sees a partial value."""
        chain = [name]
        steps: dict[Instruction, None] = {}
        for value in chain:
            for block, user in self.users[value]:
                if block not in loop or user == name:
                    if value != result:
                        return None
                    continue
                own = user if isinstance(user, str) else user.result
                if not own:
                    return None
                chain += [own] * (own not in chain)
                if not isinstance(user, str) and user.opcode not in ("icmp", "fcmp"):
                    steps[user] = None
        operators = {self._step(step, chain, loop) for step in steps} - {"if"}
        operators -= {"+"} if "-" in operators else set()
        return operators.pop() if result in chain and len(operators) == 1 else None

    def _step(self, step: Instruction, chain: list[str], loop: NaturalLoop) -> str:
        """Its operator; `if` for a choice between two partial values, or nothing."""
        words = step.op.flags
        is_free = self._reassociate or bool({"fast", "reassoc"} & words) or step.type[0] == "i"
        is_total = self._reassociate or "fast" in words or {"nnan", "nsz"} <= words
        if step.calls("llvm."):
            name = str(step.callee).split(".")[1]
            own = [argument in chain for argument in step.op.values]
            if name == "fmuladd":
                return "+" * (is_free and own == [False, False, True])
            is_extremum = name in _EXTREMA or (name in ("minnum", "maxnum") and is_total)
            return name * (is_extremum and sum(own) == 1)
        if step.opcode == "select":
            tested, *arms = step.op.values
            if tested not in chain:
                others = [self._routine.homes.get(arm, "") for arm in arms if arm not in chain]
                return "any" * (others[0] not in loop) if others else "if"
            if not isinstance(test := self._routine.op(tested), Compare):
                return ""
            is_extremum = set(test.values) == set(arms)
            return "extremum" * (is_extremum and (test.opcode == "icmp" or is_total))
        if step.opcode not in _OPERATORS or not is_free:
            return ""
        left, right = (value in chain for value in step.op.values)
        is_once = left != right and (left or not step.opcode.endswith("sub"))
        return _OPERATORS[step.opcode] * is_once
