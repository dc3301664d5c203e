"""Run an executable on one input after another, each in a fresh process."""

from __future__ import annotations

import os
import re
import shutil
import signal
import struct
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from polyloop.languages.probes import READING
from polyloop.languages.signature import Signature
from polyloop.measure.build import Executable
from polyloop.measure.image import MAX_BYTES, Image, Reach, Trial, make_image
from polyloop.measure.layout import InputTooLarge

UNLIMITED = 1 << 62
_SANITIZED = {
    "ASAN_OPTIONS": "detect_leaks=0:symbolize=0:allocator_may_return_null=1:print_legend=0"
    ":detect_stack_use_after_return=0:malloc_context_size=0",
    "UBSAN_OPTIONS": "symbolize=0:print_summary=0",
}
# An odd number of threads splits loops unevenly; they sleep so as not to starve each other.
_THREADS = {"OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive"}
_EMPTY_ARRAY = re.compile(rb"(?m)^.*runtime error: variable length array bound.*\n")


@dataclass(frozen=True, eq=False)
class Run:
    """`seconds` is the time of the call alone. `problem` says why it did not finish.

    `outside` is the block that it overran, and the offset from that block's start.
    `empty_array` tells that it gave a variable-length array an extent below 1.
    `steps` counts the probes that it passed, and `readings` has what each one saw. A run that is
    `exhausted` was stopped at the limit on steps.
    """

    status: Literal["finished", "failed", "timeout"]
    problem: str = ""
    outside: tuple[int, int] | None = None
    seconds: float = 0
    memory: NDArray[np.uint8] = field(default_factory=lambda: np.zeros(0, np.uint8))
    printed: bytes = b""
    exit_status: int = 0
    empty_array: bool = False
    exhausted: bool = False
    steps: int = 0
    readings: NDArray[np.void] = field(default_factory=lambda: np.zeros(0, READING))


@dataclass
class Runner:
    """A started executable, which forks for each run. `effort` estimates their nanoseconds.

    The estimate is the same on every machine, unless a run takes far longer than its steps
    explain, as it may in a library.
    """

    executable: Executable
    folder: Path
    stored: Path
    process: subprocess.Popen[bytes]
    effort: int = 0
    processor_time: int = 0  # Of the last run.

    def run(self, image: Image, timeout: float, steps: int = UNLIMITED) -> Run:
        # Some file systems flush a file to disk when it is overwritten, but not a new one.
        self.stored.unlink(missing_ok=True)
        image.write(self.stored, self.executable.signatures)
        run = self.run_stored(timeout, steps)
        taken = steps if run.exhausted else run.steps
        estimate = 2_000_000 + 5 * (taken + image.bytes) + 40_000 * image.blocks
        self.effort += max(estimate, self.processor_time // 4 - 5_000_000)
        return run

    def run_stored(self, timeout: float, steps: int = UNLIMITED) -> Run:
        output, scratch = self.folder / "memory", self.folder / "scratch"
        output.unlink(missing_ok=True)
        if os.listdir(scratch):
            shutil.rmtree(scratch)
            scratch.mkdir()
        assert self.process.stdin and self.process.stdout
        start = time.monotonic()
        with suppress(BrokenPipeError):
            self.process.stdin.write(struct.pack("QQ", int(timeout * 1e9), steps))
        answer = self.process.stdout.read(16)
        elapsed = time.monotonic() - start
        if len(answer) == 16:
            status, self.processor_time = struct.unpack("qq", answer)
            if status == -1:
                return Run("timeout", f"does not finish within {timeout:.3g} s")
            status = os.waitstatus_to_exitcode(status)
        else:
            self.process.kill()
            status = self.process.wait()
        errors, empty_arrays = _EMPTY_ARRAY.subn(b"", (self.folder / "err").read_bytes())
        if status < 0 or not output.exists() or errors.startswith(b"polyloop: "):
            return _failure(self.executable, status, errors.decode(errors="replace"))
        dump = np.fromfile(output, np.uint8)
        nanoseconds, taken = map(int, dump[:16].view(np.uint64))
        end = 16 + self.executable.probes * READING.itemsize
        return Run(
            "finished",
            # A function that calls exit() is never timed, so the whole process stands in for it.
            seconds=min(nanoseconds / 1e9, elapsed),
            memory=dump[end:],
            printed=(self.folder / "out").read_bytes() + errors,
            exit_status=status,
            empty_array=empty_arrays > 0,
            steps=taken,
            readings=dump[16:end].copy().view(READING),
        )


@contextmanager
def started(
    executable: Executable,
    stored: Path | None = None,
    observe: bool = True,
    starved: bool = False,
    alone: bool = False,
    littered: bool = False,
) -> Iterator[Runner]:
    """Its runs read the image from `stored`. Only with `observe` is their memory kept.

    With `alone`, OpenMP gets one thread. With `littered`, new memory holds other bytes than usual.
    """
    with tempfile.TemporaryDirectory(prefix="polyloop-") as name:
        folder = Path(name)
        (folder / "scratch").mkdir()
        stored = (stored or folder / "input").absolute()
        settings = {"POLYLOOP_INPUT": str(stored), "POLYLOOP_OUTPUT": str(folder / "memory")}
        if starved:
            settings["POLYLOOP_STARVED"] = "1"
        if observe:
            settings |= {"POLYLOOP_DUMP": "1"} | _SANITIZED | _THREADS
        if littered:
            options = (
                _SANITIZED["ASAN_OPTIONS"] + ":malloc_fill_byte=65:max_malloc_fill_size=16777216"
            )
            settings |= {
                "POLYLOOP_LITTERED": "1",
                "MALLOC_PERTURB_": "190",
                "ASAN_OPTIONS": options,
            }
        if alone:
            settings |= {"OMP_NUM_THREADS": "1", "OMP_THREAD_LIMIT": "1"}
        with (
            (folder / "err").open("ab") as errors,
            subprocess.Popen(
                [executable.path.absolute()],
                bufsize=0,
                cwd=folder,
                env=os.environ | settings,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
            ) as process,
        ):
            try:
                yield Runner(executable, folder, stored, process)
            finally:
                process.kill()


def execute(executable: Executable, stored: Path, timeout: float, observe: bool = True) -> Run:
    """Run once on a stored image, with addresses of its own."""
    with started(executable, stored, observe) as runner:
        return runner.run_stored(timeout)


def run_growing(
    runner: Runner,
    signature: Signature,
    trial: Trial,
    timeout: float,
    reach: Reach | None = None,
    limit: int = MAX_BYTES,
    steps: int = UNLIMITED,
) -> tuple[Image, Run]:
    """Run a trial, enlarging what a pointer points to for as long as the function overruns it.

    C does not say how far a pointer reaches, so the original defines that. Raises `NoSuchInput`
    once the input would exceed `limit` bytes.
    """
    reach = dict(reach or {})
    while True:
        image = make_image(signature, trial, reach, limit)
        run = runner.run(image, timeout, steps)
        if run.outside is None:
            return image, run
        block, offset = run.outside
        region = image.region_of(block)
        if region.pointer is None or not region.step:
            return image, run
        index = offset // region.step - region.before
        before, after = region.before, region.length - region.before
        # Filling costs by the cell, so a runaway over bytes must not get as far as the limit.
        most = limit // 16
        if abs(index) >= most:
            raise InputTooLarge(f"{region.path} needs too much memory")
        growth = 16 if steps < UNLIMITED and region.path in reach else 4
        if offset < 0:
            before = min(-growth * index, most)
        else:
            after = min(growth * (index + 1), most)
        reach[region.path] = before, after


def _failure(executable: Executable, status: int, errors: str) -> Run:
    if found := re.search(r"polyloop: outside block (\d+) at (-?\d+)", errors):
        return Run("failed", "goes outside an array", (int(found[1]), int(found[2])))
    if "polyloop: too many steps" in errors:
        return Run("failed", "takes too many steps", exhausted=True)
    if found := re.search(r"(?m)^(.*?:\d+)(?::\d+)?: runtime error: (.*)", errors):
        # Probes keep the lines, but not the columns.
        problem = f"is undefined at {found[1]}: {found[2]}"
    elif found := re.search(r"runtime error: (.*)|AddressSanitizer: ([\w-]+)", errors):
        problem = f"is undefined: {found[1] or found[2]}"
    elif "polyloop: missing function" in errors:
        problem = f"calls a function that the file does not define: {', '.join(executable.missing)}"
    elif found := re.search(r"polyloop: (.*)", errors):
        problem = f"cannot be run: {found[1]}"
    elif -status in (signal.SIGILL, signal.SIGTRAP):
        problem = "traps, as it does on a subscript outside its array"
    elif status < 0:
        problem = f"is killed: {signal.strsignal(-status)}"
    else:
        problem = f"ends with status {status}: {errors.strip()[-200:]}"
    return Run("failed", problem)
