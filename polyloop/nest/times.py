"""A user's isl schedule, as each statement's time."""

from __future__ import annotations

from contextlib import suppress

import islpy as isl

from polyloop.errors import InputError


def as_map(schedule: object) -> isl.UnionMap:
    """From a map or a schedule tree, or the text of either."""
    text = str(schedule)
    with suppress(isl.Error):
        if "domain:" not in text:
            return isl.UnionMap(text)
        tree = isl.Schedule.read_from_str(isl.DEFAULT_CONTEXT, text)
        return tree.get_map().intersect_domain(tree.get_domain())
    raise InputError(f"isl cannot read the schedule: {text:.300}")
