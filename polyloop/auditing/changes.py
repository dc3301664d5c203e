"""What a comparison of two builds finds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from polyloop.api.table import Table, escaped
from polyloop.auditing.results import Measured

_FAULTS = ("wrong", "crash", "unsound")


@dataclass(frozen=True)
class Change:
    """One decision or answer about the `subject`, as the `old` and the `new` build give it.

    `note` belongs to the new verdict, or to the old one if only that is a fault. `gain` is how many
    times as fast the new order is predicted to be.
    """

    file: str
    function: str
    line: int
    kind: Literal["interchange", "dependence", "vectors", "passes"]
    subject: str
    old: str
    new: str
    old_verdict: str
    new_verdict: str
    note: str = ""
    gain: float | None = None
    measured: Measured | None = None

    @property
    def sound(self) -> bool:
        return self.new_verdict not in _FAULTS

    @property
    def effect(self) -> str:
        if not self.sound:
            return "new fault" if self.old_verdict not in _FAULTS else "still a fault"
        if self.old_verdict in _FAULTS:
            return "fault gone"
        if self.gain and round(self.gain, 2) != 1:
            return "faster" if self.gain > 1 else "slower"
        precision = {("coarser", "equal"): "finer", ("equal", "coarser"): "coarser"}
        return precision.get((self.old_verdict, self.new_verdict), "other")

    @property
    def what(self) -> str:
        return self.subject if self.kind == "passes" else f"{self.kind} of {self.subject}"

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    def __str__(self) -> str:
        lines = [
            f"{self.place}: in {self.function}, {self.what}: {self.effect}",
            f"old: {self.old} ({self.old_verdict})",
            f"new: {self.new} ({self.new_verdict})",
            self.note,
            f"predicted: {self.gain:.2f} times as fast" if self.gain else "",
            f"measured: {self.measured}" if self.measured else "",
        ]
        return "\n  ".join(filter(None, lines))


_COLUMNS: dict[str, Callable[[Change], object]] = {
    "where": lambda change: change.place,
    "function": lambda change: change.function,
    "what": lambda change: change.what,
    "old": lambda change: f"{change.old} ({change.old_verdict})",
    "new": lambda change: f"{change.new} ({change.new_verdict})",
    "effect": lambda change: change.effect,
    "predicted": lambda change: f"{change.gain:.2f}x" if change.gain else "",
    "measured": lambda change: change.measured or "",
    "note": lambda change: change.note,
}


class Changes(Table[Change]):
    """New faults come first, and then the losses, the greatest first."""

    def __init__(self, changes: Iterable[Change], old: str, new: str) -> None:
        ordered = sorted(changes, key=lambda change: (change.sound, change.gain or 1))
        super().__init__(ordered, _COLUMNS, empty="nothing changes")
        self.old, self.new = old, new

    @property
    def sound(self) -> bool:
        """Whether the new build has no fault among the changes."""
        return all(change.sound for change in self)

    @property
    def summary(self) -> str:
        counts = Counter(change.effect for change in self)
        listed = ", ".join(f"{count} {effect}" for effect, count in counts.items())
        return f"changes from {self.old} to {self.new}: {listed or 'none'}"

    def to_markdown(self) -> str:
        title = f"**{escaped(self.summary[0].upper() + self.summary[1:])}**\n"
        # On a review site, a bare `@name` of a global would call on the user with that name.
        table = super().to_markdown().replace("@", "@<!-- -->")
        return f"{title}\n{table}" if self else title
