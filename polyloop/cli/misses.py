"""`polyloop misses`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import click

from polyloop.api.misses import MissReport
from polyloop.api.nest import Nest
from polyloop.api.program import Program
from polyloop.cli import batch
from polyloop.cli.options import (
    PATH,
    Reading,
    files_argument,
    machine_option,
    reading_options,
    size_option,
)
from polyloop.cli.output import Record, nest_record, nest_text, warn_of_unused_sizes
from polyloop.errors import InputError, Unknown


@dataclass(frozen=True)
class _Request:
    sizes: dict[str, int]
    machine: Path | None
    passes: str | None
    simulate: bool
    formulas: bool
    plot: Path | None
    vary: tuple[str, ...]


def _formulas(found: MissReport, vary: tuple[str, ...]) -> tuple[Record, str]:
    try:
        formulas, regimes = found.formulas(), [str(regime) for regime in found.regimes(vary)]
    except Unknown as unknown:
        return {"formulas": None}, f"no formulas: {unknown.message}"
    footprints = {loop: str(formula) for loop, formula in formulas.footprints.items()}
    misses = {level: str(formula) for level, formula in formulas.misses.items()}
    lines = [
        *(f"bytes in one run of loop {loop}: {text}" for loop, text in footprints.items()),
        *(f"{level} misses: {text}" for level, text in misses.items()),
        *regimes,
    ]
    fields = {"footprints": footprints, "misses": misses, "regimes": regimes}
    return {"formulas": fields}, "\n".join(lines)


def _answer(nest: Nest, request: _Request) -> tuple[Record, str]:
    try:
        found = nest.misses(sizes=request.sizes, machine=request.machine, simulate=request.simulate)
    except Unknown as unknown:
        record = nest_record(nest, misses=None) | {"reason": unknown.message}
        return record, nest_text(nest, f"not predicted: {unknown.message}" * nest.modelled)
    if request.plot:
        found.plot(request.plot, request.vary)
    fields, text = _formulas(found, request.vary) if request.formulas else ({}, "")
    if request.simulate:
        fields |= {"simulated": found.simulated, "simulated_arrays": found.simulated_arrays}
    record = nest_record(
        nest,
        misses=found.predicted,
        arrays=found.arrays,
        uncertain=found.uncertain,
        notes=found.notes,
        sizes={name: asdict(size) for name, size in found.sizes.items()},
        **fields,
    )
    return record, nest_text(nest, found, text)


def _report(function: str | None, request: _Request, program: Program) -> batch.Report:
    warn_of_unused_sizes(program, function, request.sizes)
    nests: Sequence[Nest] = program.nests(function)
    if request.passes is not None:
        nests = program.optimize(
            request.passes, function=function, sizes=request.sizes, machine=request.machine
        ).nests
    if request.plot and (count := sum(nest.modelled for nest in nests)) != 1:
        raise InputError(
            f"{program.path}: --plot draws one modelled nest, and there are {count};"
            " choose one with --function"
        )
    answers = [_answer(nest, request) for nest in nests]
    return batch.Report([record for record, _ in answers], "\n".join(text for _, text in answers))


@click.command("misses")
@files_argument
@size_option
@machine_option
@click.option("--passes", metavar="TEXT", help="Transform each nest first, as `opt` would.")
@click.option("--simulate", is_flag=True, help="Also count the misses in a cache simulator.")
@click.option("--formulas", is_flag=True, help="Also give formulas in the sizes.")
@click.option(
    "--plot",
    type=PATH,
    metavar="FILE",
    help="Draw each order's misses against size (.svg, .pdf or .png).",
)
@click.option(
    "--vary",
    multiple=True,
    metavar="NAME",
    help="A size that grows in --plot and --formulas [default: all from 16 up].",
)
@reading_options
def command(files: tuple[Path, ...], reading: Reading, **options: Any) -> None:
    """Predict the misses in each cache level and array."""
    request = _Request(**options)
    if request.plot and batch.is_batch(files):
        raise InputError("--plot draws one nest, so it takes one file")
    batch.finish(batch.run(files, reading, partial(_report, reading.function, request)))
