"""Write a study's results as CSV, Markdown, HTML and SVG."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from pathlib import Path

import jinja2
import pandas as pd

from polyloop.api.files import write_atomically
from polyloop.api.table import escaped
from polyloop.study.dataset import COLUMNS
from polyloop.study.kernels import Kernel
from polyloop.study.plots import plots
from polyloop.study.table import ReportTable

# Of generated programs, the page has the source of the first so many.
LISTED_PROGRAMS = 200


def write_report(
    folder: Path,
    frame: pd.DataFrame,
    tables: Sequence[ReportTable],
    title: str,
    spec: str,
    kernels: Sequence[Kernel],
    seed: int,
) -> None:
    figures = plots(frame, seed)
    environment = jinja2.Environment(autoescape=True, trim_blocks=True)
    template = environment.from_string(Path(__file__).with_name("report.html").read_text())
    page = template.render(
        title=title,
        tables=tables,
        plots=figures,
        spec=spec,
        kernels=[kernel for kernel in kernels if (kernel.number or 0) < LISTED_PROGRAMS],
        base64=base64.b64encode,
    )
    files = {
        "results.csv": frame[list(COLUMNS)].map(_inert).to_csv(index=False, float_format="%.5g"),
        "summary.md": "\n".join([f"# {escaped(title)}\n", *map(markdown, tables)]),
        "report.html": page,
        **{f"{figure.name}.svg": figure.svg.decode() for figure in figures},
    }
    for name, text in files.items():
        write_atomically(folder / name, text.encode(errors="replace"))


def markdown(table: ReportTable) -> str:
    rule = ["---" if k < table.labels else "--:" for k in range(len(table.header))]
    rows = [map(escaped, table.header), rule, *(map(escaped, row) for row in table.rows)]
    lines = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return f"## {escaped(table.title)}\n\n{table.caption}\n\n{lines}"


def _inert(cell: object) -> object:
    """Spreadsheets would run a cell that starts like a formula."""
    is_formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if is_formula else cell
