"""A study's timed schedules as one table, for other tools."""

from __future__ import annotations

import os
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from polyloop.api.files import write_atomically
from polyloop.errors import InputError
from polyloop.nest.budget import budget
from polyloop.processes import in_order
from polyloop.progress import tracked
from polyloop.study.dataset import read_results, read_subjects
from polyloop.study.encoding import encoded
from polyloop.study.sampling import replayed

FORMAT = 1
_REALS, _SMALL = pa.list_(pa.float32()), pa.int16()
_PLACE = {"parent": _SMALL, "position": _SMALL}
_FLAGS = dict.fromkeys(("constant", "unrolled", "reversed", "scalars", "threads"), pa.bool_())
_LOOP = {**_PLACE, "trips": pa.float32(), "tile": pa.int32(), "vectors": _SMALL, **_FLAGS}
_ACCESS = {"array": _SMALL, "write": pa.bool_(), "bytes": _SMALL, "strides": _REALS}
_BODY = {
    **_PLACE,
    "operations": pa.list_(pa.int32()),
    "recurrence": pa.float32(),
    "accesses": pa.list_(pa.struct({**_ACCESS, "matrix": pa.list_(_REALS)})),
}
_REPLAYED = {
    "source": pa.string(),
    "function": pa.string(),
    "flags": pa.list_(pa.string()),
    "sizes": pa.map_(pa.string(), pa.int64()),
    "loops": pa.list_(pa.struct(_LOOP)),
    "bodies": pa.list_(pa.struct(_BODY)),
}
_WORDS = ("kernel", "sort", "split", "size", "recipe", "origin", "check")
_CONDITIONS = ("cpu", "machine", "command", "compiler_version")
_FIGURES = ("seconds", "speedup", "regret", "noise")


def write_parquet(folder: Path, file: Path, jobs: int | None, progress: bool = False) -> int:
    """A row for each schedule, size and compiler that has a time. It gives their number."""
    if file.suffix != ".parquet":
        raise InputError(f"{file}: the table is Parquet, so its name must end in .parquet")
    if not file.parent.is_dir():
        raise InputError(f"{file}: there is no folder {file.parent}")
    frame = read_results(folder)
    rows = frame[(frame["kind"] == "schedule") & frame["seconds"].notna()]
    if rows.empty:
        raise InputError(f"the study in {folder} has no timed schedules; add `schedules` to it")
    subjects, machine = read_subjects(folder)
    by_kernel = {name: own[["size", "recipe"]] for name, own in rows.groupby("kernel")}

    def trees(at: int) -> list[tuple[int, dict[str, Any]]]:
        subject = subjects[at]()
        if (own := by_kernel.get((kernel := subject.kernel).name)) is None:
            return []
        nests, found = replayed(subject, list(own["recipe"].unique())), []
        text = kernel.source.decode(errors="replace")
        program = {"source": text, "function": kernel.function, "flags": kernel.flags}
        for index, size, recipe in own.itertuples():
            with budget():
                tree = encoded(nests[recipe].model, machine, sizes := kernel.sizes[size])
            found.append((index, {**program, "sizes": list(sizes.items()), **tree}))
        return found

    done = in_order(trees, range(len(subjects)), jobs or os.cpu_count() or 1)
    by_index = dict(chain.from_iterable(tracked(progress, "encoding", done, len(subjects))))
    own = pa.Table.from_pylist([by_index[index] for index in rows.index], pa.schema(_REPLAYED))
    numbers = [
        *_FIGURES,
        *(name for name in rows.columns if name.startswith(("feature.", "cost."))),
    ]
    table = pa.table({
        **{name: pa.array(rows[name], pa.string()) for name in (*_WORDS, *_CONDITIONS)},
        "compiler": pa.array(rows["truth"], pa.string()),
        **{name: own[name] for name in _REPLAYED},
        "samples": pa.array(map(list, rows["samples"]), _REALS),
        **{name: pa.array(rows[name].astype("float32")) for name in numbers},
    })  # fmt: skip
    sink = pa.BufferOutputStream()
    table = table.replace_schema_metadata({"polyloop.format": str(FORMAT)})
    # Neighbouring rows are alike, which zstd finds and a dictionary would hide.
    pq.write_table(table, sink, compression="zstd", compression_level=19, use_dictionary=False)
    write_atomically(file, sink.getvalue().to_pybytes())
    return len(rows)
