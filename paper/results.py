"""Reading what the experiments stored."""

import json
import tomllib
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from polyloop import study
from polyloop.errors import InputError
from polyloop.study.store import connect


@dataclass(frozen=True)
class Results:
    folder: Path

    def study(self, name: str) -> pd.DataFrame:
        return study.load(self.folder / name)

    def spec(self, name: str) -> dict[str, Any]:
        """The experiment file as it stood when the study last ran."""
        with closing(connect(self.folder / name)) as connection:
            (text,) = connection.execute("SELECT spec FROM runs ORDER BY started DESC").fetchone()
        return tomllib.loads(text)

    def conditions(self, name: str) -> dict[str, str]:
        """A study's hardware, commands and versions."""
        return {row[0]: row[1] for row in self.table(f"{name}/summary.md", "## Conditions")}

    def convergence(self, name: str) -> Any:
        return json.loads((self.folder / "convergence" / f"{name}.json").read_text())

    def table(self, name: str, heading: str = "") -> list[list[str]]:
        """The header and rows of a Markdown file's last table, which follows `heading`."""
        text = (self.folder / name).read_text()
        lines = text[text.index(heading) :].splitlines()
        rows = [line.strip("| ").split(" | ") for line in lines if line.startswith("|")]
        return rows[:1] + rows[2:]


def named(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """The rows of one model, pipeline or baseline."""
    rows = frame[frame["name"] == name]
    if rows.empty:
        raise InputError(f"the results have no rows for {name!r}")
    return rows


def held_out(frame: pd.DataFrame) -> pd.DataFrame:
    return frame[frame["split"] == "test"]


def under(frame: pd.DataFrame, truth: str) -> pd.DataFrame:
    """The rows of one compiler, or of one cache level's misses."""
    return frame[frame["truth"] == truth]
