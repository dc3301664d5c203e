"""`polyloop loops`."""

from __future__ import annotations

import textwrap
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
    if not program.has_graphs:
        return batch.Report(records, "\n".join(texts))
    natural = program.natural_loops(function)
    for name in dict.fromkeys(loop.function for loop in natural):
        table = textwrap.indent(str(program.natural_loops(name)), "  ")
        texts.append(f"{program.path}: the control-flow graph of {name}\n{table}\n")
    regions = program.irreducible_regions(function)
    texts += [f"{program.path}:{region.line}: {region}\n" for region in regions]
    fields = {"natural_loops": list(map(vars, natural)), "irreducible": list(map(vars, regions))}
    return batch.Report(records, "\n".join(texts), fields=fields)


def drawing(function: str | None, program: Program) -> batch.Report:
    dot = program.to_dot(function)
    records = [nest_record(nest) for nest in program.nests(function)]
    return batch.Report(records, fields={"dot": dot}, code=dot.encode())


@click.command("loops")
@files_argument
@click.option("--dot", is_flag=True, help="Draw the control-flow graph of LLVM IR, for Graphviz.")
@reading_options
def command(files: tuple[Path, ...], dot: bool, reading: Reading) -> None:
    """List the loops: their form, exits and trip counts, or why they are not modelled."""
    batch.finish(batch.run(files, reading, partial(drawing if dot else report, reading.function)))
