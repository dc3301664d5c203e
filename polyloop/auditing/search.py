"""Looking for wrong answers in generated nests, and shrinking each to a test."""

from __future__ import annotations

import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random
from typing import get_args

from polyloop.api.program import read
from polyloop.auditing.nests import Audit
from polyloop.auditing.results import Audited, Finding, Kind, PairVerdict, Searched
from polyloop.errors import InputError
from polyloop.measure.replay import Opt
from polyloop.sketch.drawing import drawn
from polyloop.sketch.nests import Sketch, simplifications
from polyloop.sketch.printing import to_ir

_BATCH = 40
_STEP_SECONDS = 2
_SHRUNK_OF_A_KIND = 3
_BOTH = "print<da>,loop(loop-interchange)"

_Tested = tuple[Sketch, Audited | None]
"""With None if `opt` crashes on it."""


def search(opt: Opt, flags: Sequence[str], seed: int, nests: int, seconds: float) -> Searched:
    """Unless told otherwise, LLVM is made as eager to swap as its flags allow."""
    eager = (
        "-loop-interchange-profitabilities=ignore" if opt.version >= 22 else "-cache-line-size=64"
    )
    tester, rng = _Tester(opt, flags or [eager], time.monotonic() + seconds), Random(seed)
    pairs, swaps = dict.fromkeys(get_args(PairVerdict), 0), {"right": 0, "wrong": 0, "unknown": 0}
    findings: dict[tuple[Kind, Sketch], Finding] = {}
    count, crashes, tried, seen = 0, 0, Counter[Kind](), set[str]()
    while count < nests and not tester.is_late:
        batch = [drawn(rng) for _ in range(min(_BATCH, nests - count))]
        for sketch, audited in tester.tested(batch):
            count, crashes = count + 1, crashes + (audited is None)
            if audited:
                if audited.order != audited.loops or audited.interchange == "wrong":
                    swaps[audited.interchange] += 1
                for pair in audited.pairs:
                    pairs[pair.verdict] += 1
            for kind, symptom in _faults(sketch, audited).items():
                if symptom not in seen and tried[kind] < _SHRUNK_OF_A_KIND:
                    seen.add(symptom)
                    tried[kind] += 1
                    small, again = tester.shrunk((sketch, audited), kind)
                    findings[kind, small] = tester.finding(small, again, kind)
    return Searched(count, crashes, pairs, swaps, tuple(findings.values()))


def _faults(sketch: Sketch, audited: Audited | None) -> dict[Kind, str]:
    """By kind, a symptom that tells some causes apart."""
    if audited is None:
        return {"crash": "crash"}
    found: dict[Kind, str] = {}
    sizes = "sizes" if len({cell.bits for cell in sketch.cells}) > 1 else ""
    if unsound := [pair.llvm for pair in audited.pairs if pair.verdict == "unsound"]:
        found["dependence"] = sizes or re.sub(r"\d+|[a-z ]+\[", "", unsound[0])
    if audited.interchange == "wrong":
        found["interchange"] = f"{sizes}, {'bytes' in audited.note}, {len(found)}"
    return found


def _module(sketches: Sequence[Sketch]) -> bytes:
    return "\n".join(to_ir(sketch, f"f{at}") for at, sketch in enumerate(sketches)).encode()


class _Tester:
    def __init__(self, opt: Opt, flags: Sequence[str], deadline: float) -> None:
        self._opt, self._flags, self._deadline = opt, flags, deadline
        opt.run(b"", _BOTH, flags)  # Refuses bad flags, so that any later failure is a crash.

    @property
    def is_late(self) -> bool:
        return time.monotonic() > self._deadline

    def _crashing(self, sketches: list[Sketch]) -> Iterator[Sketch]:
        try:
            self._opt.run(_module(sketches), _BOTH, [*self._flags, "-disable-symbolication"])
        except InputError:
            middle = len(sketches) // 2
            for half in (sketches[:middle], sketches[middle:]) if middle else ():
                yield from self._crashing(half)
            yield from () if middle else sketches

    def tested(self, sketches: list[Sketch], swaps: bool = True) -> Iterator[_Tested]:
        """One at a time, until the time is up."""
        crashing = list(self._crashing(sketches))
        yield from ((sketch, None) for sketch in crashing)
        rest = [sketch for sketch in sketches if sketch not in crashing]
        program = read("search.ll", self._flags, source=_module(rest))
        for _, audited in Audit(program, self._opt, None, _STEP_SECONDS).nests(swaps=swaps):
            yield rest[int(audited.function[1:])], audited
            if self.is_late:
                return

    def shrunk(self, faulty: _Tested, kind: Kind) -> _Tested:
        """A change that has failed once is tried again only when no other is left."""
        start = 0
        while not self.is_late and (candidates := simplifications(faulty[0], range(2, 10))):
            turned = [*candidates[start:], *candidates[:start]]
            crashes = ((sketch, None) for sketch in self._crashing(turned))
            results = crashes if kind == "crash" else self.tested(turned, kind == "interchange")
            if (found := next((r for r in results if kind in _faults(*r)), None)) is None:
                break
            faulty, start = found, max(candidates.index(found[0]) - 1, 0)
        return faulty

    def finding(self, sketch: Sketch, audited: Audited | None, kind: Kind) -> Finding:
        """The test fails until the fault is fixed."""
        start = f"RUN: opt < %s -disable-output {' '.join(self._flags)}"
        llvm = f"LLVM {self._opt.version}"
        if audited is None:
            lines = [f"{start} -passes='{_BOTH}'", f"{llvm} crashes."]
        elif kind == "interchange":
            remarks = "-pass-remarks=loop-interchange 2>&1 | FileCheck %s --allow-empty"
            lines = [
                f"{start} -passes=loop-interchange {remarks}",
                f"{llvm} orders these loops {', '.join(audited.order)}, but",
                f"{audited.note}.",
                "CHECK-NOT: interchanged",
            ]
        else:
            pair = next(pair for pair in audited.pairs if pair.verdict == "unsound")
            lines = [
                f"{start} -passes='print<da>' 2>&1 | FileCheck %s",
                f"{llvm} answers `{pair.llvm}` for these accesses, but",
                f"{pair.note}.",
                f"CHECK: Src: {pair.source}, align 1 --> Dst: {pair.sink}, align 1",
                f"CHECK-NOT: da analyze - {pair.llvm}",
                "CHECK-NEXT: !",
            ]
        return Finding(kind, "".join(f"; {line}\n" for line in lines) + "\n" + to_ir(sketch, "f"))
