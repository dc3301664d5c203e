"""Time executables against each other, in fresh processes that take turns."""

from __future__ import annotations

import fcntl
import os
import random
import statistics
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from polyloop.errors import InputError
from polyloop.languages.signature import Signature
from polyloop.measure.build import (
    BOUNDED,
    OPTIMIZED,
    Executable,
    build,
    find_compiler,
    without_threads,
)
from polyloop.measure.image import Image, Trial, fixed_extents, size_parameters
from polyloop.measure.layout import NoSuchInput
from polyloop.measure.outputs import is_finite
from polyloop.measure.process import execute, run_growing, started
from polyloop.measure.signature import edited, signature_of
from polyloop.measure.values import Recipe
from polyloop.measure.verify import check_same_parameters, check_sizes
from polyloop.tree.program import Function, Program
from polyloop.tree.stmt import Scop, statements

SAMPLE_SECONDS = 0.01  # A shorter call is repeated for this long, and its best time counts.
TIMEOUT = 60.0
# Not under TMPDIR, which batch systems set for each job.
_LOCK = Path("/var/tmp/polyloop-timing.lock")
_RECIPES: tuple[Recipe, ...] = ("dominant", "small", "positive", "ties")


@dataclass(frozen=True)
class Speedup:
    """The typical times of two versions. `noise` is the ratio that chance alone can explain."""

    function: str
    sizes: Mapping[str, int]
    command: str
    first: float
    second: float
    noise: float
    samples: int

    @property
    def ratio(self) -> float:
        return self.first / self.second

    @property
    def conclusive(self) -> bool:
        return max(self.ratio, 1 / self.ratio) > self.noise

    def __str__(self) -> str:
        where = f" with {Trial(self.sizes)}" if self.sizes else ""
        doubt = "" if self.conclusive else ", inconclusive"
        return (
            f"speed-up of {self.function}{where}: {self.ratio:.2f}x{doubt} "
            f"({self.first * 1e3:.4g} ms -> {self.second * 1e3:.4g} ms; {self.command}; "
            f"geometric means of {self.samples} processes, noise {self.noise - 1:.0%})"
        )


def speedup(
    first: Program,
    second: Program,
    function: str | None = None,
    *,
    sizes: Mapping[str, int] | None = None,
    compiler: str | None = None,
    flags: Sequence[str] = OPTIMIZED,
    samples: int = 5,
) -> Speedup:
    """How many times faster `second` is than `first`. This does not compare their results.

    By default the function is the edited one with the deepest loops. A size that is not given
    is the value that the file suggests, else as large as a short run and the arrays allow.
    """
    name = function or main_kernel(first, edited(first, second))
    check_same_parameters(first, second, name)
    with bench(first, name, sizes or {}, find_compiler(compiler, first, second), flags) as rig:
        before, control, after = rig.race([rig.source, rig.source, rig.built(second)], samples)
    return Speedup(
        name,
        rig.sizes,
        rig.command,
        typical_time(before),
        typical_time(after),
        noise_between(before, control),
        samples,
    )


@dataclass
class Bench:
    """One function with one input, on which any version of it can be timed."""

    signature: Signature
    compiler: str
    flags: Sequence[str]
    folder: Path
    is_serial: bool = False
    """Whether the source has OpenMP pragmas that its build ignores."""
    source: Executable = field(init=False)
    image: Image = field(init=False)
    _paths: dict[Path, Path] = field(default_factory=dict)

    @property
    def sizes(self) -> Mapping[str, int]:
        return self.image.trial.sizes

    @property
    def command(self) -> str:
        return " ".join([self.compiler, *self.flags])

    def built(self, program: Program) -> Executable:
        target = self.folder / f"version-{len(self._paths)}"
        program = without_threads(program) if self.is_serial else program
        executable = build(program, [self.signature], self.compiler, self.flags, target)
        self._paths[target] = program.path
        return executable

    def race(
        self,
        executables: Sequence[Executable],
        rounds: int,
        timeout: float = TIMEOUT,
        seed: int = 0,
    ) -> list[list[float]]:
        """The samples of each. Raises `Unfit` if one fails, or takes over `timeout`."""
        samples: list[list[float]] = [[] for _ in executables]
        with timing_lock():
            for turn in turns(len(executables), rounds, seed):
                run = execute(executables[turn], self.folder / "input", timeout, observe=False)
                if run.status != "finished":
                    path, name = self._paths[executables[turn].path], self.signature.name
                    raise Unfit(f"{path}: with {Trial(self.sizes)}, {name} {run.problem}")
                samples[turn].append(max(run.seconds, 1e-9))
        return samples


class Unfit(InputError):
    """A version did not finish on the input on which it was to be timed."""


@contextmanager
def bench(
    program: Program,
    function: str,
    sizes: Mapping[str, int],
    compiler: str | None,
    flags: Sequence[str] | None = None,
) -> Iterator[Bench]:
    """The flags default to `OPTIMIZED`, unless the compiler's command has an `-O` of its own."""
    signature, compiler = signature_of(program, function), find_compiler(compiler, program)
    check_sizes([signature], sizes)
    if flags is None:
        flags = () if " -O" in compiler else OPTIMIZED
    with tempfile.TemporaryDirectory(prefix="polyloop-") as folder:
        is_serial = any(not c.is_on for f in program.functions for c in f.constructs)
        rig = Bench(signature, compiler, flags, Path(folder), is_serial)
        rig.source = rig.built(program)
        prober = input_prober(program, rig.source, compiler, rig.folder / "bounded")
        with timing_lock():
            rig.image = _sized_input(prober, signature, sizes)
        rig.image.write(rig.folder / "input", [signature], SAMPLE_SECONDS)
        yield rig


def main_kernel(program: Program, preferred: Collection[str] = ()) -> str:
    """The function most worth timing: `preferred`, with `#pragma scop`, with the deepest loops."""
    if not program.functions:
        raise InputError(f"{program.path} defines no function")

    def merit(function: Function) -> tuple[int, ...]:
        marked = any(isinstance(stmt, Scop) for stmt in statements(function.body))
        depth = signature_of(program, function.name).depth
        return function.name != "main", function.name in preferred, marked, depth

    # Of equals, the last: set-up code tends to come first.
    return max(reversed(program.functions), key=merit).name


def turns(contestants: int, rounds: int, seed: int) -> Iterator[int]:
    """Each contestant once in every round, in a new order each time."""
    shuffler = random.Random(seed)
    for _ in range(rounds):
        yield from shuffler.sample(range(contestants), contestants)


def typical_time(samples: Sequence[float]) -> float:
    """The geometric mean.

    A shared core runs at one of two speeds, as its other hardware thread is busy or idle. A median
    or a minimum jumps between the two, while this moves by one sample's share.
    """
    return statistics.geometric_mean(samples)


def noise_between(times: Sequence[float], control: Sequence[float]) -> float:
    """The typical ratio, at least 1, between two timings of one executable."""
    ratios = [max(a / b, b / a) for a, b in zip(times, control, strict=True)]
    overall = typical_time(times) / typical_time(control)
    return max(statistics.median(ratios), overall, 1 / overall)


@contextmanager
def timing_lock(shared: bool = False) -> Iterator[None]:
    """Keeps each timing on this host apart from all others, and from `shared` work."""
    lock = _opened_lock()
    try:
        fcntl.flock(lock, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        yield
    finally:
        os.close(lock)


def _opened_lock() -> int:
    """The file appears only once every user can read it, whatever the umask."""
    try:
        if not os.path.lexists(_LOCK):
            with tempfile.NamedTemporaryFile(dir=_LOCK.parent) as draft, suppress(FileExistsError):
                os.fchmod(draft.fileno(), 0o444)
                os.link(draft.name, _LOCK)
        lock = os.open(_LOCK, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError as error:
        raise InputError(
            f"{_LOCK}: cannot take the lock that keeps timings apart: {error.strerror}\n"
            "  help: its owner can remove it, or let all users read it"
        ) from None
    # Only its owner can mend one that others cannot read.
    with suppress(OSError):
        if os.fstat(lock).st_nlink == 1:
            os.fchmod(lock, 0o444)
    return lock


def finite_input(
    executable: Executable, signature: Signature, trial: Trial, timeout: float
) -> tuple[Image, float]:
    """An input of the trial's sizes on which results stay finite, and the call's seconds."""
    problem = "overflows or underflows on every kind of generated data"
    for recipe in _RECIPES:
        try:
            with started(executable) as runner:
                image, run = run_growing(runner, signature, replace(trial, recipe=recipe), timeout)
        except NoSuchInput as error:
            problem = f"has no input: {error}"
            break
        if run.status == "finished" and is_finite(image, run):
            return image, run.seconds
        problem = run.problem or problem
        if run.status == "timeout":
            break
    raise InputError(f"with {trial}, {signature.name} {problem}; give other sizes")


def input_prober(program: Program, original: Executable, compiler: str, target: Path) -> Executable:
    """The build on which to try out sizes. Only compiled-in checks see a fixed array overrun."""
    (signature,) = original.signatures
    if fixed_extents(signature) and size_parameters(signature):
        return build(program, [signature], compiler, BOUNDED, target)
    return original


def _sized_input(executable: Executable, signature: Signature, given: Mapping[str, int]) -> Image:
    typical = {s.name: s.typical for s in signature.parameters if s.typical is not None}
    known = {**typical, **given}
    kinds = size_parameters(signature)

    def attempt(free: int) -> tuple[Image, float]:
        sizes = {name: known.get(name, min(free, kind.high)) for name, kind in kinds.items()}
        return finite_input(executable, signature, Trial(sizes), TIMEOUT)

    growth = 4 ** (1 / max(signature.depth, 1))
    ladder = {round(4 * growth**step) for step in range(1, 11 * max(signature.depth, 1))}
    image, seconds = attempt(4)
    for free in sorted(ladder.union(extent for extent in fixed_extents(signature) if extent > 4)):
        if kinds.keys() <= known.keys() or seconds > 4 * SAMPLE_SECONDS or image.bytes > 1 << 25:
            break
        try:
            image, seconds = attempt(free)
        except InputError:
            break
    return image
