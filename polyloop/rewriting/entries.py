"""The files of a source tree: named ones, those under a folder, or a compilation database's."""

from __future__ import annotations

import json
import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from polyloop.errors import InputError
from polyloop.languages.entry import Entry
from polyloop.languages.known import is_compiled, language_for
from polyloop.languages.suffixes import FORTRAN, MLIR, SOURCES
from polyloop.rewriting.unit import Unit


@dataclass(frozen=True)
class Source:
    """Each of the `entries` is a way in which the file is built. `others` may give it modules."""

    entries: tuple[Entry, ...]
    others: tuple[Entry, ...] = ()

    @property
    def path(self) -> Path:
        return self.entries[0].file

    @property
    def flags(self) -> tuple[str, ...]:
        return self.entries[0].flags


def sources(paths: Iterable[Path], writes: bool = False) -> list[Source]:
    """Each file once, in order. Work that `writes` passes over the MLIR in a folder."""
    found: dict[str, list[Entry]] = {}
    for path in paths:
        listed = [
            e for e in _under(path) if not (writes and path.is_dir() and e.file.suffix in MLIR)
        ]
        if not listed:
            raise InputError(f"{path}: there are no C, C++, Fortran or LLVM IR files in it")
        for entry in listed:
            found.setdefault(os.path.realpath(entry.file), []).append(entry)
    files = list(map(_distinct, found.values()))
    fortran = tuple(entry for own in files for entry in own if entry.file.suffix in FORTRAN)
    return [Source(own, fortran if own[0].file.suffix in FORTRAN else ()) for own in files]


def _distinct(entries: list[Entry]) -> tuple[Entry, ...]:
    """Those from databases, if there are any. Where the output is IR, all of a command counts."""
    found: dict[object, Entry] = {}
    for entry in [entry for entry in entries if entry.command] or entries[:1]:
        found.setdefault(entry if is_compiled(entry.file) else entry.flags, entry)
    return tuple(found.values())


def _under(path: Path) -> Iterator[Entry]:
    if path.is_dir():
        for file in sorted(path.rglob("*")):
            hidden = any(part.startswith(".") for part in file.relative_to(path).parts)
            if file.suffix in SOURCES and file.is_file() and not hidden:
                yield Entry(file)
    elif path.suffix == ".json":
        yield from _database(path)
    else:
        yield Entry(path)


def _database(path: Path) -> Iterator[Entry]:
    try:
        for entry in json.loads(path.read_bytes()):
            folder = path.parent / entry["directory"]
            words = tuple(entry.get("arguments") or shlex.split(entry["command"]))
            file = folder / entry["file"]
            is_source = file.suffix in SOURCES
            flags = language_for(file).flags_of(words, folder, file) if is_source else None
            if flags is not None:
                yield Entry(file, folder, words, flags)
    except OSError as error:
        raise InputError(f"{path}: cannot read the file: {error.strerror}") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}:{error.colno}: {error.msg}") from None
    except (AttributeError, LookupError, TypeError, ValueError):
        wanted = 'a list of entries with "directory", "file", and "command" or "arguments"'
        raise InputError(f"{path}: a compilation database must be {wanted}") from None


def shared(entries: Sequence[Entry], units: Sequence[Unit]) -> Unit:
    """The first of the units, which are one file under each of the entries."""
    first, *others = units
    named = tuple(
        (difference(entry, entries[0]), other)
        for entry, other in zip(entries[1:], others, strict=True)
    )
    if not is_compiled(first.program.path):
        return replace(first, builds=named)
    for name, other in named:
        if other.program.source != first.program.source:
            raise InputError(
                f"{first.program.path}: no code is written, since the file is also built {name}, "
                "and one file of IR cannot serve both builds\n"
                "  help: give each build a database of its own"
            )
    return first


def difference(entry: Entry, other: Entry) -> str:
    """What sets a build apart from another, as in "with -fwrapv"."""
    own, theirs = (_words(e) for e in (entry, other))
    if added := [word for word in own if word not in theirs]:
        return f"with {shlex.join(added)}"
    if lacking := [word for word in theirs if word not in own]:
        return f"without {shlex.join(lacking)}"
    return f"by `{shlex.join(entry.command)}` in {entry.folder}"


def _words(entry: Entry) -> list[str]:
    pairs = zip(("", *entry.command), entry.command, strict=False)
    return [word for before, word in pairs if before not in ("-o", "-MF", "-MT")]
