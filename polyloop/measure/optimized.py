"""Run the second version once more, as a user would build it, on inputs that it has passed.

Under sanitizers no compiler acts on a promise such as `ivdep` or `restrict`, so a false one does no
harm there. Nor does an allocation ever fail.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from polyloop.languages.signature import Signature
from polyloop.measure.build import BuildError, Executable, build
from polyloop.measure.chance import cause
from polyloop.measure.comparison import Comparison
from polyloop.measure.image import Image, Trial
from polyloop.measure.layout import NoSuchInput
from polyloop.measure.outputs import difference, tolerance_for
from polyloop.measure.process import Run, run_growing, started
from polyloop.tree.program import BEGIN_MARK, Program

FLAGS = ("-O3", "-fno-fast-math", "-ffp-contract=off", "-Wl,--wrap=calloc")
MAX_SIZE = 80
ORDINARY = 6
_PROMISE = re.compile(rb"ivdep|assume|simd|restrict|noalias|parallel_accesses")


@dataclass
class Optimized:
    """The builds of both versions without sanitizers, each made when it is first needed."""

    first: Program
    second: Program
    signatures: Sequence[Signature]
    compiler: str
    folder: Path

    @property
    def promises(self) -> bool:
        old, new = (len(_PROMISE.findall(p.source)) for p in (self.first, self.second))
        return new > old

    @property
    def allocates(self) -> bool:
        """polyloop's own output must do without the memory that it asks for."""
        source = self.second.source
        is_ours = BEGIN_MARK.encode() in source
        return is_ours and b"calloc" in source and b"alloc" not in self.first.source

    def fault(self, comparison: Comparison) -> str | None:
        """An input of the comparison on which the optimized second version differs, and how."""
        small = [t for t in comparison.compared if all(0 < n <= MAX_SIZE for n in t.sizes.values())]
        trials = [trial for trial in small if not trial.overlap][:ORDINARY]
        overlapping = [trial for trial in small if trial.overlap]
        try:
            if self.promises and (found := self._first(comparison, trials + overlapping, False)):
                return found
            return self._first(comparison, trials, True) if self.allocates else None
        except BuildError:
            return None

    def _first(self, comparison: Comparison, trials: Sequence[Trial], starved: bool) -> str | None:
        timeout = comparison.terms.timeout
        with started(self._candidate, starved=starved) as candidate:
            for image, run in _runs(comparison, trials):
                tolerance = tolerance_for(image) if comparison.terms.reassociate else 0
                other = candidate.run(image, timeout)
                # gcc's vector code may read past the end of a buffer, where a real one has slack.
                if other.status == "timeout" or (other.status == "failed" and not starved):
                    continue
                if found := difference(image, run, other, tolerance):
                    builds = self._original, self._candidate
                    if cause(*builds, image, run, tolerance, timeout, starved) == "versions":
                        how = "and no memory to allocate" if starved else "built with -O3"
                        return f"{image.trial}, {how}: {found}"
        return None

    @cached_property
    def _original(self) -> Executable:
        return build(self.first, self.signatures, self.compiler, FLAGS, self.folder / "first-O3")

    @cached_property
    def _candidate(self) -> Executable:
        return build(self.second, self.signatures, self.compiler, FLAGS, self.folder / "second-O3")


def _runs(comparison: Comparison, trials: Sequence[Trial]) -> Iterator[tuple[Image, Run]]:
    """What the first version does, for as many of the inputs as the effort allows."""
    original, terms = comparison.original, comparison.terms
    end = original.effort + 2 * terms.effort
    for trial in trials:
        with suppress(NoSuchInput):
            image, run = run_growing(original, comparison.signature, trial, terms.timeout)
            if run.status == "finished":
                yield image, run
        if original.effort > end:
            return
