"""Judge each function of two versions: try a proof, and where there is none, look for a witness."""

from __future__ import annotations

from collections.abc import Sequence

from polyloop.equivalence.functions import mismatch
from polyloop.equivalence.results import Judgement, Outcome
from polyloop.errors import InputError
from polyloop.measure.verify import verify
from polyloop.proof.prover import attempts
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
    found = {
        name: Judgement(name, "untested", reason, "no counterpart")
        for name in functions
        if (reason := mismatch(first, second, name))
    }
    rest = [name for name in functions if name not in found]
    for attempt in attempts(first, second, rest, no_alias=no_alias, reassociate=reassociate):
        name, note = attempt.function, attempt.note
        outcome: Outcome = "proved" if attempt.proved else "untested"
        if run and not attempt.proved:
            try:
                verdict = verify(
                    first,
                    second,
                    name,
                    compiler=compiler,
                    no_alias=no_alias,
                    reassociate=reassociate,
                    progress=progress,
                )
            except InputError as error:
                note += f"; it cannot be run: {error}"
            else:
                if verdict.outcome == "different":
                    outcome, note = "different", verdict.message.removeprefix(f"{name} ")
                else:
                    outcome, note = "tested" if verdict else outcome, f"{note}; {verdict.message}"
        found[name] = Judgement(name, outcome, note, attempt.cause)
    return [found[name] for name in functions]
