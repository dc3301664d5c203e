"""Offers of `permute`."""

from __future__ import annotations

from collections.abc import Iterator

from polyloop.passes.draft import Draft


def each_innermost(draft: Draft) -> Iterator[Draft]:
    """With one of the outer loops moved inside all others, but for those that compilers unroll."""
    bands = draft.placement.bands[: draft.order.long_depth][-draft.setting.limits.reach :]
    for at, band in enumerate(bands[:-1]):
        if moved := draft.then("permute", *bands[at + 1 :], band):
            yield moved
