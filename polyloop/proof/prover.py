"""Trying to prove the functions of two programs equivalent. Nothing here runs code."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from polyloop.tree.program import Program


@dataclass(frozen=True)
class Attempt:
    """Without a proof, `note` says what stood in the way, and where, and `cause` names its kind.

    `suspects` are values of the integer inputs on which the proof failed, the smallest first.
    """

    function: str
    proved: bool
    note: str = ""
    cause: str = ""
    suspects: tuple[Mapping[str, int], ...] = ()


def attempts(
    first: Program,
    second: Program,
    functions: Sequence[str],
    *,
    no_alias: bool = False,
    reassociate: bool = False,
) -> Iterator[Attempt]:
    """One for each of the functions, which are named as in `Program.functions`."""
    for name in functions:
        yield Attempt(name, False, "no method of proof applies", "no method")
