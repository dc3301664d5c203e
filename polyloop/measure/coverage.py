"""Build two versions with probes, and keep count of the branches that have run."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from polyloop.languages.known import builder_of
from polyloop.languages.probes import Probed, Rewrite
from polyloop.languages.signature import Signature
from polyloop.measure.build import (
    EXACT,
    SANITIZERS,
    BuildError,
    Executable,
    build,
    complaint,
    expanded,
)
from polyloop.measure.signature import find_function, reached
from polyloop.measure.verdict import Branch
from polyloop.tree.program import Program


@dataclass
class Coverage:
    """`seen` has a row for each probe of the first version, then of the second."""

    first: Probed
    second: Probed
    seen: NDArray[np.bool_] = field(init=False)

    def __post_init__(self) -> None:
        self.seen = np.zeros((len(self.first.probes) + len(self.second.probes), 2), np.bool_)

    def record(self, readings: NDArray[np.void]) -> bool:
        """Whether the run took a branch that none had taken."""
        is_novel = bool((readings["outcomes"] & ~self.seen).any())
        self.seen |= readings["outcomes"]
        return is_novel

    def constants(self, signature: Signature) -> tuple[list[int | float], list[int | float]]:
        """The numbers that only one version has, and those that both have."""
        names = [signature.name, *sorted(signature.callees)]
        old, new = (
            dict.fromkeys(number for name in names for number in probed.constants.get(name, ()))
            for probed in (self.first, self.second)
        )
        own = [number for number in new | old if (number in old) != (number in new)]
        return own, [number for number in old if number in new]

    @property
    def branches(self) -> int:
        return 2 * sum(probe.new and bool(probe.text) for probe in self.second.probes)

    def unreached(self) -> tuple[Branch, ...]:
        seen = self.seen[len(self.first.probes) :]
        return tuple(
            Branch(probe.function, probe.line, probe.text, outcome, bool(outcomes.any()))
            for probe, outcomes in zip(self.second.probes, seen, strict=True)
            if probe.new and probe.text
            for outcome in (True, False)
            if not outcomes[int(outcome)]
        )

    def idle_rewrite(self, signature: Signature | None = None) -> Rewrite | None:
        """The first rewritten loops that have not run, of all functions or of this one."""
        seen = self.seen[len(self.first.probes) :]
        for rewrite in self.second.rewrites:
            if signature and rewrite.function not in (signature.name, *signature.callees):
                continue
            if not any(seen[probe, int(outcome)] for probe, outcome in rewrite.edges):
                return rewrite
        return None


def build_both(
    first: Program, second: Program, signatures: Sequence[Signature], compiler: str, folder: Path
) -> tuple[Executable, Executable, Coverage, list[str]]:
    """Both versions under sanitizers and with probes, and notes on what had to be left out."""
    sanitized = not complaint(compiler, SANITIZERS)
    notes = [] if sanitized else [f"{compiler} has no sanitizers, so faults may have gone unseen"]
    flags = (*EXACT, *(SANITIZERS if sanitized else ()))
    flags += tuple(builder_of(first).checking_flags)
    functions = {name for s in signatures for name in (s.name, *s.callees)}
    functions |= {
        f.name for s in signatures for f in reached(second, find_function(second, s.name))
    }

    def built(
        program: Program, known: Collection[Hashable], name: str
    ) -> tuple[Executable, Probed]:
        target, builder = folder / name, builder_of(program)
        try:
            preprocess = partial(expanded, program, compiler, flags, target)
            probed = builder.probed(program, functions, known, preprocess, target)
            own = *flags, *builder.probing_flags
            return build(program, signatures, compiler, own, target, probed), probed
        # Code whose form the probes cannot follow is still compared, or refused in its own words.
        except (BuildError, LookupError, RecursionError, ValueError):
            plain = build(program, signatures, compiler, flags, target)
            notes.append(f"{program.path} does not build with probes, so its branches are unknown")
            return plain, Probed()

    original, old = built(first, (), "first")
    candidate, new = built(second, old.pieces, "second")
    return original, candidate, Coverage(old, new), notes
