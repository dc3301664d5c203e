"""Putting pairs to the prover, each in a process of its own."""

import hashlib
import json
import os
import sys
import traceback
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from polyloop.equivalence.search import Search
from polyloop.errors import PolyloopError
from polyloop.processes import each, isolated
from polyloop.proof.prover import Attempt, attempts
from polyloop.tree.program import ALWAYS
from proof_pairs.pair import Pair, load

# Far more than the prover allows itself, so a pair that takes as long shows a fault.
SECONDS = 240
WARMING = "void f(int n, int *a) {{ for (int i = 0; i < n; i++) a[{}] = 0; }}"


@dataclass(frozen=True)
class Answer:
    """`seconds` is the processor time of reading and proving, and `all_seconds` includes the runs.

    `run` is what `verify` said of a pair that was proved, if it was asked.
    """

    folder: str
    key: str
    group: str
    expected: str
    verdict: str = "unknown"
    cause: str = ""
    note: str = ""
    suspects: list[dict[str, int]] = field(default_factory=list)
    seconds: float = 0
    all_seconds: float = 0
    is_searched: bool = False
    run: str = ""


def judged(
    folders: Sequence[Path], jobs: int, results: Path | None, witness: bool, check: bool
) -> list[Answer]:
    """The answers in `results` are taken over, and only what they lack is added."""
    lines = results.read_text().splitlines() if results and results.exists() else []
    known = {(a.folder, a.key): a for a in (Answer(**json.loads(line)) for line in lines)}

    def answer(folder: Path) -> Answer:
        pair = load(folder)
        key = hashlib.sha256(repr(pair).encode()).hexdigest()[:16]
        found = known.get((str(folder), key))
        found = found or _step(
            _attempted, pair, Answer(str(folder), key, pair.group, pair.expected)
        )
        if witness and found.verdict == "unknown" and not found.is_searched:
            found = _step(_searched, pair, replace(found, is_searched=True))
        if check and found.verdict == "equivalent" and not found.run:
            found = _step(_checked, pair, replace(found, run="failed"))
        return found

    # Modules that are imported on first use are imported here, once.
    warming = Pair("", WARMING.format("i"), WARMING.format("n - 1 - i"), "f")
    _attempted(warming, Answer("", "", "", ""))
    answers = {}
    for at, found in each(answer, folders, jobs):
        answers[at] = found
        if found != known.get((found.folder, found.key)):
            name = "/".join(folders[at].parts[-2:])
            print(name, found.verdict, f"{found.seconds:.1f} s", found.cause, file=sys.stderr)
            if results:
                with results.open("a") as file:
                    print(json.dumps(asdict(found)), file=file)
    return [answers[at] for at in sorted(answers)]


def _step(work, pair: Pair, answer: Answer) -> Answer:
    """A failure is part of the answer. It never makes a proof, and never hides one."""

    def guarded() -> Answer:
        os.chdir(answer.folder)
        try:
            return work(pair, answer)
        except PolyloopError as error:
            return replace(answer, cause=answer.cause or "refused", note=str(error))
        except Exception as error:
            cause = f"FAULT: {type(error).__name__}"
            return replace(answer, cause=cause, note=traceback.format_exc(-4))

    before = sum(os.times()[:4])
    found = isolated(guarded, SECONDS) or replace(answer, cause="FAULT: crashed, or did not end")
    took = sum(os.times()[:4]) - before
    return replace(found, seconds=answer.seconds or took, all_seconds=answer.all_seconds + took)


def _attempted(pair: Pair, answer: Answer) -> Answer:
    first, second = (program._tree for program in pair.programs())
    permissions = {"no_alias": pair.no_alias, "reassociate": pair.reassociate}
    [attempt] = attempts(first, second, [pair.function], **permissions)
    verdict = "equivalent" if attempt.proved else "unknown"
    suspects = [dict(suspect) for suspect in attempt.suspects]
    return replace(
        answer, verdict=verdict, cause=attempt.cause, note=attempt.note, suspects=suspects
    )


def _searched(pair: Pair, answer: Answer) -> Answer:
    """The rest of `prove`, which goes on from the attempt that failed."""
    first, second = (program._tree for program in pair.programs())
    search = Search(first, second, pair.no_alias, pair.reassociate, None, lambda _: None)
    [seen] = search.of([Attempt(pair.function, False, answer.note, answer.cause, answer.suspects)])
    if seen.outcome == "different":
        return replace(answer, verdict="different", note=seen.note)
    return replace(answer, note=f"{answer.note}; {seen.note}")


def _checked(pair: Pair, answer: Answer) -> Answer:
    """A run does not depend on the prover, so it is kept beside the pair for later judgings."""
    kept = Path(f"run-{answer.key}.json")
    if not kept.exists():
        first, second = pair.programs()
        verdict = first.verify(second, pair.function)
        kept.write_text(json.dumps({"run": verdict.outcome, "note": verdict.message}))
    found = replace(answer, **json.loads(kept.read_text()))
    # `verify` sends every size to the new loops, so it contradicts only a proof of that build.
    forced = replace(pair, flags=[f"-D{ALWAYS}", *pair.flags])
    if found.run == "different" and _attempted(forced, answer).verdict != "equivalent":
        return replace(found, run="of another build")
    return found
