"""Running the compiler, so that a build cannot tell that a launcher stands in between."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple, NoReturn

_REQUESTS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


class Done(NamedTuple):
    """`status` is minus the signal, if one ended it."""

    status: int
    output: bytes = b""
    messages: bytes = b""


class Stopped(BaseException):
    """A signal has asked this process to end."""


def run(words: Sequence[str]) -> Done:
    """Other descriptors stay open, since make hands out its jobs through some."""
    from subprocess import PIPE, Popen

    with Popen(words, stdout=PIPE, stderr=PIPE, close_fds=False) as process:
        try:
            said = process.communicate()
        except Stopped as request:
            process.send_signal(request.args[0])
            raise
    return Done(process.returncode, *said)


def show(done: Done) -> None:
    for stream, text in ((sys.stdout, done.output), (sys.stderr, done.messages)):
        if stream and text:
            with suppress(OSError):
                stream.buffer.write(text)
                stream.flush()


def become(words: Sequence[str]) -> int:
    """It returns only if there is no such program, with the status that a shell would give."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(words[0], list(words))
    except (OSError, ValueError) as error:
        print(
            f"polyloop: cannot run {words[0]}: {getattr(error, 'strerror', error)}",
            file=sys.stderr,
            flush=True,
        )
        return 127 if isinstance(error, FileNotFoundError) else 126


def die(number: int) -> NoReturn:
    with suppress(OSError):
        signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)
    os._exit(128 + number)


@contextmanager
def scratch_folder() -> Iterator[str]:
    """It is removed also if a signal comes, which then ends the process."""

    def stop(number: int, _: object) -> None:
        for request in heeded:
            signal.signal(request, signal.SIG_IGN)
        raise Stopped(number)

    heeded = [request for request in _REQUESTS if signal.getsignal(request) != signal.SIG_IGN]
    for request in heeded:
        signal.signal(request, stop)
    try:
        # `tempfile` would take a tenth of the time of a hit in the cache to import.
        top = os.path.abspath(os.environ.get("TMPDIR") or "/tmp")
        os.mkdir(folder := os.path.join(top, f"polyloop-{os.urandom(8).hex()}"), 0o700)
        try:
            yield folder
        finally:
            _remove(folder)
    except Stopped as request:
        die(request.args[0])
    finally:
        for number in heeded:
            signal.signal(number, signal.SIG_DFL)


def _remove(folder: str) -> None:
    try:
        os.rmdir(folder)
    except OSError:
        import shutil

        shutil.rmtree(folder, ignore_errors=True)


def restore_locale() -> None:
    """Python sets `LC_CTYPE` for itself, and gcc would then use other quotes in its messages."""
    with suppress(OSError), open("/proc/self/environ", "rb") as file:
        given = dict(item.partition(b"=")[::2] for item in file.read().split(b"\0"))
        os.environb.pop(b"LC_CTYPE", None)
        if b"LC_CTYPE" in given:
            os.environb[b"LC_CTYPE"] = given[b"LC_CTYPE"]
