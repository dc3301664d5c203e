"""Judge each function of two versions: try a proof, and where there is none, look for a witness."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from polyloop.equivalence.functions import mismatch
from polyloop.equivalence.results import Judgement, Outcome
from polyloop.errors import Internal, contained
from polyloop.measure.build import find_compiler
from polyloop.progress import reporting
from polyloop.proof import prover
from polyloop.proof.prover import Attempt
from polyloop.tree.program import Program


def judged(
    first: Program,
    second: Program,
    functions: Sequence[str],
    *,
    no_alias: bool = False,
    reassociate: bool = False,
    run: bool = True,
    compiler: str | None = None,
    progress: bool = False,
) -> list[Judgement]:
    """One for each of the first version's `functions`. Without `run`, no code is run."""
    if compiler:
        find_compiler(compiler)
    found = {
        name: Judgement(name, "untested", reason, "no counterpart")
        for name in functions
        if (reason := mismatch(first, second, name))
    }
    with reporting(progress, "prove") as report:
        rest = [name for name in functions if name not in found]
        tried = attempted(first, second, rest, no_alias, reassociate, report)
        for a in tried:
            outcome: Outcome = "proved" if a.proved else "untested"
            found[a.function] = Judgement(a.function, outcome, a.note, a.cause)
        if run and (failed := [attempt for attempt in tried if not attempt.proved]):
            from polyloop.equivalence.search import Search

            search = Search(first, second, no_alias, reassociate, compiler, report)
            for a, seen in zip(failed, search.of(failed), strict=True):
                obstacle, newline, advice = a.note.partition("\n")
                note = f"{obstacle}; {seen.note}{newline}{advice}"
                note = seen.note if seen.outcome == "different" else note
                found[a.function] = Judgement(a.function, seen.outcome, note, a.cause)
    return [found[name] for name in functions]


def attempted(
    first: Program,
    second: Program,
    functions: Sequence[str],
    no_alias: bool,
    reassociate: bool,
    report: Callable[[str], None],
) -> list[Attempt]:
    """A fault of the prover costs only the function that it was working on."""
    done: list[Attempt] = []
    while left := functions[len(done) :]:
        report(f"proving {left[0]}")
        try:
            with contained():
                each = prover.attempts(
                    first, second, left, no_alias=no_alias, reassociate=reassociate
                )
                for name, attempt in zip(left, each, strict=True):
                    assert attempt.function == name
                    done.append(attempt)
                    report(f"{len(done)} of {len(functions)} proofs tried")
        except Internal as error:
            done += [
                Attempt(name, False, str(error), "internal") for name in functions[len(done) :][:1]
            ]
    return done
