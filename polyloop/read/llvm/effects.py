"""Which instructions only compute a value."""

from __future__ import annotations

import re

from polyloop.cfg.ir.code import Instruction, Routine
from polyloop.cfg.ir.module import Module
from polyloop.cfg.ir.operands import PURE
from polyloop.read.llvm.normalize import normalize

_MATH = (
    "acos|acosh|asin|asinh|atan|atan2|atanh|cbrt|ceil|copysign|cos|cosh|erf|erfc|exp|exp2|expm1"
    "|fabs|fdim|floor|fma|fmax|fmin|fmod|hypot|ldexp|log|log10|log1p|log2|lround|nearbyint|pow"
    "|remainder|rint|round|sin|sinh|sqrt|tan|tanh|tgamma|trunc"
)
_LIBRARY = re.compile(rf"(?:{_MATH})[fl]?|l{{0,2}}abs")
_INTRINSIC = re.compile(rf"llvm\.(?:{_MATH}|fmuladd|[su]m(?:in|ax)|abs|m(?:in|ax)num)\.")


class Effects:
    """As for C, `<math.h>` counts as pure although it may set `errno`."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self._routines = {routine.name: routine for routine in module.routines}
        self._verdicts: dict[str, bool] = {}

    def is_pure(self, instruction: Instruction) -> bool:
        if instruction.opcode != "call" or instruction.callee is None:
            return instruction.opcode in PURE
        name, attributes = instruction.callee, self.module.attributes(instruction)
        if re.search(r"\b(convergent|noduplicate|strictfp)\b", attributes):
            return False
        if re.search(r"\breadnone\b|memory\(none\)", attributes) and "willreturn" in attributes:
            return "nounwind" in attributes
        if name not in self._routines:
            known = _LIBRARY.fullmatch(name) or _INTRINSIC.match(name)
            return bool(known) and "nobuiltin" not in attributes
        if name not in self._verdicts:
            self._verdicts[name] = False  # which is the answer for a recursive function
            self._verdicts[name] = self._only_computes(self._routines[name])
        return self._verdicts[name]

    def _only_computes(self, routine: Routine) -> bool:
        if routine.graph.loops or routine.graph.irreducible:
            return False
        if re.search(r"\b(weak|linkonce)\b", routine.header.split("@")[0]):
            return False
        return all(
            i.opcode in ("br", "switch", "ret", "debug") or self.is_pure(i)
            for i in normalize(routine).instructions()
        )


def is_marker(instruction: Instruction) -> bool:
    """Whether the instruction informs the optimiser or the debugger, and does nothing."""
    return instruction.opcode == "debug" or instruction.calls(
        "llvm.lifetime.", "llvm.experimental.noalias.scope.decl", "llvm.donothing"
    )
