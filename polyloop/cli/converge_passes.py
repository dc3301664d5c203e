"""`polyloop converge --passes`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

import click

from polyloop.api.files import write_atomically
from polyloop.api.program import read
from polyloop.auditing.any_pass import find_endless, is_mlir, repetitions
from polyloop.auditing.passes.results import Repeated
from polyloop.cli.audit_passes import each_function
from polyloop.cli.options import Reading
from polyloop.cli.output import Record, print_json


def converge_files(files: Sequence[Path], passes: str, opt: str | None, reading: Reading) -> int:
    """The exit status."""
    work = partial(repetitions, passes=passes, opt=opt, function=reading.function)
    return _printed(each_function(files, reading, passes, opt, work), reading.as_json, {})


def search(
    passes: str, opt: str | None, reading: Reading, seed: int, nests: int, output: Path | None
) -> int:
    """The exit status."""
    source, found = find_endless(passes, opt, reading.extra, seed=seed, nests=nests), []
    if source:
        if output:
            write_atomically(output, source.encode())
        name = (output or Path("cycle")).with_suffix(".mlir" if is_mlir(opt) else ".ll")
        found = list(repetitions(read(name, reading.extra, source=source), passes, opt))
    if not reading.as_json:
        click.echo(source or f"no cycle and no growth in {nests} nests from seed {seed}")
    fields = {"search": {"seed": seed, "found": bool(source), "source": source}}
    return _printed(found, reading.as_json, fields)


def _printed(results: Iterable[Repeated | str], as_json: bool, fields: Record) -> int:
    found, errors = list[Repeated](), list[str]()
    for one in results:
        if isinstance(one, str):
            errors.append(one)
        else:
            found.append(one)
        if isinstance(one, str) or not as_json:
            click.echo(one, err=isinstance(one, str))
    if as_json:
        records = [asdict(one) | {"converges": one.converges} for one in found]
        print_json(passes=records, **fields, **({"errors": errors} if errors else {}))
    is_endless = any(one.outcome in ("cycle", "grows", "crash") for one in found)
    return 1 if is_endless else 2 if errors else 0
