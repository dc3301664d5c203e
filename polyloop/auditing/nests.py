"""Auditing each nest of a program."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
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
from polyloop.languages.file import read_source
from polyloop.languages.llvm.read.reader import read_llvm
from polyloop.languages.llvm.read.source import Source
from polyloop.languages.llvm.text.binding import SOURCE_MARK, IRProgram
from polyloop.languages.llvm.text.code import Routine
from polyloop.languages.llvm.text.module import Module
from polyloop.measure.replay import Crash, Opt
from polyloop.progress import tracked
from polyloop.rewriting.unit import Unit
from polyloop.tree.program import Program as Tree

_MOST_ACCESSES = 300


class Audit:
    """Other languages than IR are compiled as far as the interchange pass.

    Without a `ranking`, no order counts as better than another. A function is given up if one step
    takes more than `seconds`. A `function` also stands for its inlined copies.
    """

    def __init__(
        self,
        program: Program,
        opt: Opt,
        ranking: Ranking | None,
        seconds: float = 2 * limits.SECONDS,
        canonical: bool = False,
        function: str | None = None,
    ) -> None:
        if function and function not in program.functions:
            program.nests(function)  # Refuses the name.
        self._seconds, self._given, self._function = seconds, program, function
        tree, self._opt, self._ranking = program._tree, opt, ranking
        self._is_ir = tree.language == "llvm"
        self._is_limited = not (self._is_ir or function)
        self._text = None if self._is_ir else _text_of(tree).split(b"\n")
        self._flags, self._shown = list(tree.flags), dict[str, str]()
        if not self._is_ir:
            self._flags = [flag for before, flag in pairwise(tree.flags) if before == "-mllvm"]
            try:
                ir = reaching(opt, tree, self._flags, canonical)
            except InputError as error:
                raise type(error)(f"{tree.path}: {error}") from None
            if isinstance(tree, IRProgram) and Source(tree.module, False).is_fortran:
                # Once optimized, a `do` loop cannot be told from an operation on whole arrays.
                ir = ir.replace(f"\n{SOURCE_MARK} = ".encode(), b"\n!polyloop.optimized = ")
                self._shown = {symbol: name for name, symbol in tree.symbols.items()}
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
        ir = emptied(module, lambda routine: not self._is_asked(routine))
        try:
            return answers(blamed(self._opt, ir, "print<da>", flags)[1])
        except Crash:
            raise
        except InputError as error:
            raise InputError(f"{self._given.path}: {error}") from None

    @cached_property
    def functions(self) -> dict[str, list[NaturalLoop]]:
        """The outermost loops of the user's own text, by the function that has them."""
        found, chosen = {}, self._function
        for name in self.tree.symbols:
            if not (routine := self.tree.routine(name)).is_oversized:
                places = Places(self._source, routine, self._text)
                own = (o for o in routine.graph.loops if not o.parent and places.is_own(o))
                found[name] = [
                    o
                    for o in own
                    if chosen in (None, self._shown.get(name, name), places.inlined_from(o))
                ]
        return {name: loops for name, loops in found.items() if loops}

    def _is_asked(self, routine: Routine) -> bool:
        """Whether `print<da>` gets it, whose time grows with the square of the accesses."""
        if routine.name not in map(self.tree.symbols.get, self.functions):
            return self._is_ir
        touching = sum(
            i.opcode in ("load", "store", "call", "invoke") for i in routine.instructions()
        )
        return not self._is_limited or touching <= _MOST_ACCESSES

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
        self, name: str, asked: Asked, sizes: Mapping[str, int] | None = None
    ) -> Iterator[tuple[Nest, Audited]]:
        """Each with polyloop's model of it, or of the part of it that has the miss.

        With `sizes`, each miss is timed.
        """
        routine = self.tree.routine(name)
        places = Places(self._source, routine, self._text)
        most = MOST_PAIRS if self._is_limited else None
        audit = FunctionAudit(self._source, routine, places, asked, self._ranking, most)
        models = self._program.nests(name)
        return audit.nests(
            self._shown.get(name, name), self.functions[name], models, self._seconds, sizes
        )

    def nests(
        self,
        swaps: bool = True,
        vectors: bool = False,
        progress: bool = False,
        sizes: Mapping[str, int] | None = None,
    ) -> Iterator[tuple[Nest, Audited]]:
        """Raises `Crash` at the end for one that no nest accounts for."""
        for name in tracked(progress, "functions", self.functions, len(self.functions)):
            yield from self.of_function(name, self.asked(name, swaps, vectors), sizes)
        audited = [self.tree.symbols[name] for name in self.functions]
        # Compiled code without a loop gives the pass and the analysis nothing to do.
        is_asked = not self._function and (self._is_ir or audited)
        for work in (self._answers, self._runs)[: 1 + swaps] if is_asked else ():
            if crash := work.unplaced(audited):
                raise crash


def _text_of(tree: Tree) -> bytes:
    """Only a program in C keeps its own text."""
    if tree.language == "c":
        return tree.source
    return read_source(tree.path) if tree.path.is_file() else b""
