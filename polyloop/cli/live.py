"""Running a long command so that what it finds is seen at once, and survives an interrupt."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import click

from polyloop.api.program import Program
from polyloop.cli import batch
from polyloop.cli.batch import Report
from polyloop.cli.options import Reading
from polyloop.cli.output import failure
from polyloop.progress import erase
from polyloop.rewriting.entries import sources

Parts = Callable[[Program], Iterator[Report]]
"""The answer for one file, in pieces."""

INTERRUPTED = 130


def run(files: Sequence[Path], reading: Reading, parts: Parts) -> tuple[list[Report], bool]:
    """One report for each file that was reached, and whether there was an interrupt.

    Their texts and errors are already printed: those of one file piece by piece, and those of many
    as each file is done.
    """
    done: list[tuple[int, Report]] = []
    is_batch, is_cut = batch.is_batch(files), False
    if is_batch:
        found = batch.as_finished(sources(files), reading, partial(_whole, parts), False, True)
    else:
        found = ((0, part) for part in _guarded(files[0], lambda: parts(reading.read(files[0]))))
    try:
        with closing(found):
            for at, report in found:
                done.append((at, report))
                if report.error or (report.text and not reading.as_json):
                    erase()
                    click.echo(report.error, err=True, nl=bool(report.error))
                    text = "" if reading.as_json else report.text
                    click.echo(text, nl=bool(text))
    except KeyboardInterrupt:
        click.echo("interrupted; this is what was done", err=True)
        is_cut = True
    reports = [report for _, report in sorted(done, key=lambda pair: pair[0])]
    return reports if is_batch else [_joined(reports)], is_cut


def _guarded(path: Path, parts: Callable[[], Iterator[Report]]) -> Iterator[Report]:
    try:
        yield from parts()
    except Exception as error:
        status, message = failure(error, path)
        yield Report(status=status, error=message)


def _whole(parts: Parts, program: Program) -> Report:
    return _joined(list(_guarded(program.path, partial(parts, program))))


def _joined(parts: Sequence[Report]) -> Report:
    return Report(
        [record for part in parts for record in part.records],
        "\n".join(part.text for part in parts if part.text),
        max((part.status for part in parts), default=0),
        "\n".join(part.error for part in parts if part.error),
        {key: value for part in parts for key, value in part.fields.items()},
        grades=[grade for part in parts for grade in part.grades or ()],
    )
