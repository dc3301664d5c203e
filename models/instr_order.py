"""LLVM's InstrOrderCost: whether address computations name the outer loop before the inner."""

from collections.abc import Iterable, Iterator, Sequence

from polyloop import Linear, Operation, Pair

from .llvm_subscripts import Version, in_iterations, owner

Gep = Sequence[frozenset[str]]
"""A `getelementptr`: for each operand, the loops that it moves with. It belongs to the deepest."""


def instorder(pair: Pair, version: Version = 22, threshold: int = 0) -> tuple[bool | None, str]:
    """LLVM's InstrOrderCost rule, which says yes or nothing, but never no."""
    if version == 15 and pair.memo.get("costs"):
        return None, "not asked where there are cache costs"
    cost = order_cost(pair, pair.loops, geps(pair, version))
    limit = -threshold if version == 15 else min(0, threshold)
    return cost < limit or None, f"cost {cost} is {'' if cost < limit else 'not '}below {limit}"


def order_cost(pair: Pair, loops: tuple[str, ...], geps: Iterable[Gep]) -> int:
    """For the two loops at the pair's depth among `loops`."""
    outer, inner = loops[pair.depth : pair.depth + 2]
    owners = ([owner(operand, loops) for operand in gep] for gep in geps)
    firsts = ([*dict.fromkeys(loop for loop in gep if loop in (outer, inner))] for gep in owners)
    return sum((found == [outer, inner]) - (found == [inner, outer]) for found in firsts)


def geps(pair: Pair, version: Version) -> Iterator[Gep]:
    """Those of the IR, or those that this version would make of a source."""
    if pair.code.forms[pair.inner].indexings is not None:
        yield from (gep for form in pair.code.forms.values() for gep in form.indexings or ())
        return
    # The load and the store of `x += e` share their address.
    for access in (a for a in pair.code.operations if a.write or not a.in_place):
        indices = [index for index in access.subscripts if index]
        fixed = all(extent and extent.number is not None for extent in access.extents[1:])
        if version < 22 and fixed:
            yield [frozenset((in_iterations(index, pair) or index).loops) for index in indices]
            continue
        if version == 22:
            yield from chained([term for index in indices for term in _terms(index, access, pair)])
            continue
        # For a variable-length array, instcombine moves the invariant index to the front.
        moving = [loop for index in indices for loop in index.loops if loop in pair.loops]
        yield from chained([frozenset({loop}) for loop in sorted(moving, key=access.loops.index)])


def _terms(index: Linear, access: Operation, pair: Pair) -> list[frozenset[str]]:
    """22 gives each term of a sum its own address, unless the sum is narrow and then extended."""
    loops = [loop for loop in index.loops if loop in pair.loops]
    if loops and all(pair.code.bounds[loop].bits < 64 for loop in loops):
        return [frozenset(loops)]
    return [frozenset({loop}) for loop in dict.fromkeys([*access.named, *loops]) if loop in loops]


def chained(gep: Gep) -> Iterator[Gep]:
    """With one index each, and a base pointer that has all the operands before it."""
    return ([frozenset().union(*gep[:at]), gep[at]] for at in range(1, len(gep)))
