"""Results as sequences that print as tables, in a terminal and in a notebook."""

from __future__ import annotations

import html
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar, overload

T = TypeVar("T")


def aligned(heading: Sequence[str], *rows: Sequence[str]) -> str:
    widths = [max(map(len, column)) for column in zip(heading, *rows, strict=True)]
    lines = heading, ["-" * width for width in widths], *rows
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def escaped(text: str) -> str:
    """As one line of Markdown that shows just this text."""
    return re.sub(r"[\\|<>*`&$~]|(?<=\])\(|\b_|_\b", r"\\\g<0>", " ".join(text.split()))


class Table(Sequence[T]):
    """The items, with a function for the text of each column."""

    def __init__(
        self, items: Iterable[T], columns: Mapping[str, Callable[[T], object]], empty: str = "none"
    ) -> None:
        self._items, self._columns, self._empty = tuple(items), columns, empty

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> Table[T]: ...
    def __getitem__(self, index: int | slice) -> T | Table[T]:
        if isinstance(index, slice):
            return Table(self._items[index], self._columns, self._empty)
        return self._items[index]

    def __len__(self) -> int:
        return len(self._items)

    def _rows(self) -> list[list[str]]:
        """The heading and the cells, without the columns that are blank throughout."""
        columns = [
            [name, *(str(cell(item)) for item in self._items)]
            for name, cell in self._columns.items()
        ]
        return [list(row) for row in zip(*(c for c in columns if any(c[1:])), strict=True)]

    def __repr__(self) -> str:
        return aligned(*self._rows()) if self._items else self._empty

    def to_markdown(self) -> str:
        if not self._items:
            return f"{escaped(self._empty)}\n"
        heading, *rows = ([escaped(cell) for cell in row] for row in self._rows())
        return "".join(
            f"| {' | '.join(row)} |\n" for row in (heading, ["---"] * len(heading), *rows)
        )

    def _repr_html_(self) -> str:
        if not self._items:
            return f"<p>{html.escape(self._empty)}</p>"
        lines = (
            "".join(f'<{tag} style="text-align: left">{html.escape(cell)}</{tag}>' for cell in row)
            for at, row in enumerate(self._rows())
            for tag in ["td" if at else "th"]
        )
        return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"
