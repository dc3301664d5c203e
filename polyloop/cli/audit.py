"""`polyloop audit`."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path

import click

from polyloop.api.files import write_atomically
from polyloop.api.program import Program
from polyloop.auditing.entry import NESTS, SECONDS, audited_nests, find_unsound, installed_opt
from polyloop.auditing.results import Searched
from polyloop.cli import audit_passes, batch
from polyloop.cli.options import (
    FOLDER,
    PATH,
    Costing,
    Reading,
    costing_options,
    literal_reading_options,
)
from polyloop.cli.output import nest_record, print_json
from polyloop.measure.replay import Crash


def report(function: str | None, opt: str, costing: Costing, program: Program) -> batch.Report:
    given = costing.model, costing.sizes, costing.machine, costing.options
    found, error = [], ""
    try:
        for result in audited_nests(program, opt, function, *given):
            found.append(result)
    except Crash as crash:
        error = f"{program.path}: {crash}"
    records = [nest_record(nest) | asdict(audited) for nest, audited in found]
    texts = [
        f"{program.path}:{a.line}: in {a.function}, loops {', '.join(a.loops)}\n"
        f"{textwrap.indent(str(a), '  ')}\n"
        for _, a in found
    ]
    is_sound = not error and all(audited.sound for _, audited in found)
    return batch.Report(records, "\n".join(texts), int(not is_sound), error)


def _totals(pairs: Mapping[str, int], nests: Mapping[str, int]) -> str:
    nests = {word.replace("none", "with nothing to swap"): n for word, n in nests.items()}
    parts = (
        ", ".join(f"{n} {word}" for word, n in c.items() if n) or "none" for c in (pairs, nests)
    )
    return "pairs: {}\ninterchange: {}".format(*parts)


def _print_search(found: Searched, seed: int, output: Path | None, as_json: bool) -> None:
    for number, finding in enumerate(found.findings, 1):
        if output:
            write_atomically(output / f"{finding.kind}-{number}.ll", finding.source.encode(), True)
        if not as_json:
            click.echo(finding.source)
    if as_json:
        print_json(nests=[], search={"seed": seed, **asdict(found)})
    else:
        click.echo(f"{found.nests} nests from seed {seed}, {found.crashes} with a crash")
        click.echo(_totals(found.pairs, found.interchanges))


@click.command("audit")
@click.argument("files", nargs=-1, type=PATH)
@click.option("--opt", metavar="PROGRAM", help="The opt to audit [default: the newest installed].")
@click.option("--passes", metavar="TEXT", help="Judge what this pipeline does to each function.")
@click.option("--verbose", is_flag=True, help="Also list what is right.")
@click.option("--search", is_flag=True, help="Audit generated nests, and shrink each finding.")
@click.option("--seed", default=0, show_default=True, help="The seed of the search.")
@click.option(
    "--nests", type=int, help=f"How many nests to search [default: {NESTS}; with --passes, any]."
)
@click.option("--seconds", default=SECONDS, show_default=True, help="When to stop searching.")
@click.option("-o", "--output", type=FOLDER, metavar="DIR", help="Store the findings here.")
@costing_options
@literal_reading_options
def command(
    files: tuple[Path, ...],
    opt: str | None,
    passes: str | None,
    verbose: bool,
    search: bool,
    seed: int,
    nests: int | None,
    seconds: float,
    output: Path | None,
    costing: Costing,
    reading: Reading,
) -> None:
    """Hold LLVM's dependences and interchanges against the exact ones.

    Exit status 1 if one is unsound, or if opt crashes.
    Flags after -- go to opt; for C, those behind -mllvm do.
    """
    if search == bool(files):
        raise click.UsageError("give either FILES or --search")
    if output and not search:
        raise click.UsageError("-o stores what --search finds")
    if passes is not None:
        click.get_current_context().exit(
            audit_passes.search(passes, opt, reading, seed, nests, seconds, output)
            if search
            else audit_passes.audit_files(files, passes, opt, reading, verbose)
        )
    opt = installed_opt(opt).program
    if search:
        nests = NESTS if nests is None else nests
        found = find_unsound(opt, reading.extra, seed=seed, nests=nests, seconds=seconds)
        _print_search(found, seed, output, reading.as_json)
        click.get_current_context().exit(int(not found.sound))
    reports = batch.run(files, reading, partial(report, reading.function, opt, costing))
    if (records := [record for own in reports for record in own.records]) and not reading.as_json:
        pairs = Counter(pair["verdict"] for record in records for pair in record["pairs"])
        click.echo(_totals(pairs, Counter(record["interchange"] for record in records)))
    batch.finish(reports)
