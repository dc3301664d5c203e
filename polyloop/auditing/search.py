"""Looking for unsound dependences and wrong swaps in generated nests, and shrinking each."""

from __future__ import annotations

import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import get_args

from polyloop.api.program import read
from polyloop.auditing.nests import Audit
from polyloop.auditing.passes.llvm import LLVMPipeline
from polyloop.auditing.passes.pipeline import Failure
from polyloop.auditing.passes.results import Hunt
from polyloop.auditing.passes.search import Search
from polyloop.auditing.results import AuditedPair, Finding, PairVerdict, Searched
from polyloop.measure.replay import Opt
from polyloop.sketch.drawing import drawn
from polyloop.sketch.ir import module, to_ir
from polyloop.sketch.nests import Cell, Sketch, every
from polyloop.sketch.shrinking import shrunk
from polyloop.sketch.steering import Dice
from polyloop.sketch.traits import traits

_BATCH = 20
_STEP_SECONDS = 2
_SHRUNK = 3
_MOST_ACCESSES = 4
"""The exact analysis takes a time that grows with the square of their number."""

_Tested = tuple[Sketch, list[AuditedPair]]


def search(opt: Opt, flags: Sequence[str], seed: int, nests: int, seconds: float) -> Searched:
    """Up to half of the time goes to wrong swaps and to crashes, and the rest to dependences."""
    tester, hunts = _Tester(opt, flags, time.monotonic() + seconds), []
    for passes, share in ("loop-interchange", 0.4), ("print<da>", 0.1):
        (pipeline := LLVMPipeline(opt.program, passes, tuple(flags))).check()
        hunts.append([Hunt(), *Search(pipeline, seed, seconds * share).run(nests)][-1])
    findings = [
        Finding("crash" if fault.kind == "crash" else "interchange", fault.source)
        for hunt in hunts
        for fault in hunt.findings
    ]
    pairs, seen = Counter(dict.fromkeys(get_args(PairVerdict), 0)), set[str]()
    every_sketch = (drawn(Dice(seed, number)) for number in count())
    small = islice((s for s in every_sketch if 0 < len(every(Cell, s)) <= _MOST_ACCESSES), nests)
    while not tester.is_late and (batch := list(islice(small, _BATCH))):
        for sketch, own in tester.tested(batch):
            pairs.update(pair.verdict for pair in own)
            symptom = _symptom(sketch, own)
            if symptom is not None and symptom not in seen and len(seen) < _SHRUNK:
                seen.add(symptom)
                findings.append(tester.finding(*tester.shrunk((sketch, own))))
    swaps = hunts[0]
    counts = {"right": 0, "wrong": swaps.wrong, "unknown": swaps.changed - swaps.wrong}
    crashes = sum(hunt.crashes for hunt in hunts)
    return Searched(swaps.nests, crashes, dict(pairs), counts, tuple(dict.fromkeys(findings)))


def _unsound(pairs: Sequence[AuditedPair]) -> AuditedPair | None:
    return next((pair for pair in pairs if pair.verdict == "unsound"), None)


def _symptom(sketch: Sketch, pairs: Sequence[AuditedPair]) -> str | None:
    """It tells some causes apart."""
    if (pair := _unsound(pairs)) is None:
        return None
    is_mixed = any(cell.bits for cell in every(Cell, sketch))
    return "sizes" if is_mixed else re.sub(r"\d+|[a-z ]+\[", "", pair.llvm)


class _Tester:
    def __init__(self, opt: Opt, flags: Sequence[str], deadline: float) -> None:
        self._opt, self._flags, self._deadline = opt, flags, deadline
        self._pipeline = LLVMPipeline(opt.program, "print<da>", tuple(flags))

    @property
    def is_late(self) -> bool:
        return time.monotonic() > self._deadline

    def tested(self, sketches: Sequence[Sketch]) -> Iterator[_Tested]:
        """One nest at a time, until the time is up. Those on which `opt` crashes are left out."""
        functions = {f"f{at}": to_ir(sketch, f"f{at}") for at, sketch in enumerate(sketches)}
        parts = self._pipeline.parts(module(list(functions.values())), list(functions))
        kept = [functions[n] for p in parts if not isinstance(p.after, Failure) for n in p.names]
        program = read("search.ll", self._flags, source=module(kept))
        for _, audited in Audit(program, self._opt, None, _STEP_SECONDS).nests(swaps=False):
            yield sketches[int(audited.function[1:])], list(audited.pairs)
            if self.is_late:
                return

    def shrunk(self, faulty: _Tested) -> _Tested:
        pairs = dict([faulty])

        def first(some: Sequence[Sketch]) -> Sketch | None:
            for sketch, own in () if self.is_late else self.tested(some):
                if _unsound(own):
                    pairs[sketch] = own
                    return sketch
            return None

        small = shrunk(faulty[0], first, (2, 3, 4, 8))
        return small, pairs[small]

    def finding(self, sketch: Sketch, pairs: Sequence[AuditedPair]) -> Finding:
        """The test fails until the fault is fixed."""
        pair, needs = _unsound(pairs), "; ".join(sorted(traits(sketch)))
        assert pair
        flags = "".join(f" {flag}" for flag in self._flags)
        lines = [
            f"RUN: opt < %s -disable-output{flags} -passes='print<da>' 2>&1 | FileCheck %s",
            f"LLVM {self._opt.version} answers `{pair.llvm}` for these accesses, but",
            f"{pair.note}.",
            *([f"The function has {needs}."] if needs else []),
            f"CHECK: Src: {pair.source}{{{{.*}}}} --> Dst: {pair.sink}",
            f"CHECK-NOT: da analyze - {pair.llvm}",
            "CHECK-NEXT: !",
        ]
        comments = "".join(f"; {line}\n" for line in lines)
        return Finding("dependence", f"{comments}\n{module([to_ir(sketch, 'f')])}")
