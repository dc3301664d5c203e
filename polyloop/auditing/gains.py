"""Timing what a decision gains or loses."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from polyloop.api.nest import Nest
from polyloop.auditing.results import Measured
from polyloop.errors import PolyloopError
from polyloop.languages.llvm.read.reader import read_llvm
from polyloop.measure.image import size_parameters
from polyloop.measure.signature import signature_of
from polyloop.measure.timing import speedup
from polyloop.tree.program import Program


def of_orders(nest: Nest, orders: Sequence[Sequence[str]], sizes: Mapping[str, int]) -> Measured:
    """The function with polyloop's own code for the second order, against the first.

    An empty order is the given one.
    """
    try:
        program = nest._source.program
        left, better = (
            read_llvm(program.path, (), nest.permute(*order).code()) if order else program
            for order in orders
        )
        return _timed(left, better, nest.function, sizes)
    except PolyloopError as error:
        return Measured(None, note=str(error).splitlines()[0])


def of_versions(old: bytes, new: bytes, symbol: str, sizes: Mapping[str, int]) -> Measured:
    try:
        first, second = (read_llvm(Path(f"{symbol}.ll"), (), ir) for ir in (old, new))
        name = next((name for name, own in first.symbols.items() if own == symbol), symbol)
        return _timed(first, second, name, sizes)
    except PolyloopError as error:
        return Measured(None, note=str(error).splitlines()[0])


def _timed(first: Program, second: Program, function: str, sizes: Mapping[str, int]) -> Measured:
    """The sizes are meant for many functions, so each takes those that it has."""
    own = size_parameters(signature_of(first, function))
    found = speedup(first, second, function, sizes={n: v for n, v in sizes.items() if n in own})
    return Measured(found.ratio, found.noise, ", ".join(f"{n}={v}" for n, v in found.sizes.items()))
