"""How a memref is passed: as its address, and just those numbers that its type leaves open.

MLIR passes every size and stride, so its IR has inputs that no caller can give, such as rows of
8 elements with a stride of 3.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from polyloop.errors import InputError
from polyloop.languages.llvm.text import syntax
from polyloop.languages.mlir.text import Text

_FUNCTION = re.compile(r'(?m)^( *)"func\.func"\(\) <\{(.*)\n(?:\s*\^bb0\((.*))?')
_ARGUMENT = re.compile(r'%\w+: (.*?) loc\("[^"]*":(\d+):(\d+)\)')
_STRIDED = re.compile(r"strided<\[(.*)\](?:, offset: (.*))?>")

Number = int | None
"""None stands for `?`."""


@dataclass(frozen=True)
class Shape:
    """The identity layout has no `strides` of its own."""

    sizes: tuple[Number, ...]
    strides: tuple[Number, ...] | None
    offset: Number


@dataclass(frozen=True)
class Argument:
    """`width` is how many parameters MLIR makes of it."""

    name: str
    width: int = 1
    shape: Shape | None = None
    is_distinct: bool = False

    def fields(self) -> list[str]:
        """For each of those parameters the name that stays, a number, or a product `a*b`."""
        name, shape = self.name, self.shape
        if shape is None:
            return [f"%{name}"] if self.width == 1 else [f"%{name}_rank", f"%{name}"]

        def spelt(numbers: Sequence[Number], kind: str) -> list[str]:
            return [f"%{name}_{kind}{at}" if n is None else str(n) for at, n in enumerate(numbers)]

        sizes = spelt(shape.sizes, "dim")
        strides = ["*".join(sizes[at + 1 :]) or "1" for at in range(len(sizes))]
        strides = strides if shape.strides is None else spelt(shape.strides, "stride")
        offset = f"%{name}_offset" if shape.offset is None else str(shape.offset)
        return [f"%{name}", f"%{name}", offset, *sizes, *strides]

    def kept(self) -> list[bool]:
        """Which of them are still parameters. The aligned pointer stands for the allocated one."""
        if (shape := self.shape) is None:
            return [True] * self.width
        numbers = shape.offset, *shape.sizes, *(shape.strides or [1] * len(shape.sizes))
        return [False, True, *(number is None for number in numbers)]


def arguments_in(generic: str, text: Text, path: Path) -> dict[str, list[Argument]]:
    """Those of each function that a module in generic form defines."""
    found = {}
    for function in _FUNCTION.finditer(generic):
        if generic[function.end() :].lstrip().startswith("})"):
            continue
        [name] = re.findall(r'sym_name = "([^"]*)"', function[2])
        if len(function[1]) > 2:
            raise InputError(f"{path}: @{name} is in a nested module, which is not read")
        found[syntax.unescaped(name)] = list(_arguments(function[2], function[3] or "", text, path))
    for name in re.findall(r'"func\.constant"\(\) <\{value = @"?([^"}]*)', generic):
        if any(argument.shape for argument in found.get(name, ())):
            raise InputError(
                f"{path}: @{name} takes a memref and is used as a value, which is not read"
            )
    return found


def _arguments(properties: str, listed: str, text: Text, path: Path) -> Iterator[Argument]:
    attributes = (
        syntax.fields(syntax.inside(properties)) if properties.startswith("arg_attrs") else []
    )
    names: set[str] = set()
    for at, (kind, line, column) in enumerate(_ARGUMENT.findall(listed)):
        name = text.argument(int(line), int(column)) or f"arg{at}"
        while name in names or re.search(r"_(dim\d+|stride\d+|offset|rank)$", name):
            name += "_"
        names.add(name)
        if not kind.startswith("memref<"):
            yield Argument(name)
        elif kind.startswith("memref<*"):
            yield Argument(name, 2)
        else:
            shape = _shape(kind, f"{path}:{line}:{column}")
            is_distinct = "llvm.noalias" in "".join(attributes[at : at + 1])
            yield Argument(name, 3 + 2 * len(shape.sizes), shape, is_distinct)


def _shape(kind: str, where: str) -> Shape:
    if "affine_map" in kind:
        raise InputError(
            f"{where}: the layout of this argument is an affine map, which is not read\n"
            "  help: write it as `strided<...>`, or run mlir-opt --normalize-memrefs"
        )
    [listed] = re.findall(r"^memref<((?:(?:\d+|\?)x)*)", kind)
    sizes = _numbers(listed)
    if strided := _STRIDED.search(kind):
        return Shape(sizes, _numbers(strided[1]), _numbers(strided[2] or "0")[0])
    return Shape(sizes, None, 0)


def _numbers(text: str) -> tuple[Number, ...]:
    return tuple(None if word == "?" else int(word) for word in re.findall(r"\?|-?\d+", text))
