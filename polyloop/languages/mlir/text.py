"""The text of an MLIR file, which has the names that MLIR's parser forgets."""

from __future__ import annotations

import re

from polyloop.languages.llvm.text import syntax

FILE = "source.mlir"
"""What the file is called while the tools read it."""

_VALUE = r"%([-\w$.]+)"
_LOCATION = re.compile(r'"(?:[^"\\\n]|\\.)*"|//.*|=\s*loc\(|(?<![-\w$.@%#!])(loc)\(')
_PARALLEL = re.compile(r"[\w.]+ *\(([^)]*)\) *(?:=|in)")
_HAS_REGION = re.compile(r'"?\w+\.(for|forall|while|parallel|if)\b')


class Text:
    def __init__(self, source: str) -> None:
        self.plain = _without_locations(re.sub(r"\r\n?", "\n", source.removeprefix("\ufeff")))
        self._lines = self.plain.encode().split(b"\n")

    def _around(self, line: int, column: int) -> tuple[str, str]:
        """What stands before and behind a position, whose column counts bytes."""
        text = self._lines[line - 1] if 0 < line <= len(self._lines) else b""
        return text[: column - 1].decode(errors="replace"), text[column - 1 :].decode(
            errors="replace"
        )

    def argument(self, line: int, column: int) -> str | None:
        """The name of the block argument at this position."""
        found = re.match(_VALUE, self._around(line, column)[1])
        return _identifier(found[1]) if found else None

    def counters(self, line: int, column: int) -> list[str]:
        """Those of the parallel loop at this position."""
        found = _PARALLEL.match(self._around(line, column)[1])
        return list(map(_identifier, re.findall(_VALUE, found[1]))) if found else []

    def is_affine(self, line: int, column: int) -> bool:
        return self._around(line, column)[1].lstrip('"').startswith("affine.")

    def result(self, line: int, column: int) -> str | None:
        """The name of what the operation at this position gives, if it has no regions."""
        before, after = self._around(line, column)
        found = re.search(rf"(?<!, ){_VALUE}\s*=\s*$", before)
        return _identifier(found[1]) if found and not _HAS_REGION.match(after) else None


def _identifier(name: str) -> str:
    return re.sub(r"^(?=\d)", "v", re.sub(r"\W", "_", name))


def _without_locations(source: str) -> str:
    """With blanks for each `loc(...)`, so that every operation is located in this very file."""
    parts: list[str] = []
    end = 0
    for found in _LOCATION.finditer(source):
        if found[1] and found.start() >= end:
            try:
                stop = syntax.bracketed(source, found.start())[1] + 1
            except ValueError:
                break  # MLIR will say what is wrong.
            parts += (
                source[end : found.start()],
                re.sub(r"[^\n]", " ", source[found.start() : stop]),
            )
            end = stop
    return "".join([*parts, source[end:]])
