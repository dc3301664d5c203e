"""Which calls have a meaning that a proof knows."""

from __future__ import annotations

import re

from polyloop.tree.errors import EXACT, REAL

IDLE = (
    "llvm.dbg.", "llvm.stacksave", "llvm.stackrestore", "llvm.prefetch", "llvm.donothing",
    "llvm.experimental.noalias.scope.decl", "llvm.var.annotation", "llvm.pseudoprobe",
)  # fmt: skip
ALLOCATING = ("_Znam", "_Znwm")
LANEWISE = frozenset(
    {*EXACT, *REAL, "fmuladd", "minnum", "maxnum", "minimum", "maximum", "powi", "roundeven"}
    | {"smin", "smax", "umin", "umax", "abs", "ctpop", "ctlz", "cttz", "bswap", "bitreverse"}
    | {"fshl", "fshr", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat", "is.fpclass", "scmp", "ucmp"}
)
"""These work on each lane of a vector by itself."""

_TYPE_SUFFIX = re.compile(r"(\.(v\d+)?[ifp]\d+)+$")
_SAME_AS = {"fmin": "minnum", "fmax": "maxnum"}


def intrinsic(callee: str) -> str:
    """Such as `sqrt` for `llvm.sqrt.v4f64`. Empty for any other function."""
    return _TYPE_SUFFIX.sub("", callee)[5:] if callee.startswith("llvm.") else ""


def mathematical(callee: str) -> tuple[str, frozenset[str]] | None:
    """The intrinsic that computes what a function of `<math.h>` does, and how that may fail."""
    name = callee if callee in REAL or callee in EXACT else re.sub("[fl]$", "", callee)
    if name not in REAL and name not in EXACT:
        return None
    return _SAME_AS.get(name, name), REAL.get(name, frozenset())
