"""What a store holds beyond its measurements: the results, and enough to score a new model."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, fields
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from polyloop.errors import InputError
from polyloop.locality.machine import Machine
from polyloop.study.kernels import Kernel, digest, generated_kernel
from polyloop.study.results import CHOICES, ResultRow, label_rows
from polyloop.study.spec import Spec
from polyloop.study.store import Store, connect
from polyloop.study.subject import Subject

_DTYPES = {"str": "str", "bool | None": "boolean", "int | None": "Int64", "float | None": "float64"}
COLUMNS = {field.name: _DTYPES[str(field.type)] for field in fields(ResultRow)}
_KEY = ["kernel", "size", "truth", "kind", "name"]


def frame_of(rows: Iterable[ResultRow]) -> pd.DataFrame:
    return pd.DataFrame(map(vars, rows), columns=list(COLUMNS)).astype(COLUMNS)


def rows_of(frame: pd.DataFrame) -> list[ResultRow]:
    plain = frame[list(COLUMNS)].astype(object)
    return [ResultRow(*row) for row in plain.where(plain.notna(), None).to_numpy().tolist()]


def save(
    connection: sqlite3.Connection,
    folder: Path,
    frame: pd.DataFrame,
    subjects: Sequence[Subject],
    keys: Sequence[Mapping[str, str]],
    machine: Machine,
) -> None:
    """For each subject, `keys` has those of its labels, by compiler."""
    spec = subjects[0].spec
    about = {
        "machine": asdict(machine),
        "generator": {"seed": spec.seed, "mix": msgspec.to_builtins(spec.mix)},
        "kernels": [
            _described(subject, folder) | {"labels": own}
            for subject, own in zip(subjects, keys, strict=True)
        ],
    }
    tables = {
        "about": pd.DataFrame(
            [(k, json.dumps(v)) for k, v in about.items()], columns=["key", "json"]
        ),
        "results": frame,
    }
    for name, table in tables.items():
        table.to_sql(name, connection, if_exists="replace", index=False)
    connection.execute("DROP TABLE IF EXISTS details")
    if any(keys):  # A kernel's labels would leave much of a usual page empty.
        connection.execute("PRAGMA page_size = 512")
    connection.execute("VACUUM")


def _described(subject: Subject, folder: Path) -> dict[str, object]:
    """A generated kernel has its number in the place of its source."""
    kernel, spec = subject.kernel, subject.spec
    found: dict[str, object] = {key: getattr(kernel, key) for key in ("name", "sort", "split")}
    found["permissions"] = {key: True for key in ("no_alias", "reassociate") if getattr(spec, key)}
    if kernel.number is not None:
        return found | {"number": kernel.number, "digest": digest(kernel.source, kernel.sizes)}
    return found | {
        **{key: getattr(kernel, key) for key in ("flags", "sizes", "function")},
        "path": os.path.relpath(kernel.path, folder),
        "source": kernel.source.decode("latin-1"),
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
        if "check" in later:
            is_variant = frame["kind"].isin([*CHOICES, "pipeline"]) & frame["seconds"].notna()
            frame.loc[is_variant, "check"] = "verify"
        if about.get("columns"):
            return _with_details(frame, connection, about)
        if any(kernel.get("labels") for kernel in about.get("kernels", ())):
            return _with_labels(frame, Store(connection), about)
    return frame


def _with_labels(frame: pd.DataFrame, store: Store, about: Mapping[str, Any]) -> pd.DataFrame:
    rows, further, machine = [], [], json.dumps(about["machine"])
    for kernel in about["kernels"]:
        for truth, key in kernel["labels"].items():
            record = store.labelled(key)
            assert record
            tools = {"command": record.command, "compiler_version": record.version}
            for size in record.labels or [""]:
                blank = ResultRow(
                    kernel["name"], kernel["sort"], kernel["split"], size, truth, "", ""
                )
                rows += (own := label_rows(blank, record))
                samples = (label.seconds for label in record.labels.get(size, ()))
                for row, seconds in zip_longest(own, samples):
                    numbers = record.numbers[size][row.recipe] if row.origin else None
                    further.append(
                        {
                            "samples": seconds,
                            "cpu": record.cpu,
                            "machine": machine,
                            **tools,
                            **numbers,
                        }
                        if numbers is not None
                        else {}
                    )
    both = pd.concat([frame_of(rows).join(pd.DataFrame(further)), frame], ignore_index=True)
    # Beside pipelines, the source has the time of their rounds.
    both, places = both.drop_duplicates(_KEY, keep="last"), [k["name"] for k in about["kernels"]]
    order = both["kernel"].map({name: at for at, name in enumerate(places)})
    return both.loc[order.sort_values(kind="stable").index].reset_index(drop=True)


def _with_details(
    frame: pd.DataFrame, connection: sqlite3.Connection, about: Mapping[str, Any]
) -> pd.DataFrame:
    """In format 1, each schedule has an executable and a row of `details`."""
    query = (
        "SELECT details.*, cpu, command, version AS compiler_version FROM details"
        " JOIN batches ON details.batch = id JOIN executables USING (batch, key)"
    )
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
    found = [partial(_subject, folder, about.get("generator", {}), k) for k in about["kernels"]]
    return list(found), msgspec.convert(about["machine"], Machine)


def _subject(folder: Path, generator: Mapping[str, Any], own: Mapping[str, Any]) -> Subject:
    spec = msgspec.convert({**generator, **own["permissions"]}, Spec)
    if "number" in own:
        kernel = generated_kernel(spec, own["number"])
        if digest(kernel.source, kernel.sizes) != own["digest"]:
            problem = f"this polyloop generates another {kernel.name} than the one that was timed"
            raise InputError(f"{folder}: {problem}; use the release that made the study")
        return Subject(kernel, spec)
    kept = {key: own[key] for key in ("name", "flags", "function", "sizes", "sort", "split")}
    source = own["source"].encode("latin-1")
    return Subject(Kernel(path=folder / own["path"], source=source, digest="", **kept), spec)
