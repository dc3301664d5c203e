"""`polyloop study`."""

from __future__ import annotations

import json
import math
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from polyloop.cli.options import FOLDER, PATH, model_option, set_option
from polyloop.cli.output import print_json
from polyloop.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


@click.group("study")
def command() -> None:
    """Compare cost models and pipelines against measurements."""


@contextmanager
def _extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"studies need {error.name}: pip install 'polyloop[study]'") from None


def _records(frame: pd.DataFrame) -> object:
    return json.loads(frame.to_json(orient="records"))


_jobs_option = click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Processes [default: all cores]."
)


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
@_jobs_option
@click.option("--json", "as_json", is_flag=True, help="Print the results as one JSON document.")
def score(
    folder: Path, model: str, options: dict[str, str], jobs: int | None, as_json: bool
) -> None:
    """Show how a model ranks the timings stored in DIR, beside its rivals. It runs no compiler."""
    with _extra():
        from polyloop.study.scoring import score_model

    scores = score_model(folder, model, options, jobs, progress=True)
    frame = scores.own
    if as_json:
        print_json(results=_records(frame), rivals=_records(scores.rivals))
        return
    click.echo(scores.table)
    for message in frame.loc[frame["status"] == "no-answer", "message"].unique():
        click.echo(f"no answer: {message}", err=True)


@command.command("run")
@click.argument("spec", type=PATH)
@click.option("--out", required=True, type=FOLDER, metavar="DIR", help="Where the results go.")
@click.option("--scheduler", metavar="ADDRESS", help="Measure on this dask.distributed cluster.")
@_jobs_option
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
@click.option(
    "--partial", is_flag=True, help="At the time limit, report the kernels that are done."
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
    partial: bool,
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
        partial=partial,
        prepare=prepare,
        frozen=frozen,
        reuse=reuse,
        progress=True,
    )
    if as_json:
        print_json(results=_records(outcome.frame))
        return
    for table in [table for table in outcome.tables if table.is_headline] or outcome.tables[:1]:
        click.echo(table)
    if failures := outcome.frame["status"].ne("ok").sum():
        click.echo(
            f"{failures} of the {len(outcome.frame)} results are failures; the report lists them"
        )
    click.echo(f"{outcome.measured} new measurements; the full report is {out / 'report.html'}")


@command.command("export")
@click.argument("folder", metavar="DIR", type=FOLDER)
@click.option("-o", "--output", required=True, type=PATH, metavar="FILE", help="The Parquet file.")
@_jobs_option
def export(folder: Path, output: Path, jobs: int | None) -> None:
    """Write the timed schedules of the study in DIR as one table. It runs no compiler."""
    with _extra():
        from polyloop.study.parquet import write_parquet

    click.echo(f"{output}: {write_parquet(folder, output, jobs, progress=True):,} rows")


@command.command("train")
@click.argument("folder", metavar="DIR", type=FOLDER)
@click.option("-o", "--output", required=True, type=PATH, metavar="FILE", help="For the model.")
@click.option(
    "--seconds",
    type=click.FloatRange(0),
    default=600,
    show_default=True,
    help="The time limit. With 0, it only fits the study that DIR holds.",
)
@click.option("--compiler", metavar="COMMAND", help="[default: cc -O3 -march=native]")
@click.option("--model", default="learned", show_default=True, metavar="NAME", help="What to fit.")
@set_option
@_jobs_option
def train(
    folder: Path,
    output: Path,
    seconds: float,
    compiler: str | None,
    model: str,
    options: dict[str, str],
    jobs: int | None,
) -> None:
    """Fit a model to generated programs that are timed here, with your compiler.

    DIR keeps the labels, and each run adds to them.
    """
    with _extra():
        from polyloop.study.training import train_model

    rows = train_model(folder, output, seconds, compiler, model, options, jobs, progress=True)
    click.echo(f"{output}: fitted to {len(rows):,} labels of {rows['kernel'].nunique():,} programs")
    if model == "learned":
        words = "--model", model, "--set", f"trees={output}", "--strategy", "default"
        given = (word for pair in options.items() for word in ("--set", "=".join(pair)))
        click.echo(f"Use it with: polyloop opt FILE {shlex.join([*words, *given])}")
