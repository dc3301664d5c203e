"""Take two builds of one function through its inputs, and reach a verdict."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, zip_longest
from typing import TypeVar

import numpy as np

from polyloop.languages.probes import SHORT_MAX
from polyloop.languages.signature import Signature
from polyloop.measure.chance import cause
from polyloop.measure.coverage import Coverage
from polyloop.measure.image import MAX_BYTES, Image, Trial, make_image, size_parameters
from polyloop.measure.layout import BadExtent, InputTooLarge, NoSuchInput, parts
from polyloop.measure.outputs import difference, foreign_pointer, tolerance_for, written
from polyloop.measure.overlaps import (
    basic_overlaps,
    far_overlaps,
    further_overlaps,
    stride_overlaps,
)
from polyloop.measure.process import UNLIMITED, Run, Runner, run_growing
from polyloop.measure.steering import Readings, Steering
from polyloop.measure.trials import (
    LARGE,
    LONG,
    clamped,
    degenerate_trials,
    gentler_trials,
    given_trial,
    large_size,
    ordinary_trials,
    sized_trial,
)
from polyloop.measure.values import Recipe
from polyloop.measure.ventures import (
    STEPS,
    Venture,
    costly_ventures,
    data_ventures,
    empty_ventures,
    limit_ventures,
    long_ventures,
    pairs_of_sizes,
    range_ventures,
    size_ventures,
)
from polyloop.measure.verdict import Verdict
from polyloop.tree.types import Pointer

_T = TypeVar("_T")
_CLOCKS = frozenset({"clock", "clock_gettime", "gettimeofday", "omp_get_wtime", "time"})
_OWN_FAULTS = {
    "varies": "varies from run to run",
    "overlap": "may race",
    "versions": "uses memory that was never set",
}
VENTURE_BYTES = 1 << 24
MIN_VENTURES = 6  # Of each kind, unless they cost several times its effort.


@dataclass(frozen=True)
class Terms:
    """The original gets `timeout` seconds for an input, and `first_timeout` for the very first:
    loops with constant bounds cannot be made shorter.

    Each kind of venture gets `effort`, and those past wide tiles share `iterations`.
    """

    sizes: Mapping[str, int]
    no_alias: bool
    reassociate: bool
    timeout: float
    first_timeout: float
    effort: int
    iterations: int


class _Differs(Exception):
    """Ends the search, once there is a witness."""


@dataclass
class Comparison:
    """The comparison of one function, as it goes from input to input.

    `is_settled` tells whether a run of the original is independent of memory that was never set.
    """

    original: Runner
    candidate: Runner
    signature: Signature
    coverage: Coverage
    terms: Terms
    is_settled: Callable[[Image, Run, float], bool]
    report: Callable[[str], None]
    witness: tuple[Trial, str] | None = None  # The input on which they differ, and how.
    compared: list[Trial] = field(default_factory=list)
    discarded: list[str] = field(default_factory=list)
    tried: dict[str, Readings | None] = field(default_factory=dict)
    novel: list[Trial] = field(default_factory=list)  # Each was the first to take some branch.
    written: set[str] = field(default_factory=set)
    telling: Image | None = None  # The first input on which the original did something.
    least_steps: int = 0  # What that input took.
    witness_steps: int = 0
    too_large: set[str] = field(default_factory=set)
    foreign: str | None = None
    unclear: str | None = None  # A difference that was too rare to blame on either version.
    tolerance: float = 0
    most_bytes: int = 1 << 20
    runaways: int = 0
    slow: float = 0  # The seconds that the smallest input takes, if too many to try all inputs.
    ceiling: int = LONG  # On sizes; it falls once the original proves slow.

    def verdict(self) -> Verdict:
        with suppress(_Differs):
            self._search()
        if self.witness:
            message = "{} with {}: {}".format(self.signature.name, *self.witness)
            return Verdict("different", message, (), len(self.compared), len(self.discarded))
        return self._summary()

    def tries(self, trials: Iterable[Trial], steps: int = STEPS, limit: int = 0) -> bool:
        """Whether one of these inputs, which may take `limit` bytes, is a witness."""
        with suppress(_Differs):
            for trial in trials:
                self._venture(trial, steps, limit)
        return self.witness is not None

    def is_too_large(self, trial: Trial) -> bool:
        return repr(trial) in self.too_large

    def seems_to_differ(self, trial: Trial, steps: int) -> bool:
        """By one run of each version, which waits only briefly for the second to end."""
        timeout, limit = self.terms.timeout, max(VENTURE_BYTES, 2 * self.most_bytes)
        with suppress(NoSuchInput):
            image, run = run_growing(
                self.original, self.signature, trial, timeout, None, limit, steps
            )
            if run.status == "finished":
                other = self.candidate.run(image, timeout, 100 * run.steps + STEPS)
                return bool(difference(image, run, other, self.tolerance))
        return False

    @cached_property
    def _steering(self) -> Steering:
        return Steering(self.signature, self.coverage, not self.terms.reassociate)

    @property
    def effort(self) -> int:
        return self.original.effort + self.candidate.effort

    def _search(self) -> None:
        signature, terms = self.signature, self.terms
        if signature.name == "main":
            self._first_defined([Trial({}, initial=True)])
            return
        for trial in ordinary_trials(signature):
            # Cancellation would magnify the rounding errors of a reordered sum without bound.
            if terms.reassociate and trial.recipe == "signed":
                continue
            affordable = clamped(trial, self.ceiling)
            choices = [affordable, *gentler_trials(signature, affordable)]
            self._first_defined(choices, MAX_BYTES // 2)
            if self.slow or (self.runaways >= 3 and not self.compared):
                break
        # A loop that runs away at size 0 must not be fed ever more memory.
        for trial in degenerate_trials(signature) if not self.slow else ():
            self._first_defined([trial], 2 * self.most_bytes)
        if terms.sizes.keys() & size_parameters(signature).keys():
            self.runaways = 0
            self._first_defined([given_trial(signature, terms.sizes)])
        if self._may_overlap and (image := self._sample()):
            for trial in basic_overlaps(image, self._changed(image))[: 2 if self.slow else None]:
                self._first_defined([trial], min(8 * self.most_bytes, MAX_BYTES))
        if terms.effort and not self.slow:
            self._explore()

    @property
    def _may_overlap(self) -> bool:
        return not (self.terms.no_alias or self.signature.promises)

    def _changed(self, image: Image) -> set[str]:
        # Separate arrays may have done nothing, as when two pointers delimit one range.
        return self.written if self.telling else {region.path for region in image.regions}

    def _sample(self, size: int = 0, recipe: Recipe = "positive") -> Image | None:
        """An input to vary: of about this size if the original has coped with such, else small."""
        with suppress(NoSuchInput):
            if size and self.telling:
                size = min(size, large_size(self.signature), self.ceiling)
                values = [max(size - k % 3, 2) for k in range(len(size_parameters(self.signature)))]
                trial = sized_trial(self.signature, values, recipe)
                trial = replace(self.telling.trial, sizes=trial.sizes, recipe=recipe)
                if self._venture(trial) is not None:
                    return make_image(self.signature, trial, {})
            first = next(ordinary_trials(self.signature))
            return self.telling or make_image(self.signature, first, {})
        return None

    def _explore(self) -> None:
        """The inputs that the two versions themselves suggest."""
        signature, exact = self.signature, not self.terms.reassociate
        own, shared = self.coverage.constants(signature)
        constants = own + shared
        integers = [c for c in constants if isinstance(c, int)]
        if (self.discarded or not self.telling) and (image := self._sample()):
            self._spend(range_ventures(image, constants if exact else ()))
        self._spend(size_ventures(signature, integers))
        if image := self._sample(19):
            self._spend(data_ventures(image, constants, exact))
        if self._may_overlap:
            self._spend(self._overlaps(integers))
            if image := self._sample(19):
                self._spend(stride_overlaps(image, self._changed(image)), self.terms.effort // 2)
            # At the largest sizes, lengths in bytes need more than 16 bits.
            for size in (19, LARGE):
                if image := self._sample(size, "small"):
                    self._spend(far_overlaps(image, self._changed(image)), self.terms.effort // 2)
        self._spend(limit_ventures(signature))
        self._spend(empty_ventures(signature), self.terms.effort // 2)
        self._spend(long_ventures(signature), 2 * self.terms.effort)
        if SHORT_MAX in own:
            self._spend(self._past_sixteen_bits(), 16 * self.terms.effort)
        end = self.effort + 2 * self.terms.effort
        self._steering.steer(self._venture, lambda: self.effort < end)
        other_data = (data_ventures(image, (), exact, skews=()) for image in self._novel())
        self._spend(_in_turn(other_data), self.terms.effort // 2)
        if self._may_overlap:
            apart = (image for image in self._novel() if not image.trial.overlap)
            self._spend(_in_turn(basic_overlaps(image, self._changed(image)) for image in apart))
        edges = [c for c in own if isinstance(c, int)]
        self._spend(costly_ventures(signature, edges, self.compared, self.terms.iterations))

    def _overlaps(self, constants: Sequence[int]) -> Iterator[Trial]:
        """Small shifts, and in turn with them, the basic ones at sizes that tiles reorder."""
        small, large = self._sample(19), self._sample(70, "small")
        if small and large:
            further = further_overlaps(small, self._changed(small), constants)
            yield from _in_turn([further, basic_overlaps(large, self._changed(large))])

    def _past_sixteen_bits(self) -> Iterator[Venture | Trial]:
        """Where only one version has such a type: long loops, and overlaps of large arrays."""
        for second in (17, 67):
            for trial in pairs_of_sizes(self.signature, SHORT_MAX + 12, second, 1):
                yield Venture([trial], 4 * STEPS)
        if self._may_overlap:
            images = self._images(pairs_of_sizes(self.signature, LARGE, LARGE, 5))
            yield from _in_turn(far_overlaps(image, self._changed(image)) for image in images)

    def _images(self, trials: Iterable[Trial]) -> Iterator[Image]:
        for trial in trials:
            with suppress(NoSuchInput):
                yield make_image(self.signature, trial, {}, VENTURE_BYTES)

    def _novel(self) -> Iterator[Image]:
        """The inputs that were the first to take a branch, the latest first."""
        return self._images([trial for trial in self.novel[1:] if not trial.sprinkle][:-5:-1])

    def _spend(self, ventures: Iterable[Venture | Trial], effort: int | None = None) -> None:
        start, effort = self.effort, effort or self.terms.effort
        for count, given in enumerate(ventures):
            if self.effort - start > effort * (1 if count >= MIN_VENTURES else 4):
                return
            venture = Venture([given]) if isinstance(given, Trial) else given
            for trial in venture.choices:
                # Values that suit only some of the variables go into each of those.
                is_partial = trial.sprinkle and trial.sprinkle.target
                if self._venture(trial, venture.steps) is not None and not is_partial:
                    break

    def _venture(self, trial: Trial, steps: int = STEPS, limit: int = 0) -> Readings | None:
        """Compare on an input that may well be undefined or too large, which needs no note."""
        if repr(trial) not in self.tried:
            self._begin(trial)
            limit = limit or VENTURE_BYTES * min(steps, 4 * STEPS) // STEPS
            limit = max(limit, 1 << 20, (2 if steps >= STEPS else 0) * self.most_bytes)
            limit = max(limit, 2 * self.telling.cost if self.telling else 0)
            steps = max(steps, 4 * self.least_steps)
            # Without probes, only the clock can stop a run.
            timeout = self.terms.timeout / (1 if self.original.executable.probes else 20)
            try:
                image, run = run_growing(
                    self.original, self.signature, trial, timeout, None, limit, steps
                )
            except NoSuchInput as error:
                self.too_large |= {repr(trial)} if isinstance(error, InputTooLarge) else set()
                return None
            if run.status == "finished":
                self._compare(image, run)
            elif run.exhausted or run.status == "timeout":
                self.too_large.add(repr(trial))
        return self.tried[repr(trial)]

    def _first_defined(self, trials: Sequence[Trial], limit: int = MAX_BYTES) -> None:
        terms = self.terms
        for trial in trials:
            if trial in self.compared:
                return
            self._begin(trial)
            # An original that runs away once, say on a step of 0, is likely to do so again.
            share = 2 ** min(self.runaways, 4)
            room = max(limit // share, min(limit, 4 * self.most_bytes))
            reach = self.telling.reach if self.telling and trial.overlap else None
            is_first = not (self.compared or self.runaways)
            timeout = terms.first_timeout if is_first or self.slow else terms.timeout / share
            try:
                image, run = run_growing(self.original, self.signature, trial, timeout, reach, room)
            except NoSuchInput as error:
                self.runaways += isinstance(error, InputTooLarge)
                # No caller could give an array a negative extent either.
                if not isinstance(error, BadExtent) or min(trial.sizes.values(), default=2) > 1:
                    self.discarded.append(f"with {trial}, {error}")
                continue
            largest = max(trial.sizes.values(), default=0)
            if run.status == "timeout" or run.seconds > terms.timeout / 10:
                self.ceiling = min(self.ceiling, largest // 2 if run.problem else largest)
            if run.status == "finished":
                if is_first and run.seconds > terms.timeout / 5:
                    self.slow = run.seconds
                self.most_bytes = max(self.most_bytes, image.cost)
                self._compare(image, run)
                return
            self.runaways += run.status == "timeout"
            self.discarded.append(f"with {trial} it {run.problem}")

    def _begin(self, trial: Trial) -> None:
        self.tried[repr(trial)] = None
        self.report(f"{self.signature.name} agrees on {_inputs(len(self.compared))}; now {trial}")

    def _compare(self, image: Image, run: Run) -> None:
        """Run the second version on an input that the first has finished."""
        trial = image.trial
        self.tolerance = tolerance_for(image) if self.terms.reassociate else 0
        patience = max(self.terms.timeout, 30 * run.seconds)
        # A right version may count through a huge range that the original skips, in empty loops.
        skips = max(map(abs, trial.sizes.values()), default=0) > max(LONG, run.steps)
        steps = 100 * run.steps + STEPS // 10 if skips else UNLIMITED
        other = self.candidate.run(image, patience, steps)
        if other.exhausted or (skips and other.status == "timeout"):
            return
        if self.signature.callees & _CLOCKS:
            other = replace(other, printed=run.printed)
        if found := difference(image, run, other, self.tolerance):
            builds = self.original.executable, self.candidate.executable
            why = cause(*builds, image, run, self.tolerance, patience)
            if why == "versions" and self.is_settled(image, run, patience):
                self.witness, self.witness_steps = (trial, found), run.steps
                self.most_bytes = max(self.most_bytes, image.cost)
                raise _Differs
            if why == "unclear":
                self.unclear = self.unclear or f"{trial}: {found}"
            else:
                self.discarded.append(f"with {trial} it {_OWN_FAULTS[why]}")
            return
        self.compared.append(trial)
        readings = np.concatenate([run.readings, other.readings], dtype=run.readings.dtype)
        self.tried[repr(trial)] = readings
        self._steering.record(trial, readings)
        if self.coverage.record(readings):
            self.novel.append(trial)
        self.foreign = self.foreign or foreign_pointer(image, run)
        changes = written(image, run)
        self.written |= changes
        is_telling = (changes or run.printed) and max(trial.sizes.values(), default=2) > 1
        if is_telling and not self.telling:
            self.telling, self.least_steps = image, run.steps

    def _summary(self) -> Verdict:
        name, counts = self.signature.name, (len(self.compared), len(self.discarded))
        if self.unclear:
            message = f"{name} differed too rarely to tell which version races, with {self.unclear}"
            return Verdict("inconclusive", message, (), *counts, suspicious=True)
        if not self.compared:
            message = f"the first version of {name} ran on no input: {self.discarded[0]}"
            return Verdict("inconclusive", message, (), *counts)
        notes = []
        if self.discarded:
            notes.append(
                f"{name}: discarded {_inputs(len(self.discarded))} on which the first version "
                f"itself fails; {self.discarded[0]}"
            )
        if self.slow and name != "main":
            notes.append(f"{name}: few inputs were tried, since each takes {self.slow:.2g} s")
        if self.signature.promises and not self.terms.no_alias and name != "main":
            notes.append(f"{name}: no overlapping arguments, since it uses restrict pointers")
        if self.signature.callees & _CLOCKS:
            notes.append(f"{name}: what it prints is not compared, since it reads a clock")
        notes += [
            f"{name}: what the constant {symbol.name} points to is not compared"
            for symbol in self.signature.constants
            if any(isinstance(part, Pointer) for part in parts(symbol.type))
        ]
        if self.foreign:
            message = f"{name} leaves {self.foreign} pointing to memory that cannot be compared"
            return Verdict("inconclusive", message, tuple(notes), *counts)
        if not self.telling:
            message = f"{name} computed nothing finite on {_inputs(len(self.compared))} that it ran"
            return Verdict("inconclusive", f"{message}; give sizes", tuple(notes), *counts)
        agreement = f"agrees within {self.tolerance:.1g}" if self.tolerance else "is bit-identical"
        message = f"{name} {agreement} on {_inputs(len(self.compared))}"
        if values := [value for trial in self.compared for value in trial.sizes.values()]:
            message += f", sizes {min(values)} to {max(values)}"
        if overlapping := sum(trial.overlap is not None for trial in self.compared):
            message += f", {overlapping} with overlapping arguments"
        return Verdict("same", message, tuple(notes), *counts)


def _in_turn(streams: Iterable[Iterable[_T]]) -> Iterator[_T]:
    return filter(None, chain.from_iterable(zip_longest(*streams)))


def _inputs(count: int) -> str:
    return f"{count} input{'s' * (count != 1)}"
