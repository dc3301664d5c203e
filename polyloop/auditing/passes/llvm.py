"""A pipeline of LLVM's `opt`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

from polyloop.auditing.passes.pipeline import Failure, Pipeline, symbols
from polyloop.errors import InputError
from polyloop.languages.llvm.text import syntax
from polyloop.sketch import ir
from polyloop.sketch.nests import Sketch

_FUNCTION = re.compile(r"(?m)^define [^\n]*\{\n(?:[^}\n][^\n]*\n|\n)*\}\n")
_STEP = re.compile(r"(?m)^BISECT: running pass \((\d+)\) (.*?) on ")
_DEBUG = re.compile(r"(?m),? !dbg !\d+|^\s*(#dbg_|(tail )?call void @llvm\.dbg\.).*\n|\s+; preds.*")
_LOCAL = re.compile(r"(?m)^(define |@\S+ = )(?:internal|private) (?![^=\n]*\bconstant\b)")

_JAM = "-allow-unroll-and-jam -unroll-and-jam-threshold=1000 -unroll-and-jam-count="
_RUNTIME = "-unroll-runtime -unroll-runtime-multi-exit -unroll-count="
# A forced width would otherwise count as leave to reorder floating-point sums.
_WIDTH = "-hints-allow-reordering=false -enable-interleaved-mem-accesses -force-vector-width="
EAGER = {
    "loop-interchange": [
        "-loop-interchange-profitabilities=ignore -loop-interchange-threshold=-1000",
        "-loop-interchange-profitabilities=ignore -loop-interchange-reduction-to-mem",
        "-cache-line-size=64",
    ],
    "loop-unroll-and-jam": [f"{_JAM}2", f"{_JAM}4", f"{_JAM}3"],
    "loop-unroll": [
        f"{_RUNTIME}4 -unroll-runtime-epilog=true",
        f"{_RUNTIME}3 -unroll-runtime-epilog=false",
        "-unroll-force-peel-count=2",
        "",
    ],
    "loop-vectorize": [
        f"{_WIDTH}4 -force-vector-interleave=1",
        f"{_WIDTH}2 -force-vector-interleave=2",
        f"{_WIDTH}4 -prefer-predicate-over-epilogue=predicate-else-scalar-epilogue",
        "",
    ],
    "loop-distribute": [
        "-enable-loop-distribute",
        "-enable-loop-distribute -loop-distribute-non-if-convertible",
    ],
    "loop-fusion": ["", "-loop-fusion-peel-max-count=3"],
    "loop-flatten": ["", "-loop-flatten-cost-threshold=100"],
    "indvars": ["", "-replexitval=always"],
}
"""Flags that overrule a pass's cost model. None tells it that anything is legal."""


@dataclass(frozen=True)
class LLVMPipeline(Pipeline):
    suffix = ".ll"
    comment = ";"

    def arguments(self) -> list[str]:
        return ["-S", f"-passes={self.passes}", *self.flags]

    def printed(self, source: bytes) -> str:
        return self._invoke(["-S", *self.flags], source)[0]

    def functions(self, text: str) -> dict[str, str]:
        return {symbols(own[: own.index("\n")])[0]: own for own in _FUNCTION.findall(text)}

    def meanings(self, text: str) -> Mapping[str, object]:
        """Attributes and metadata are compared by what they say, since their numbers may change."""
        nodes = dict(
            re.findall(r"(?m)^(?:attributes )?([!#]\d+) = (?!(?:distinct )?!DI)(.*)", text)
        )

        def meaning(function: str) -> list[str]:
            numbers: dict[str, str] = {}
            texts = [_DEBUG.sub("", function)]

            def renumbered(found: re.Match[str]) -> str:
                if found[0] not in numbers:
                    numbers[found[0]] = f"!{len(numbers)}"
                    texts.append(nodes.get(found[0], ""))
                return numbers[found[0]]

            return [re.sub(r"[!#]\d+", renumbered, own) for own in texts]

        return {name: meaning(function) for name, function in self.functions(text).items()}

    def forms(self, text: str) -> Mapping[str, object]:
        return self.meanings(_FUNCTION.sub(lambda found: _anonymous(found[0]), text))

    def emptied(self, function: str) -> str:
        return function[: function.index("\n")] + "\n  unreachable\n}\n"

    def exposed(self, text: str) -> str:
        return _LOCAL.sub(r"\1", text)

    def ir(self, text: str, path: Path) -> bytes:
        return text.encode(errors="surrogateescape")

    def steps(self, text: str) -> list[tuple[str, Self]]:
        """By LLVM's own bisection, which also sees into a pipeline such as `default<O2>`."""
        try:
            arguments = [*self.arguments(), f"-opt-bisect-limit={(1 << 31) - 2}"]
            said = self._invoke(arguments, self.ir(text, Path()))[1]
        except Failure as failure:
            said = "".join(getattr(failure, "__notes__", ()))
        return [
            (name, replace(self, flags=(*self.flags, f"-opt-bisect-limit={number}")))
            for number, name in _STEP.findall(said)
        ]

    def function_of(self, sketch: Sketch, name: str) -> str:
        return ir.to_ir(sketch, name)

    def module_of(self, functions: Sequence[str]) -> str:
        return replace(self, passes="loop-simplify,lcssa", flags=()).run(ir.module(functions))

    def eager(self) -> list[Self]:
        named = [
            EAGER[name]
            for name in dict.fromkeys(re.findall(r"[\w-]+", self.passes))
            if name in EAGER
        ]
        found = []
        for at in range(max(map(len, named), default=1)):
            flags = (flag for own in named for flag in own[at % len(own)].split())
            known = (flag for flag in flags if _is_known(self.program, flag))
            found.append(replace(self, flags=tuple(known)))
        return list(dict.fromkeys(found))

    def usual(self) -> Self:
        return replace(self, passes="default<O2>", flags=())


def _anonymous(function: str) -> str:
    """With its blocks in the order of a walk from the entry, and its values numbered likewise."""
    head, *lines, _ = _DEBUG.sub("", function).splitlines()
    blocks: dict[str, list[str]] = {}
    for line in filter(None, lines):
        if line[0] != " " or not blocks:
            block = blocks[f"%{line[:-1]}" if line[0] != " " else ""] = []
        block += [line] if line[0] == " " else []
    order = [next(iter(blocks))]
    for name in order:
        order += (
            own
            for own in dict.fromkeys(syntax.labels_in(" ".join(blocks[name])))
            if own not in order
        )
    order += (name for name in blocks if name not in order)
    code = [line for name in order for line in (f"  {name} = label", *blocks[name])]
    made = re.findall(rf"(?m)^  (%{syntax.NAME}) = ", "\n".join(code))
    numbers = {name: f"%v.{at}" for at, name in enumerate(made)}

    def spelt(line: str) -> str:
        line = re.sub(f"%{syntax.NAME}", lambda name: numbers.get(name[0], name[0]), line)
        start, *pairs = line.removesuffix(" ]").replace(" ], [ ", " [ ").split(" [ ")
        return " ".join([start, *sorted(pairs)]) if " = phi " in line else line

    return "\n".join([head, *map(spelt, code), "}", ""])


@cache
def _is_known(program: str, flag: str) -> bool:
    try:
        LLVMPipeline(program, "verify", (flag,)).check()
    except InputError:
        return False
    return True
