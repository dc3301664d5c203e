"""`polyloop audit --passes`."""

from __future__ import annotations

import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from functools import partial
from itertools import count
from pathlib import Path
from typing import TypeVar, get_args

import click

from polyloop.api.files import write_atomically
from polyloop.api.program import Program
from polyloop.auditing.any_pass import hunting, is_mlir, pipeline_of, transformed
from polyloop.auditing.passes.results import Fault, Hunt, Outcome, Transformed
from polyloop.cli.batch import is_batch
from polyloop.cli.options import Reading
from polyloop.cli.output import failure, print_json
from polyloop.errors import InputError
from polyloop.languages.suffixes import IR, MLIR
from polyloop.processes import Crash, each
from polyloop.progress import reporting, tracked
from polyloop.rewriting.entries import Source, sources
from polyloop.rewriting.linking import Linked

_T = TypeVar("_T")


def each_function(
    files: Sequence[Path],
    reading: Reading,
    passes: str,
    opt: str | None,
    work: Callable[[Program], Iterator[_T]],
) -> Iterator[_T | str]:
    """The results as they come. Of many files, one that cannot be done gives its message."""
    if not is_batch(files):
        yield from work(reading.read(files[0]))
        return

    def one(source: Source) -> list[_T | str]:
        found: list[_T | str] = []
        try:
            for entry in source.entries:
                program = Program(reading.read_entry(entry, source.others, Linked([])))
                if reading.function in (None, *program.functions):
                    found += [own for own in work(program) if own not in found]
        except Exception as error:
            found.append(failure(error, source.path)[1])
        return found

    listed, is_empty = sources(files), True
    if opt or all(source.path.suffix not in MLIR for source in listed):
        is_ir = all(source.path.suffix in IR | MLIR for source in listed)
        # A bad pipeline is refused once, and not for each file. A flag may load a pass.
        if is_ir or not reading.extra:
            pipeline_of(passes, opt, reading.extra, is_mlir(opt))
    with closing(each(one, listed, os.cpu_count() or 1)) as finished:
        for at, results in tracked(sys.stderr.isatty(), "files", finished, len(listed)):
            is_empty &= not results
            yield from [f"{listed[at].path}: {results}"] if isinstance(results, Crash) else results
    if is_empty and reading.function:
        raise InputError(f"none of the files has a function named {reading.function}")


def audit_files(
    files: Sequence[Path], passes: str, opt: str | None, reading: Reading, verbose: bool
) -> int:
    """The exit status. What was found before an interrupt is printed all the same."""
    work = partial(transformed, passes=passes, opt=opt, function=reading.function)
    found, errors, is_done = list[Transformed](), list[str](), False
    try:
        with reporting(not is_batch(files), "audit") as show:
            show(f"{files[0]}")
            for one in each_function(files, reading, passes, opt, work):
                if isinstance(one, str):
                    errors.append(one)
                    click.echo(one, err=True)
                    continue
                found.append(one)
                show(f"{len(found)} functions judged")
                if not reading.as_json and (
                    verbose or one.outcome in ("wrong", "crash", "unknown")
                ):
                    click.echo(one)
    except KeyboardInterrupt:
        click.echo("interrupted", err=True)
    else:
        is_done = True
    if reading.as_json:
        more = ({"errors": errors} if errors else {}) | ({} if is_done else {"interrupted": True})
        print_json(passes=[asdict(one) for one in sorted(found, key=lambda o: o.file)], **more)
    else:
        counts = Counter(one.outcome for one in found)
        listed = ", ".join(f"{counts[word]} {word}" for word in get_args(Outcome) if counts[word])
        click.echo(f"functions: {listed or 'none'}")
    if not is_done:
        return 130
    return 1 if not all(one.sound for one in found) else 2 if errors else 0


def search(
    passes: str,
    opt: str | None,
    reading: Reading,
    seed: int,
    nests: int | None,
    seconds: float,
    output: Path | None,
) -> int:
    """The exit status. Each finding is printed and stored as soon as it is shrunk."""
    hunt, files, is_done = Hunt(), list[str](), False
    steps = hunting(passes, opt, reading.extra, seed, nests, seconds)
    try:
        with reporting(True, "audit") as show:
            for hunt in steps:
                show(str(hunt))
                for fault in hunt.findings[len(files) :]:
                    files.append(str(_stored(fault, output)) if output else "")
                    if not reading.as_json:
                        click.echo(
                            f"==> {files[-1] or f'finding {len(files)}'} <==\n{fault.source}"
                        )
    except KeyboardInterrupt:
        click.echo("interrupted", err=True)
    else:
        is_done = True
    if reading.as_json:
        pairs = zip(files, hunt.findings, strict=False)
        listed = [asdict(Transformed(file, "f", f.kind, f.note, f.culprit)) for file, f in pairs]
        more = {} if is_done else {"interrupted": True}
        print_json(passes=listed, search={"seed": seed, **asdict(hunt)}, **more)
    else:
        click.echo(f"from seed {seed}: {hunt}")
    return int(not hunt.sound) if is_done else 130


def _stored(fault: Fault, folder: Path) -> Path:
    """In no file that holds something else."""
    stem, source = re.sub(r"[^\w-]+", "-", fault.culprit).strip("-"), fault.source.encode()
    paths = (folder / f"{stem}-{fault.kind}-{n}{fault.suffix}".lstrip("-") for n in count(1))
    path = next(own for own in paths if not own.exists() or own.read_bytes() == source)
    write_atomically(path, source, True)
    return path
