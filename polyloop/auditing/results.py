"""What an audit finds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from polyloop.api.table import Table

PairVerdict = Literal["equal", "coarser", "unsound", "unknown"]
Kind = Literal["dependence", "interchange", "crash"]
SwapVerdict = Literal["right", "missed", "wrong", "crash", "unknown", "none"]
Cause = Literal[
    "siblings", "aliasing", "subscripts", "analysis", "legality", "dependence", "form", "profit"
]

_SHOWN = 3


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
    source_name: str = ""
    sink_name: str = ""


@dataclass(frozen=True)
class AuditedLoop:
    """What LoopAccessAnalysis says of an innermost loop, and what holds behind its tests."""

    loop: str
    line: int
    llvm: str
    exact: str = ""
    verdict: PairVerdict = "unknown"
    note: str = ""


@dataclass(frozen=True)
class Measured:
    """How much faster a function became. If it was not timed, `note` says why.

    `noise` is the ratio by which one version differed from itself.
    """

    ratio: float | None
    noise: float | None = None
    note: str = ""

    def __str__(self) -> str:
        if self.ratio is None or self.noise is None:
            return f"not timed: {self.note}"
        return f"{self.ratio:.2f}x{self.note and ' with '}{self.note}, noise {self.noise - 1:.0%}"


@dataclass(frozen=True)
class Miss:
    """The loops from `line` on are better in the `order` than as LLVM has `left` them.

    `gain` is predicted. A `guarded` order is legal only behind a test at run time. `why` tells of
    the first obstacle that the pass met, and `cause` is its kind.
    """

    line: int
    left: tuple[str, ...]
    order: tuple[str, ...]
    gain: float
    guarded: bool
    cause: Cause
    why: str
    measured: Measured | None = None

    def __str__(self) -> str:
        shown, gain = ", ".join(self.order), f"{self.gain:.1f} times cheaper"
        if self.guarded:
            return f"{shown} is {gain}, and legal behind a test at run time"
        return f"{shown} is legal and {gain}"


@dataclass(frozen=True)
class Audited:
    """An outermost loop. `order` has its `loops` as LLVM's interchange leaves them.

    `note` is the witness of a wrong swap, the better order and what stopped it, or why the verdict
    is unknown. The verdict on a loop that has none inside it is `none`. `speedup` is predicted for
    LLVM's order over the given one. A loop that was inlined is `within` another function.
    """

    function: str
    line: int
    loops: tuple[str, ...]
    pairs: tuple[AuditedPair, ...]
    order: tuple[str, ...]
    interchange: SwapVerdict
    note: str
    vectors: tuple[AuditedLoop, ...] = ()
    miss: Miss | None = None
    speedup: float | None = None
    within: str = ""
    unchecked_pairs: int = 0

    @property
    def sound(self) -> bool:
        verdicts = [pair.verdict for pair in self.pairs] + [loop.verdict for loop in self.vectors]
        return self.interchange not in ("wrong", "crash") and "unsound" not in verdicts

    @property
    def heading(self) -> str:
        inlined = f", inlined into {self.within}" if self.within else ""
        return f"in {self.function}{inlined}, loops {', '.join(self.loops)}"

    def findings(self) -> str:
        """Only what is wrong, missed or too coarse, and a swap that is not known to be right."""
        unsound = [pair for pair in self.pairs if pair.verdict == "unsound"]
        coarser = [pair for pair in self.pairs if pair.verdict == "coarser"]
        pairs, more = [*unsound, *coarser[:_SHOWN]], len(coarser[_SHOWN:])
        parts = [_table(pairs) + (f"\nand {more} more coarser" if more else "")] if pairs else []
        parts += [_vector(o) for o in self.vectors if o.verdict in ("unsound", "coarser")]
        is_doubtful = self.interchange == "unknown" and self.order != self.loops
        if is_doubtful or self.interchange in ("wrong", "missed", "crash"):
            parts.append(self._swap())
        return "\n".join(parts)

    def _swap(self) -> str:
        done = "keeps the order" if self.order == self.loops else f"gives {', '.join(self.order)}"
        said = {"none": "interchange has nothing to swap", "crash": "crash"}.get(
            self.interchange, f"interchange {done}: {self.interchange}"
        )
        measured = f"\nmeasured: {self.miss.measured}" if self.miss and self.miss.measured else ""
        return said + (f"; {self.note}" if self.note else "") + measured

    def __str__(self) -> str:
        return "\n".join([_table(self.pairs), "", *map(_vector, self.vectors), self._swap()])


def _table(pairs: Sequence[AuditedPair]) -> str:
    columns: dict[str, Callable[[AuditedPair], object]] = {
        "from": lambda pair: f"{pair.source_line}: {pair.source_name}",
        "to": lambda pair: f"{pair.sink_line}: {pair.sink_name}",
        "LLVM": lambda pair: pair.llvm,
        "exact": lambda pair: pair.exact,
        "verdict": lambda pair: pair.verdict,
        "note": lambda pair: pair.note,
    }
    return str(Table(pairs, columns, empty="no loads or stores"))


def _vector(loop: AuditedLoop) -> str:
    exact = f"; it is {loop.exact}" if loop.verdict == "coarser" else ""
    said = f"LLVM calls vectors in {loop.loop} (line {loop.line}) {loop.llvm}"
    return f"{said}: {loop.verdict}{exact}" + (f"; {loop.note}" if loop.note else "")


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
