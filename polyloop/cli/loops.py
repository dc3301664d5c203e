"""`polyloop loops`."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import click

from polyloop.api.program import Program
from polyloop.cli import batch
from polyloop.cli.options import Reading, files_argument, reading_options
from polyloop.cli.output import nest_record, nest_text


def report(function: str | None, program: Program) -> batch.Report:
    records, texts = [], []
    for nest in program.nests(function):
        loops, assumed = nest.trip_counts(), nest.assumptions if nest.modelled else []
        details = [
            {**vars(loop), "trips": None if loop.trips is None else str(loop.trips)}
            for loop in loops
        ]
        records.append(nest_record(nest, details=details, assumptions=assumed))
        texts.append(nest_text(nest, loops, "\n".join(f"assumes {text}" for text in assumed)))
    return batch.Report(records, "\n".join(texts))


@click.command("loops")
@files_argument
@reading_options
def command(files: tuple[Path, ...], reading: Reading) -> None:
    """List the loops: their form, exits and trip counts, or why they are not modelled."""
    batch.finish(batch.run(files, reading, partial(report, reading.function)))
