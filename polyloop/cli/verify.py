"""`polyloop verify`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

import click

from polyloop.cli.options import Reading, reading_options, size_option
from polyloop.cli.output import print_json
from polyloop.measure.timing import speedup
from polyloop.measure.verify import TIMEOUT, verify

_STATUS = {"same": 0, "different": 1, "inconclusive": 2}


@click.command("verify")
@click.argument("file", type=click.Path(path_type=Path))
@click.argument("other", type=click.Path(path_type=Path))
@click.option("--time", "timed", is_flag=True, help="Also measure the speed-up of OTHER.")
@click.option("--compiler", metavar="COMMAND", help="[default: $CC or cc; clang for LLVM IR]")
@click.option(
    "--timeout",
    type=click.FloatRange(0.1, 86400),
    default=TIMEOUT,
    show_default=True,
    metavar="SECONDS",
    help="What FILE may take on one input.",
)
@size_option
@reading_options
def command(
    file: Path,
    other: Path,
    timed: bool,
    compiler: str | None,
    timeout: float,
    sizes: dict[str, int],
    reading: Reading,
) -> None:
    """Check that two versions compute the same, by building and running both.

    Exit status: 0 if they do, 1 if they differ, 2 if they could not be compared.
    """
    first, second = (program._tree for program in reading.read_versions(file, other))
    verdict = verify(
        first,
        second,
        reading.function,
        sizes=sizes,
        compiler=compiler,
        no_alias=reading.no_alias,
        reassociate=reading.reassociate,
        timeout=timeout,
        progress=True,
    )
    if not reading.as_json:
        click.echo(verdict)
    timing = None
    if timed and verdict:
        found = speedup(first, second, reading.function, sizes=sizes, compiler=compiler)
        timing = asdict(found) | {"ratio": found.ratio, "conclusive": found.conclusive}
        if not reading.as_json:
            click.echo(found)
    if reading.as_json:
        print_json(same=bool(verdict), **asdict(verdict), speedup=timing)
    click.get_current_context().exit(_STATUS[verdict.outcome])
