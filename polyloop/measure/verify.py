"""Whether two versions of a program compute the same, found by building and running both."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from polyloop.errors import InputError
from polyloop.measure.build import (
    EXACT,
    SANITIZERS,
    Executable,
    build,
    find_compiler,
    has_sanitizers,
)
from polyloop.measure.compare import difference, foreign_pointer, tolerance_for, written
from polyloop.measure.image import MAX_BYTES, Image, Trial, size_parameters
from polyloop.measure.layout import NoSuchInput, parts
from polyloop.measure.process import Run, run_growing, run_image
from polyloop.measure.signature import (
    Signature,
    edited,
    find_function,
    same_surroundings,
    signature_of,
)
from polyloop.measure.trials import (
    degenerate_trials,
    gentler_trials,
    given_trial,
    ordinary_trials,
    overlapping_trials,
)
from polyloop.tree.program import Function, Program
from polyloop.tree.types import Float, Int, Pointer

TIMEOUT = 10.0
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


def verify(
    first: Program,
    second: Program,
    function: str | None = None,
    *,
    sizes: Mapping[str, int] | None = None,
    compiler: str | None = None,
    no_alias: bool = False,
    reassociate: bool = False,
    timeout: float = TIMEOUT,
) -> Verdict:
    """Run both versions of `function` on the same inputs, under ASan and UBSan.

    By default, every function that an edit can have affected is compared. `sizes` adds an input.
    `timeout` is the seconds that the first version gets for one input.
    """
    signatures = _signatures(first, second, function)
    check_sizes(signatures, sizes or {})
    compiler = find_compiler(compiler, first, second)
    sanitized = has_sanitizers(compiler)
    flags = (*EXACT, *(SANITIZERS if sanitized else ()))
    changed = edited(first, second)
    verdicts: dict[str, Verdict] = {}
    with tempfile.TemporaryDirectory(prefix="polyloop-") as folder:
        original = build(first, signatures, compiler, flags, Path(folder, "first"))
        candidate = build(second, signatures, compiler, flags, Path(folder, "second"))
        for signature in signatures:
            extra = function is None and bool(changed) and signature.name not in changed
            seconds = timeout / 5 if extra else timeout
            comparison = _Comparison(original, candidate, signature, reassociate, seconds)
            verdict = comparison.verdict(sizes or {}, no_alias)
            if verdict.outcome == "different":
                return verdict
            verdicts[signature.name] = verdict
    notes = [] if sanitized else [f"{compiler} has no sanitizers, so faults may have gone unseen"]
    return _combined(verdicts, {function} if function else changed, notes)


def check_sizes(signatures: Iterable[Signature], sizes: Mapping[str, int]) -> None:
    known = {name: kind for s in signatures for name, kind in size_parameters(s).items()}
    for name, value in sizes.items():
        if name not in known:
            choices = ", ".join(known) or "none"
            raise InputError(f"there is no size named {name}; the integer inputs are: {choices}")
        if known[name].wrap(value) != value:
            raise InputError(f"{name}={value} does not fit the type {known[name].name}")


def check_same_parameters(first: Program, second: Program, name: str) -> None:
    def shape(function: Function) -> list[object]:
        kinds = [function.result, *(parameter.type for parameter in function.parameters)]
        if first.language == second.language == "c":
            kinds = [part for kind in kinds for part in parts(kind)]
        return [(type(k), k.bits if isinstance(k, Int | Float) else None) for k in kinds]

    other = find_function(second, name)
    if shape(find_function(first, name)) != shape(other):
        raise InputError(
            f"{second.where(other.origin)}: {name} has other parameter or result types than in "
            f"{first.path}, so the two cannot run on the same input"
        )


def _signatures(first: Program, second: Program, function: str | None) -> list[Signature]:
    """The functions to compare, with `main` last because its output names no cell."""
    if function is not None:
        check_same_parameters(first, second, function)
        return [signature_of(first, function, second)]
    changed = edited(first, second)
    narrow = bool(changed) and same_surroundings(first, second)
    others = {f.name for f in second.functions}
    called = {name for f in first.functions for name in f.callees - {f.name}}
    signatures = []
    for name in sorted((f.name for f in first.functions), key=lambda name: name == "main"):
        if name not in others and name in called:
            continue  # A helper that was inlined is compared through its callers.
        check_same_parameters(first, second, name)
        signature = signature_of(first, name, second)
        if name in changed or not narrow or signature.callees & changed:
            signatures.append(signature)
    if not signatures:
        raise InputError(f"{first.path} and {second.path} have no function in common")
    return signatures


def _combined(verdicts: Mapping[str, Verdict], required: set[str], notes: list[str]) -> Verdict:
    """Every function in `required` must be the same, and at least one function."""
    same = [verdict for verdict in verdicts.values() if verdict]
    open_ = [name for name, verdict in verdicts.items() if not verdict]
    blocking = [name for name in open_ if name in required or not same]
    notes += [verdicts[name].message for name in open_ if name not in blocking]
    notes += [note for verdict in verdicts.values() for note in verdict.notes]
    shown = [verdicts[name] for name in blocking] or same
    return Verdict(
        "inconclusive" if blocking else "same",
        "; ".join(verdict.message for verdict in shown),
        tuple(notes),
        sum(verdict.compared for verdict in verdicts.values()),
        sum(verdict.discarded for verdict in verdicts.values()),
    )


@dataclass
class _Comparison:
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
                yield from self._first_defined([trial, *gentler_trials(signature, trial)], 1 << 28)
        # A loop that runs away at size 0 must not be fed ever more memory.
        for trial in degenerate_trials(signature):
            yield from self._first_defined([trial], 2 * self.most_bytes)
        if sizes.keys() & size_parameters(signature).keys():
            yield from self._first_defined([given_trial(signature, sizes)])
        if self.telling and not no_alias and not signature.promises:
            for trial in overlapping_trials(self.telling, self.written):
                yield from self._first_defined([trial], 8 * self.most_bytes)

    def _first_defined(
        self, trials: Sequence[Trial], limit: int = MAX_BYTES
    ) -> Iterator[tuple[Image, Run]]:
        for trial in trials:
            if trial in self.compared or self.timeouts >= 3:
                return
            reach = self.telling.reach if self.telling and trial.overlap else None
            try:
                image, run = run_growing(
                    self.original, self.signature, trial, self.timeout, reach, limit
                )
            except NoSuchInput as error:
                if min(trial.sizes.values(), default=2) < 2 and "extent" in str(error):
                    return  # No caller could pass these sizes either.
                self.discarded.append(f"with {trial}, {error}")
                continue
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
