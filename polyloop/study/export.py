"""Write a study's results as a table in its store, CSV, Markdown, HTML and SVG."""

from __future__ import annotations

import base64
import re
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import asdict, fields
from pathlib import Path

import jinja2
import pandas as pd

from polyloop.api.files import write_atomically
from polyloop.errors import InputError
from polyloop.study.kernels import Kernel
from polyloop.study.plots import plots
from polyloop.study.results import ResultRow
from polyloop.study.store import connect
from polyloop.study.table import ReportTable

_DTYPES = {"str": "str", "bool | None": "boolean", "int | None": "Int64", "float | None": "float64"}
_COLUMNS = {field.name: _DTYPES[str(field.type)] for field in fields(ResultRow)}


def store_results(rows: Iterable[ResultRow], connection: sqlite3.Connection) -> pd.DataFrame:
    frame = pd.DataFrame(map(asdict, rows), columns=list(_COLUMNS)).astype(_COLUMNS)
    frame.to_sql("results", connection, if_exists="replace", index=False)
    return frame


def read_results(folder: Path) -> pd.DataFrame:
    with closing(connect(folder)) as connection:
        try:
            return pd.read_sql("SELECT * FROM results", connection).astype(_COLUMNS)
        except pd.errors.DatabaseError:
            raise InputError(f"the study in {folder} is unfinished; run it again") from None


def export(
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
        kernels=kernels,
        base64=base64.b64encode,
    )
    files = {
        "results.csv": frame.map(_inert).to_csv(index=False, float_format="%.5g"),
        "summary.md": "\n".join([f"# {_escaped(title)}\n", *map(markdown, tables)]),
        "report.html": page,
        **{f"{figure.name}.svg": figure.svg.decode() for figure in figures},
    }
    for name, text in files.items():
        write_atomically(folder / name, text.encode(errors="replace"))


def markdown(table: ReportTable) -> str:
    rule = ["---" if k < table.labels else "--:" for k in range(len(table.header))]
    rows = [map(_escaped, table.header), rule, *(map(_escaped, row) for row in table.rows)]
    lines = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return f"## {_escaped(table.title)}\n\n{table.caption}\n\n{lines}"


def _inert(cell: object) -> object:
    """Spreadsheets would run a cell that starts like a formula."""
    is_formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if is_formula else cell


def _escaped(text: str) -> str:
    return re.sub(r"[\\|<>*`&$]|(?<=\])\(|\b_|_\b", r"\\\g<0>", " ".join(text.split()))
