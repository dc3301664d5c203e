"""Take two builds of one function through its inputs, and reach a verdict."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from polyloop.measure.build import (
    Executable,
)
from polyloop.measure.image import MAX_BYTES, Image, Trial, size_parameters
from polyloop.measure.layout import NoSuchInput, parts
from polyloop.measure.outputs import difference, foreign_pointer, tolerance_for, written
from polyloop.measure.process import Run, run_growing, run_image
from polyloop.measure.signature import (
    Signature,
)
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
    """The comparison of one function, as it goes from input to input."""

    original: Executable
    candidate: Executable
    signature: Signature
    reassociate: bool
    timeout: float
    compared: list[Trial] = field(default_factory=list)
    discarded: list[str] = field(default_factory=list)
    written: set[str] = field(default_factory=set)
    telling: Image | None = None  # The first input on which the original did something.
    foreign: str | None = None
    tolerance: float = 0
    most_bytes: int = 1 << 20
    timeouts: int = 0
    ceiling: int = LONG  # On sizes; it falls once the original proves slow.

    def verdict(self, sizes: Mapping[str, int], no_alias: bool) -> Verdict:
        name = self.signature.name
        for image, run in self._inputs(sizes, no_alias):
            self.tolerance = tolerance_for(image) if self.reassociate else 0
            patience = max(self.timeout, 30 * min(run.seconds, self.timeout))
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
            if not (self.reassociate and trial.recipe == "signed"):
                affordable = clamped(trial, self.ceiling)
                choices = [affordable, *gentler_trials(signature, affordable)]
                yield from self._first_defined(choices, MAX_BYTES // 2)
        # A loop that runs away at size 0 must not be fed ever more memory.
        for trial in degenerate_trials(signature):
            yield from self._first_defined([trial], 2 * self.most_bytes)
        if sizes.keys() & size_parameters(signature).keys():
            yield from self._first_defined([given_trial(signature, sizes)])
        if self.telling and not no_alias and not signature.promises:
            for trial in overlapping_trials(self.telling, self.written):
                yield from self._first_defined([trial], min(8 * self.most_bytes, MAX_BYTES))

    def _first_defined(
        self, trials: Sequence[Trial], limit: int = MAX_BYTES
    ) -> Iterator[tuple[Image, Run]]:
        for trial in trials:
            if trial in self.compared or (self.timeouts >= 3 and not self.compared):
                return
            # An original that hangs once, say on a step of 0, is likely to hang again.
            timeout = self.timeout / 2 ** min(self.timeouts, 4)
            reach = self.telling.reach if self.telling and trial.overlap else None
            try:
                image, run = run_growing(
                    self.original, self.signature, trial, timeout, reach, limit
                )
            except NoSuchInput as error:
                if min(trial.sizes.values(), default=2) < 2 and "extent" in str(error):
                    return  # No caller could pass these sizes either.
                self.discarded.append(f"with {trial}, {error}")
                continue
            largest = max(trial.sizes.values(), default=0)
            if run.status == "timeout" or run.seconds > self.timeout / 10:
                self.ceiling = min(self.ceiling, largest // 2 if run.problem else largest)
            if run.status == "finished":
                yield image, run
                return
            self.timeouts += run.status == "timeout"
            self.discarded.append(f"with {trial} it {run.problem}")

    def _record(self, image: Image, run: Run) -> None:
        self.compared.append(image.trial)
        self.most_bytes = max(self.most_bytes, image.bytes)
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
