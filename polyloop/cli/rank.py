"""`polyloop rank`."""

from __future__ import annotations

import math
from functools import partial
from pathlib import Path

import click

from polyloop.api import inputs
from polyloop.api.nest import Nest
from polyloop.api.program import Program
from polyloop.cli import batch
from polyloop.cli.options import Costing, Reading, costing_options, files_argument, reading_options
from polyloop.cli.output import Record, nest_record, nest_text, warn_of_unused_sizes
from polyloop.cost.setting import Setting
from polyloop.errors import Unknown
from polyloop.locality.sizes import describe, resolve


def _answer(nest: Nest, setting: Setting) -> tuple[Record, str]:
    try:
        ranked = nest.rank(setting.model, sizes=setting.sizes, machine=setting.machine)
    except Unknown as unknown:
        record = nest_record(nest, orders=[]) | {"reason": unknown.message}
        return record, nest_text(nest, f"not ranked: {unknown.message}" * nest.modelled)
    orders = [
        {
            "order": entry.order,
            "legal": entry.legal,
            "cost": entry.cost if entry.cost is not None and math.isfinite(entry.cost) else None,
            "rank": entry.rank,
            "terms": {name: term for name, term in entry.terms.items() if math.isfinite(term)},
        }
        for entry in ranked
    ]
    sizes = describe(resolve(nest._model, setting.sizes))
    return nest_record(nest, orders=orders), nest_text(nest, ranked, sizes and f"sizes: {sizes}")


def report(function: str | None, costing: Costing, program: Program) -> batch.Report:
    setting = inputs.setting(costing.model, costing.options, costing.machine, costing.sizes)
    warn_of_unused_sizes(program, function, costing.sizes)
    answers = [_answer(nest, setting) for nest in program.nests(function)]
    return batch.Report([record for record, _ in answers], "\n".join(text for _, text in answers))


@click.command("rank")
@files_argument
@costing_options
@reading_options
def command(files: tuple[Path, ...], costing: Costing, reading: Reading) -> None:
    """Rank every loop order of the deepest statement, best legal order first."""
    batch.finish(batch.run(files, reading, partial(report, reading.function, costing)))
