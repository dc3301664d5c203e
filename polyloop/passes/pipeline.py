"""Passes by name: what their arguments mean, and running them."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from polyloop.errors import InputError
from polyloop.nest.model import Band, Nest
from polyloop.passes import outside
from polyloop.plugins import Door, Face, blaming, is_built_in
from polyloop.transform import moves, names
from polyloop.tree.remark import Step

PASSES = Door("pass", "passes")
_NUMBER = re.compile(r"-?\d{1,19}")


@dataclass(frozen=True, eq=False)
class Pass:
    """A function from a nest and its arguments to a nest.

    A parameter that is annotated `int` takes a number, `str` a loop, and `Word` any other text.
    With no annotation, or `str | int`, an argument is a number if it looks like one. The function
    may have the attributes that `moves.searched` sets.
    """

    name: str
    function: Callable[..., Any]

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        found = list(inspect.signature(self.function).parameters.values())[1:]
        return [p for p in found if p.kind not in (p.KEYWORD_ONLY, p.VAR_KEYWORD)]

    @cached_property
    def _required(self) -> int:
        return sum(p.default is p.empty and p.kind != p.VAR_POSITIONAL for p in self._parameters)

    @property
    def is_searched(self) -> bool:
        return hasattr(self.function, "candidates")

    @property
    def stage(self) -> int:
        return int(getattr(self.function, "stage", moves.TILING))

    @property
    def chance(self) -> float:
        return float(getattr(self.function, "chance", 0.3))

    @cached_property
    def needs_arguments(self) -> bool:
        kinds = [_kinds(p) for p in self._parameters if p.kind == p.VAR_POSITIONAL]
        return bool(self._required) or {"str", "int"} in kinds

    def _takers(self, step: Step) -> list[inspect.Parameter]:
        """The parameter that takes each argument."""
        own, count = self._parameters, len(step.arguments)
        many = bool(own) and own[-1].kind == inspect.Parameter.VAR_POSITIONAL
        if 0 < count < self._required or (count > len(own) and not many):
            raise InputError(f"cannot read {step}\n  help: write {self.usage}")
        return (own + own[-1:] * count)[:count]

    @property
    def usage(self) -> str:
        forms = tuple(
            f"{p.name}..." if p.kind == p.VAR_POSITIONAL
            else p.name if p.default is p.empty
            else f"[{p.name}]"
            for p in self._parameters
        )  # fmt: skip
        return str(Step(self.name, forms))

    def _values(self, step: Step) -> list[str | int]:
        values: list[str | int] = []
        for parameter, text in zip(self._takers(step), step.arguments, strict=True):
            kinds = _kinds(parameter)
            try:
                is_number = kinds == {"int"} or ("int" in kinds and _NUMBER.fullmatch(text))
                values.append(int(text) if is_number else text)
            except ValueError:
                wanted = f"the {parameter.name} must be a whole number"
                raise InputError(f"in {step}, {wanted}, not {text}") from None
        return values

    def loops(self, step: Step) -> list[str]:
        """The loops that the step names. Raises `InputError` if it is not a valid step."""
        pairs = zip(self._takers(step), self._values(step), strict=True)
        return [v for p, v in pairs if isinstance(v, str) and "Word" not in _kinds(p)]

    def run(self, nest: Nest, step: Step, face: Face | None) -> Nest:
        """Raises `Refused`. In the recipe, a user's pass stands as the passes that it ran."""
        values, loops = self._values(step), self.loops(step)
        if not is_built_in(self.function):
            return outside.call(
                f"pass {self.name}", lambda n: self.function(n, *values), nest, face
            )
        picked = names.with_picked(nest, loops)
        result: Nest = self.function(picked, *values)
        is_same = result.schedule is picked.schedule and result.statements is picked.statements
        if is_same and (result.changed, result.worthwhile) == (picked.changed, picked.worthwhile):
            return replace(nest, remarks=result.remarks)
        words = (names.qualified(picked, a) if a in loops else a for a in step.arguments)
        recipe = (*nest.recipe, Step(self.name, tuple(words)))
        return replace(names.with_picked(result, ()), recipe=recipe)

    def candidates(self, nest: Nest, face: Face | None) -> list[Step]:
        """The steps that are worth trying. They need not be legal."""
        listing = vars(self.function)["candidates"]
        found: Iterable[Iterable[object]]
        if is_built_in(self.function):
            found = listing(nest)
        else:
            assert face
            with blaming(f"the candidates of pass {self.name}"):
                found = [tuple(arguments) for arguments in listing(face.outward(nest))]
        word = lru_cache(lambda a: names.shortest(nest, a) if isinstance(a, Band) else str(a))
        return list(dict.fromkeys(Step(self.name, tuple(map(word, one))) for one in found))


def _kinds(parameter: inspect.Parameter) -> set[str]:
    if parameter.annotation is parameter.empty:
        return {"str", "int"}
    return set(re.findall(r"\b(?:str|int|Word)\b", str(parameter.annotation)))


def pass_named(name: str) -> Pass:
    """A user's file is run again only if it has changed."""
    file, content = Path(name.rpartition(":")[0]).expanduser(), b""
    with suppress(OSError, ValueError):
        content = file.read_bytes() if ":" in name else b""
    return _loaded(name, content and (file.resolve(), content))


@lru_cache(maxsize=256)
def _loaded(name: str, version: object) -> Pass:
    function = PASSES.load(name)
    with blaming(f"pass {name}"):
        is_usable = callable(function) and inspect.signature(function).parameters
    if not is_usable or not callable(function):
        raise InputError(f"pass {name} must be a function of a nest, but is {function!r:.80}")
    return Pass(name, function)


def searched_passes(installed: Iterable[str]) -> list[Pass]:
    """Those that have candidates."""
    found = []
    for name in installed:
        with suppress(InputError):  # A broken one says so when it is named.
            found.append(pass_named(name))
    return [one for one in found if one.is_searched]


def loops_named(step: Step) -> list[str]:
    return pass_named(step.name).loops(step)


def run_given(nest: Nest, step: Step, face: Face | None = None) -> Nest:
    """Run a step that needs no model. Raises `Refused`."""
    return pass_named(step.name).run(nest, step, face)
