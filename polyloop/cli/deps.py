"""`polyloop deps`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from polyloop.analysis.races import Race
from polyloop.api.files import write_atomically
from polyloop.api.nest import Nest
from polyloop.api.program import Program
from polyloop.cli import batch
from polyloop.cli.options import PATH, Reading, files_argument, reading_options, size_option
from polyloop.cli.output import Record, nest_record, nest_text
from polyloop.errors import InputError, Unknown
from polyloop.rewriting.placed import Placed


def _races(nest: Nest, races: Sequence[Race] | None) -> Record:
    """Null unless there is a sure race, or surely none."""
    found = (race for race in races or () if not race.doubt)
    sure = [
        {"loop": r.loop, "line": r.line, "array": r.array, "witness": str(r.witness)} for r in found
    ]
    is_known = sure or (races is not None and not races)
    return {"races": sure if is_known else None} if nest.threaded else {}


def _answer(nest: Nest, value_based: bool) -> tuple[Record, str]:
    try:
        dependences, loops = nest.dependences(value_based), nest.parallelism()
        races = nest.races() if nest.threaded else None
    except Unknown as unknown:
        nest = Nest(Placed(nest._site, None, unknown.message))
        verdict = "races: unknown" if nest.threaded else ""
        return nest_record(nest, dependences=[], **_races(nest, None)), nest_text(nest, verdict)
    statements = nest.statements
    assumed = list(dict.fromkeys([*nest.assumptions, *nest.race_assumptions]))
    record = nest_record(
        nest,
        statements=[
            {"name": s.name, "line": s.line, "text": s.text, "domain": str(s.domain)}
            for s in statements
        ],
        dependences=[{**vars(found), "relation": str(found.relation)} for found in dependences],
        parallelism=[vars(loop) for loop in loops],
        assumptions=assumed,
        **_races(nest, races),
    )
    notes = "\n".join(f"assumes {text}" for text in assumed)
    return record, nest_text(
        nest, statements, dependences, loops, "" if races is None else races, notes
    )


def report(function: str | None, value_based: bool, program: Program) -> batch.Report:
    answers = [_answer(nest, value_based) for nest in program.nests(function)]
    return batch.Report([record for record, _ in answers], "\n".join(text for _, text in answers))


@click.command("deps")
@files_argument
@click.option("--value-based", is_flag=True, help="Leave out pairs with a write between them.")
@click.option("--svg", type=PATH, metavar="FILE", help="Draw the iteration spaces.")
@click.option("--passes", metavar="TEXT", help="Draw them after these passes, or their refusal.")
@size_option
@reading_options
def command(
    files: tuple[Path, ...],
    value_based: bool,
    svg: Path | None,
    passes: str | None,
    sizes: dict[str, int],
    reading: Reading,
) -> None:
    """Show dependences and direction vectors, and which loops are parallel or vectorizable."""
    if (passes is not None or sizes) and not svg:
        raise click.UsageError("--passes and --size are for --svg")
    if svg and batch.is_batch(files):
        raise click.UsageError("--svg draws one file")
    if svg and svg.resolve() == files[0].resolve():
        raise InputError(f"{svg}: the picture would overwrite the code")
    if svg:
        picture = reading.read(files[0]).to_svg(reading.function, passes=passes, sizes=sizes)
        write_atomically(svg, picture.encode())
    batch.finish(batch.run(files, reading, partial(report, reading.function, value_based)))
