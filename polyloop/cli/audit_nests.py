"""`polyloop audit` on files, for one build."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

import click

from polyloop.api.coverage import grades
from polyloop.api.program import Program
from polyloop.api.table import Table
from polyloop.auditing.entry import Asking, audited_nests
from polyloop.auditing.results import Measured
from polyloop.cli import batch, live
from polyloop.cli.options import Reading
from polyloop.cli.output import Record, nest_record, print_json
from polyloop.measure.replay import Crash


def totals(counts: Mapping[str, Mapping[str, int]]) -> str:
    def listed(own: Mapping[str, int]) -> str:
        said = ", ".join(f"{n} {word}" for word, n in own.items() if n)
        return said.replace("none", "with nothing to swap") or "none"

    return "\n".join(f"{name}: {listed(own)}" for name, own in counts.items())


def _parts(opt: str, asking: Asking, verbose: bool, program: Program) -> Iterator[batch.Report]:
    """An inlined copy of a loop is shown only if there is something else to say of it."""
    shown = set()
    try:
        for nest, audited in audited_nests(program, opt, asking):
            body = str(audited) if verbose else audited.findings()
            text = (
                f"{program.path}:{audited.line}: {audited.heading}\n{textwrap.indent(body, '  ')}\n"
            )
            is_new = verbose or (body and (audited.line, body) not in shown)
            shown.add((audited.line, body))
            record = nest_record(nest, file=str(program.path)) | asdict(audited)
            status = int(not audited.sound)
            yield batch.Report([record], text if is_new else "", status, grades=grades([nest]))
    except Crash as crash:
        yield batch.Report(status=1, error=f"{program.path}: {crash}")


def _misses(records: Sequence[Record]) -> list[Record]:
    """The greatest gain first. Of the copies of one loop, that with the greatest stands for all."""
    found: dict[tuple[str, int], Record] = {}
    for record in sorted((r for r in records if r["miss"]), key=lambda r: -r["miss"]["gain"]):
        miss = {"file": record["file"], "function": record["function"], **record["miss"]}
        found.setdefault((miss["file"], miss["line"]), miss)
    return list(found.values())


def _ranking(misses: Sequence[Record]) -> str:
    table = Table(
        misses,
        {
            "gain": lambda miss: f"{miss['gain']:.1f}",
            "where": lambda miss: f"{miss['file']}:{miss['line']}",
            "function": lambda miss: miss["function"],
            "from": lambda miss: " ".join(miss["left"]),
            "to": lambda miss: " ".join(miss["order"]),
            "legal": lambda miss: "behind a test" if miss["guarded"] else "always",
            "cause": lambda miss: miss["cause"],
            "measured": lambda miss: Measured(**miss["measured"]) if miss["measured"] else "",
        },
    )
    return f"missed interchanges, by predicted gain:\n{textwrap.indent(str(table), '  ')}\n"


def run(files: Sequence[Path], opt: str, asking: Asking, reading: Reading, verbose: bool) -> int:
    """The exit status."""
    reports, is_cut = live.run(files, reading, partial(_parts, opt, asking, verbose))
    records = [record for report in reports for record in report.records]
    errors = [report.error for report in reports if report.error]
    misses, status = _misses(records), max((report.status for report in reports), default=0)
    is_batch = batch.is_batch(files)
    if is_batch and not is_cut:
        batch.require_function(reading, records, errors)
    if reading.as_json:
        fields: Record = {"summary": batch.summary(reports, records)} if is_batch else {}
        fields |= ({"errors": errors} if errors else {}) | ({"interrupted": True} if is_cut else {})
        if is_batch or records or status < 2:
            print_json(nests=records, missed=misses, **fields)
        return live.INTERRUPTED if is_cut else status
    if misses:
        click.echo(_ranking(misses))
    if is_batch:
        click.echo(f"{len(reports)} files, {len(errors)} failed; {len(records)} nests")
    if records:
        counts = {
            "pairs": Counter(pair["verdict"] for record in records for pair in record["pairs"]),
            "vectors": Counter(loop["verdict"] for record in records for loop in record["vectors"]),
            "interchange": Counter(record["interchange"] for record in records),
        }
        counts["pairs"]["not checked"] = sum(record["unchecked_pairs"] for record in records)
        causes = (
            {"causes": dict(Counter(m["cause"] for m in misses).most_common())} if misses else {}
        )
        click.echo(totals({**counts, **causes}))
    elif not (is_batch or errors or is_cut):
        click.echo(f"{files[0]}: no loops")
    return live.INTERRUPTED if is_cut else status
