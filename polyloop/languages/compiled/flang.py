"""Running flang so that it can neither overwrite nor stumble on the build's module files."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from polyloop.languages.compiled.compiler import FrontEnd, Job
from polyloop.languages.compiled.flags import anchored, passed_on, spelt
from polyloop.languages.entry import Entry
from polyloop.languages.file import read_source

FLANG = FrontEnd("Fortran", ("flang", "flang-new"), "FC", "flang-22")
# gfortran's checks and leniencies.
_GFORTRAN = re.compile(
    r"""-std=.*|-f(no-)?(backtrace|check.*|bounds-check|free-line-length-.*|recursive
    |allow-.*|max-errors=.*|fpe-summary=.*|range-check|coarray=single|preprocessed)""",
    re.VERBOSE,
)

Modules = Mapping[str, bytes]
"""The contents of module files, by their names."""


def flang_job(entry: Entry, words: Sequence[str]) -> Job:
    job = FLANG.job(entry, words)
    # Another compiler's build gets no code, so only what bears on the text is kept of its flags.
    own = anchored(job.own, entry.folder)
    if job.foreign:
        bearing = {flag[0] for flag in passed_on(entry.flags, Path())}
        own = [flag for flag in own if flag[0] in bearing]
    return replace(
        job,
        own=tuple(f for f in own if not _GFORTRAN.fullmatch(f[0])),
        given=tuple(f for f in anchored(job.given, Path()) if not _GFORTRAN.fullmatch(f[0])),
    )


def module_folder(job: Job) -> Path:
    """Where the build writes the file's modules."""
    named = [Path(flag[1]) for flag in job.flags if flag[0] == "-J"]
    return (named or [job.entry.folder])[-1].resolve()


def search_path(job: Job) -> list[Path]:
    """Where the build looks for modules, in flang's order."""
    named = [Path(flag[1]) for flag in job.flags if flag[0] == "-I"]
    return [folder.resolve() for folder in (job.entry.folder, *named, module_folder(job))]


def run_flang(
    job: Job, file: Path, options: Sequence[str], modules: Modules
) -> tuple[bytes, Modules]:
    """What it prints, and the modules that it makes. They go to a folder of its own."""
    entry = job.entry
    flags = [("-I", flag[1]) if flag[0] == "-J" else flag for flag in job.flags]
    flags = [flag for flag in flags if not flag[0].startswith("-O")]
    # A copy of the file does not lie beside those that it includes.
    flags += [] if file == entry.file else [("-I", str(entry.file.parent.absolute()))]
    # flang looks first where it runs. So it runs elsewhere if other module files lie there.
    there = ((entry.folder / name, content) for name, content in modules.items())
    is_clear = all(read_source(old) == content for old, content in there if old.is_file())
    source = entry.name if is_clear and file == entry.file else str(file.absolute())
    with tempfile.TemporaryDirectory(prefix="polyloop-") as name:
        folder = Path(name)
        for module, content in modules.items():
            (folder / module).write_bytes(content)
        arguments = ["-w", "-I", name, "-J", name, *job.contraction, *spelt(flags), *options]
        text = job.compiler.run(
            entry.file, [*arguments, source], entry.folder if is_clear else folder
        )
        found = {made.name: made.read_bytes() for made in folder.glob("*.mod")}
    made = {module: content for module, content in found.items() if modules.get(module) != content}
    return text.replace(b'directory: "%b"' % os.fsencode(name), b'directory: "/"'), made
