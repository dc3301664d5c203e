"""Many versions of one function: built together, compared on the timed input, and timed."""

from __future__ import annotations

import shlex
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from polyloop.errors import InputError
from polyloop.languages.builder import Version
from polyloop.languages.known import builder_of
from polyloop.languages.signature import Signature
from polyloop.measure.build import BuildError, Executable, build
from polyloop.measure.image import Image, Trial
from polyloop.measure.outputs import difference, tolerance_for, written
from polyloop.measure.process import Run, started
from polyloop.measure.signature import find_function
from polyloop.measure.timing import finite_input, input_prober, timing_lock
from polyloop.tree.program import Program

SOURCE, CONTROL = "polyloop_source", "polyloop_control"
SAMPLE_SECONDS = 0.005
_IN_ONE_BUILD = 32
_UNCONTRACTED = ("-fno-fast-math", "-ffp-contract=off")


class Label(msgspec.Struct, frozen=True, array_like=True):
    """It has `seconds` only if it passed its `check`.

    That is `exact` if it left the same bits as the source. It is `rounding` if 70% of the digits
    agree, or 40% where sums may be reordered. It is `uncontracted` if the bits are the same once
    both are built without fused multiply-adds.
    """

    status: str
    message: str = ""
    check: Literal["", "exact", "rounding", "uncontracted"] = ""
    seconds: tuple[float, ...] = ()


class _Entry(NamedTuple):
    executable: Executable
    at: int


@dataclass
class Field:
    """The source and its `versions`, under one compiler's `command`."""

    program: Program
    signature: Signature
    versions: Sequence[Version]
    command: str
    folder: Path
    reassociate: bool = False
    _entries: dict[str, _Entry] = field(default_factory=dict)
    _failures: dict[str, Label] = field(default_factory=dict)
    _prober: Executable = field(init=False)

    def build(self) -> None:
        with timing_lock(shared=True):
            for at in range(0, len(self.versions) or 1, _IN_ONE_BUILD):
                self._build(self.versions[at : at + _IN_ONE_BUILD])
            if SOURCE not in self._entries:
                self._build([])
            if entry := self._entries.get(SOURCE):
                own = replace(entry.executable, signatures=(self.signature,))
                compiler = shlex.split(self.command)[0]
                self._prober = input_prober(self.program, own, compiler, self.folder / "bounded")
                self._entries[CONTROL] = entry

    def _build(self, versions: Sequence[Version]) -> None:
        """If they do not build together, each is tried alone, and at last as its own file."""
        function = find_function(self.program, self.signature.name)
        names = [SOURCE, *(version.name for version in versions)]
        signatures = [self.signature, *(replace(self.signature, name=n) for n in names[1:])]
        if text := builder_of(self.program).together(self.program, function, versions):
            try:
                built = self._built(text, signatures)
            except BuildError as error:
                if not versions:
                    self._failures[SOURCE] = Label("build-failed", str(error))
            else:
                self._entries |= {name: _Entry(built, at) for at, name in enumerate(names)}
                return
        for version in versions:
            if versions[1:]:
                self._build([version])
                continue
            try:
                self._entries[version.name] = _Entry(self._built(version.code, signatures[:1]), 0)
            except BuildError as error:
                self._failures[version.name] = Label("build-failed", str(error))

    def _built(self, text: bytes, signatures: Sequence[Signature]) -> Executable:
        compiler, *flags = shlex.split(self.command)
        target = Path(tempfile.mkdtemp(dir=self.folder), "versions")
        return build(replace(self.program, source=text), signatures, compiler, flags, target)

    def race(
        self, sizes: Mapping[str, int], rounds: int, timeout: float, seed: int
    ) -> dict[str, Label]:
        """A label for each version, the source and its control. The first round is compared."""
        names = [SOURCE, CONTROL, *(version.name for version in self.versions)]
        try:
            if SOURCE in self._failures:
                raise InputError(f"the source does not build: {self._failures[SOURCE].message}")
            with timing_lock(shared=True):
                trial = Trial(sizes, seed=seed)
                image, _ = finite_input(self._prober, self.signature, trial, timeout)
            with timing_lock():
                labels = self._timed(image, rounds, timeout, Random(seed))
        except InputError as error:
            return dict.fromkeys(names, Label("no-input", str(error)))
        doubtful = [v for v in self.versions if labels[v.name].status == "different"]
        for name in self._alike_uncontracted(doubtful, image, timeout) if doubtful else ():
            labels[name] = Label("ok", "", "uncontracted", labels[name].seconds)
        return {
            name: own if own.status == "ok" else Label(own.status, own.message)
            for name, own in ((name, labels[name]) for name in names)
        }

    def _timed(self, image: Image, rounds: int, timeout: float, random: Random) -> dict[str, Label]:
        """Each run is a fresh process. One that differs is still timed, as it may yet pass."""
        labels, first = dict(self._failures), list[Run]()
        image.write(self.folder / "input", [self.signature], SAMPLE_SECONDS)
        for turn in range(rounds):
            names = random.sample(list(self._entries), len(self._entries))
            with ExitStack() as stack:
                run_of = self._runner(stack, timeout, observe=not turn)
                for name in sorted(names, key=lambda name: not turn and name != SOURCE):
                    if turn and not labels[name].seconds:
                        continue
                    if (run := run_of(name)).status != "finished":
                        if name == SOURCE:
                            raise InputError(f"the source {run.problem}")
                        problem = "fails its guard" if "traps" in run.problem else run.problem
                        labels[name] = Label(run.status, f"it {problem}")
                        continue
                    if not first and not (written(image, run) or run.printed):
                        raise InputError("the source changes nothing, so no check could fail")
                    first = first or [run]
                    own = labels[name] if turn else self._compared(image, first[0], run)
                    seconds = *own.seconds, float(f"{max(run.seconds, 1e-9):.4g}")
                    labels[name] = msgspec.structs.replace(own, seconds=seconds)
        return labels

    def _runner(self, stack: ExitStack, timeout: float, observe: bool) -> Callable[[str], Run]:
        stored = self.folder / "input"
        executables = {entry.executable.path: entry.executable for entry in self._entries.values()}
        runners = {
            p: stack.enter_context(started(e, stored, observe)) for p, e in executables.items()
        }

        def run(name: str) -> Run:
            executable, at = self._entries[name]
            with stored.open("r+b") as file:  # An image starts with its function's number.
                file.write(np.uint64(at).tobytes())
            return runners[executable.path].run_stored(timeout)

        return run

    def _compared(self, image: Image, first: Run, run: Run) -> Label:
        is_alike = (first.printed, first.exit_status) == (run.printed, run.exit_status)
        if is_alike and np.array_equal(first.memory, run.memory):
            return Label("ok", "", "exact")
        tolerance = tolerance_for(image) ** (1 if self.reassociate else 0.7 / 0.4)
        if found := difference(image, first, run, tolerance):
            return Label("different", found)
        return Label("ok", "", "rounding")

    def _alike_uncontracted(
        self, versions: Sequence[Version], image: Image, timeout: float
    ) -> list[str]:
        """A compiler may fuse other multiply-adds in each version, and a small error can grow."""
        command = f"{self.command} {shlex.join(_UNCONTRACTED)}"
        plain = Field(self.program, self.signature, versions, command, self.folder)
        plain.build()
        if SOURCE in plain._failures:
            return []
        try:
            with timing_lock(shared=True):
                labels = plain._timed(image, 1, timeout, Random(0))
        except InputError:
            return []
        return [version.name for version in versions if labels[version.name].check == "exact"]
