"""Which swaps LLVM holds to be legal. 15 and 16 are unsound, as they take `S` and `I` for `=`."""

from polyloop import Operation, Pair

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
            shown = row.shown(pair.loops)
            return "Dependence", f"LLVM {version} does not swap under the row {shown}"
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
    bounds = pair.bounds[inner]
    if any(not end or outer in end.loops for end in (bounds.first, bounds.last)):
        return "UnsupportedStructureInner", f"the bounds of {inner} are not invariant in {outer}"
    for access in pair.operations:
        if access.in_memory and outer in access.loops and inner not in access.loops:
            return "NotTightlyNested", f"{access.array} is accessed between {outer} and {inner}"
        if not access.in_memory and inner in access.loops and _is_odd_phi(access, pair):
            reason = f"{access.array} is neither a counter nor a reduction over both loops"
            return "UnsupportedPHIOuter", reason
    return None


def _is_odd_phi(use: Operation, pair: Pair) -> bool:
    """Whether it reads a local from an earlier iteration, other than to reduce over the pair."""
    writes = [a for a in pair.operations if a.array == use.array and a.write]
    earlier = pair.operations[: pair.operations.index(use)]
    depth = max((len(write.loops) for write in writes if write in earlier), default=0)
    carried = bool(writes) and not use.write and depth != len(use.loops)
    return carried and (not use.reduces or depth > pair.depth)
