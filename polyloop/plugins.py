"""Run a model's own code so that whatever goes wrong names the model and its line."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

import islpy as isl

from polyloop.cost.order import Order
from polyloop.cost.pair import Pair
from polyloop.errors import InputError, Unknown
from polyloop.nest.budget import ISL_LOCK

RULE_HINT = "to write a rule, call the first parameter `pair`"


@contextmanager
def blaming(culprit: str) -> Iterator[None]:
    """What the code prints stays out of the JSON or C on standard output."""
    try:
        with ISL_LOCK, redirect_stdout(sys.stderr):  # which is for the whole process
            yield
    except (Unknown, isl.Error):
        raise
    except InputError as error:
        raise InputError(f"{culprit}: {error}") from error
    except (Exception, SystemExit) as error:
        message = f"{culprit} raised {type(error).__name__}{_place(error)}: {error}"
        if isinstance(error, AttributeError) and isinstance(error.obj, Order):
            message += f"\n  help: {RULE_HINT}" * hasattr(Pair, str(error.name))
        raise InputError(message) from error


def _place(error: BaseException) -> str:
    """The last line that ran in the model's own file."""
    ours = "polyloop", *sys.stdlib_module_names
    lines = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if str(frame.f_globals.get("__name__")).partition(".")[0] not in ours
    ]
    return f" at {lines[0][0]}:{dict(lines)[lines[0][0]]}" if lines else ""
