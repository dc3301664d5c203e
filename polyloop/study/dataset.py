"""What a store holds beyond its measurements: the results, and enough to score a new model."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pandas as pd

from polyloop.errors import InputError
from polyloop.locality.machine import Machine
from polyloop.study.kernels import Kernel
from polyloop.study.results import ResultRow
from polyloop.study.spec import Spec
from polyloop.study.store import connect
from polyloop.study.subject import Subject

_DTYPES = {"str": "str", "bool | None": "boolean", "int | None": "Int64", "float | None": "float64"}
COLUMNS = {field.name: _DTYPES[str(field.type)] for field in fields(ResultRow)}
_KEY = ["kernel", "size", "truth", "kind", "name"]


class Detail(NamedTuple):
    """A sampled schedule's row, with its executable's key in a batch, and its further columns."""

    row: ResultRow
    batch: str
    key: str
    numbers: Mapping[str, float]


def frame_of(rows: Iterable[ResultRow]) -> pd.DataFrame:
    return pd.DataFrame(map(asdict, rows), columns=list(COLUMNS)).astype(COLUMNS)


def rows_of(frame: pd.DataFrame) -> list[ResultRow]:
    plain = frame[list(COLUMNS)].astype(object)
    return [ResultRow(*row) for row in plain.where(plain.notna(), None).to_numpy().tolist()]


def save(
    connection: sqlite3.Connection,
    folder: Path,
    frame: pd.DataFrame,
    details: Sequence[Detail],
    subjects: Sequence[Subject],
    machine: Machine,
) -> None:
    names = list(dict.fromkeys(name for detail in details for name in detail.numbers))
    # Single precision halves the store.
    packed = [
        (*(getattr(d.row, key) for key in _KEY), d.batch, d.key,
         np.array([d.numbers.get(name, np.nan) for name in names], "<f4").tobytes())
        for d in details
    ]  # fmt: skip
    about = {
        "columns": names,
        "machine": asdict(machine),
        "kernels": [_described(subject, folder) for subject in subjects],
    }
    tables = {
        "details": pd.DataFrame(packed, columns=[*_KEY, "batch", "key", "numbers"]),
        "about": pd.DataFrame(
            [(k, json.dumps(v)) for k, v in about.items()], columns=["key", "json"]
        ),
        "results": frame,
    }
    for name, table in tables.items():
        table.to_sql(name, connection, if_exists="replace", index=False)
    connection.execute("VACUUM")


def _described(subject: Subject, folder: Path) -> dict[str, object]:
    kernel, spec = subject.kernel, subject.spec
    return {
        **{key: getattr(kernel, key) for key in ("name", "flags", "sizes", "sort", "split")},
        "path": os.path.relpath(kernel.path, folder),
        "source": kernel.source.decode("latin-1"),
        "function": kernel.function,
        "permissions": {"no_alias": spec.no_alias, "reassociate": spec.reassociate},
    }


def _about(connection: sqlite3.Connection) -> dict[str, Any]:
    """Empty for a store from before there was such a table."""
    if not connection.execute("SELECT * FROM sqlite_master WHERE name = 'about'").fetchall():
        return {}
    return {key: json.loads(text) for key, text in connection.execute("SELECT * FROM about")}


def read_results(folder: Path) -> pd.DataFrame:
    with closing(connect(folder)) as connection:
        try:
            frame = pd.read_sql("SELECT * FROM results", connection)
        except pd.errors.DatabaseError:
            raise InputError(f"the study in {folder} is unfinished; run it again") from None
        later = {
            name: "" if kind == "str" else None
            for name, kind in COLUMNS.items()
            if name not in frame
        }
        frame, about = frame.assign(**later).astype(COLUMNS), _about(connection)
        if not about.get("columns"):
            return frame
        query = "SELECT details.*, cpu FROM details JOIN batches ON batch = id"
        details = pd.read_sql(query, connection)
        samples = pd.read_sql("SELECT * FROM samples ORDER BY round", connection)
    seconds = samples.groupby(["batch", "key"])["seconds"].agg(tuple).rename("samples")
    numbers = np.frombuffer(b"".join(details["numbers"]), "<f4").reshape(len(details), -1)
    details = details.join(seconds, on=["batch", "key"]).assign(
        machine=json.dumps(about["machine"])
    )
    details = details.join(pd.DataFrame(numbers.astype(float), columns=about["columns"]))
    return frame.merge(details.drop(columns=["batch", "key", "numbers"]), "left", on=_KEY)


def read_subjects(folder: Path) -> tuple[list[Callable[[], Subject]], Machine]:
    """The study's kernels as they were timed, each to be read when it is needed."""
    with closing(connect(folder)) as connection:
        about = _about(connection)
    if not about:
        advice = "run the study once more, which times nothing again"
        raise InputError(f"the study in {folder} does not hold its kernels; {advice}")
    found = [partial(_subject, folder, **kernel) for kernel in about["kernels"]]
    return list(found), msgspec.convert(about["machine"], Machine)


def _subject(
    folder: Path, path: str, source: str, function: str, permissions: dict[str, Any], **rest: Any
) -> Subject:
    code = source.encode("latin-1")
    kernel = Kernel(path=folder / path, source=code, function=function, digest="", **rest)
    return Subject(kernel, Spec(**permissions))
