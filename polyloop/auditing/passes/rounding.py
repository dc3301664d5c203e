"""Calls whose last bits a pass may change, as when it computes one on constants itself."""

from __future__ import annotations

import re
from collections import Counter

from polyloop.equivalence.stepped import reached
from polyloop.languages.llvm.text.module import Module

_OPEN = re.compile(
    r"""(llvm\.)?(a?(sin|cos|tan)h? | atan2 | sincos | exp(2|10|m1)? | log(2|10|1p)? | powi? | cbrt
    | hypot | erfc? | [lt]gamma | fm(in|ax) | m(in|ax)num)([fl]|\..*)?""",
    re.VERBOSE,
)


def open_call(before: Module, after: Module, symbol: str) -> str:
    """One that is not rounded exactly or may give either zero, or a `fmuladd` that is gone."""
    old, new = (
        Counter(i.callee for own in reached(module, symbol) for i in own.instructions() if i.callee)
        for module in (before, after)
    )
    named = (name for name in old if _OPEN.fullmatch(name) and name not in before.defined)
    folded = (name for name in old - new if name.startswith("llvm.fmuladd."))
    return min((*named, *folded), default="")
