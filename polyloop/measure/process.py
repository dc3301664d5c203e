"""Run an executable on an input, in a fresh process."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from polyloop.measure.build import Executable
from polyloop.measure.image import MAX_BYTES, Image, Reach, Trial, make_image
from polyloop.measure.layout import TooLarge
from polyloop.measure.signature import Signature

_SANITIZED = {
    "ASAN_OPTIONS": "detect_leaks=0:symbolize=0:allocator_may_return_null=1",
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
    """

    status: Literal["finished", "failed", "timeout"]
    problem: str = ""
    outside: tuple[int, int] | None = None
    seconds: float = 0
    memory: NDArray[np.uint8] = field(default_factory=lambda: np.zeros(0, np.uint8))
    printed: bytes = b""
    exit_status: int = 0
    empty_array: bool = False


def execute(executable: Executable, stored: Path, timeout: float, observe: bool = True) -> Run:
    """Run on a stored image. Only with `observe` are memory and printed text kept."""
    with tempfile.TemporaryDirectory(prefix="polyloop-") as folder:
        output, out, err = (Path(folder, f"polyloop.{name}") for name in ("memory", "out", "err"))
        settings = {"POLYLOOP_INPUT": str(stored.absolute()), "POLYLOOP_OUTPUT": str(output)}
        if observe:
            settings |= {"POLYLOOP_DUMP": "1"} | _SANITIZED | _THREADS
        start = time.monotonic()
        with out.open("wb") as stdout, err.open("wb") as stderr:
            process = subprocess.Popen(
                [executable.path.absolute()],
                cwd=folder,
                env=os.environ | settings,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
            )
        status = _wait(process, timeout)
        elapsed = time.monotonic() - start
        if status is None:
            return Run("timeout", f"does not finish within {timeout:.3g} s")
        errors, empty_arrays = _EMPTY_ARRAY.subn(b"", err.read_bytes())
        if status < 0 or not output.exists() or errors.startswith(b"polyloop: "):
            return _failure(executable, status, errors.decode(errors="replace"))
        dump = np.fromfile(output, np.uint8)
        # A function that calls exit() is never timed, so the whole process stands in for it.
        seconds = min(int(dump[:8].view(np.uint64)[0]) / 1e9, elapsed)
        printed = out.read_bytes() + errors
        return Run("finished", "", None, seconds, dump[8:], printed, status, empty_arrays > 0)


def run_image(executable: Executable, image: Image, timeout: float) -> Run:
    with tempfile.TemporaryDirectory(prefix="polyloop-") as folder:
        stored = Path(folder, "input")
        image.write(stored, executable.signatures)
        return execute(executable, stored, timeout)


def run_growing(
    executable: Executable,
    signature: Signature,
    trial: Trial,
    timeout: float,
    reach: Reach | None = None,
    limit: int = MAX_BYTES,
) -> tuple[Image, Run]:
    """Run a trial, enlarging what a pointer points to for as long as the function overruns it.

    C does not say how far a pointer reaches, so the original defines that. Raises `NoSuchInput`
    once the input would exceed `limit` bytes.
    """
    reach = dict(reach or {})
    while True:
        image = make_image(signature, trial, reach, limit)
        run = run_image(executable, image, timeout)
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
            raise TooLarge(f"{region.path} needs too much memory")
        if offset < 0:
            before = min(-4 * index, most)
        else:
            after = min(4 * (index + 1), most)
        reach[region.path] = before, after


def _wait(process: subprocess.Popen[bytes], timeout: float) -> int | None:
    """The exit status, or None after a time-out. `Popen.wait` would poll, late by up to 50 ms."""
    late = threading.Event()

    def stop() -> None:
        late.set()
        process.kill()

    timer = threading.Timer(timeout, stop)
    timer.start()
    try:
        status = process.wait()
    finally:
        timer.cancel()
        process.kill()
    return None if late.is_set() else status


def _failure(executable: Executable, status: int, errors: str) -> Run:
    if found := re.search(r"polyloop: outside block (\d+) at (-?\d+)", errors):
        return Run("failed", "goes outside an array", (int(found[1]), int(found[2])))
    if found := re.search(r"(?m)^(.*): runtime error: (.*)", errors):
        problem = f"is undefined at {found[1]}: {found[2]}"
    elif found := re.search(r"AddressSanitizer: ([\w-]+)", errors):
        problem = f"is undefined: {found[1]}"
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
