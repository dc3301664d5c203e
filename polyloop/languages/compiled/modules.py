"""Finding the Fortran modules that a file uses, as its build finds them.

Along the file's search path, the first folder counts that an entry of the database writes the
module to, or that holds flang's file of it. Failing that, it is compiled from its one source.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from polyloop.errors import InputError
from polyloop.languages.compiled.compiler import Job
from polyloop.languages.compiled.flang import (
    Modules,
    flang_job,
    module_folder,
    run_flang,
    search_path,
)
from polyloop.languages.entry import Entry
from polyloop.languages.file import read_source
from polyloop.languages.suffixes import FORTRAN

_MODULE = re.compile(r"(?m)^\s*module\s+(\w+)\s*(?:[!;].*)?$")
_SUBMODULE = re.compile(r"(?m)^\s*submodule\s*\(\s*(\w+)\s*(?::\s*(\w+)\s*)?\)\s*(\w+)")
_USE = re.compile(r"(?m)(?:^|;)\s*use\b\s*(?:,\s*non_intrinsic\s*)?(?:::)?\s*(\w+)")
_NEEDED = re.compile(r"(?m)^!need\$ \w+ n (\w+)")
_INDIRECT = re.compile(r"(?m)^\s*(#|include\b|use\b[^!\n]*&)|^ {5}\S")
_TESTED = re.compile(r"(?m)^\s*#\s*(?:el)?if(?:n?def)?\b(.*)")
_FLANG, _GFORTRAN = b"!mod$ v", (b"\x1f\x8b", b"GFORTRAN module")
_BUILD_FIRST = "help: give the build's compile_commands.json, or build the module with flang first"

_Stamp = tuple[Path, int]


class Library:
    """`doubts` are reasons why the modules may not be the build's, and `failures` why some of them
    could not be compiled.
    """

    def __init__(self, entries: Sequence[Entry], words: Sequence[str]) -> None:
        self._entries, self._words = entries, words
        self._made: dict[Job, Modules] = {}
        self._found: dict[tuple[Job, str], Modules] = {}
        self._paths: list[Path] = []
        self.doubts: list[str] = []
        self.failures: list[str] = []

    def used_by(self, job: Job, file: Path) -> Modules:
        """With those that they use in turn."""
        text = _text(file)
        if _INDIRECT.search(text):
            text = _preprocessed(job, _stamp(file)) or text
        return self._all(job, _used(text) - _defined(text))

    def foreign_doubts(self, job: Job, own: Iterable[str]) -> Iterator[str]:
        """Signs that flang is not the build's compiler. `own` are the file's module files."""
        sign = None
        if job.foreign:
            sign = f"{'its build uses' if job.entry.command else '$FC names'} {job.foreign.name}"
        elif job.named is None:
            beside = [folder / name for name in own for folder in _folders(job)]
            found = (file for file in (*beside, *self._paths) if _start(file).startswith(_GFORTRAN))
            sign = next((f"gfortran made {file}" for file in found), None)
        if sign:
            advice = "build the whole program with flang"
            yield (
                f"{sign}, and flang's code has other array descriptors, module symbols and "
                f"run-time library\n  help: {advice}"
                f"{'' if job.entry.command else ', and name it in $FC'}; "
                "`deps` and `opt --emit c` work as it is"
            )

    def _all(self, job: Job, names: Iterable[str]) -> Modules:
        found: dict[str, bytes] = {}
        for name in sorted(names):
            if (job, name) not in self._found:
                self._found[job, name] = {}  # which is the answer if modules use each other
                self._found[job, name] = self._find(job, name)
            for file, content in self._found[job, name].items():
                if found.setdefault(file, content) != content:
                    raise InputError(
                        f"{job.entry.file}: the modules that it uses need two versions of {file}"
                    )
        return found

    def _find(self, job: Job, name: str) -> Modules:
        homes = (entry for entry in self._entries if name in _defined_in(_stamp(entry.file)))
        jobs = [flang_job(entry, self._words) for entry in homes]
        listed = [other for other in jobs if other.entry.command]
        for folder in _folders(job):
            writers = [other for other in listed if module_folder(other) == folder]
            if made := self._only(job, name, writers):
                return made
            self._paths.append(file := folder / f"{name}.mod")
            if _FLANG in _start(file) and not writers:
                return self._from_file(job, name, file, jobs)
        if listed:
            return self._only(job, name, listed)
        sources = self._sources(job, name, jobs)
        self.doubts += (
            f"{doubt}\n  {_BUILD_FIRST}"
            for source in sources
            if (doubt := _unknown_flags(job, name, source, source in jobs))
        )
        return self._only(job, name, sources)

    def _sources(self, job: Job, name: str, given: Sequence[Job]) -> list[Job]:
        """The files that polyloop was given, those beside the file, and those on its path."""
        named = (Path(flag[1]) for flag in job.flags if flag[0] in ("-I", "-J"))
        folders = dict.fromkeys(folder.resolve() for folder in (job.entry.file.parent, *named))
        known = {other.entry.file.resolve() for other in given}
        near = (
            replace(job, entry=replace(job.entry, file=file))
            for folder in filter(Path.is_dir, folders)
            for file in sorted(folder.iterdir())
            if file.suffix in FORTRAN and file.is_file() and file.resolve() not in known
            if name in _defined_in(_stamp(file))
        )
        return [*given, *near]

    def _from_file(self, job: Job, name: str, file: Path, given: Sequence[Job]) -> Modules:
        content, sources = read_source(file), self._sources(job, name, given)
        newer = [s.entry.file for s in sources if _stamp(s.entry.file)[1] > _stamp(file)[1]]
        if newer:
            # flang does not write a module anew that has not changed.
            apart = Library(self._entries, self._words)
            if all(apart._compiled(source).get(file.name) != content for source in sources):
                self.doubts.append(f"{file} is older than {newer[0]}\n  {_BUILD_FIRST}")
        text = content.decode(errors="replace")
        needed = {*_NEEDED.findall(text), *_used(text)} - _defined(text)
        return {**self._all(job, needed), file.name: content}

    def _only(self, job: Job, name: str, homes: Sequence[Job]) -> Modules:
        """The module and all that it needs, if all the files that make it agree on it."""
        file, failures = f"{name}.mod", len(self.failures)
        results = [(home, self._compiled(home)) for home in homes]
        versions = {made[file]: (home, made) for home, made in results if file in made}
        if len(versions) > 1 or (versions and len(self.failures) > failures):
            files = dict.fromkeys(str(home.entry.file) for home in homes)
            ways = " or ".join(files) if len(files) > 1 else f"two builds of {next(iter(files))}"
            raise InputError(
                f"{job.entry.file}: the module {name} may come from {ways}\n"
                "  help: build it with flang, so that its .mod file is on the search path"
            )
        return next((made for _, made in versions.values()), {})

    def _compiled(self, job: Job) -> Modules:
        """Its modules, and those that they need."""
        if job not in self._made:
            self._made[job] = {}
            used = self.used_by(job, job.entry.file)
            try:
                made = _made_by(job, _stamp(job.entry.file), frozenset(used.items()))
                self._made[job] = {**used, **made}
            except InputError as error:
                self.failures.append(str(error))
        return self._made[job]


def _folders(job: Job) -> list[Path]:
    """Without a database, the build may also run in the file's folder."""
    beside = [] if job.entry.command else [job.entry.file.parent.resolve()]
    return list(dict.fromkeys([*search_path(job), *beside]))


def _unknown_flags(job: Job, name: str, source: Job, is_given: bool) -> str | None:
    """Why the flags of the file that uses a module may not be those of the module's source."""
    file = source.entry.file
    if job.entry.command:
        return f"the database has no entry for {file}, which defines the module {name}"
    named = {flag[1].partition("=")[0].lower() for flag in job.flags if flag[0] in ("-D", "-U")}
    text = _text(file)
    named |= {"defined", *re.findall(r"#\s*define\s+(\w+)", text)}
    tested = re.findall(r"\b[a-z]\w*", " ".join(_TESTED.findall(text)))
    if not is_given and (macro := next((word for word in tested if word not in named), None)):
        return f"{file} tests the macro {macro.upper()}, of which no -D or -U flag tells"
    return None


def _used(text: str) -> set[str]:
    parents = (f"{top}-{parent}" if parent else top for top, parent, _ in _SUBMODULE.findall(text))
    return {*_USE.findall(text), *parents}


def _defined(text: str) -> set[str]:
    """Each by the name of its module file."""
    inner = (f"{top}-{name}" for top, _, name in _SUBMODULE.findall(text))
    return {*_MODULE.findall(text), *inner}


def _start(file: Path) -> bytes:
    with suppress(OSError), file.open("rb") as opened:
        return opened.read(32)
    return b""


def _stamp(file: Path) -> _Stamp:
    try:
        return file, file.stat().st_mtime_ns
    except OSError:
        return file, 0


def _text(file: Path) -> str:
    try:
        return read_source(file).decode(errors="replace").lower().replace("\r", "")
    except InputError:
        return ""


@lru_cache(maxsize=4096)
def _defined_in(stamp: _Stamp) -> set[str]:
    return _defined(_text(stamp[0]))


@lru_cache(maxsize=1024)
def _preprocessed(job: Job, stamp: _Stamp) -> str:
    """With the files that it includes, and with continued lines joined."""
    with suppress(InputError):
        return run_flang(job, stamp[0], ["-E"], {})[0].decode(errors="replace").lower()
    return ""


@lru_cache(maxsize=1024)
def _made_by(job: Job, stamp: _Stamp, used: frozenset[tuple[str, bytes]]) -> Modules:
    return run_flang(job, stamp[0], ["-fsyntax-only"], dict(used))[1]
