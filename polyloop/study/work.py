"""The measurements to make for one kernel, in a form that can travel to another host."""

from __future__ import annotations

import platform
import re
import shlex
import tempfile
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from polyloop.errors import InputError, PolyloopError
from polyloop.locality.machine import Machine
from polyloop.measure.build import Executable, build, compiler_version
from polyloop.measure.image import Trial
from polyloop.measure.process import execute
from polyloop.measure.simulate import simulate
from polyloop.measure.timing import SAMPLE_SECONDS, finite_input, input_prober, timing_lock, turns
from polyloop.measure.verify import verify
from polyloop.study.kernels import Kernel
from polyloop.study.records import Batch, Checked, Simulated, Status, Timed
from polyloop.study.spec import Sizes, Spec
from polyloop.study.subject import Subject

CONTROL = "-control"


@dataclass(frozen=True)
class Check:
    key: str
    code: bytes
    sizes: Sizes
    explore: bool


@dataclass(frozen=True)
class SimulationTask:
    key: str
    order: str
    sizes: Sizes
    machine: Machine


@dataclass(frozen=True)
class Build:
    """Code and the command that compiles it. It is timed only if the check named passes."""

    key: str
    code: bytes
    command: str
    check: str | None = None

    @property
    def binary(self) -> str:
        """The executable's file name. A control has its own key, but the source's executable."""
        return self.key.removesuffix(CONTROL)


@dataclass(frozen=True)
class Contest:
    """Executables to time against each other. The first is the source, as it is."""

    setting: str
    sizes: Sizes
    builds: tuple[Build, ...]


@dataclass(frozen=True)
class Work:
    """`checked` holds the outcomes of earlier runs' checks."""

    spec: Spec
    kernel: Kernel
    checked: Mapping[str, Checked]
    checks: tuple[Check, ...]
    simulations: tuple[SimulationTask, ...]
    contests: tuple[Contest, ...]

    @cached_property
    def subject(self) -> Subject:
        """Built where the work is done, since isl's objects cannot travel."""
        return Subject(self.kernel, self.spec)

    def __len__(self) -> int:
        return len(self.checks) + len(self.simulations) + len(self.contests)


def run_check(kernel: Kernel, spec: Spec, check: Check) -> Checked:
    try:
        with timing_lock(shared=True):
            verdict = verify(
                kernel.read(),
                kernel.read(check.code),
                kernel.signature.name,
                sizes=check.sizes,
                explore=check.explore,
                no_alias=spec.no_alias,
                reassociate=spec.reassociate,
            )
    except InputError as error:
        return Checked(check.key, "build-failed", str(error))
    outcome = verdict.outcome
    return Checked(check.key, "ok" if outcome == "same" else outcome, verdict.message)


def run_simulation(work: Work, task: SimulationTask) -> Simulated:
    try:
        with timing_lock(shared=True):
            misses = simulate(work.subject.orders[task.order], task.machine, task.sizes).totals
    except PolyloopError as error:
        return Simulated(task.key, "failed", str(error), {})
    return Simulated(task.key, "ok", "", misses)


def compiled(kernel: Kernel, task: Build, folder: Path) -> Executable | str:
    """The executable, which is kept in `folder`, or the compiler's complaint."""
    target = folder / task.binary
    if not target.exists():
        compiler, *flags = shlex.split(task.command)
        program = kernel.read(task.code)
        try:
            with timing_lock(shared=True):
                fresh = build(
                    program, [kernel.signature], compiler, flags, target.with_suffix(".new")
                )
        except InputError as error:
            return str(error)
        fresh.path.replace(target)
    return Executable(target, (kernel.signature,))


def run_contest(
    work: Work, contest: Contest, checked: Mapping[str, Checked], folder: Path
) -> Batch:
    kernel, spec = work.kernel, work.spec
    failures: dict[str, tuple[Status, str]] = {}
    executables: dict[str, Executable] = {}
    for task in contest.builds:
        if task.check and (check := checked[task.check]).status != "ok":
            failures[task.key] = check.status, check.message
        elif isinstance(result := compiled(kernel, task, folder), str):
            failures[task.key] = "build-failed", result
        else:
            executables[task.key] = result

    data, source = "", contest.builds[0].key
    samples: dict[str, list[float]] = {key: [] for key in executables}
    with timing_lock(), tempfile.TemporaryDirectory(prefix="polyloop-") as scratch:
        stored = Path(scratch, "input")
        try:
            if source in failures:
                raise InputError("the source does not build")
            trial = Trial(contest.sizes, seed=spec.seed)
            compiler = shlex.split(contest.builds[0].command)[0]
            prober = input_prober(kernel.read(), executables[source], compiler, Path(scratch, "a"))
            image, _ = finite_input(prober, kernel.signature, trial, spec.timeout)
            image.write(stored, [kernel.signature], SAMPLE_SECONDS)
            data = image.trial.recipe
        except InputError as error:
            failures |= dict.fromkeys(executables, ("no-input", str(error)))
        keys = list(executables)
        for key in (keys[turn] for turn in turns(len(keys), spec.samples, spec.seed)):
            if key not in failures:
                run = execute(executables[key], stored, spec.timeout, observe=False)
                if run.status == "finished":
                    samples[key].append(max(run.seconds, 1e-9))
                else:
                    failures[key] = run.status, f"it {run.problem}"

    timed = tuple(_timed(task, failures.get(task.key), samples) for task in contest.builds)
    return Batch(uuid.uuid4().hex, contest.setting, platform.node(), processor(), data, timed)


def version_of(command: str) -> str:
    return compiler_version(shlex.split(command)[0])


@cache
def processor() -> str:
    """The CPU's name. Virtual machines often give a vague one, so its numbers follow."""
    listing = Path("/proc/cpuinfo")
    told = listing.read_text() if listing.exists() else ""
    fields = dict(re.findall(r"(?m)^(\w[\w ]*?)\s*: (.*)", told))
    numbers = [
        f"{key} {fields[key]}" for key in ("cpu family", "model", "CPU part") if key in fields
    ]
    return ", ".join([fields.get("model name", platform.machine()), *numbers])


def _timed(
    task: Build, failure: tuple[Status, str] | None, samples: Mapping[str, list[float]]
) -> Timed:
    version = version_of(task.command)
    if failure:
        return Timed(task.key, task.command, version, *failure)
    return Timed(task.key, task.command, version, "ok", "", tuple(samples[task.key]))
