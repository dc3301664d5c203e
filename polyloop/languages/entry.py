"""How a build compiles one file."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Entry:
    """`command` runs in `folder`, and is empty for a file that no compilation database lists.

    `flags` are those of the command that bear on what the text says, with paths that hold anywhere.
    If it `is_final`, the output is built by this very command, and no flag is left to be chosen.
    """

    file: Path
    folder: Path = Path()
    command: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    is_final: bool = False
    lines: frozenset[int] | None = None
    """If given, a reader may leave out the functions that hold none of these lines."""

    @property
    def name(self) -> str:
        """The file as the command spells it, which `__FILE__` gives."""
        if not self.command:
            return re.sub("^-", "./-", str(self.file))
        real = os.path.realpath(self.file)
        words = (word for word in self.command if "\0" not in word)
        return next((w for w in words if os.path.realpath(self.folder / w) == real), real)
