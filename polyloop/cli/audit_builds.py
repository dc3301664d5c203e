"""`polyloop audit --opt OLD --opt NEW`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import click

from polyloop.api.program import Program
from polyloop.auditing.changes import Changes
from polyloop.auditing.entry import Asking, installed_opt
from polyloop.cli import batch, live
from polyloop.cli.options import Reading
from polyloop.cli.output import print_json


def run(
    files: Sequence[Path],
    opts: Sequence[str],
    passes: str | None,
    asking: Asking,
    reading: Reading,
    markdown: bool,
) -> int:
    """The exit status."""
    from polyloop.auditing.builds import changes_between

    old, new = opts
    for opt in () if passes else opts:
        installed_opt(opt)  # Refuses it once, and not for each file.

    def parts(program: Program) -> Iterator[batch.Report]:
        yield batch.Report(fields={"read": True})
        for change in changes_between(program, old, new, passes, asking):
            text = "" if markdown else f"{change}\n"
            yield batch.Report([{"change": change}], text, int(not change.sound))

    reports, is_cut = live.run(files, reading, parts)
    errors = [report.error for report in reports if report.error]
    if reading.function and not (is_cut or errors or any(report.fields for report in reports)):
        batch.require_function(reading, [], [])
    found = Changes((record["change"] for own in reports for record in own.records), old, new)
    gaps = [f"{len(errors)} of {len(reports)} files failed"] if errors else []
    gaps += ["interrupted"] if is_cut else []
    if reading.as_json:
        listed = [asdict(change) | {"effect": change.effect} for change in found]
        more = ({"errors": errors} if errors else {}) | ({"interrupted": True} if is_cut else {})
        print_json(old=old, new=new, changes=listed, **more)
    elif markdown:
        click.echo(
            found.to_markdown() + (f"\nIncomplete: {', '.join(gaps)}.\n" if gaps else ""), nl=False
        )
    else:
        click.echo("; ".join([found.summary, *gaps]))
    return live.INTERRUPTED if is_cut else max((report.status for report in reports), default=0)
