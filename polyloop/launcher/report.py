"""The launcher in Python: running it, and what it did in a build."""

from __future__ import annotations

import os
import subprocess
import sys
import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from polyloop.errors import InputError
from polyloop.launcher import records
from polyloop.launcher.records import Record

_OUTCOMES = ("changed", "failed", "unchanged", "skipped")


@dataclass(frozen=True)
class Compiled:
    """What became of one source. `nests` are as in the JSON of `opt`, each with its `text`."""

    file: str
    output: str
    folder: str
    outcome: str
    reason: str | None
    cached: bool
    notes: list[str]
    nests: list[Record]

    @property
    def share(self) -> float:
        return max((nest.get("share") or 0.0 for nest in self.nests), default=0.0)

    def __str__(self) -> str:
        outcome = "compiled as it is" if self.outcome == "failed" else self.outcome
        heading = f"{_shown(self.file)} ({_shown(self.output)}): {outcome}"
        lines = [
            *(f"note: {note}" for note in self.notes),
            *dict.fromkeys(n["text"] for n in self.nests),
        ]
        first = f"{heading}: {self.reason}" if self.reason else heading
        return "\n".join([first, *(textwrap.indent(line, "  ") for line in lines)])


@dataclass(frozen=True)
class BuildReport:
    """The changed `files` come first; with a profile, those that have most of its work."""

    files: tuple[Compiled, ...]

    @property
    def summary(self) -> dict[str, int]:
        counts = Counter(file.outcome for file in self.files)
        nests = [nest for file in self.files for nest in file.nests]
        return {
            "files": len(self.files),
            **{outcome: counts[outcome] for outcome in _OUTCOMES},
            "cached": sum(file.cached for file in self.files),
            "nests": len(nests),
            "nests_changed": sum(nest["changed"] for nest in nests),
        }

    def __str__(self) -> str:
        skipped: dict[str, dict[str, None]] = {}
        for file in (file for file in self.files if file.outcome == "skipped"):
            skipped.setdefault(str(file.reason), {})[_shown(file.file)] = None
        parts = [str(file) for file in self.files if file.outcome != "skipped"]
        for reason, names in skipped.items():
            listed = textwrap.fill(
                ", ".join(names), 98, break_long_words=False, break_on_hyphens=False
            )
            parts.append(f"skipped, since {reason}\n{textwrap.indent(listed, '  ')}")
        total = "{files} files: {changed} changed, {unchanged} unchanged, {skipped} skipped, "
        total += "{failed} failed; {nests_changed} of {nests} nests changed"
        return "\n".join([*parts, total.format_map(self.summary)])


def build_report(folder: str | os.PathLike[str] = ".") -> BuildReport:
    """What `polyloop cc` did in the builds under a folder, as `polyloop report` shows it."""
    files = [Compiled(**record) for record in records.under(os.fspath(folder))]
    if not files:
        advice = 'build through the launcher first, as in: make CC="polyloop cc gcc"'
        raise InputError(f"{folder}: no build is recorded under this folder\n  help: {advice}")
    return BuildReport(tuple(sorted(files, key=lambda f: (-f.share, _OUTCOMES.index(f.outcome)))))


def cc(command: Sequence[str | os.PathLike[str]], folder: str | os.PathLike[str] = ".") -> int:
    """Run a compiler's command in a folder through `polyloop cc`, and return its exit status."""
    if isinstance(command, str) or not command:
        raise InputError('give the command as a list, such as ["gcc", "-O2", "-c", "a.c"]')
    return subprocess.call([sys.executable, "-P", "-m", "polyloop", "cc", *command], cwd=folder)


def _shown(path: str) -> str:
    return os.path.relpath(path) if Path(path).is_relative_to(Path.cwd()) else path
