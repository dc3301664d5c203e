"""Which functions of two versions get a verdict."""

from __future__ import annotations

from polyloop.errors import InputError
from polyloop.languages.language import NOT_COMPILED
from polyloop.measure.signature import find_function, have_same_parameters
from polyloop.tree.program import KERNEL, Function, Program


def compared_functions(first: Program, second: Program, function: str | None = None) -> list[str]:
    """All of the first version's, but for helpers that are compared through their callers.

    Those are the ones that no other file can call, if the second version has inlined them or given
    them other parameters. So are generated kernels, which are right only behind their guards.
    """
    if function is not None:
        return [find_function(first, function).name]
    called = {name for f in first.functions for name in f.callees - {f.name}}

    def is_helper(f: Function) -> bool:
        if not (f.is_internal and f.name in called):
            return False
        return f.name.startswith(KERNEL) or bool(mismatch(first, second, f.name))

    names = [f.name for f in first.functions if f.name != NOT_COMPILED and not is_helper(f)]
    if not names:
        raise InputError(f"{first.path} defines no function to compare")
    return names


def mismatch(first: Program, second: Program, name: str) -> str:
    """Why a caller of the first version's function could not call the second's, or nothing."""
    other = next((f for f in second.functions if f.name == name), None)
    if other is None:
        return f"{second.path} does not define it"
    if not have_same_parameters(first, second, name):
        return f"it has other parameter or result types at {second.where(other.origin)}"
    if other.is_internal and not find_function(first, name).is_internal:
        return f"other files can no longer call it at {second.where(other.origin)}"
    return ""
