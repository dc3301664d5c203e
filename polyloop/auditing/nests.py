"""Auditing each nest of a program."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations_with_replacement, pairwise

from polyloop import limits
from polyloop.api.nest import Nest
from polyloop.api.program import Program
from polyloop.auditing.answers import Answer, answers
from polyloop.auditing.evidence import Evidence, evidence
from polyloop.auditing.pairs import Accesses
from polyloop.auditing.results import Audited, AuditedPair, SwapVerdict
from polyloop.auditing.rewritten import ByFunction, Order, Rewritten, blamed
from polyloop.auditing.swaps import Subject
from polyloop.cfg.loops import NaturalLoop
from polyloop.errors import InputError, PolyloopError, Refused
from polyloop.interpret.interpreter import Inputs
from polyloop.languages.llvm.read.reader import read_llvm
from polyloop.languages.llvm.read.source import Source
from polyloop.languages.llvm.text.binding import IRProgram
from polyloop.languages.llvm.text.code import Routine
from polyloop.languages.llvm.text.module import Module
from polyloop.measure.replay import Crash, Opt
from polyloop.processes import isolated, renew
from polyloop.rewriting.unit import Unit
from polyloop.search.orders.drivers import Ranked

Ranking = Callable[[Nest], Sequence[Ranked]]
_Swap = tuple[Sequence[int], SwapVerdict, str]
"""The old place of each loop in the new order, the verdict, and its note."""

_LOST = "isl did not finish the analysis of this function"


class Audit:
    """Other languages are compiled, and brought into the form that LLVM's passes expect.

    Without a `ranking`, no order counts as better than another. A function is given up if one step
    takes more than `seconds`.
    """

    def __init__(
        self,
        program: Program,
        opt: Opt,
        ranking: Ranking | None,
        seconds: float = 2 * limits.SECONDS,
    ) -> None:
        self._seconds, self._own = seconds, set(program.functions)
        tree, self._opt, self._ranking = program._tree, opt, ranking
        self._is_ir = tree.language == "llvm"
        self._flags = list(tree.flags)
        if not self._is_ir:
            self._flags = [flag for before, flag in pairwise(tree.flags) if before == "-mllvm"]
            named = replace(tree, flags=(*tree.flags, "-fno-discard-value-names"))
            tree = read_llvm(tree.path, (), opt.canonical(named))
        assert isinstance(tree, IRProgram)
        self._tree = tree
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
        flags = [*self._flags, "-disable-output"]
        try:
            return answers(blamed(self._opt, module.written(), "print<da>", flags)[1])
        except Crash:
            raise
        except InputError as error:
            raise InputError(f"{self._tree.path}: {error}") from None

    def nests(
        self, function: str | None = None, swaps: bool = True
    ) -> Iterator[tuple[Nest, Audited]]:
        """Raises `Crash` at the end for one that no nest accounts for."""
        if function:
            self._program.nests(function)  # Refuses a name that the file does not define.
        audited = []
        for name in [function] if function else self._tree.symbols:
            routine = self._tree.routine(name)
            if not routine.is_oversized and routine.graph.loops and self._is_own(name, routine):
                for found in self._function(name, routine, swaps):
                    audited.append(routine.name)
                    yield found
        for work in () if function else (self._answers, self._runs)[: 1 + swaps]:
            if crash := work.unplaced(audited):
                raise crash

    def _is_own(self, name: str, routine: Routine) -> bool:
        """Whether it stands in the user's file, and not in a header."""
        debug = self._source.debug
        return (
            self._is_ir
            or name in self._own
            or debug.is_in_main_file(debug.attached(routine.header))
        )

    def _function(self, name: str, routine: Routine, asks: bool) -> Iterator[tuple[Nest, Audited]]:
        accesses = Accesses(self._source, routine)
        found = (self._subject(name, accesses, o) for o in routine.graph.loops if not o.parent)
        subjects = sorted(filter(None, found), key=lambda subject: subject.nests[0].line)
        said = self._answers.of(routine.name)
        run = self._runs.of(routine.name) if asks else "the pass was not run"
        given = [] if isinstance(said, Crash) else said.get(routine.name, [])
        run = said if isinstance(said, Crash) else run
        pairs = isolated(lambda: self._pairs(accesses, given), self._seconds)
        changed = run.changed(routine) if isinstance(run, Rewritten) else []
        swaps = isolated(lambda: self._swaps(subjects, run, changed), self._seconds)
        if pairs is None:
            pairs = self._pairs(accesses, given, _LOST)
        if swaps is None:
            swaps = self._swaps(subjects, run, changed, analyses=False)
        for subject, (order, verdict, note) in zip(subjects, swaps, strict=True):
            outermost, names = subject.loops[0], tuple(subject.names.values())
            line = self._line(routine, routine.blocks[outermost.header].line, outermost)
            own = tuple(pairs.get(outermost.header, ()))
            after = tuple(names[at] for at in order)
            yield subject.nests[0], Audited(name, line, names, own, after, verdict, note)

    def _subject(self, function: str, accesses: Accesses, outermost: NaturalLoop) -> Subject | None:
        """None for a loop that can never go round, which polyloop's reader takes apart."""
        routine = accesses.routine
        loops = {
            routine.blocks[o.header].line: o for o in routine.graph.loops if o.header in outermost
        }
        nests = [nest for nest in self._program.nests(function) if nest.line in loops]
        names = {
            loops[loop.origin.line]: name
            for nest in nests[::-1]
            for name, (loop, _) in zip(nest.loops, nest._source.loops(), strict=True)
            if loop.origin.line in loops
        }
        names = {loop: names.get(loop, loop.header) for loop in loops.values()}
        return Subject(accesses, list(loops.values()), names, nests) if nests else None

    def _line(self, routine: Routine, line: int, loop: NaturalLoop | None = None) -> int:
        """In the user's file, for the line of IR with an instruction or this loop's header."""
        debug = self._source.debug
        if self._is_ir:
            return line
        if loop:
            locations = debug.items(routine.blocks[loop.latches[0]].terminator.node("!llvm.loop"))
            code = list(routine.instructions(loop.blocks))
        else:
            locations, code = [], [i for i in routine.instructions() if i.line == line]
        locations += [debug.node(instruction.node("!dbg")) for instruction in code]
        return next(filter(None, (int(location.get("line", 0)) for location in locations)), 0)

    def _pairs(
        self, accesses: Accesses, given: Sequence[Answer | None], excuse: str = ""
    ) -> dict[str, list[AuditedPair]]:
        """By the header of the first nest that has one of the two."""
        routine, found = accesses.routine, defaultdict[str, list[AuditedPair]](list)
        pairs = list(combinations_with_replacement(accesses.sites, 2))
        given = given if len(given) == len(pairs) else [None] * len(pairs)
        for (first, second), answer in zip(pairs, given, strict=True):
            if loops := first.loops or second.loops:
                pair = accesses.judged(first, second, answer, excuse)
                source, sink = (self._line(routine, site.line) for site in (first, second))
                found[loops[0].header].append(replace(pair, source_line=source, sink_line=sink))
        return found

    def _swaps(
        self,
        subjects: list[Subject],
        run: Rewritten | Crash | str,
        changed: Order,
        analyses: bool = True,
    ) -> list[_Swap]:
        """Without `analyses`, only runs can decide."""
        if not (isinstance(run, Rewritten) and subjects):
            verdict: SwapVerdict = "crash" if isinstance(run, Crash) else "unknown"
            return [(range(len(subject.loops)), verdict, str(run)) for subject in subjects]
        routine = subjects[0].accesses.routine
        orders = {s.loops[0]: run.order(routine, s.loops) for s in subjects}
        legal: dict[NaturalLoop, bool | None] = {}
        proposed: dict[NaturalLoop, list[Inputs]] = {loop: [] for loop in changed}
        for subject in subjects if analyses else ():
            if order := orders[loop := subject.loops[0]]:
                legal[loop] = order == subject.loops or subject.is_legal(order)
                if not legal[loop]:
                    proposed[loop] = subject.witnesses(order)
        shown = evidence(run, routine, proposed) if proposed else {}
        found: list[_Swap] = []
        for subject in subjects:
            order, own = orders[loop := subject.loops[0]], shown.get(loop, Evidence("agree"))
            places = list(map(subject.loops.index, order or subject.loops))
            if own.outcome != "agree":
                found.append((places, "wrong" if own.outcome == "differ" else "unknown", own.note))
            elif order is None:
                found.append((places, "unknown", "its loops cannot be found afterwards"))
            elif not subject.loops[1:]:
                found.append((places, "none", ""))
            elif not legal.get(loop):
                why = "it is not proved legal, and no run differs" if analyses else _LOST
                found.append((places, "unknown", why))
            elif why := subject.skewed(order):
                found.append((places, "unknown", f"{why} and on the input, but no run differs"))
            else:
                found.append((places, *self._merit(subject, order, run)))
        return found

    def _merit(self, subject: Subject, order: Order, run: Rewritten) -> tuple[SwapVerdict, str]:
        if not self._ranking:
            return "right", ""
        nest = subject.nests[0]
        renew()
        with suppress(Refused):
            why = run.remarks(subject.accesses.routine, subject.loops[0])
            return subject.by_merit(order, self._ranking(nest), why)
        return "unknown", nest.reason or "its orders cannot be ranked"
