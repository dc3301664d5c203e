"""All on which the result of a compilation depends, as the key to the cache."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache as memoized
from importlib.util import find_spec

from polyloop.launcher import cache
from polyloop.launcher.command import Step
from polyloop.launcher.preprocessed import Preprocessed
from polyloop.profiles import files_of

_VARIABLES = re.compile(
    r"LANG.*|LC_.*|GCC_.*|COMPILER_PATH|SOURCE_DATE_EPOCH|SDKROOT|MACOSX_.*|POLYLOOP_(?!CACHE).*"
)
# The assembler reads these files, and the preprocessor does not see them.
_UNSEEN = (b".incbin", b".include")


def fingerprint(
    step: Step, text: Preprocessed, options: Sequence[str], is_strict: bool
) -> str | None:
    """None if not all of that can be seen. `is_strict` tells which screen it gets."""
    if any(directive in text.text for directive in _UNSEEN):
        return None
    is_placed = step.command.named("-g.*|-f(lto|record-).*")
    has_target = any(word.startswith(("-MT", "-MQ")) for word in step.listing)
    facts = (
        [*step.start, *step.on(step.source.name)],
        step.dependencies and (step.listing, has_target or step.output),
        bool(is_placed) and (os.getcwd(), os.environ.get("PWD")),
        sorted(item for item in os.environ.items() if _VARIABLES.fullmatch(item[0])),
        _stamp(_program(step.command.compiler)),
        is_strict,
        _processor(),
        _installation(),
    )
    named = [*step.start[1:], *options, os.environ.get("POLYLOOP_MACHINE", "")]
    files = [step.source.name, *text.files, *_named_files(named), *_modules(step, text)]
    files += (file for profile in values_in(options, "--profile") for file in files_of(profile))
    contents = map(cache.contents, filter(os.path.isfile, dict.fromkeys(files)))
    return cache.digest(ascii(facts).encode(), text.text, *contents)


def values_in(options: Sequence[str], name: str) -> list[str]:
    return re.findall(f"\0{name}[=\0]([^\0]+)", "\0".join(["", *options]))


def _named_files(words: Sequence[str]) -> Iterator[str]:
    """Such as a precompiled header, a machine, or a model of the user's."""
    pieces = (piece for word in words for piece in (word, *re.split("[=:,(]", word)))
    return filter(os.path.isfile, dict.fromkeys(pieces))


def _modules(step: Step, text: Preprocessed) -> Iterator[str]:
    """Any file of a Fortran module that the text names. It has checksums of those that it uses."""
    if step.source.language != "Fortran":
        return
    words = set(re.findall(r"\w+", text.text.decode(errors="replace").lower()))
    named = (path for name in ("-I", "-J", "-module-dir") for path in step.command.values(name))
    for folder in filter(os.path.isdir, (".", os.path.dirname(step.source.name), *named)):
        for name in sorted(os.listdir(folder)):
            if name.endswith(".mod") and words.issuperset(name[:-4].split("-")):
                yield os.path.join(folder, name)


def _program(name: str) -> str:
    paths = (os.path.join(folder, name) for folder in ([""] if "/" in name else os.get_exec_path()))
    return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), name)


def _stamp(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns


def _processor() -> list[str]:
    with suppress(OSError), open("/proc/cpuinfo", errors="replace") as file:
        first = file.read(8192).partition("\n\n")[0]
        return re.findall(r"(?m)^(?:model|cache size|flags|Features|CPU part).*", first)
    return [os.uname().nodename]


@memoized
def _installation() -> list[tuple[int, int]]:
    """polyloop's own files, which may change under one version, and where plug-ins would be."""
    specs = filter(None, map(find_spec, ("polyloop", "polyloop_models")))
    folders = [folder for spec in specs for folder in spec.submodule_search_locations or ()]
    stamps = [_stamp(p) for p in sys.path if p.endswith("-packages") and os.path.isdir(p)]
    while folders:
        with os.scandir(folders.pop()) as entries:
            for entry in (entry for entry in entries if entry.name != "__pycache__"):
                if entry.is_dir():
                    folders.append(entry.path)
                else:
                    stamps.append(_stamp(entry.path))
    return sorted(stamps)
