"""What `opt` and `cc` tell of each nest of a rewritten file."""

from __future__ import annotations

from polyloop.api.program import Optimized
from polyloop.cli.output import Record, rewritten_record
from polyloop.cli.remarks import in_brief, in_full


def accounts(
    result: Optimized, passes: str | None, verbose: bool = False
) -> list[tuple[Record, str]]:
    """Its fields in JSON, and its text."""
    found = []
    for nest, share in zip(result.nests, result.shares, strict=True):
        record = rewritten_record(nest)
        text = in_full(nest) if verbose else in_brief(nest, passes is None)
        if share is not None:
            record["share"] = share
            place = f": in {nest.function}"
            text = text.replace(f"{place}:", f"{place} ({share:.1%} of the work):", 1)
        found.append((record, text))
    return found
