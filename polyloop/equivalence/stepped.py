"""The search for a witness in the interpreter of IR, which needs no target, library or memory."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

from polyloop.equivalence.results import OTHER_SIZES, Seen, Suspect
from polyloop.interpret.arithmetic import Unsure
from polyloop.interpret.comparison import Compared, Manner, compare, contrast
from polyloop.interpret.interpreter import run
from polyloop.interpret.memory import Contents, Memory
from polyloop.interpret.trials import Trial, trials
from polyloop.languages.llvm.graph.promote import promote_slots
from polyloop.languages.llvm.graph.ssa import without_unreachable
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.module import Module
from polyloop.languages.llvm.text.syntax import bare, bits_of
from polyloop.measure.shrinking import shrunk, smaller_sizes
from polyloop.tree.closure import closure

TOLERANCE = 2e-3
"""That of `verify` for `float`."""

_SHRINKING_RUNS = 100
_REMARKS = ("!nosanitize", "!annotation")
_UNDERSTOOD = ("malloc", "calloc", "free", "memset", "memcpy", "memmove")


@dataclass(frozen=True)
class SteppedSearch:
    """For the function with this `symbol` in both modules."""

    first: Module
    second: Module
    symbol: str
    no_alias: bool
    reassociate: bool

    @property
    def routine(self) -> Routine:
        return self.modules[0].defined[self.symbol]

    @property
    def manner(self) -> Manner:
        """What an unknown function may look at depends on promises that are not read here."""
        return Manner("in the first", "in the second", TOLERANCE * self.reassociate, False)

    @cached_property
    def modules(self) -> tuple[Module, Module]:
        return self._prepared(self.first), self._prepared(self.second)

    def _prepared(self, module: Module) -> Module:
        """With counters out of memory, since only then can a loop be leapt over.

        Sums that may be reordered are marked so, and are then computed exactly.
        """

        def plain(instruction: Instruction) -> list[Instruction]:
            opcode, text = instruction.opcode, instruction.text
            is_sum = opcode in ("fadd", "fsub", "fmul") or instruction.calls("llvm.fmuladd")
            if self.reassociate and is_sum:
                text = text.replace(f"{opcode} ", f"{opcode} reassoc ", 1)
            kept = (a for a in instruction.attachments if not a.startswith(_REMARKS))
            return [replace(instruction, text=text, attachments=tuple(kept))]

        own = reached(module, self.symbol)
        own = [r if r.obstacle else promote_slots(without_unreachable(r)) for r in own]
        return replace(module, routines=tuple(routine.rewritten(plain) for routine in own))

    @property
    def obstacle(self) -> str:
        """A function that only one version calls may well do what the other's code does."""
        old, new = (_unknown_callees(module, self.symbol) for module in (self.first, self.second))
        return f"only one version calls {min(old ^ new)}" if old != new else ""

    @property
    def calls_outside(self) -> bool:
        return bool(_unknown_callees(self.first, self.symbol))

    def usual(self, suspects: Sequence[Suspect]) -> Seen:
        if self.obstacle:
            return Seen("untested", self.obstacle)
        own = trials(self.first, self.routine)
        apart = (t for t in own if all(isinstance(value, int) for value in t[0].values()))
        found = self._compared([*map(self.trial, suspects), *(apart if self.no_alias else own)])
        if found.witness:
            return Seen(
                "different", f"{self._smallest(found.witness, found.difference)} (interpreted)"
            )
        if found.doubt or not found.agreeing:
            why = found.doubt.replace("after the pass", "of the second") or found.excuse
            return Seen("untested", f"in the interpreter, {why or 'no run ended'}")
        return Seen("tested", f"it agrees on {len(found.agreeing)} interpreted inputs")

    def trial(self, suspect: Suspect) -> Trial:
        """A value for a pointer or a global variable goes into the integer that is read there."""
        parameters, contents = self.routine.parameters, Contents()
        numbers = (p.name for p in parameters if bits_of(p.type))
        encoder = Memory(contents, self.first.data_layout, 64)
        for access in filter(None, (i.access for i in self.routine.instructions())):
            name, bits = access.address, bits_of(access.type)
            is_input = name in self.first.globals or any(name == p.name for p in parameters)
            if bits and is_input and (value := suspect.get(bare(name))) is not None:
                data = encoder.encoded(value % (1 << bits), access.type, -(-bits // 8))
                contents.bytes |= {(name, at): byte for at, byte in enumerate(data)}
                contents.told[f"*{name}"] = value
        return {name: suspect.get(bare(name), OTHER_SIZES) for name in numbers}, contents

    def _compared(self, chosen: Iterable[Trial]) -> Compared:
        """An input on which the first version overflows is passed over, as C would have it."""
        rest, module = iter(chosen), self.modules[0]
        while True:
            found = compare(*self.modules, self.symbol, inputs=rest, manner=self.manner)
            if not found.witness:
                return found
            inputs, contents = found.witness
            first = partial(run, module, module.defined[self.symbol], inputs, contents=contents)
            with suppress(Unsure):
                contrast(first(lenient=True), first(), self.manner)
                return found

    def _smallest(self, witness: Trial, difference: str) -> str:
        (inputs, contents), differences = witness, [difference]
        runs = iter(range(_SHRINKING_RUNS))

        def differs(sizes: dict[str, int]) -> bool:
            if next(runs, None) is None:
                return False
            trial = {**inputs, **sizes}, replace(contents, bytes=dict(contents.bytes))
            found = self._compared([trial])
            differences.extend(filter(None, [found.difference]))
            return bool(found.difference)

        shrunk({n: v for n, v in inputs.items() if isinstance(v, int)}, smaller_sizes, differs)
        return differences[-1]


def reached(module: Module, symbol: str) -> list[Routine]:
    """The function, and those of the module that it calls, directly or not."""

    def defined(name: str) -> Iterable[str]:
        return (callee for callee in _callees(module.defined[name]) if callee in module.defined)

    return [module.defined[name] for name in sorted(closure([symbol], defined))]


def _callees(routine: Routine) -> Iterator[str]:
    return (i.callee for i in routine.instructions() if i.callee)


def _unknown_callees(module: Module, symbol: str) -> set[str]:
    called = {name for routine in reached(module, symbol) for name in _callees(routine)}
    outside = called - module.defined.keys() - set(_UNDERSTOOD)
    return {name for name in outside if not name.startswith("llvm.")}
