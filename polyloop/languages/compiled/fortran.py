"""Fortran to LLVM IR, by flang's front end alone."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from polyloop.errors import InputError
from polyloop.languages.compiled.flags import for_the_back_end, spelt
from polyloop.languages.compiled.flang import flang_job, run_flang
from polyloop.languages.compiled.flatten import Unit
from polyloop.languages.compiled.modules import Library
from polyloop.languages.compiled.record import Record
from polyloop.languages.entry import Entry

# At -O0 flang says nothing of aliases, and leaves operations on arrays to its library.
_TO_IR = ("-O1", "-mllvm", "-opt-bisect-limit=0", "-g", "-S", "-emit-llvm", "-o", "-")


def compile_fortran(
    entry: Entry, file: Path, words: Sequence[str], others: Sequence[Entry]
) -> bytes:
    """`file` holds the text of the entry's file. `others` are the files of the same build."""
    job, library = flang_job(entry, words), Library(others, words)
    modules = library.used_by(job, file)
    try:
        ir, made = run_flang(job, file, _TO_IR, modules)
    except InputError as error:
        if "module file" not in str(error):
            raise
        advice = "help: name the folder of the module's source with -I"
        raise InputError(f"{error}\n  {next(iter(library.failures), advice)}") from None
    doubts = [*library.foreign_doubts(job, made), *library.doubts]
    command = *job.builder, "-O3", *spelt(for_the_back_end(job.flags))
    unit = Unit(entry.file, job.unpinned(ir, "f90"))
    return unit.flattened([], Record(command, next(iter(doubts), "")))
