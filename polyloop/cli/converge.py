"""`polyloop converge`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from polyloop.api import inputs
from polyloop.api.converge import SEARCHED_NESTS, check, find_cycle, replayed, unmarked
from polyloop.api.convergence import Convergence
from polyloop.api.files import write_atomically
from polyloop.api.nest import Nest
from polyloop.api.program import Program
from polyloop.cli import batch, converge_passes
from polyloop.cli.options import PATH, Costing, Reading, costing_options, reading_options
from polyloop.cli.output import Record, nest_record, nest_text, print_json, warn_of_unused_sizes
from polyloop.convergence.drawing import svg
from polyloop.convergence.runs import Landscape
from polyloop.cost.setting import Setting
from polyloop.errors import Unknown
from polyloop.measure.replay import find_opt


def _record(nest: Nest, found: Convergence | Unknown) -> Record:
    if isinstance(found, Unknown):
        return nest_record(nest, converges=None, runs=[]) | {"reason": found.message}
    swaps = [
        {
            "run": number,
            "from": d.before,
            "to": d.after,
            "rule": d.rule,
            "reason": d.reason,
            "sound": not d.unsound,
        }
        for number, run in enumerate(found.decisions, 1)
        for d in run
        if d.applied
    ]
    starts = None
    if isinstance(landscape := found._explored, Landscape):
        starts = {
            "count": len(landscape.starts),
            "cycles": found.cycles,
            "runs_to_settle": found.runs_to_settle,
            "ends_alike": found.ends_alike,
        }
    record = nest_record(
        nest, converges=found.converges, runs=found.runs, swaps=swaps, starts=starts
    )
    real = {"program": found.opt, "runs": found.opt_runs, "agrees": found.opt_runs == found.runs}
    return record | ({"opt": real} if found.opt else {})


def _text(nest: Nest, found: Convergence | Unknown) -> str:
    if isinstance(found, Unknown):
        return nest_text(nest, f"not checked: {found.message}" if nest.modelled else "")
    return nest_text(nest, found)


def _report(
    nests: Sequence[Nest], setting: Setting, opt: str | None, drawing: Path | None
) -> batch.Report:
    results: dict[Nest, Convergence | Unknown] = {}
    for nest in nests:
        try:
            results[nest] = check(nest, setting)
        except Unknown as unknown:
            results[nest] = unknown
    checked = {nest: found for nest, found in results.items() if isinstance(found, Convergence)}
    if opt:
        for nest, runs in zip(checked, replayed(list(checked), opt, setting.model), strict=True):
            results[nest] = replace(checked[nest], opt=opt, _replayed=runs)
    if drawing:
        panels = [
            (f"{nest.function}, line {nest.line}, under {found.model}", found._explored)
            for nest, found in checked.items()
            if isinstance(found._explored, Landscape)
        ]
        write_atomically(drawing, svg(panels).encode())
    records = [_record(*result) for result in results.items()]
    text = "\n".join(_text(*result) for result in results.items())
    endless = not all(found.converges for found in checked.values())
    return batch.Report(records, text, status=int(endless))


def report(
    function: str | None, costing: Costing, opt: str | None, drawing: Path | None, program: Program
) -> batch.Report:
    setting = inputs.setting(costing.model, costing.options, costing.machine, costing.sizes)
    program = unmarked(program)
    warn_of_unused_sizes(program, function, costing.sizes)
    return _report(program.nests(function), setting, opt, drawing)


def _check_outputs(
    files: Sequence[Path], search: bool, drawing: Path | None, output: Path | None
) -> None:
    if search == bool(files):
        raise click.UsageError("give either FILES or --search")
    if output and not search:
        raise click.UsageError("-o stores the nest that --search finds")
    if drawing and files and batch.is_batch(files):
        raise click.UsageError("--svg draws the nests of one file")
    if drawing and drawing.resolve() in (path.resolve() for path in (*files, output) if path):
        raise click.UsageError(f"--svg would overwrite {drawing}")


@click.command("converge")
@click.argument("files", nargs=-1, type=PATH)
@click.option("--opt", metavar="PROGRAM", help="Also replay on a real LLVM, such as opt-22.")
@click.option("--passes", metavar="TEXT", help="Repeat this pipeline of --opt, and no model.")
@click.option(
    "--svg",
    "drawing",
    type=PATH,
    metavar="FILE",
    help="Draw the graph of orders.",
)
@click.option("--search", is_flag=True, help="Look for a cycle in generated nests, and shrink it.")
@click.option("--seed", default=0, show_default=True, help="The seed of the search.")
@click.option(
    "--nests",
    type=click.IntRange(1),
    default=SEARCHED_NESTS,
    show_default=True,
    help="How many nests to search.",
)
@click.option(
    "-o",
    "--output",
    type=PATH,
    metavar="FILE",
    help="Store the nest that the search finds.",
)
@costing_options
@reading_options
def command(
    files: tuple[Path, ...],
    opt: str | None,
    passes: str | None,
    drawing: Path | None,
    search: bool,
    seed: int,
    nests: int,
    output: Path | None,
    costing: Costing,
    reading: Reading,
) -> None:
    """Check whether repeated interchange, or a real pipeline, settles. Exit status 1 if not."""
    _check_outputs(files, search, drawing, output)
    if passes is not None:
        if drawing:
            raise click.UsageError("--svg draws the orders of a model, so not with --passes")
        click.get_current_context().exit(
            converge_passes.search(passes, opt, reading, seed, nests, output)
            if search
            else converge_passes.converge_files(files, passes, opt, reading)
        )
    setting = inputs.setting(costing.model, costing.options, costing.machine, costing.sizes)
    if opt:
        find_opt(opt)
    if not search:
        batch.finish(
            batch.run(files, reading, partial(report, reading.function, costing, opt, drawing))
        )
        return
    nest = find_cycle(
        setting.model, seed=seed, nests=nests, sizes=setting.sizes, machine=setting.machine
    )
    source = nest and nest.to_c()
    if source and output:
        write_atomically(output, source.encode())
    found = _report([nest], setting, opt, drawing) if nest else batch.Report()
    if reading.as_json:
        print_json(
            nests=found.records, search={"seed": seed, "found": bool(nest), "source": source}
        )
    elif nest:
        click.echo(f"{source}\n{found.text}", nl=False)
    else:
        click.echo(f"no cycle under {setting.model.name} in {nests} nests from seed {seed}")
    batch.finish([found])
