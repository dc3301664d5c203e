"""Operations on vectors. A vector is a list of its lanes, or None if every lane is poison."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from typing import Any

from polyloop.interpret import arithmetic
from polyloop.interpret.arithmetic import Unsure
from polyloop.languages.llvm.text.syntax import lanes

_TOLERANT = ("select", "sdiv", "udiv", "srem", "urem")
_REDUCTIONS = {"add", "mul", "and", "or", "xor", "smax", "smin", "umax", "umin", "fadd", "fmul"}


def is_vector(kind: str) -> bool:
    return kind.startswith("<") and not kind.startswith("<{")


def shape(kind: str) -> tuple[int, str]:
    """The number of lanes, and their type."""
    if "vscale" in kind:
        raise Unsure("does not know the length of a scalable vector")
    return lanes(kind)


def spread(value: Any, count: int) -> list[Any]:
    """A scalar stands for a vector that has it in every lane."""
    return value if isinstance(value, list) else [value] * count


def function(
    opcode: str, words: frozenset[str], kinds: Sequence[str], target: str
) -> Callable[..., Any]:
    """As `arithmetic.function`, for operands of these `kinds`, any of which may be a vector."""
    if not any(map(is_vector, (*kinds, target))):
        return _scalar(opcode, words, kinds[0], target)
    count, _ = shape(kinds[0] if opcode != "select" else target)
    match opcode:
        case "extractelement":
            return lambda vector, at: _lane(spread(vector, count), at)
        case "insertelement":
            return lambda vector, new, at: (
                None
                if at is None or at >= count
                else [new if own == at else old for own, old in enumerate(spread(vector, count))]
            )
        case "shufflevector":
            return lambda a, b, mask: (
                mask and [_lane(spread(a, count) + spread(b, count), at) for at in mask]
            )
    if not is_vector(target) or shape(target)[0] != count:
        raise Unsure(f"cannot carry out `{opcode}` from {kinds[0]} to {target}")
    scalars = [lanes(kind)[1] if is_vector(kind) else kind for kind in kinds]
    each = function(opcode, words, scalars, shape(target)[1])
    return lambda *given: list(map(each, *(spread(value, count) for value in given)))


@lru_cache(maxsize=1 << 10)
def _scalar(opcode: str, words: frozenset[str], source: str, target: str) -> Callable[..., Any]:
    compute = arithmetic.function(opcode, words, source, target)
    return compute if opcode in _TOLERANT else lambda *a: None if None in a else compute(*a)


def reduction(name: str, words: frozenset[str], kind: str) -> Callable[..., Any]:
    """`llvm.vector.reduce.NAME` of a vector of this kind, after a start if it takes one."""
    if name not in _REDUCTIONS:
        raise Unsure(f"cannot carry out `llvm.vector.reduce.{name}`")
    count, element = shape(kind)
    combine = function(name, words, [element], element)
    return lambda *given: reduce(combine, [*given[:-1], *spread(given[-1], count)])


def _lane(vector: list[Any], at: int | None) -> Any:
    return vector[at] if at is not None and at < len(vector) else None
