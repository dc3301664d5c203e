"""Carry out the work in local processes, or on a dask cluster."""

from __future__ import annotations

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from polyloop.errors import InputError
from polyloop.processes import Crash, each
from polyloop.progress import tracked
from polyloop.study.labelling import Labelling
from polyloop.study.records import Labelled, Record
from polyloop.study.work import Work, compiled, run_check, run_contest, run_simulation

T = TypeVar("T")
CONNECT_SECONDS = 10


def run_locally(
    works: Sequence[Work], folder: Path, jobs: int, timed: bool, progress: bool
) -> Generator[Record | None]:
    """Verify, simulate and compile `jobs` at a time, then time one contest after another.

    Yields after every step, with its record if it has one. Executables are kept in `folder`.
    """
    checked = {key: check for work in works for key, check in work.checked.items()}
    checks = [
        partial(run_check, work.kernel, work.spec, check) for work in works for check in work.checks
    ]
    for check in tracked(progress, "verifying", _in_threads(checks, jobs), len(checks)):
        checked[check.key] = check
        yield check

    tasks = [partial(run_simulation, work, task) for work in works for task in work.simulations]
    yield from tracked(progress, "simulating", _in_threads(tasks, jobs), len(tasks))

    contests = [(work, contest) for work in works for contest in work.contests]
    folder.mkdir(exist_ok=True)
    builds = {
        build.binary: partial(compiled, work.kernel, build, folder)
        for work, contest in contests
        for build in contest.builds
        if not (folder / build.binary).exists()
        and (build.check is None or checked[build.check].status == "ok")
    }
    for _ in tracked(progress, "compiling", _in_threads(list(builds.values()), jobs), len(builds)):
        yield None

    if timed:
        batches = (run_contest(work, contest, checked, folder) for work, contest in contests)
        yield from tracked(progress, "timing", batches, len(contests))


def label_locally(
    tasks: Sequence[Labelling], jobs: int, deadline: float, progress: bool
) -> Generator[Record]:
    """`jobs` kernels at a time. None is begun after the deadline, and none is cut short."""

    def label(task: Labelling) -> list[Labelled]:
        return task() if time.monotonic() < deadline else []

    with closing(each(label, tasks, jobs)) as finished:
        for at, found in tracked(progress, "labelling", finished, len(tasks)):
            yield from tasks[at].failed(str(found)) if isinstance(found, Crash) else found


def run_on_cluster(
    works: Sequence[Work | Labelling], address: str, progress: bool
) -> Generator[Record]:
    """One task for each kernel, so that one host times all its variants.

    If a worker dies, the scheduler gives its unfinished kernels to another.
    """
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs dask: pip install 'polyloop[cluster]'") from None
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a dask scheduler at {address}: {error}") from None
    with client:
        futures = [client.submit(_perform, work, pure=False) for work in works]
        finished = distributed.as_completed(futures, loop=client.loop)  # type: ignore[no-untyped-call]
        for future in tracked(progress, "measuring", finished, len(futures)):
            try:
                yield from future.result()
            except (distributed.KilledWorker, CancelledError, OSError) as error:
                raise InputError(f"the cluster failed; run again to resume: {error}") from None


def _perform(work: Work | Labelling) -> Sequence[Record]:
    if isinstance(work, Labelling):
        return work()
    with TemporaryDirectory(prefix="polyloop-") as folder:
        return list(filter(None, run_locally([work], Path(folder), 1, timed=True, progress=False)))


def _in_threads(tasks: Sequence[Callable[[], T]], jobs: int) -> Iterator[T]:
    """Threads suffice, since each task mostly waits for a process."""
    pool = ThreadPoolExecutor(jobs)
    try:
        for future in as_completed([pool.submit(task) for task in tasks]):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)
