"""`polyloop audit`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

import click

from polyloop.api.files import write_atomically
from polyloop.auditing.entry import NESTS, SECONDS, Asking, find_unsound, installed_opt
from polyloop.auditing.results import Searched
from polyloop.cli import audit_builds, audit_nests, audit_passes
from polyloop.cli.batch import is_batch
from polyloop.cli.options import (
    FOLDER,
    PATH,
    Costing,
    Reading,
    costing_options,
    literal_reading_options,
)
from polyloop.cli.output import print_json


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
        click.echo(audit_nests.totals({"pairs": found.pairs, "interchange": found.interchanges}))


@click.command("audit")
@click.argument("files", nargs=-1, type=PATH)
@click.option(
    "--opt",
    "opts",
    multiple=True,
    metavar="PROGRAM",
    help="The opt to audit [default: the newest installed]. Give two to compare them.",
)
@click.option("--markdown", is_flag=True, help="Print what two builds do differently for a review.")
@click.option("--passes", metavar="TEXT", help="Judge what this pipeline does to each function.")
@click.option("--verbose", is_flag=True, help="Also list what is right.")
@click.option("--canonical", is_flag=True, help="Do not optimize a source before the pass.")
@click.option("--time", "timed", is_flag=True, help="Measure each gain or loss.")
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
    opts: tuple[str, ...],
    markdown: bool,
    passes: str | None,
    verbose: bool,
    canonical: bool,
    timed: bool,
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
    if len(opts) > 2 - search:
        raise click.UsageError("give one --opt, or two with FILES to compare them")
    if markdown and (len(opts) < 2 or reading.as_json):
        raise click.UsageError("--markdown is for two --opt, and excludes --json")
    asking = Asking(
        reading.function,
        **vars(costing),
        canonical=canonical,
        time=timed,
        progress=bool(files) and not is_batch(files),
    )
    if opts[1:]:
        status = audit_builds.run(files, opts, passes, asking, reading, markdown)
        click.get_current_context().exit(status)
    opt = next(iter(opts), None)
    if timed and (search or passes is not None):
        raise click.UsageError("with --passes, --time needs two --opt; --search has no --time")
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
    click.get_current_context().exit(audit_nests.run(files, opt, asking, reading, verbose))
