"""The search for a witness that is too large to run whole.

Each version first runs on memory that is all zeros, leaping over its loops, to learn at which cells
something turns. Those cells then get data, and both versions run again and are compared on them.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from polyloop.equivalence.results import OTHER_SIZES, Seen, Suspect
from polyloop.equivalence.stepped import SteppedSearch, reached
from polyloop.interpret.arithmetic import Undefined, Unsure
from polyloop.interpret.comparison import contrast, described
from polyloop.interpret.far import run_far
from polyloop.interpret.interpreter import Endless, Outcome, TooLong
from polyloop.interpret.sparse import Cell
from polyloop.interpret.trials import Trial
from polyloop.languages.llvm.text.module import Module
from polyloop.languages.llvm.text.ops import integer_value
from polyloop.languages.llvm.text.syntax import bare, bits_of
from polyloop.measure.shrinking import shrunk, smaller_sizes

STEPS = 1_500_000
"""For all the runs on the suspects of one function."""

GUESSING_STEPS = 200_000
"""For those on sizes that only the constants and the types of the code suggest."""

TRACKED = 48
_TESTS = ("icmp", "srem", "urem")
_BEYOND_TESTS = 1 << 17
_PARTLY = (
    "too large to run whole: the interpreter ran the iterations around it, on data that is zero "
    "elsewhere, and leapt over the rest"
)


@dataclass
class DistantSearch:
    search: SteppedSearch
    _left: int = 0

    def among(self, suspects: Sequence[Suspect]) -> Seen | None:
        if self.search.obstacle:
            return None
        for chosen, steps in (suspects, STEPS), (list(self._guesses()), GUESSING_STEPS):
            self._left = steps
            for suspect in chosen:
                if found := self._witness(suspect):
                    return Seen("different", f"{self._smallest(suspect, found)} ({_PARTLY})")
        return None

    def _witness(self, suspect: Suspect) -> str:
        trial = self.search.trial(suspect)
        with suppress(Unsure):
            if self._left > 0 and (found := self._difference(trial)):
                return described(*trial) + found
        return ""

    def _smallest(self, suspect: Suspect, witness: str) -> str:
        """The large sizes stand where something turns, so only the others are made smaller."""
        inputs, witnesses = self.search.trial(suspect)[0], [witness]
        small = {bare(n): v for n, v in inputs.items() if isinstance(v, int) and v <= OTHER_SIZES}

        def differs(sizes: dict[str, int]) -> bool:
            witnesses.append(self._witness({**suspect, **sizes}))
            return bool(witnesses[-1])

        shrunk(small, smaller_sizes, differs)
        return [witness for witness in witnesses if witness][-1]

    def _difference(self, trial: Trial) -> str:
        """Where the second version overflows, it computes what a processor would."""
        (first, second), manner, found = self.search.modules, self.search.manner, ""
        cells = [(at, 1) for at in trial[1].bytes]
        for _ in range(2):
            old, met = self._run(first, trial, cells)
            if isinstance(old, Unsure):
                raise old
            new, other = self._run(second, trial, cells, lenient=True)
            if isinstance(new, Endless | Undefined):
                found = f"the first version ends, and the second {new}"
            elif isinstance(new, TooLong):
                raise new
            elif isinstance(new, Outcome):
                with suppress(Unsure):
                    found = contrast(old, new, manner)
            if found:
                # This raises `Unsure` if the first version has overflowed too.
                wrapping = self._run(first, trial, cells, lenient=True)[0]
                return (
                    "" if isinstance(wrapping, Unsure) or contrast(wrapping, old, manner) else found
                )
            cells += _telling(met, other)
        return ""

    def _run(
        self, module: Module, trial: Trial, cells: Collection[Cell], lenient: bool = False
    ) -> tuple[Outcome | Unsure, set[Cell]]:
        routine, like = module.defined[self.search.symbol], self.search.routine
        ending, met = run_far(module, routine, *trial, cells, self._left, like, lenient)
        self._left -= ending.steps
        return ending, met

    def _guesses(self) -> Iterator[Suspect]:
        """Just past a large constant that only one version has, or a type that is newly narrow."""
        search = self.search
        (constants, widths), (new_constants, new_widths) = (
            _limits(module, search.symbol) for module in search.modules
        )
        sizes = {
            bare(p.name): bits_of(p.type) for p in search.routine.parameters if bits_of(p.type)
        }
        narrow = sorted({bits for _, bits in new_widths - widths if 16 <= bits <= 32})
        for bits in narrow:
            yield dict.fromkeys(sizes, (1 << 16) + 1 if bits == 32 else (1 << bits - 1) + 1)
        for value in [*sorted(constants ^ new_constants), *(1 << bits for bits in narrow)]:
            yield from ({n: value + 1} for n, bits in sizes.items() if value + 1 < 1 << bits - 1)
        if not sizes and (narrow or constants != new_constants):
            yield {}


def _limits(module: Module, symbol: str) -> tuple[set[int], set[tuple[str, int]]]:
    """The large numbers that it compares with or divides by, and the widths that it computes in."""
    code = [i for routine in reached(module, symbol) for i in routine.instructions()]
    numbers = (integer_value(v) for i in code if i.opcode in _TESTS for v in i.op.values)
    widths = {(i.opcode, bits_of(i.type)) for i in code if i.opcode in ("add", "mul", "trunc")}
    return {number for number in numbers if number and number > _BEYOND_TESTS}, widths


def _telling(one: set[Cell], other: set[Cell]) -> list[Cell]:
    """Those that one version met farthest from all that the other did."""

    def with_distances(own: set[Cell], rest: set[Cell]) -> Iterator[tuple[float, Cell]]:
        offsets = defaultdict[str, list[int]](list)
        for (name, offset), _ in sorted(rest):
            offsets[name].append(offset)
        for cell in own:
            (name, offset), _ = cell
            at = bisect_left(offsets[name], offset)
            near = offsets[name][max(at - 1, 0) : at + 1]
            yield min((abs(offset - o) for o in near), default=float("inf")), cell

    ranked = sorted({*with_distances(one, other), *with_distances(other, one)}, reverse=True)
    return [cell for _, cell in ranked[:TRACKED]]
