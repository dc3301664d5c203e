"""`polyloop tune`."""

from __future__ import annotations

import signal
import threading
from dataclasses import fields
from pathlib import Path

import click

from polyloop.api.program import Optimized, Tuned
from polyloop.cli.options import (
    PATH,
    Costing,
    Reading,
    costing_options,
    limit_option,
    reading_options,
    strategy_option,
)
from polyloop.cli.output import print_json, rewritten_record
from polyloop.errors import InputError
from polyloop.languages.known import language_of


@click.command("tune")
@click.argument("file", type=PATH)
@click.option("-o", "--output", type=PATH, help="The file to write.")
@click.option("--seconds", type=float, default=60, show_default=True, help="The time limit.")
@click.option("--compiler", metavar="COMMAND", help="[default: cc -O3 -march=native]")
@strategy_option
@limit_option
@costing_options
@reading_options
def command(
    file: Path,
    output: Path | None,
    seconds: float,
    compiler: str | None,
    strategy: str | None,
    limits: dict[str, str],
    costing: Costing,
    reading: Reading,
) -> None:
    """Search for the fastest version of one function by timing it. Without -o, print the code.

    An interrupt ends the search, and the best version so far is verified and written.
    """
    if output and (output.is_dir() or not output.resolve().parent.is_dir()):
        raise InputError(f"{output}: cannot write the file: it is a folder, or in none that exists")
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    program = reading.read(file)
    language_of(program._tree).build_command(program._tree)  # Refuses what cannot be written.
    result = program.tune(
        reading.function,
        seconds=seconds,
        strategy=strategy,
        limits=limits,
        compiler=compiler,
        progress=True,
        **vars(costing),
    )
    if output:
        result.write(output)
    if reading.as_json:
        own = {f.name: getattr(result, f.name) for f in fields(Tuned)[len(fields(Optimized)) :]}
        code = {} if output else {"code": result.code.decode(errors="replace")}
        nests = [rewritten_record(nest) for nest in result.nests]
        print_json(nests=nests, recipe=result.recipe, **own, **code)
        return
    click.echo(_summary(result), err=not output)
    if not output:
        click.echo(result.code, nl=False)


def _summary(result: Tuned) -> str:
    sizes = ", ".join(f"{name}={value}" for name, value in result.sizes.items())
    ending = " before the interrupt" if result.interrupted else ""
    checks = "verified" if result.verified == "same" else "not tested"
    checks += ", and proved for every input" if result.proved else " by tests, with no proof"
    return "\n".join(
        [
            f"{result.function}{sizes and ' with '}{sizes}: {result.seconds * 1e3:.4g} ms, "
            f"{result.speedup:.2f}x the source and {result.speedup_over_opt:.2f}x plain opt",
            f"  {result.timed} versions timed{ending}; {result.command}; "
            f"noise {result.noise - 1:.0%}",
            f"  {checks}; replay it with --passes '{result.recipe}'"
            if result.changed
            else "  nothing beat the source, which stays as it is",
        ]
    )
