"""Models, passes and strategies from outside: found by name, and blamed for their own faults."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from importlib.metadata import EntryPoints, entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import NamedTuple

import islpy as isl

from polyloop.errors import InputError, NoSuchLoop, Refused
from polyloop.nest.budget import ISL_LOCK
from polyloop.nest.model import Nest


@dataclass(frozen=True)
class Door:
    """An entry-point group, `polyloop.<plural>`, which also takes `FILE.py:NAME`."""

    noun: str
    plural: str

    def installed(self) -> list[str]:
        return sorted(_entry_points(tuple(sys.path)).select(group=f"polyloop.{self.plural}").names)

    def from_outside(self) -> list[str]:
        """The installed names that are not polyloop's own. Nothing is loaded."""
        group, points = f"polyloop.{self.plural}", _entry_points(tuple(sys.path))
        own = (point for point in points if point.group == group)
        return sorted(point.name for point in own if not point.value.startswith("polyloop."))

    def load(self, spec: str) -> object:
        points = _entry_points(tuple(sys.path)).select(group=f"polyloop.{self.plural}", name=spec)
        if points:
            with blaming(f"loading {self.noun} {spec}"):
                return points[spec].load()
        file, colon, name = spec.rpartition(":")
        if spec.endswith(".py"):
            raise InputError(f"name the {self.noun}'s function too: {spec}:NAME")
        if not colon:
            valid = self.installed()
            advice = "".join(
                f"\n  help: did you mean {n}?" for n in get_close_matches(spec, valid, 1)
            )
            listed = f"use one of {', '.join(valid)}, or FILE.py:NAME"
            raise InputError(f"no {self.noun} is named {spec}; {listed}{advice}")
        namespace = _run_file(Path(file).expanduser(), f"{self.noun} {spec}")
        if name not in namespace:
            own = [key for key, value in namespace.items() if _is_made_in(value, namespace)]
            defined = ", ".join(own) or "none"
            raise InputError(f"{file} has no {self.noun} named {name}; it defines {defined}")
        return namespace[name]


class Face(NamedTuple):
    """Code from outside sees a nest as users do. `inward` gives None for any other object."""

    outward: Callable[[Nest], object]
    inward: Callable[[object], Nest | None]


@lru_cache(maxsize=1)
def _entry_points(path: tuple[str, ...]) -> EntryPoints:
    """Each search reads the metadata of every installed package."""
    every = entry_points()
    groups = [group for group in every.groups if group.startswith("polyloop.")]
    return EntryPoints(point for group in groups for point in every.select(group=group))


def _is_made_in(value: object, namespace: dict[str, object]) -> bool:
    """A function or class of the file's own, or an object that it built with ours."""
    return getattr(value, "__module__", "") == namespace["__name__"] or is_built_in(type(value))


def is_built_in(thing: object) -> bool:
    return str(getattr(thing, "__module__", "")).startswith("polyloop.")


def _run_file(path: Path, what: str) -> dict[str, object]:
    """Run the file as Python runs a script, which may import the modules beside it."""
    found = spec_from_file_location(f"polyloop_plugin_{path.stem}", path)
    if not path.is_file() or found is None:
        raise InputError(f"cannot load {what}: {path} is not a Python file that exists")
    module = sys.modules[found.name] = module_from_spec(found)
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    with blaming(f"loading {what}"):
        # Not through the loader: its bytecode cache misses an edit within the same second.
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return vars(module)


@contextmanager
def blaming(culprit: str, advise: Callable[[BaseException], str] = lambda _: "") -> Iterator[None]:
    """What the code prints stays out of the JSON or C on standard output."""
    try:
        with ISL_LOCK, redirect_stdout(sys.stderr):  # which is for the whole process
            yield
    except (Refused, NoSuchLoop, isl.Error):
        raise
    except InputError as error:
        raise InputError(f"{culprit}: {error}") from error
    except (Exception, SystemExit) as error:
        message = f"{culprit} raised {type(error).__name__}{_place(error)}: {error}"
        advice = advise(error)
        raise InputError(f"{message}\n  help: {advice}" if advice else message) from error


def _place(error: BaseException) -> str:
    """The last line that ran in the plug-in's own file."""
    ours = "polyloop", *sys.stdlib_module_names
    lines = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if str(frame.f_globals.get("__name__")).partition(".")[0] not in ours
    ]
    return f" at {lines[0][0]}:{dict(lines)[lines[0][0]]}" if lines else ""
