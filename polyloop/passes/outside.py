"""Calling a user's function that makes a nest of a nest."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from polyloop.errors import InputError
from polyloop.nest.model import Nest
from polyloop.plugins import Face, blaming
from polyloop.transform.checked import rescheduled


def call(culprit: str, function: Callable[[object], object], nest: Nest, face: Face | None) -> Nest:
    """Whatever it returns goes through the legality check."""
    assert face
    with blaming(culprit):
        value = function(face.outward(nest))
    result = received(culprit, value, nest, face)
    if result.schedule is nest.schedule and result.statements is nest.statements:
        return result
    return rescheduled(replace(result, around=nest.around), result.schedule, f"apply {culprit}")


def received(culprit: str, value: object, given: Nest, face: Face) -> Nest:
    result = face.inward(value)
    if result is None or result.site is not given.site:
        raise InputError(f"{culprit} gave {value!r:.80}, which is no form of the nest that it got")
    return result
