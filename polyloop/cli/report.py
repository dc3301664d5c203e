"""`polyloop report`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

import click

from polyloop.cli.output import print_json
from polyloop.launcher.report import build_report


@click.command("report")
@click.argument("folder", default=".", type=click.Path(path_type=Path, file_okay=False))
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
def command(folder: Path, as_json: bool) -> None:
    """Show what `cc` changed in the builds under a folder, what it did not, and why."""
    report = build_report(folder)
    if as_json:
        print_json(files=list(map(asdict, report.files)), summary=report.summary)
    else:
        click.echo(str(report))
