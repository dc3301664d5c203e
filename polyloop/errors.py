"""The errors that reach users. Each carries a complete message."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class PolyloopError(Exception):
    """The base of every error that polyloop raises on purpose."""


class InputError(PolyloopError):
    """Bad input or usage: a file that does not compile, an unknown loop, a broken model."""


class Refused(PolyloopError):
    """A transformation was not applied. `where` is the nest's `file:line:column`, if known."""

    where = ""

    @property
    def message(self) -> str:
        return super().__str__()

    def __str__(self) -> str:
        return f"{self.where}: {self.message}" if self.where else self.message


class Unknown(Refused):
    """Neither legality nor illegality could be shown. This never permits a rewrite."""


class Internal(Unknown):
    """A fault of polyloop's own, which costs the nest that met it. `remark` names the kind."""

    remark = "InternalError"


class Differs(PolyloopError):
    """Running a rewritten function did not show that it computes the same as the original."""


class NoSuchLoop(InputError):
    """The nest does not have the loops that a pass names."""


def described(error: Exception) -> str:
    """An error that nobody raised on purpose, with the place that a report of it needs."""
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"internal error ({error!r} at {os.path.basename(frame.filename)}:{frame.lineno})"


@contextmanager
def contained() -> Iterator[None]:
    """Turn any error that polyloop did not raise on purpose into `Internal`."""
    try:
        yield
    except (PolyloopError, MemoryError):
        raise
    except Exception as error:
        raise Internal(described(error)) from error


def not_among(name: str, choices: Iterable[str], noun: str) -> str:
    """The message for a name that is not one of the choices."""
    import difflib

    choices = list(choices)
    if not choices:
        return f"there is no {noun} {name!r}, nor any other"
    nearest = difflib.get_close_matches(name, choices, n=1, cutoff=0)[0]
    return f"there is no {noun} {name!r}; the nearest is {nearest!r}"
