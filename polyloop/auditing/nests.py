"""Auditing each nest of a program."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from polyloop import limits
from polyloop.api.nest import Nest
from polyloop.api.program import Program
from polyloop.auditing.answers import Answer, answers
from polyloop.auditing.function import MOST_PAIRS, Asked, FunctionAudit, Ranking
from polyloop.auditing.places import Places
from polyloop.auditing.reaching import reaching
from polyloop.auditing.results import Audited
from polyloop.auditing.rewritten import ByFunction, Rewritten, blamed, emptied
from polyloop.cfg.loops import NaturalLoop
from polyloop.errors import InputError, PolyloopError
from polyloop.languages.llvm.read.reader import read_llvm
from polyloop.languages.llvm.read.source import Source
from polyloop.languages.llvm.text.binding import IRProgram
from polyloop.languages.llvm.text.module import Module
from polyloop.measure.replay import Crash, Opt
from polyloop.progress import tracked
from polyloop.rewriting.unit import Unit


class Audit:
    """Other languages than IR are compiled as far as the interchange pass.

    Without a `ranking`, no order counts as better than another. A function is given up if one step
    takes more than `seconds`.
    """

    def __init__(
        self,
        program: Program,
        opt: Opt,
        ranking: Ranking | None,
        seconds: float = 2 * limits.SECONDS,
        canonical: bool = False,
    ) -> None:
        self._seconds, self._given = seconds, program
        tree, self._opt, self._ranking = program._tree, opt, ranking
        self._is_ir = tree.language == "llvm"
        self._flags = list(tree.flags)
        if not self._is_ir:
            self._flags = [flag for before, flag in pairwise(tree.flags) if before == "-mllvm"]
            try:
                ir = reaching(opt, tree, self._flags, canonical)
            except InputError as error:
                raise type(error)(f"{tree.path}: {error}") from None
            tree = read_llvm(Path(f"{tree.path}.ll"), (), ir)
        assert isinstance(tree, IRProgram)
        self.tree = tree
        self._program = Program(Unit(replace(tree, flags=())))
        self._source = Source(tree.module, located=False)
        self._answers = ByFunction(tree.module, self._dependences)
        self._runs = ByFunction(tree.module, self._interchanged)

    def _interchanged(self, module: Module) -> Rewritten | str:
        try:
            return Rewritten(self._opt, self._flags, module)
        except Crash:
            raise
        except PolyloopError as error:
            return str(error).splitlines()[0]

    def _dependences(self, module: Module) -> dict[str, list[Answer | None]]:
        # Each instruction that is printed takes time in proportion to the metadata.
        flags = [*self._flags, "-disable-output", "-strip-debug"]
        own = {self.tree.symbols[name] for name in self.functions()}
        ir = module.written() if self._is_ir else emptied(module, lambda r: r.name not in own)
        try:
            return answers(blamed(self._opt, ir, "print<da>", flags)[1])
        except Crash:
            raise
        except InputError as error:
            raise InputError(f"{self._given.path}: {error}") from None

    def functions(self, function: str | None = None) -> dict[str, list[NaturalLoop]]:
        """The outermost loops that are written in the user's file, by the function that has them.

        A `function` also stands for its inlined copies.
        """
        if function and function not in self._given.functions:
            self._given.nests(function)  # Refuses the name.
        found = {}
        for name in self.tree.symbols:
            if not (routine := self.tree.routine(name)).is_oversized:
                places = Places(self._source, routine, self._is_ir)
                own = (o for o in routine.graph.loops if not o.parent and places.is_own(o))
                found[name] = [o for o in own if function in (None, name, places.inlined_from(o))]
        return {name: loops for name, loops in found.items() if loops}

    def asked(self, name: str, swaps: bool = True, vectors: bool = False) -> Asked:
        routine = self.tree.routine(name)
        said = self._answers.of(routine.name)
        run = self._runs.of(routine.name) if swaps else "the pass was not run"
        if isinstance(said, Crash):
            return Asked([], said, {})
        try:
            claims = (
                run.claims.get(routine.name, {}) if vectors and isinstance(run, Rewritten) else {}
            )
        except Crash as crash:
            return Asked(said.get(routine.name, []), crash, {})
        return Asked(said.get(routine.name, []), run, claims)

    def of_function(
        self, name: str, loops: list[NaturalLoop], asked: Asked, function: str | None
    ) -> Iterator[tuple[Nest, Audited]]:
        """Each with polyloop's model of it, or of the part of it that has the miss."""
        routine = self.tree.routine(name)
        places = Places(self._source, routine, self._is_ir)
        most = None if function or self._is_ir else MOST_PAIRS
        audit = FunctionAudit(self._source, routine, places, asked, self._ranking, most)
        return audit.nests(name, loops, self._program.nests(name), self._seconds)

    def nests(
        self,
        function: str | None = None,
        swaps: bool = True,
        vectors: bool = False,
        progress: bool = False,
    ) -> Iterator[tuple[Nest, Audited]]:
        """Raises `Crash` at the end for one that no nest accounts for."""
        chosen = self.functions(function)
        for name in tracked(progress, "functions", chosen, len(chosen)):
            yield from self.of_function(
                name, chosen[name], self.asked(name, swaps, vectors), function
            )
        audited = [self.tree.symbols[name] for name in chosen]
        # Compiled code without a loop gives the pass and the analysis nothing to do.
        is_asked = not function and (self._is_ir or chosen)
        for work in (self._answers, self._runs)[: 1 + swaps] if is_asked else ():
            if crash := work.unplaced(audited):
                raise crash
