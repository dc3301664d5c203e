"""What an audit finds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from polyloop.api.table import Table

PairVerdict = Literal["equal", "coarser", "unsound", "unknown"]
Kind = Literal["dependence", "interchange", "crash"]
SwapVerdict = Literal["right", "missed", "wrong", "crash", "unknown", "none"]


@dataclass(frozen=True)
class AuditedPair:
    """Two loads or stores. `exact` is the best answer that polyloop can prove, in LLVM's terms.

    `note` is the witness of an unsound answer, or why the verdict is unknown. An `unconfirmed`
    answer says more than polyloop can prove, and no witness refutes it.
    """

    source: str
    sink: str
    source_line: int
    sink_line: int
    llvm: str
    exact: str = ""
    verdict: PairVerdict = "unknown"
    note: str = ""
    unconfirmed: bool = False


@dataclass(frozen=True)
class Audited:
    """An outermost loop. `order` has its `loops` as LLVM's interchange leaves them.

    `note` is the witness of a wrong swap, the better order and what stopped it, or why the verdict
    is unknown. The verdict on a loop that has none inside it is `none`.
    """

    function: str
    line: int
    loops: tuple[str, ...]
    pairs: tuple[AuditedPair, ...]
    order: tuple[str, ...]
    interchange: SwapVerdict
    note: str

    @property
    def sound(self) -> bool:
        is_kept = self.interchange not in ("wrong", "crash")
        return is_kept and all(pair.verdict != "unsound" for pair in self.pairs)

    def __str__(self) -> str:
        table = Table(
            self.pairs,
            {
                "from": lambda pair: pair.source_line,
                "to": lambda pair: pair.sink_line,
                "LLVM": lambda pair: pair.llvm,
                "exact": lambda pair: pair.exact,
                "verdict": lambda pair: pair.verdict,
                "note": lambda pair: pair.note,
            },
            empty="no loads or stores",
        )
        done = "keeps the order" if self.order == self.loops else f"gives {', '.join(self.order)}"
        said = {"none": "interchange has nothing to swap", "crash": "crash"}.get(
            self.interchange, f"interchange {done}: {self.interchange}"
        )
        return f"{table}\n\n{said}" + (f"; {self.note}" if self.note else "")


@dataclass(frozen=True)
class Finding:
    """A small module, with its `RUN` line, on which LLVM gives a wrong answer or crashes."""

    kind: Kind
    source: str


@dataclass(frozen=True)
class Searched:
    """`pairs` and `interchanges` count the verdicts on the generated `nests` and on their swaps."""

    nests: int
    crashes: int
    pairs: dict[str, int]
    interchanges: dict[str, int]
    findings: tuple[Finding, ...]

    @property
    def sound(self) -> bool:
        return not (self.pairs["unsound"] or self.interchanges["wrong"] or self.crashes)
