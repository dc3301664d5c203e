"""Generated programs, for training and comparing models."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import msgspec

from polyloop.api.program import Program, read
from polyloop.errors import InputError
from polyloop.sketch.programs.drawing import Mix, draw

Weights = Sequence[str] | Mapping[str, float]


@dataclass(frozen=True)
class Generated:
    """One C function, named `kernel`, whose stages are of the `families`.

    `levels` has the sizes at which its data fills each level of a usual cache and it is worth
    timing. The first of them is its own `level`, with its `sizes`.
    """

    name: str
    source: str
    families: tuple[str, ...]
    element: str
    levels: Mapping[str, dict[str, int]]

    @property
    def level(self) -> str:
        return next(iter(self.levels))

    @property
    def sizes(self) -> dict[str, int]:
        return dict(self.levels[self.level])

    @cached_property
    def program(self) -> Program:
        return read(f"{self.name}.c", source=self.source)

    def __reduce__(self) -> tuple[object, ...]:
        """A program cannot be pickled, so it is read again."""
        return Generated, (self.name, self.source, self.families, self.element, self.levels)


def generate(
    count: int,
    seed: int = 0,
    *,
    families: Weights = (),
    types: Weights = (),
    levels: Weights = (),
    composed: float = Mix().composed,
) -> list[Generated]:
    """Functions like those that people write. They are the same on every machine.

    A longer list starts with the shorter one. `families`, `types` and `levels` are lists of names,
    or their weights. `composed` is the share of programs with stages of several families.
    """
    for name, value in (("count", count), ("seed", seed)):
        if isinstance(value, bool) or not isinstance(value, Integral) or value < 0:
            raise InputError(f"the {name} must be a whole number from 0 on, not {value!r}")
    given = {"families": families, "types": types, "levels": levels, "composed": composed}
    try:
        mix = msgspec.convert(given, Mix)
    except msgspec.ValidationError as error:
        raise InputError(f"cannot use this mix: {error}".replace("$.", "")) from None
    mix.weights()
    return [generated(int(seed), number, mix) for number in range(count)]


def generated(seed: int, number: int, mix: Mix) -> Generated:
    return Generated(f"generated-{seed}-{number}", **vars(draw(seed, number, mix)))
