"""The IR that `mlir-translate` prints, with the source's names and with memrefs passed exactly."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress, permutations
from math import prod
from pathlib import Path

from polyloop.errors import InputError
from polyloop.languages.llvm.text import syntax
from polyloop.languages.llvm.text.binding import SOURCE_MARK, named
from polyloop.languages.mlir.memrefs import Argument
from polyloop.languages.mlir.text import Text

_DEFINITION = re.compile(rf"(?ms)^(define [^@]*@({syntax.NAME}))(\([^\n]*)\n(.*?)^\}}")
_CALL = re.compile(rf"(?m)(call [^@\n]*@({syntax.NAME}))(\(.*)")
_LOCATION = re.compile(r"(?m)^(!\d+) = !DILocation\(line: (\d+), column: (\d+)")
_SIZE = re.compile(
    r"(%\d+) = getelementptr (\w+), ptr null, i(?:32|64) (\S+?)(?:, !dbg \S+)?\n"
    r"\s*(%\d+) = ptrtoint ptr \1 to i64"
)
_ONE = re.compile(r"ptrtoint \(ptr getelementptr \((\w+), ptr null, i(?:32|64) (\d+)\) to i64\)")
_BYTES = {"i1": 1, "i8": 1, "i16": 2, "i32": 4, "i64": 8}
_BYTES |= {"half": 2, "bfloat": 2, "float": 4, "double": 8}
_IDLE = re.compile(r"  call void @llvm\.assume\(i1 true\).*\n")
_LONGEST = 1 << 48
"""No dimension has more elements than an address space has bytes."""

_ASSUME = "declare void @llvm.assume(i1 noundef)"
_ABS = "declare i64 @llvm.abs.i64(i64, i1 immarg)"

Signatures = Mapping[str, Sequence[Argument]]
_Positions = Mapping[str, tuple[int, int]]


def restated(ir: str, signatures: Signatures, text: Text, path: Path, distinct: bool) -> str:
    positions = {node: (int(line), int(column)) for node, line, column in _LOCATION.findall(ir)}

    def call(found: re.Match[str]) -> str:
        if (arguments := signatures.get(_symbol(found[2]))) is None:
            return found[0]
        passed, rest = _listed(found[3])
        kept = (keep for argument in arguments for keep in argument.kept())
        return f"{found[1]}({', '.join(compress(passed, kept))}){rest}"

    def definition(found: re.Match[str]) -> str:
        parameters, rest = _listed(found[3])
        arguments = signatures.get(_symbol(found[2]))
        arguments = arguments or [Argument(f"arg{at}") for at in range(len(parameters))]
        if sum(argument.width for argument in arguments) != len(parameters):
            raise InputError(f"{path}: @{found[2]} has an argument of a type that is not read")
        entry, body = _Entry(parameters, arguments, distinct), _with_sizes(found[4])
        body = _without_wrapping(body, positions, text)
        body = syntax.renamed(body, entry.names | _names(body, positions, text))
        body = re.sub(r"(?m)^(\d+):.*", r"block.\1:", body)
        head = f"{found[1]}({', '.join(entry.parameters)}){rest}"
        return "\n".join([head, "block.0:", *(f"  {line}" for line in entry.code), body + "}"])

    for name in signatures.keys() - {_symbol(found[2]) for found in _DEFINITION.finditer(ir)}:
        raise InputError(f"{path}: @{name} has no lowering to LLVM IR; bufferize tensors first")
    ir = _DEFINITION.sub(definition, _CALL.sub(call, _IDLE.sub("", ir)))
    for declaration in (_ASSUME, _ABS):
        [callee] = re.findall(r"@[^(]*\(", declaration)
        if callee in ir and not re.search(rf"(?m)^declare .*{re.escape(callee)}", ir):
            ir += f"\n{declaration}\n"
    return f"{ir}\n{SOURCE_MARK} = !{{}}\n"


def _symbol(name: str) -> str:
    return syntax.unescaped(name.strip('"'))


def _listed(text: str) -> tuple[list[str], str]:
    """What the first brackets list, and the text behind them."""
    start, end = syntax.bracketed(text)
    return syntax.fields(text[start:end]), text[end + 1 :]


def _with_sizes(body: str) -> str:
    """MLIR spells a number of bytes as an address behind null."""

    def product(found: re.Match[str]) -> str:
        size = _BYTES.get(found[2])
        return f"{found[4]} = mul nsw i64 {found[3]}, {size}" if size else found[0]

    body = _ONE.sub(lambda m: str(_BYTES[m[1]] * int(m[2])) if m[1] in _BYTES else m[0], body)
    return _SIZE.sub(product, body)


def _without_wrapping(body: str, positions: _Positions, text: Text) -> str:
    """Affine maps are about integers. MLIR's lowering says so only of their products."""

    def marked(found: re.Match[str]) -> str:
        is_affine = found[3] in positions and text.is_affine(*positions[found[3]])
        return f"= {found[1]} nsw {found[2]}" if is_affine else found[0]

    return re.sub(r"= (add|sub) (i64 .*!dbg (!\d+))", marked, body)


def _names(body: str, positions: _Positions, text: Text) -> dict[str, str]:
    """For each numbered block and value. Of an operation's values, the last is its result."""
    names, results, seen = {}, {}, Counter[tuple[int, int]]()
    is_first = False
    for line in body.split("\n"):
        if label := re.match(r"(\d+):", line):
            names[f"%{label[1]}"], is_first = f"%block.{label[1]}", True
        elif made := re.match(r"\s+(%(\d+)) = (\w+).*?(?:!dbg (!\d+).*)?$", line):
            names[made[1]], position = f"%value.{made[2]}", positions.get(made[4], (0, 0))
            if made[3] != "phi":
                results[position] = made
                continue
            counters = text.counters(*position)[seen[position] :] if is_first else []
            seen[position] += is_first
            if name := text.argument(*position) or next(iter(counters), None):
                names[made[1]] = f"{named(name)}.{made[2]}"
            is_first = False
    for position, made in results.items():
        if name := text.result(*position):
            names[made[1]] = f"{named(name)}.{made[2]}"
    return names


class _Entry:
    """A function's `parameters`, and the `code` that starts it.

    `names` has what stands for each of MLIR's parameters, and for the entry block.
    """

    def __init__(self, old: Sequence[str], arguments: Sequence[Argument], distinct: bool) -> None:
        self.parameters: list[str] = []
        self.code: list[str] = []
        self.names = {f"%{len(old)}": "%block.0"}
        given = iter(old)
        for argument in arguments:
            values = list(map(self._product, argument.fields()))
            for value, keep in zip(values, argument.kept(), strict=True):
                kind, _, number = next(given).rpartition(" ")
                self.names[number] = value
                is_alone = argument.shape and (distinct or argument.is_distinct)
                if is_alone and kind.startswith("ptr") and "noalias" not in kind:
                    kind += " noalias"
                self.parameters += [f"{kind} {value}"] if keep else []
            if shape := argument.shape:
                sizes, strides = values[3 : 3 + len(shape.sizes)], values[3 + len(shape.sizes) :]
                for size in (size for size in sizes if size[0] == "%"):
                    self._assume(self._add(f"icmp sge i64 {size}, 0"))
                    self._assume(self._add(f"icmp sle i64 {size}, {_LONGEST}"))
                if shape.strides is not None and None in (*shape.sizes, *shape.strides):
                    for condition in self._nesting(sizes, strides):
                        self._assume(condition)

    def _add(self, text: str) -> str:
        self.code.append(f"%entry.{len(self.code)} = {text}")
        return f"%entry.{len(self.code) - 1}"

    def _assume(self, condition: str) -> None:
        self.code.append(f"call void @llvm.assume(i1 {condition})")

    def _product(self, field: str) -> str:
        factors = field.split("*")
        number = prod(int(factor) for factor in factors if factor[0] != "%")
        value, *others = [factor for factor in factors if factor[0] == "%"] or [str(number)]
        for factor in [*others, *([str(number)] if value[0] == "%" and number != 1 else [])]:
            value = self._add(f"mul nsw i64 {value}, {factor}")
        return value

    def _nesting(self, sizes: Sequence[str], strides: Sequence[str]) -> Iterator[str]:
        """No two elements are at one address: each stride is longer than all the dimensions with
        shorter strides reach together.
        """
        add, dimensions = self._add, range(len(sizes))
        steps = [add(f"call i64 @llvm.abs.i64(i64 {stride}, i1 true)") for stride in strides]
        lasts = [add(f"sub nsw i64 {size}, 1") for size in sizes]
        spans = [add(f"mul nsw i64 {a}, {b}") for a, b in zip(lasts, steps, strict=True)]
        reach = dict.fromkeys(dimensions, "0")
        for outer, inner in permutations(dimensions, 2):
            is_inside = add(f"icmp sle i64 {steps[inner]}, {steps[outer]}")
            span = add(f"select i1 {is_inside}, i64 {spans[inner]}, i64 0")
            reach[outer] = add(f"add nsw i64 {reach[outer]}, {span}")
        is_empty = "false"
        for size in sizes:
            is_empty = add(f"or i1 {is_empty}, {add(f'icmp eq i64 {size}, 0')}")
        for at in dimensions:
            is_idle = add(f"or i1 {is_empty}, {add(f'icmp eq i64 {sizes[at]}, 1')}")
            yield add(f"or i1 {is_idle}, {add(f'icmp sgt i64 {steps[at]}, {reach[at]}')}")
