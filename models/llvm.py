"""LLVM's loop interchange in three versions, as chains of its rules."""

from polyloop import Pair, chain

from .cache_cost import cache, innermost_cost
from .exact_vectorize import exact_vectorize
from .instr_order import instorder
from .llvm_legality import legality
from .llvm_vectorize import vectorize


def ignore(pair: Pair) -> tuple[bool, str]:
    return True, "every legal pair is swapped"


_llvm = chain(
    cache,
    instorder,
    vectorize,
    ignore,
    exact_vectorize,
    legality=legality,
    cost=innermost_cost,
    rules="cache,instorder,vectorize",
)

llvm_15 = _llvm.using(version=15, summary="LLVM 15, where vectorization overrules the cache cost.")
llvm_16 = _llvm.using(version=16, summary="LLVM 16, where the first rule that decides wins.")
llvm_22 = _llvm.using(version=22, summary="LLVM 22, with a sound but stricter legality rule.")
