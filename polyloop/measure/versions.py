"""Two versions of a program, built and started, ready to be compared function by function."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from polyloop.languages.signature import Signature
from polyloop.measure.build import alike_in_threads
from polyloop.measure.comparison import Comparison, Terms
from polyloop.measure.coverage import Coverage, build_both
from polyloop.measure.optimized import Optimized
from polyloop.measure.process import Runner, started
from polyloop.measure.uninitialized import Littered
from polyloop.measure.verdict import Verdict
from polyloop.tree.program import Program


@dataclass
class Versions:
    """`notes` say what the builds had to do without."""

    original: Runner
    candidate: Runner
    coverage: Coverage
    optimized: Optimized
    littered: Littered
    notes: list[str]
    report: Callable[[str], None]

    def comparison(self, signature: Signature, terms: Terms, aside: bool = False) -> Comparison:
        """One that stands `aside` does not count towards the branches that have run."""
        coverage = replace(self.coverage) if aside else self.coverage
        runners = self.original, self.candidate
        return Comparison(*runners, signature, coverage, terms, self.littered.agrees, self.report)

    def verdict(self, comparison: Comparison, optimized: bool) -> Verdict:
        """If they agree under sanitizers, the second may also run as an `optimized` build."""
        verdict = comparison.verdict()
        goes_on = verdict and optimized and not comparison.slow
        if goes_on and (found := self.optimized.fault(comparison)):
            message = f"{comparison.signature.name} with {found}"
            return replace(verdict, outcome="different", message=message, notes=())
        return verdict


@contextmanager
def both_started(
    first: Program,
    second: Program,
    signatures: Sequence[Signature],
    compiler: str,
    report: Callable[[str], None],
) -> Iterator[Versions]:
    report("building both versions")
    first, second = alike_in_threads(first, second)
    with tempfile.TemporaryDirectory(prefix="polyloop-") as name:
        folder = Path(name)
        old, new, coverage, notes = build_both(first, second, signatures, compiler, folder)
        optimized = Optimized(first, second, signatures, compiler, folder)
        littered = Littered(first, old, compiler)
        with started(old) as original, started(new) as candidate:
            yield Versions(original, candidate, coverage, optimized, littered, notes, report)
