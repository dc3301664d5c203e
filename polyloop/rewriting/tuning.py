"""Searching by measured time."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from math import inf

from polyloop.cost.setting import Setting
from polyloop.equivalence.checking import Checked
from polyloop.errors import Differs, Refused
from polyloop.languages.known import language_of, reread
from polyloop.measure.build import BuildError, Executable
from polyloop.measure.timing import Bench, Unfit, noise_between, typical_time
from polyloop.nest import model
from polyloop.rewriting.location import lowered
from polyloop.rewriting.placed import Faces, Placed
from polyloop.search.scorer import Scorer, Spent
from polyloop.search.strategy import search
from polyloop.tree.program import Program

# Of the time limit, the share for searching. The rest is for the final race and for verifying.
_SEARCHING = 0.75
# A version that one sample shows this much slower than the best gets no more.
_HOPELESS = 1.3
# Nor is one built whose cost is this many times the lowest that was measured.
_IMPLAUSIBLE = 5.0
_FINALISTS = 3
_LEAST_ROUNDS, _MOST_ROUNDS = 5, 25
# The least gain that is believed, however quiet the machine.
_MARGIN = 1.03


@dataclass(eq=False)
class Version:
    """The function with each of its nests in some form. `seconds` is its latest time."""

    nests: tuple[Placed, ...]
    code: bytes
    executable: Executable
    seconds: float = inf


@dataclass
class Tuning:
    """One run of `tune`. `verify` compares the source with other code.

    By `noise`, one version differed from itself in the final rounds.
    """

    program: Program
    sources: Sequence[Placed]
    rig: Bench
    setting: Setting
    faces: Faces
    deadline: float
    report: Callable[[str], None]
    verify: Callable[[bytes], Checked]
    checked: Checked | None = None
    noise: float = 1
    is_interrupted: bool = False
    versions: dict[bytes, Version] = field(default_factory=dict)

    def run(self, plain: Sequence[Placed]) -> tuple[Version, Version, Version]:
        """The source, `plain` opt's version and the winner. An interrupt ends only the search."""
        source = Version(tuple(self.sources), self.program.source, self.rig.source)
        self.versions[source.code] = source
        source.seconds = typical_time(self.rig.race([source.executable], 2)[0])
        usual = self._version(plain) or source
        try:
            self._search()
        except KeyboardInterrupt:
            self.is_interrupted, self.deadline = True, time.monotonic()
        return source, usual, self._final(source, usual)

    @property
    def _best(self) -> Version:
        return min(self.versions.values(), key=lambda version: version.seconds)

    def _search(self) -> None:
        """Nest by nest, each for a share of the time that matches its predicted cost."""
        guide = replace(self.setting, sizes={**self.rig.sizes, **self.setting.sizes})
        estimate = Scorer(guide, 0).estimate
        costs = {at: abs(estimate(n.model)) for at, n in enumerate(self.sources) if n.inner}
        costs = {at: cost for at, cost in costs.items() if 0 < cost < inf} or dict.fromkeys(
            costs, 1
        )
        end = time.monotonic() + _SEARCHING * (self.deadline - time.monotonic())
        for at in sorted(costs, key=costs.__getitem__):
            share = costs[at] / sum(costs.values())
            del costs[at]
            nest, until = self.sources[at], time.monotonic() + share * (end - time.monotonic())
            if share > 0.02 and until > time.monotonic():
                own = replace(guide, face=self.faces(nest))
                judge = partial(self._judge, at, self._best, until, estimate, [])
                left = own.limits.evaluations
                search(nest.model, Scorer(own, 1_000_000 if left is None else left, judge))

    def _judge(
        self,
        at: int,
        others: Version,
        until: float,
        estimate: Callable[[model.Nest], float],
        costs: list[float],
        inner: model.Nest,
    ) -> float:
        if costs and time.monotonic() > until:
            raise Spent
        cost = estimate(inner)
        if cost > _IMPLAUSIBLE * min(costs, default=inf) > 0:
            return inf
        costs.append(cost)
        nests = *others.nests[:at], replace(self.sources[at], inner=inner), *others.nests[at + 1 :]
        version = self._version(nests)
        return version.seconds if version else inf

    def _version(self, nests: Sequence[Placed]) -> Version | None:
        """Built and timed, or None if that fails."""
        with suppress(Refused, BuildError, Unfit):
            blocks = {n.source.region: lowered(n.model) for n in nests if n.changed}
            code = language_of(self.program).spliced(self.program, blocks)
            if code not in self.versions:
                executable, best = self.rig.built(reread(self.program, code)), self._best.seconds
                patience = 2 + 10 * self.versions[self.program.source].seconds
                [samples] = self.rig.race([executable], 1, patience)
                if samples[0] < _HOPELESS * best:
                    samples += self.rig.race([executable], 2, patience)[0]
                self.versions[code] = Version(tuple(nests), code, executable, typical_time(samples))
                gain = self.versions[self.program.source].seconds / self._best.seconds
                self.report(f"{len(self.versions) - 1} versions timed; the best is {gain:.2f}x")
            return self.versions[code]
        return None

    def _final(self, source: Version, usual: Version) -> Version:
        """The fastest of many noisy timings is too good, so the finalists are timed afresh."""
        self.report("timing the finalists")
        fastest = sorted(self.versions.values(), key=lambda version: version.seconds)[:_FINALISTS]
        field_ = list(dict.fromkeys([source, usual, *fastest]))
        executables = [*(version.executable for version in field_), usual.executable]
        samples: list[list[float]] = [[] for _ in executables]
        end = time.monotonic() + 0.5 * (self.deadline - time.monotonic())
        while len(samples[0]) < (_MOST_ROUNDS if time.monotonic() < end else _LEAST_ROUNDS):
            for own, more in zip(
                samples, self.rig.race(executables, 1, seed=len(samples[0])), strict=True
            ):
                own += more
        for version, own in zip(field_, samples, strict=False):
            version.seconds = typical_time(own)
        self.noise = noise_between(samples[field_.index(usual)], samples[-1])
        # Plain opt stands unless another version beats it beyond the noise.
        bar = usual.seconds / max(self.noise, _MARGIN)
        winner = min((v for v in field_ if v.seconds < bar), key=lambda v: v.seconds, default=usual)
        self.report("verifying the winner")
        self.checked = verdict = None if winner is source else self.verify(winner.code)
        if verdict is not None and not verdict:
            recipes = ", ".join(nest.recipe for nest in winner.nests if nest.changed)
            raise Differs(
                f"{self.program.path}: {recipes} is fastest, but its verdict is {verdict}"
            )
        return winner
