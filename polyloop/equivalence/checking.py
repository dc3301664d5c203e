"""Whether a rewritten file may be written: a proof is tried beside the tests."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from polyloop.equivalence.functions import compared_functions
from polyloop.equivalence.judge import judged
from polyloop.equivalence.results import Equivalence
from polyloop.errors import InputError
from polyloop.measure.build import BuildError
from polyloop.measure.signature import edited
from polyloop.measure.verdict import Verdict
from polyloop.measure.verify import verify
from polyloop.tree.program import Program


@dataclass(frozen=True)
class Checked:
    """True if the `tests` pass, or if they could not be run and there is a `proof`."""

    tests: Verdict
    proof: Equivalence

    def __bool__(self) -> bool:
        is_open = self.tests.outcome == "inconclusive" and not self.tests.suspicious
        return bool(self.tests or (is_open and self.proof))

    def __str__(self) -> str:
        tests = self.tests
        names = ", ".join(f"{j.function} ({j.note})" if j.note else j.function for j in self.proof)
        if not self.proof:
            return "\n".join(
                [
                    str(tests),
                    *(f"  no proof of {j.function}: {j.note}" for j in self.proof if not j),
                ]
            )
        if tests:
            return f"{tests}\n  proved for every input: {names}"
        if self:
            return f"proved for every input: {names}\n  not tested: {tests.message}"
        return (
            f"{tests}\n  internal error: {names} was also proved equivalent. Unless the file "
            "breaks a promise that it makes, the proof or the test is at fault; please report it"
        )


def checked(
    first: Program,
    second: Program,
    function: str | None,
    *,
    no_alias: bool,
    reassociate: bool,
    sizes: Mapping[str, int] | None = None,
    compiler: str | None = None,
    progress: bool = False,
) -> Checked:
    """The proof is of the edited functions, which settles their callers too."""
    names, changed = compared_functions(first, second, function), edited(first, second)
    if changed and changed.issubset(names):
        names = [name for name in names if name in changed]
    permitted = {"no_alias": no_alias, "reassociate": reassociate, "progress": progress}
    proof = Equivalence(
        tuple(judged(first, second, names, run=False, compiler=compiler, **permitted))
    )
    try:
        tests = verify(first, second, function, sizes=sizes, compiler=compiler, **permitted)
    except InputError as error:
        # The first version is built first, so the second may fail only for what was rewritten.
        if not proof or (isinstance(error, BuildError) and error.program is not first):
            raise
        tests = Verdict("inconclusive", " ".join(str(error).split()))
    return Checked(tests, proof)
