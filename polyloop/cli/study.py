"""`polyloop study`."""

from __future__ import annotations

import json
import math
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from polyloop.cli.options import FOLDER, PATH, model_option, set_option
from polyloop.cli.output import print_json
from polyloop.errors import InputError


@click.group("study")
def command() -> None:
    """Compare cost models and pipelines against measurements."""


@contextmanager
def _extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"studies need {error.name}: pip install 'polyloop[study]'") from None


@command.command("init")
@click.argument("folder", metavar="DIR", type=FOLDER)
def init(folder: Path) -> None:
    """Write a small study, DIR/study.toml, with the packaged kernels."""
    from polyloop.study.starter import write_starter

    words = [
        "polyloop",
        "study",
        "run",
        str(write_starter(folder)),
        "--out",
        str(folder / "results"),
    ]
    click.echo(f"Run it with: {shlex.join(words)}")


@command.command("score")
@click.argument("folder", metavar="DIR", type=FOLDER)
@model_option
@set_option
@click.option("--jobs", type=click.IntRange(1), metavar="N", help="Processes [default: all cores].")
@click.option("--json", "as_json", is_flag=True, help="Print the results as one JSON document.")
def score(
    folder: Path, model: str, options: dict[str, str], jobs: int | None, as_json: bool
) -> None:
    """Show how a model ranks the timings stored in DIR. It runs no compiler."""
    with _extra():
        from polyloop.study.rankings import ranking_table
        from polyloop.study.scoring import score_model

    frame = score_model(folder, model, options, jobs, progress=True)
    if as_json:
        print_json(results=json.loads(frame.to_json(orient="records")))
        return
    click.echo(ranking_table(frame, seed=0))
    for message in frame.loc[frame["status"] == "no-answer", "message"].unique():
        click.echo(f"no answer: {message}", err=True)


@command.command("run")
@click.argument("spec", type=PATH)
@click.option("--out", required=True, type=FOLDER, metavar="DIR", help="Where the results go.")
@click.option("--scheduler", metavar="ADDRESS", help="Measure on this dask.distributed cluster.")
@click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Builds at once [default: all cores]."
)
@click.option(
    "--reuse",
    multiple=True,
    type=FOLDER,
    metavar="DIR",
    help="Take over another study's measurements.",
)
@click.option("--frozen", is_flag=True, help="Keep the variants' code from the last run.")
@click.option("--prepare", is_flag=True, help="Verify, simulate and compile, but time nothing.")
@click.option(
    "--time-limit",
    type=click.FloatRange(0),
    default=math.inf,
    metavar="SECONDS",
    help="Stop measuring after this long.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the results as one JSON document.")
def run(
    spec: Path,
    out: Path,
    scheduler: str | None,
    jobs: int | None,
    reuse: tuple[Path, ...],
    frozen: bool,
    prepare: bool,
    time_limit: float,
    as_json: bool,
) -> None:
    """Run or resume the experiment file SPEC.

    DIR gets results.sqlite, results.csv, summary.md and report.html. The exit status is 1 if
    measurements are left for another run.
    """
    with _extra():
        from polyloop.study.runner import run_study

    outcome = run_study(
        spec,
        out,
        scheduler=scheduler,
        jobs=jobs,
        time_limit=time_limit,
        prepare=prepare,
        frozen=frozen,
        reuse=reuse,
        progress=True,
    )
    if as_json:
        print_json(results=json.loads(outcome.frame.to_json(orient="records")))
        return
    click.echo(outcome.tables[0])
    if failures := outcome.frame["status"].ne("ok").sum():
        click.echo(
            f"{failures} of the {len(outcome.frame)} results are failures; the report lists them"
        )
    click.echo(f"{outcome.measured} new measurements; the full report is {out / 'report.html'}")
