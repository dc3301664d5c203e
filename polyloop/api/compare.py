"""Comparing two versions by building and running them."""

from __future__ import annotations

from collections.abc import Mapping

from polyloop.errors import Differs
from polyloop.lift.surroundings import Surroundings
from polyloop.measure.verdict import Verdict
from polyloop.measure.verify import verify
from polyloop.tree.program import Program


def require_same(
    before: Program,
    after: Program,
    around: Surroundings,
    sizes: Mapping[str, int],
    compiler: str | None,
) -> Verdict:
    verdict = verify(
        before,
        after,
        around.function.name,
        sizes=sizes,
        compiler=compiler,
        no_alias=around.no_alias,
        reassociate=around.reassociate,
    )
    if not verdict:
        raise Differs(str(verdict))
    return verdict
