"""The search for a witness by building both versions and running them, as `verify` does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from polyloop.equivalence.results import OTHER_SIZES, Seen, Suspect
from polyloop.languages.signature import Signature
from polyloop.measure.comparison import VENTURE_BYTES, Comparison, Terms
from polyloop.measure.image import MAX_BYTES, Trial, make_image, size_parameters
from polyloop.measure.layout import NoSuchInput
from polyloop.measure.overlaps import basic_overlaps
from polyloop.measure.shrinking import shrunk, simpler_trials
from polyloop.measure.values import Recipe, Sprinkle
from polyloop.measure.ventures import STEPS, estimated_iterations
from polyloop.measure.versions import Versions

SHRINKING_EFFORT = 1_500_000_000
"""In the nanoseconds that `Runner` estimates."""


@dataclass
class NativeSearch:
    """For one function."""

    versions: Versions
    signature: Signature
    terms: Terms

    def among(self, suspects: Sequence[Suspect]) -> tuple[Seen | None, list[Suspect]]:
        """A witness at these sizes; and those of them that are too large for a brief run."""
        comparison, large = self._aside(), []
        for suspect in suspects:
            trial, before = self._trial(suspect), len(comparison.compared)
            if comparison.tries([trial]) or (
                len(comparison.compared) > before and comparison.tries(self._variants(trial))
            ):
                return self._witness(comparison), []
            if comparison.is_too_large(trial):
                large.append(suspect)
        return None, large

    def usual(self) -> Seen:
        """Among the inputs of `verify`."""
        comparison = self.versions.comparison(self.signature, self.terms)
        verdict = self.versions.verdict(comparison, optimized=self.terms.iterations > 0)
        if comparison.witness:
            return self._witness(comparison)
        message = verdict.message.removeprefix(f"{self.signature.name} ")
        if verdict.outcome == "different":
            return Seen("different", message)
        if verdict and (idle := self.versions.coverage.idle_rewrite(self.signature)):
            return Seen("untested", f"no run reached the new loops on line {idle.line}")
        return Seen("tested", f"it {message}") if verdict else Seen("untested", verdict.message)

    def at_length(self, suspects: Sequence[Suspect]) -> Seen | None:
        """One long run, on the first suspect that can be afforded.

        No tolerance would cover the rounding errors of so long a sum in another order.
        """
        comparison, most = self._aside(), self.terms.iterations
        trials = [self._trial(suspect) for suspect in suspects if not self.terms.reassociate]
        affordable = [t for t in trials if estimated_iterations(self.signature, t) <= most]
        if comparison.tries(affordable[:1], 4 * most, MAX_BYTES // 2):
            return self._witness(comparison)
        return None

    def _aside(self) -> Comparison:
        return self.versions.comparison(self.signature, self.terms, aside=True)

    def _trial(self, suspect: Suspect) -> Trial:
        kinds = size_parameters(self.signature).items()
        return Trial({name: kind.wrap(suspect.get(name, OTHER_SIZES)) for name, kind in kinds})

    def _variants(self, trial: Trial) -> Iterator[Trial]:
        """Other data at the same sizes, and overlaps."""
        recipes: list[Recipe] = ["ties"] if self.terms.reassociate else ["signed", "ties"]
        yield from (replace(trial, recipe=recipe) for recipe in recipes)
        # A recurrence on ones neither forgets its start nor overflows.
        yield replace(trial, sprinkle=Sprinkle((1,), 1))
        if not (self.terms.no_alias or self.signature.promises):
            with suppress(NoSuchInput):
                image = make_image(self.signature, trial, {}, VENTURE_BYTES // 4)
                yield from basic_overlaps(image, {region.path for region in image.regions})[:8]

    def _witness(self, comparison: Comparison) -> Seen:
        """The smallest is confirmed as the first one was, and otherwise that one stands."""
        assert comparison.witness
        trial, how = comparison.witness
        steps, end = max(STEPS, 2 * comparison.witness_steps), comparison.effort + SHRINKING_EFFORT

        def differs(smaller: Trial) -> bool:
            return comparison.effort < end and comparison.seems_to_differ(smaller, steps)

        # The other recipes have few distinct integers at small sizes.
        varied = replace(trial, recipe="signed")
        start = varied if not self.terms.reassociate and differs(varied) else trial
        small, again = shrunk(start, simpler_trials, differs), self._aside()
        if small != start and again.tries([small], steps, MAX_BYTES // 2) and again.witness:
            trial, how = again.witness
        return Seen("different", f"with {trial}: {how}")
