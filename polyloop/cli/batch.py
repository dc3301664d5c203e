"""Running a command on one file, or on many in parallel, where one bad file stops no other."""

from __future__ import annotations

import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import click

from polyloop.api.coverage import Grade, grades
from polyloop.api.program import Program
from polyloop.cli.options import Reading
from polyloop.cli.output import Record, failure, print_json
from polyloop.errors import InputError
from polyloop.languages.entry import Entry
from polyloop.processes import Crash, each
from polyloop.progress import tracked
from polyloop.rewriting.entries import Source, difference, shared, sources
from polyloop.rewriting.linking import Linked


@dataclass(frozen=True)
class Report:
    """One file's answer. `fields` go at the top of the JSON, and `code` to standard output."""

    records: list[Record] = field(default_factory=list)
    text: str = ""
    status: int = 0
    error: str = ""
    fields: Record = field(default_factory=dict)
    code: bytes | None = None
    remarks: str = ""
    grades: Sequence[Grade] | None = None
    """By default those of the file's own nests."""


Work = Callable[[Program], Report]


def is_batch(files: Sequence[Path]) -> bool:
    return len(files) > 1 or files[0].is_dir() or files[0].suffix == ".json"


def run(files: Sequence[Path], reading: Reading, work: Work, writes: bool = False) -> list[Report]:
    """Print each file's answer, and for many files a summary.

    A file that is built in several ways gets each distinct answer, or one if the work `writes` it.
    """
    batch = is_batch(files)
    reports = (
        _in_parallel(sources(files, writes), reading, work, writes)
        if batch
        else [_guarded(files[0], lambda: work(reading.read(files[0])))]
    )
    records = [record for report in reports for record in report.records]
    errors = [report.error for report in reports if report.error]
    if batch:
        require_function(reading, records, errors)
    aside = any(report.code is not None for report in reports)
    for error in errors:
        click.echo(error, err=True)
    if not reading.as_json:
        for report in reports:
            click.echo(report.text, err=aside, nl=bool(report.text))
            click.echo(report.code or b"", nl=False)
        if batch:
            click.echo(_summary_text(summary(reports, records)), err=aside)
        elif not (records or errors or reports[0].text):
            click.echo(f"{files[0]}: no loops", err=aside)
    elif batch or records or reports[0].status < 2:
        fields = {"summary": summary(reports, records)} if batch else reports[0].fields
        print_json(nests=records, **fields, **({"errors": errors} if errors else {}))
    return reports


def require_function(reading: Reading, records: Sequence[Record], errors: Sequence[str]) -> None:
    if reading.function and not records and not errors:
        raise InputError(f"none of the files has a function named {reading.function} with a loop")


def finish(reports: Sequence[Report]) -> None:
    click.get_current_context().exit(max(report.status for report in reports))


def _one(reading: Reading, work: Work, writes: bool, linked: Linked, source: Source) -> Report:
    def answer(*entries: Entry) -> Report:
        program = Program(
            shared(entries, [reading.read_entry(e, source.others, linked) for e in entries])
        )
        if reading.function not in (None, *program.functions):
            return Report()
        report = work(program)
        is_graded = report.grades is not None
        return (
            report if is_graded else replace(report, grades=grades(program.nests(reading.function)))
        )

    groups = [source.entries] if writes else [(entry,) for entry in source.entries]
    return _merged(source.entries, [_guarded(source.path, partial(answer, *g)) for g in groups])


def _merged(entries: Sequence[Entry], reports: Sequence[Report]) -> Report:
    """The first build's answer, and those of the others that differ."""
    whole, *others = reports
    for at, (entry, report) in enumerate(zip(entries[1:], others, strict=False), 1):
        if report in reports[:at]:
            continue
        build = difference(entry, entries[0])
        heading = f"{entry.file}: as it is built {build}:\n"
        whole = replace(
            whole,
            records=[*whole.records, *(record | {"build": build} for record in report.records)],
            text="\n".join(filter(None, [whole.text, report.text and heading + report.text])),
            error="\n".join(filter(None, [whole.error, report.error and heading + report.error])),
            status=max(whole.status, report.status),
        )
    return whole


def _guarded(path: Path, answer: Callable[[], Report]) -> Report:
    try:
        return answer()
    except Exception as error:
        status, message = failure(error, path)
        return Report(status=status, error=message)


def as_finished(
    found: list[Source], reading: Reading, work: Work, writes: bool, progress: bool
) -> Generator[tuple[int, Report]]:
    """The position and the answer of each file."""
    entries = (entry for source in found for entry in source.entries)
    linked = Linked([(entry.file, (*entry.flags, *reading.flags)) for entry in entries])
    job = partial(_one, reading, work, writes, linked)
    with closing(each(job, found, os.cpu_count() or 1)) as finished:
        for at, result in tracked(progress, "files", finished, len(found)):
            yield (
                at,
                Report(status=2, error=f"{found[at].path}: {result}")
                if isinstance(result, Crash)
                else result,
            )


def _in_parallel(found: list[Source], reading: Reading, work: Work, writes: bool) -> list[Report]:
    results = dict(as_finished(found, reading, work, writes, sys.stderr.isatty()))
    return [results[at] for at in sorted(results)]


def _kind_of(reason: str) -> str:
    """The reason without the names and numbers in it."""
    return re.sub(
        r"`[^`#]*`|\b\d+\b(?= deep| statements)", "...", re.sub(r" \(line \d+\)$", "", reason)
    )


def summary(reports: Sequence[Report], records: Sequence[Record]) -> Record:
    reasons = Counter(_kind_of(record["reason"]) for record in records if not record["modelled"])
    changed = (
        {"changed": sum(r["changed"] for r in records)}
        if any("changed" in r for r in records)
        else {}
    )
    loops = [grade for report in reports for grade in report.grades or ()]
    return {
        "files": len(reports),
        "failed": sum(bool(report.error) for report in reports),
        "nests": len(records),
        "modelled": sum(record["modelled"] for record in records),
        **changed,
        "loops": len(loops),
        "loops_modelled": sum(grade >= Grade.MODELLED for grade in loops),
        "loops_exact": loops.count(Grade.EXACT),
        "reasons": [{"reason": reason, "nests": count} for reason, count in reasons.most_common()],
    }


def _summary_text(summary: Record) -> str:
    changed = f", {summary['changed']} changed" if "changed" in summary else ""
    lines = [
        f"{summary['files']} files, {summary['failed']} failed; "
        f"{summary['nests']} nests, {summary['modelled']} modelled{changed}"
    ]
    if total := summary["loops"]:
        modelled, exact = summary["loops_modelled"], summary["loops_exact"]
        lines.append(
            f"{total} loops, {modelled} in a modelled nest ({modelled / total:.1%}), "
            f"{exact} in an exact one ({exact / total:.1%})"
        )
    return "\n".join(lines + [f"{row['nests']:6}  {row['reason']}" for row in summary["reasons"]])
