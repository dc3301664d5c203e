"""`polyloop prove`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

import click

from polyloop.cli.options import PATH, Reading, reading_options
from polyloop.cli.output import print_json

_STATUS = {"equivalent": 0, "different": 1, "unknown": 2}


@click.command("prove")
@click.argument("file", type=PATH)
@click.argument("other", type=PATH)
@click.option(
    "--run/--no-run", default=True, help="Without a proof, run both to look for a witness."
)
@click.option("--compiler", metavar="COMMAND", help="For those runs [default: as `verify`].")
@reading_options
def command(file: Path, other: Path, run: bool, compiler: str | None, reading: Reading) -> None:
    """Prove that two versions compute the same on every input, or give one where they differ.

    Exit status: 0 if all functions are equivalent, 1 if any is different, and 2 otherwise.
    """
    first, second = reading.read_versions(file, other)
    result = first.prove(second, reading.function, run=run, compiler=compiler, progress=True)
    if reading.as_json:
        print_json(
            functions=[{"function": j.function, "verdict": j.verdict} | asdict(j) for j in result]
        )
    else:
        click.echo(result)
    click.get_current_context().exit(_STATUS[result.verdict])
