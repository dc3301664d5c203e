"""Trying to prove the functions of two programs equivalent. Nothing here runs code."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from math import ceil

import islpy as isl

from polyloop import limits
from polyloop.errors import Internal, PolyloopError, Unknown, contained
from polyloop.languages.llvm.text.code import Routine
from polyloop.nest.budget import OverBudget, budget
from polyloop.processes import isolated
from polyloop.proof.failure import NoProof
from polyloop.proof.invariants import Invariant
from polyloop.proof.read.metadata import CONVENTIONS
from polyloop.proof.read.prepare import prepared
from polyloop.proof.read.source import Source, source_of
from polyloop.proof.stretch import Stretch
from polyloop.proof.symbols import Symbols
from polyloop.proof.versions import Versions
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
    sys.setrecursionlimit(max(sys.getrecursionlimit(), limits.RECURSION))
    prover = _Prover((first, second), reassociate)
    with suppress(PolyloopError):
        _ = prover.sources  # Read once, for all the children.
    for name in functions:
        # Nothing but the end of its process stops a single call of isl.
        found = isolated(partial(_attempt, prover, name, no_alias), limits.PROOF_SECONDS)
        yield found or Attempt(
            name, False, f"the proof took over {limits.PROOF_SECONDS:.0f} s", "budget"
        )


def _attempt(prover: _Prover, name: str, no_alias: bool) -> Attempt:
    try:
        with contained(), budget(ceil(limits.PROOF_SECONDS / limits.SECONDS)):
            isl.DEFAULT_CONTEXT.set_max_operations(limits.PROOF_OPERATIONS)
            first, second = (source.symbol(name) for source in prover.sources)
            allowances = prover.prove((first, second), no_alias)
        return Attempt(name, True, "; ".join(sorted(allowances)))
    except NoProof as failure:
        return Attempt(name, False, str(failure), failure.cause, failure.suspects)
    except OverBudget as error:
        return Attempt(name, False, f"the proof went over {error.cause}", "budget")
    except Unknown as error:
        return Attempt(
            name, False, str(error), "internal" if isinstance(error, Internal) else "isl"
        )


class _Prover:
    def __init__(self, programs: tuple[Program, Program], reassociate: bool) -> None:
        self._programs, self._reassociate = programs, reassociate
        self._results: dict[tuple[str, str, bool], set[str] | NoProof] = {}
        self._used: set[str] = set()

    @cached_property
    def sources(self) -> tuple[Source, Source]:
        first, second = map(source_of, self._programs)
        if obstacle := first.layout.obstacle or second.layout.obstacle:
            raise NoProof("target", f"no proof is made for a target {obstacle}")
        machines = {source.module.triple.partition("-")[0] for source in (first, second)} - {""}
        orders = {source.module.data_layout.startswith("E") for source in (first, second)}
        if (
            first.layout.is_narrow != second.layout.is_narrow
            or len(machines) > 1
            or len(orders) > 1
        ):
            raise NoProof("target", "the two files are for different targets")
        if added := second.restricted - first.restricted:
            raise NoProof(
                "promise", f"`restrict` on {min(added)}, which lies in memory, is not shown true"
            )
        if changed := set(first.outer_pragmas) ^ set(second.outer_pragmas):
            raise NoProof("promise", f"only one version has `#pragma {min(changed)[0]}` there")
        return first, second

    @cached_property
    def _symbols(self) -> Symbols:
        return Symbols(self.sources, self._is_equivalent)

    def _is_equivalent(self, symbol: str) -> bool:
        """For any arguments, since nothing is promised of those that the file itself passes."""
        try:
            self._used |= self.prove((symbol, symbol), False)
        except NoProof:
            return False
        return True

    def prove(self, symbols: tuple[str, str], no_alias: bool) -> set[str]:
        """What it took for granted. A function may take itself to be equivalent where it
        recurses.
        """
        key = *symbols, no_alias
        if key not in self._results:
            before, outer, self._used = dict(self._results), self._used, set()
            self._results[key] = set()
            try:
                self._results[key] = self._proof(symbols, no_alias) | self._used
            except NoProof as failure:
                self._results = {
                    k: r for k, r in self._results.items() if k in before or isinstance(r, NoProof)
                } | {key: failure}
            except BaseException:
                self._results = before
                raise
            finally:
                self._used = outer
        if isinstance(result := self._results[key], NoProof):
            raise result
        return result

    def _proof(self, symbols: tuple[str, str], no_alias: bool) -> set[str]:
        routines = [
            source.module.defined.get(name)
            for source, name in zip(self.sources, symbols, strict=True)
        ]
        if not (routines[0] and routines[1]):
            raise NoProof("reading", f"the compiler made no code of {symbols[0]}")
        first, second = (
            [r.result, r.signature.is_variadic, *(p.type for p in r.parameters)]
            for r in routines
            if r
        )
        if first != second:
            raise NoProof("signature", f"{symbols[0]} has other parameter or result types")
        if self._symbols.is_verbatim(symbols):
            return set()
        called: list[str] = []

        def inlines(routine: Routine) -> bool:
            """A function with loops that is equivalent in the two files stays a call."""
            is_shared = all(routine.name in source.module.defined for source in self.sources)
            stays = is_shared and bool(routine.graph.loops) and self._is_equivalent(routine.name)
            called.extend([routine.name] if stays else [])
            return not stays

        try:
            return self._inlined(symbols, inlines, no_alias)
        except NoProof:
            if not called:
                raise
        return self._inlined(symbols, lambda _: True, no_alias)

    def _inlined(
        self, symbols: tuple[str, str], inlines: Callable[[Routine], bool], no_alias: bool
    ) -> set[str]:
        first, second = (
            prepared(self.sources[side], symbols[side], inlines, bool(side)) for side in (0, 1)
        )
        lacking = {
            claim
            for claim in first.claims - second.claims
            if CONVENTIONS.match(claim) and " in " not in claim
        }
        # What is said of a helper holds only as long as that does the same.
        helpers = {claim: claim.rpartition(" in ")[2] for claim in second.claims if " in " in claim}
        lacking |= {
            claim
            for claim, name in helpers.items()
            if claim in first.claims and not self._is_equivalent(name)
        }
        if added := (second.claims - first.claims) | lacking:
            raise NoProof(
                "promise", f"`{min(added)}` is not shown true of both", second.function.line
            )
        versions = Versions(
            (first.function, second.function), self._symbols, no_alias, self._reassociate
        )
        _in_step(versions)
        return versions.allowances


def _in_step(versions: Versions) -> None:
    """Prove each stretch, and again whenever less is known at its start."""
    first, second = (function.graph.entry for function in versions.functions)
    invariants, pending = {(first, second): Invariant()}, [(first, second)]
    failures: list[NoProof] = []
    while pending:
        stretch = Stretch(versions, pending.pop(0), invariants)
        try:
            stretch.prove()
        except NoProof as failure:
            # That a loop is irregular is the cause only if the two then went out of step.
            found = [*failures, *stretch.failures, failure]
            raise next(
                f for f in found if f.cause != "irregular" or found[-1].cause == "control"
            ) from None
        pending += [
            p
            for p, own in stretch.invariants.items()
            if own != invariants.get(p) and p not in pending
        ]
        invariants, failures = stretch.invariants, failures + stretch.failures
