"""A kernel's labels in few bytes."""

from __future__ import annotations

import lzma
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from polyloop.study.records import Labelled, Numbers

_FILTERS = [{"id": lzma.FILTER_LZMA2, "dict_size": 1 << 20, "lc": 0, "pb": 0}]


def packed(record: Labelled) -> bytes:
    """The numbers are in single precision, column by column, since most repeat there."""
    rows = [record.numbers[size].get(r, {}) for size in record.labels for r in record.origins]
    names = list(dict.fromkeys(name for row in rows for name in row))
    table = np.array([[row.get(name, np.nan) for row in rows] for name in names], "<f4")
    plain = replace(record, numbers={}), names, table.tobytes()
    return lzma.compress(msgspec.msgpack.encode(plain), lzma.FORMAT_RAW, filters=_FILTERS)


def unpacked(blob: bytes) -> Labelled:
    text = lzma.decompress(blob, lzma.FORMAT_RAW, filters=_FILTERS)
    record, names, cells = msgspec.msgpack.decode(text, type=tuple[Labelled, list[str], bytes])
    count = len(record.labels) * len(record.origins)
    rows: Any = iter(np.frombuffer(cells, "<f4").reshape(len(names), count).T.tolist())
    numbers: Mapping[str, Mapping[str, Numbers]] = {
        size: {
            recipe: {n: v for n, v in zip(names, next(rows), strict=True) if v == v}
            for recipe in record.origins
        }
        for size in record.labels
    }
    return replace(record, numbers=numbers)
