"""What a driver decided, and why."""

from __future__ import annotations

from dataclasses import dataclass

from polyloop.tree.remark import Remark

INTERCHANGED = "Interchanged"
NOT_PROFITABLE = "InterchangeNotProfitable"


@dataclass(frozen=True)
class Decision:
    """Whether loops in the order `before` are put in the order `after`.

    `name` is the remark's, and `rule` the part of the model that decided. `unsound` is the exact
    check's refusal of a swap that the model's own legality rule allows. `terms` are those of
    the costs.
    """

    name: str
    before: tuple[str, ...]
    after: tuple[str, ...]
    rule: str
    reason: str
    line: int
    unsound: str = ""
    terms: str = ""

    @property
    def applied(self) -> bool:
        return self.name == INTERCHANGED

    def __str__(self) -> str:
        before, after = ", ".join(self.before), ", ".join(self.after)
        if self.applied:
            action = f"({before}) becomes ({after})"
        else:
            action = f"({before}) is kept" + (f", not ({after})" if after != before else "")
        return f"{action}: {self.reason}" + (f"\n{self.unsound}" if self.unsound else "")

    def in_short(self) -> Remark:
        """For a move among others, with its reason in the details."""
        message = f"ordered the loops as {', '.join(self.after)}"
        return Remark("interchange", self.name, message, True, self.line, self.terms or self.reason)

    def remark(self) -> Remark:
        return Remark("interchange", self.name, str(self), self.applied, self.line, self.terms)
