"""What the launcher did with each source, kept for `polyloop report`."""

from __future__ import annotations

import json
import os
from typing import Any

from polyloop.launcher import cache

Record = dict[str, Any]


def outcome(name: str, reason: str | None = None, **more: Any) -> Record:
    """`name` is `changed`, `unchanged`, `skipped` or `failed`."""
    return {"outcome": name, "reason": reason, "notes": [], "nests": [], **more}


def save(source: str, output: str, record: Record, is_cached: bool = False) -> None:
    """It takes the place of the last record of this source for this output."""
    place = {"file": os.path.realpath(source), "output": os.path.realpath(output)}
    whole = {**place, "folder": os.getcwd(), "cached": is_cached, **record}
    cache.store("records", cache.digest(ascii(place).encode()), [json.dumps(whole).encode()])


def under(folder: str) -> list[Record]:
    """Of the builds that ran or wrote in the folder; or else of the sources in it.

    A source that is gone, as the probes of CMake and configure are, is left out.
    """
    top = os.path.realpath(folder)
    found = (json.loads(parts[0]) for parts in cache.every("records"))
    every = [record for record in found if os.path.exists(record["file"])]

    def within(*keys: str) -> list[Record]:
        return [r for r in every if any(os.path.commonpath([top, r[k]]) == top for k in keys)]

    return sorted(
        within("folder", "output") or within("file"), key=lambda r: (r["file"], r["output"])
    )
