"""A file that is built in several ways. One output must serve them all."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from polyloop.cost.setting import Setting
from polyloop.errors import InputError, PolyloopError
from polyloop.passes.text import parse
from polyloop.rewriting.pipeline import Rewritten, rewritten
from polyloop.rewriting.placed import Faces, Placed
from polyloop.rewriting.unit import Unit
from polyloop.tree.remark import Step
from polyloop.tree.stmt import statements


def rewritten_for_all(
    unit: Unit, function: str | None, steps: Sequence[Step], setting: Setting, faces: Faces
) -> Rewritten:
    """A nest is rewritten only if its recipe gives the very same text in each of the other builds.

    That text is then right for each of them, whatever their flags change.
    """
    code, nests = rewritten(unit, function, steps, setting, faces)
    changed = [nest for nest in nests if nest.changed]

    def replayed(other: Unit, function: str | None, nests: Sequence[Placed]) -> bytes | None:
        recipe = ",".join(dict.fromkeys(nest.recipe for nest in nests))
        with suppress(PolyloopError):
            return rewritten(other, function, parse(recipe), setting, faces)[0]
        return None

    clashes: dict[Placed, str] = {}
    for name, other in unit.builds if changed else ():
        if replayed(other, function, changed) == code:
            continue
        own = [
            nest
            for nest in changed
            if not _lacks(other, nest)
            and replayed(other, nest.source.around.function.name, [nest]) != nest.code
        ]
        clashes = dict.fromkeys(own or ([] if _reads(other, code) else changed), name) | clashes
    if clashes:
        return rewritten_for_all(_keeping(unit, clashes), function, steps, setting, faces)
    return code, nests


def _reads(unit: Unit, code: bytes) -> bool:
    with suppress(InputError):
        return bool(unit.reread(code))
    return False


def _keeping(unit: Unit, clashes: Mapping[Placed, str]) -> Unit:
    """With the loops of these nests left as they are."""
    functions = {function.name: function for function in unit.program.functions}
    for nest, name in clashes.items():
        reason = f"would need other code where the file is built {name}"
        function = functions[nest.source.around.function.name]
        kept = ((loop.origin.start, reason) for loop, _ in nest.source.loops())
        functions[function.name] = replace(function, unwritable=(*function.unwritable, *kept))
    return replace(unit, program=replace(unit.program, functions=tuple(functions.values())))


def _lacks(unit: Unit, nest: Placed) -> bool:
    """Whether the preprocessor leaves out all of the nest."""
    own = (f for f in unit.program.functions if f.name == nest.source.around.function.name)
    return not any(nest.source.holds(s.origin) for f in own for s in statements(f.body))
