"""Looking for a witness in each function that has no proof, by every means, the cheapest first."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property

from polyloop.equivalence.distant import DistantSearch
from polyloop.equivalence.footprints import overrun
from polyloop.equivalence.latitude import (
    leaves_values_open,
    may_round_otherwise,
    promises_independence,
    recast_variable,
    redeclared,
    runs_natively,
    unsized_pointers,
)
from polyloop.equivalence.native import NativeSearch
from polyloop.equivalence.results import Seen, Suspect
from polyloop.equivalence.stepped import SteppedSearch
from polyloop.errors import InputError, PolyloopError, contained
from polyloop.languages.llvm.text.binding import IRProgram
from polyloop.languages.llvm.text.module import Module
from polyloop.languages.signature import Signature
from polyloop.measure.build import find_compiler
from polyloop.measure.signature import edited, signature_of
from polyloop.measure.verify import brief, full_terms
from polyloop.measure.versions import Versions, both_started
from polyloop.proof.failure import NoProof
from polyloop.proof.prover import Attempt
from polyloop.proof.read.source import source_of
from polyloop.tree.program import AS_WRITTEN, Program

SUSPECTS = 6


def as_written(program: Program) -> Program:
    """A witness must hold in the user's own build, where small sizes may not reach new loops."""
    return replace(program, flags=(AS_WRITTEN, *program.flags))


@dataclass
class Search:
    first: Program
    second: Program
    no_alias: bool
    reassociate: bool
    compiler: str | None
    report: Callable[[str], None]

    def of(self, failed: Sequence[Attempt]) -> Iterator[Seen]:
        """One build serves all the functions. If it fails, each may still build alone."""
        with ExitStack() as stack:
            versions = self._started(failed, stack)
            for attempt in failed:
                with ExitStack() as own:
                    is_retried = isinstance(versions, str) and len(failed) > 1
                    built = self._started([attempt], own) if is_retried else versions
                    try:
                        with contained():
                            seen = self._seen(attempt, built, is_alone=len(failed) == 1)
                    except PolyloopError as error:
                        seen = Seen("untested", f"it cannot be run: {error}")
                yield seen

    def _started(self, failed: Sequence[Attempt], stack: ExitStack) -> Versions | str:
        """Both versions, or why they cannot run."""
        first, second = as_written(self.first), as_written(self.second)
        if not (runs_natively(first) and runs_natively(second)):
            return "it is for another target"
        try:
            signatures = [signature_of(first, attempt.function, second) for attempt in failed]
            compiler = find_compiler(self.compiler, first, second)
            return stack.enter_context(
                both_started(first, second, signatures, compiler, self.report)
            )
        except InputError as error:
            return " ".join(str(error).split())

    def _seen(self, attempt: Attempt, versions: Versions | str, is_alone: bool) -> Seen:
        name = attempt.function
        suspects = [_plain(suspect) for suspect in attempt.suspects[:SUSPECTS]]
        loose = self.reassociate or may_round_otherwise(self.first, name)
        signature = signature_of(self.first, name, self.second)
        apart = self.no_alias or promises_independence(self.first, name)
        # The IR of C does not show which of its local pointers are `restrict`.
        is_hidden = signature.promises and not isinstance(self.first, IRProgram)
        if signature.globals and (variable := self._recast(signature)):
            return Seen("untested", f"the two keep the file's own {variable} in different ways")
        if isinstance(versions, str):
            native, seen, large = None, Seen("untested", versions), suspects
        else:
            terms = full_terms(self.first, self.second, apart, loose)
            if not suspects:
                # The proof met a limit of its own, which is no sign of a fault.
                fewer = replace(terms, effort=terms.effort // 4, iterations=terms.iterations // 10)
                terms = fewer if is_alone or name in self._edited else brief(terms)
            native = NativeSearch(versions, signature, terms)
            found, large = native.among(suspects)
            seen = found or native.usual()
        if seen.outcome == "different":
            if not leaves_values_open(self.first, name):
                return seen
            native, seen = None, Seen("untested", "runs differ, but the first leaves values open")
        if stepped := self._stepped(name, apart or is_hidden, loose):
            self.report(f"interpreting {name}")
            is_cut = isinstance(versions, Versions) and versions.original.executable.missing
            if seen.outcome == "untested" or (is_cut and stepped.calls_outside):
                other = stepped.usual(suspects)
                seen = _better(seen, other)
            if seen.outcome != "different":
                short = overrun(stepped, suspects, unsized_pointers(self.first, name))
                seen = short or DistantSearch(stepped).among(large) or seen
        if native and large and seen.outcome != "different":
            seen = native.at_length(large) or seen
        if large and seen.outcome != "different":
            sizes = ", ".join(f"{key}={value}" for key, value in large[0].items())
            seen = seen._replace(note=f"{seen.note}; no run could confirm a difference at {sizes}")
        return seen

    def _recast(self, signature: Signature) -> str:
        if own := self._stepped(signature.name, self.no_alias, self.reassociate):
            return recast_variable(own.first, own.second, own.symbol)
        return "" if isinstance(self.second, IRProgram) else redeclared(signature, self.second)

    @cached_property
    def _edited(self) -> set[str]:
        return edited(self.first, self.second)

    @cached_property
    def _modules(self) -> tuple[Module, Module] | None:
        try:
            return source_of(self.first).module, source_of(self.second).module
        except NoProof:
            return None

    def _stepped(self, name: str, no_alias: bool, loose: bool) -> SteppedSearch | None:
        symbol = self.first.symbols[name] if isinstance(self.first, IRProgram) else name
        if not self._modules or any(symbol not in module.defined for module in self._modules):
            return None
        return SteppedSearch(*self._modules, symbol, no_alias, loose)


def _plain(suspect: Suspect) -> Suspect:
    return {name.lstrip("%@"): value for name, value in suspect.items()}


def _better(native: Seen, interpreted: Seen) -> Seen:
    if interpreted.outcome == native.outcome == "untested":
        return Seen("untested", f"{native.note}; {interpreted.note}")
    is_kept = native.outcome == "tested" and interpreted.outcome != "different"
    return native if is_kept else interpreted
