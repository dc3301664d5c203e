"""Take two builds of one function through its inputs, and reach a verdict."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from polyloop.measure.build import Executable
from polyloop.measure.image import MAX_BYTES, Image, Trial, make_image, size_parameters
from polyloop.measure.layout import BadExtent, NoSuchInput, TooLarge, parts
from polyloop.measure.outputs import difference, foreign_pointer, tolerance_for, written
from polyloop.measure.process import Run, run_growing, run_image
from polyloop.measure.signature import Signature
from polyloop.measure.trials import (
    LONG,
    clamped,
    degenerate_trials,
    gentler_trials,
    given_trial,
    ordinary_trials,
    overlapping_trials,
)
from polyloop.tree.types import Pointer

_CLOCKS = frozenset({"clock", "clock_gettime", "gettimeofday", "omp_get_wtime", "time"})


@dataclass(frozen=True)
class Verdict:
    """True only if the versions are the `same`. `notes` say what was not tried, and why."""

    outcome: Literal["same", "different", "inconclusive"]
    message: str
    notes: tuple[str, ...] = ()
    compared: int = 0
    discarded: int = 0

    def __bool__(self) -> bool:
        return self.outcome == "same"

    def __str__(self) -> str:
        return "\n  note: ".join([f"{self.outcome}: {self.message}", *self.notes])


@dataclass
class Comparison:
    """The comparison of one function, as it goes from input to input.

    The original gets `timeout` seconds for an input, and `first_timeout` for the very first:
    loops with constant bounds cannot be made shorter.
    """

    original: Executable
    candidate: Executable
    signature: Signature
    reassociate: bool
    timeout: float
    first_timeout: float
    compared: list[Trial] = field(default_factory=list)
    discarded: list[str] = field(default_factory=list)
    written: set[str] = field(default_factory=set)
    telling: Image | None = None  # The first input on which the original did something.
    foreign: str | None = None
    tolerance: float = 0
    most_bytes: int = 1 << 20
    runaways: int = 0
    slow: float = 0  # The seconds that the smallest input takes, if too many to try all inputs.
    ceiling: int = LONG  # On sizes; it falls once the original proves slow.

    def verdict(self, sizes: Mapping[str, int], no_alias: bool) -> Verdict:
        name = self.signature.name
        for image, run in self._inputs(sizes, no_alias):
            self.tolerance = tolerance_for(image) if self.reassociate else 0
            patience = max(self.timeout, 30 * run.seconds)
            other = run_image(self.candidate, image, patience)
            if self.signature.callees & _CLOCKS:
                other = replace(other, printed=run.printed)
            if (found := difference(image, run, other, self.tolerance)) is None:
                self._record(image, run)
            elif difference(image, run, run_image(self.original, image, patience), self.tolerance):
                self.discarded.append(f"with {image.trial} it varies from run to run")
            else:
                message = f"{name} with {image.trial}: {found}"
                return Verdict("different", message, (), len(self.compared), len(self.discarded))
        return self._summary(no_alias)

    def _inputs(self, sizes: Mapping[str, int], no_alias: bool) -> Iterator[tuple[Image, Run]]:
        """Each input on which the original is defined, with its run."""
        signature = self.signature
        if signature.name == "main":
            yield from self._first_defined([Trial({}, initial=True)])
            return
        for trial in ordinary_trials(signature):
            # Cancellation would magnify the rounding errors of a reordered sum without bound.
            if self.reassociate and trial.recipe == "signed":
                continue
            affordable = clamped(trial, self.ceiling)
            choices = [affordable, *gentler_trials(signature, affordable)]
            yield from self._first_defined(choices, MAX_BYTES // 2)
            if self.slow or (self.runaways >= 3 and not self.compared):
                break
        # A loop that runs away at size 0 must not be fed ever more memory.
        for trial in degenerate_trials(signature) if not self.slow else ():
            yield from self._first_defined([trial], 2 * self.most_bytes)
        if sizes.keys() & size_parameters(signature).keys():
            self.runaways = 0
            yield from self._first_defined([given_trial(signature, sizes)])
        if not no_alias and not signature.promises:
            for trial in self._overlapping()[: 2 if self.slow else None]:
                yield from self._first_defined([trial], min(8 * self.most_bytes, MAX_BYTES))

    def _overlapping(self) -> list[Trial]:
        if self.telling:
            return overlapping_trials(self.telling, self.written)
        # Separate arrays did nothing, as when two pointers delimit one range.
        try:
            image = make_image(self.signature, next(ordinary_trials(self.signature)), {})
        except NoSuchInput:
            return []
        return overlapping_trials(image, {region.path for region in image.regions})

    def _first_defined(
        self, trials: Sequence[Trial], limit: int = MAX_BYTES
    ) -> Iterator[tuple[Image, Run]]:
        for trial in trials:
            if trial in self.compared:
                return
            # An original that runs away once, say on a step of 0, is likely to do so again.
            share = 2 ** min(self.runaways, 4)
            room = max(limit // share, min(limit, 4 * self.most_bytes))
            reach = self.telling.reach if self.telling and trial.overlap else None
            is_first = not (self.compared or self.runaways)
            timeout = self.first_timeout if is_first or self.slow else self.timeout / share
            try:
                image, run = run_growing(self.original, self.signature, trial, timeout, reach, room)
            except NoSuchInput as error:
                self.runaways += isinstance(error, TooLarge)
                # No caller could give an array a negative extent either.
                if not isinstance(error, BadExtent) or min(trial.sizes.values(), default=2) > 1:
                    self.discarded.append(f"with {trial}, {error}")
                continue
            largest = max(trial.sizes.values(), default=0)
            if run.status == "timeout" or run.seconds > self.timeout / 10:
                self.ceiling = min(self.ceiling, largest // 2 if run.problem else largest)
            if run.status == "finished":
                if is_first and run.seconds > self.timeout / 5:
                    self.slow = run.seconds
                yield image, run
                return
            self.runaways += run.status == "timeout"
            self.discarded.append(f"with {trial} it {run.problem}")

    def _record(self, image: Image, run: Run) -> None:
        self.compared.append(image.trial)
        self.most_bytes = max(self.most_bytes, image.cost)
        self.foreign = self.foreign or foreign_pointer(image, run)
        changes = written(image, run)
        self.written |= changes
        if (changes or run.printed) and max(image.trial.sizes.values(), default=2) > 1:
            self.telling = self.telling or image

    def _summary(self, no_alias: bool) -> Verdict:
        name, counts = self.signature.name, (len(self.compared), len(self.discarded))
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
        if self.signature.promises and not no_alias and name != "main":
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


def _inputs(count: int) -> str:
    return f"{count} input{'s' * (count != 1)}"
