"""Which swaps LLVM holds to be legal. 15 and 16 are unsound, as they take `S` and `I` for `=`."""

from polyloop import Pair

from .llvm_matrix import Row, matrix
from .llvm_subscripts import Version

MAX_DEPTH = 10
MAX_ROWS = 100
MAX_ACCESSES = 64


def legality(
    pair: Pair, version: Version = 22, delinearization_checks: bool = True
) -> tuple[str, str] | None:
    if pair.has_siblings:
        return "UnsupportedStructureOuter", "a loop of the nest has two loops directly inside it"
    if len(pair.loops) > MAX_DEPTH:
        return "UnsupportedLoopNestDepth", f"the nest is over {MAX_DEPTH} deep"
    if version == 22 and sum(access.in_memory for access in pair.operations) > MAX_ACCESSES:
        return "UnsupportedLoop", f"the nest has over {MAX_ACCESSES} loads and stores"
    rows = matrix(pair, version, "llvm", delinearization_checks)
    if version < 22 and len(rows) > MAX_ROWS:
        return "UnsupportedLoop", f"the dependence matrix has over {MAX_ROWS} rows"
    for row in rows:
        if not _allows(row, pair, version):
            return (
                "Dependence",
                f"LLVM {version} does not swap under the row {row.shown(pair.loops)}",
            )
    return _structure(pair)


def _allows(row: Row, pair: Pair, version: Version) -> bool:
    text, at = row.text(pair.loops), pair.depth
    around, outer, inner, rest = text[:at], text[at], text[at + 1], text[at + 2 :]
    if version == 15:
        first = _first(around + outer, "<>")
        return "*" not in (outer, inner) and first != ">" and (inner != ">" or bool(_first(around)))
    if version == 22:
        if set(text) == {"*"}:
            return False
        if _first(around) == "<":
            return True
        around = ""
    return all(_first(around + two + rest) in ("", "<") for two in (outer + inner, inner + outer))


def _first(text: str, among: str = "<>*") -> str:
    return next((symbol for symbol in text if symbol in among), "")


def _structure(pair: Pair) -> tuple[str, str] | None:
    outer, inner = pair.outer, pair.inner
    for loop in pair.loops[pair.depth + 1 :]:
        ends = pair.bounds[loop].first, pair.bounds[loop].last
        if loop == inner and any(not end or outer in end.loops for end in ends):
            return (
                "UnsupportedStructureInner",
                f"the bounds of {inner} are not invariant in {outer}",
            )
    for at, access in enumerate(pair.operations):
        earlier = (a for a in pair.operations[:at] if a.array == access.array and a.write)
        written = any(a.array == access.array and a.write for a in pair.operations)
        if access.in_memory:
            if outer in access.loops and inner not in access.loops:
                return "NotTightlyNested", f"{access.array} is accessed between {outer} and {inner}"
        elif written and not access.write and inner in access.loops:
            starts = [len(a.loops) for a in earlier]
            if max(starts, default=0) == len(access.loops):
                continue
            if not access.reduces or max(starts, default=0) > pair.depth:
                reason = (
                    f"{access.array} is neither an induction variable nor a reduction of both loops"
                )
                return "UnsupportedPHIOuter", reason
    return None
