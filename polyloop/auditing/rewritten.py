"""Running `opt` on a module, and knowing its loops again afterwards."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Generic, TypeVar

from polyloop.auditing.claims import Claim, claims
from polyloop.cfg.loops import NaturalLoop
from polyloop.errors import InputError
from polyloop.languages.llvm.text.code import BasicBlock, Instruction, Routine
from polyloop.languages.llvm.text.module import Module
from polyloop.languages.llvm.text.parse import parse_module
from polyloop.measure.replay import Crash, Opt, Overdue

_T = TypeVar("_T")
_REMARK = re.compile(r"(?m)^remark: .*?:(\d+):\d+: (.*?)\.?$")
_PIN = "@polyloop.pin"

REFUSED = "not considered to improve"
UNDECIDED = "Insufficient information"
"""Parts of the remarks that a rule has said no, and that no rule has said anything."""

_RULES = ["cache", "instorder", "vectorize"]
_CHOICE = "-loop-interchange-profitabilities="

Order = list[NaturalLoop]


def blamed(opt: Opt, ir: bytes, passes: str, flags: Sequence[str]) -> tuple[bytes, str]:
    """`Opt.run` with remarks. A failure is a `Crash`, unless the input or a flag is refused."""
    try:
        return opt.run(ir, passes, [*flags, "-pass-remarks-missed=.*", "-disable-symbolication"])
    except InputError as error:
        if isinstance(error, Overdue) and passes.startswith("print"):
            return b"", ""  # It prints every pair of accesses, so this need be no fault.
        opt.run(ir, "verify", flags)
        said = " ".join(str(error).splitlines()[:2])
        raise Crash(f"in the pass `{passes}`, {said}") from None


class ByFunction(Generic[_T]):
    """The result of some work on a module. If that crashes, each function is given to it alone."""

    def __init__(self, module: Module, work: Callable[[Module], _T]) -> None:
        self._module, self._work, self.of = module, work, cache(self._of)

    @cached_property
    def _whole(self) -> _T | Crash:
        return self._tried(self._module)

    def _tried(self, module: Module) -> _T | Crash:
        try:
            return self._work(module)
        except Crash as crash:
            return crash

    def _of(self, name: str) -> _T | Crash:
        if not isinstance(self._whole, Crash) or len(self._module.routines) == 1:
            return self._whole
        alone = emptied(self._module, lambda other: other.name != name and bool(other.graph.loops))
        return self._tried(parse_module(alone, name))

    def unplaced(self, names: Collection[str]) -> Crash | None:
        """A crash that none of these functions has alone."""
        is_placed = any(isinstance(self.of(name), Crash) for name in names)
        return self._whole if isinstance(self._whole, Crash) and not is_placed else None


def emptied(module: Module, is_chosen: Callable[[Routine], bool]) -> bytes:
    """The chosen functions lose their bodies, if they can be edited."""
    empty = BasicBlock((), (Instruction(None, "unreachable", "unreachable"),))
    chosen = (r for r in module.routines if not r.obstacle and is_chosen(r))
    return module.written(r.with_blocks({r.graph.entry: empty}) for r in chosen)


class Rewritten:
    """One run of the interchange pass. Raises `Crash`.

    Each block is first given a name, and each instruction a line, to know them again afterwards.
    """

    def __init__(self, opt: Opt, flags: Sequence[str], module: Module) -> None:
        self._opt, self._flags, self._module = opt, flags, module
        marking = ["-strip-debug", "-debugify-level=locations"]
        self._named = opt.run(module.written(), "function(instnamer),debugify", marking)[0]
        text, self._remarks = self._run(flags)
        self._parsed = cache(partial(parse_module, name=opt.program))
        self.before, self.after = self._parsed(self._named), self._parsed(text)
        self._alone: dict[str, Rewritten] = {}

    def _run(self, flags: Sequence[str]) -> tuple[bytes, list[tuple[int, str]]]:
        text, printed = blamed(self._opt, self._named, "loop-interchange", flags)
        return text, [(int(line), remark) for line, remark in _REMARK.findall(printed)]

    @cached_property
    def _prepared(self) -> Module:
        """With just the changes that LLVM makes before any loop pass."""
        return self._parsed(self._opt.run(self.before.written(), "no-op-loop")[0])

    def names(self, routine: Routine) -> dict[str, str]:
        """What the routine's blocks and parameters are called in `before` and `after`."""
        old, new = (
            [*own.blocks, *(p.name for p in own.parameters)]
            for own in (routine, self.before.defined[routine.name])
        )
        return dict(zip(old, new, strict=True))

    def twins(self, routine: Routine, loops: Order) -> Order:
        """The same loops in `before`."""
        names, graph = self.names(routine), self.before.defined[routine.name].graph
        return [graph.loop(names[loop.header]) for loop in loops]

    def changed(self, routine: Routine) -> list[NaturalLoop]:
        """The outermost loops whose code is new. A change elsewhere is laid to all of them."""
        loops, names = [o for o in routine.graph.loops if not o.parent], self.names(routine)
        new = code_of(self.after.defined[routine.name])
        if new == code_of(self.before.defined[routine.name]):
            return []
        if new == (old := code_of(self._prepared.defined[routine.name])):
            return []
        own = [o for o in loops if any(old.get(names[b]) != new.get(names[b]) for b in o.blocks)]
        return own or loops

    def order(self, routine: Routine, loops: Order) -> Order | None:
        """None if their headers head other loops now."""
        names = self.names(routine)
        depths = {o.header: o.depth for o in self.after.defined[routine.name].graph.loops}
        found = [depths.get(names[loop.header], 0) for loop in loops]
        if sorted(found) != sorted(loop.depth for loop in loops):
            return None
        is_kept = found == [loop.depth for loop in loops]
        return loops if is_kept else sorted(loops, key=lambda loop: found[loops.index(loop)])

    def remarks(self, routine: Routine, outermost: NaturalLoop) -> list[tuple[NaturalLoop, str]]:
        """Those on a nest, each with the loop that it stands at or just before."""
        twin, names = self.before.defined[routine.name], self.names(routine)

        def lines(code: Iterable[Instruction]) -> Iterator[int]:
            return (int(self.before.debug.node(i.node("!dbg")).get("line", 0)) for i in code)

        loops = [loop for loop in routine.graph.loops if loop.header in outermost]
        at = {
            line: routine.graph.innermost[block]
            for block in outermost.blocks
            for line in lines(twin.instructions([names[block]]))
        }
        for loop in loops:
            at |= dict.fromkeys(
                lines(twin.blocks[names[b]].terminator for b in loop.entering), loop
            )
        return list(dict.fromkeys((at[line], text) for line, text in self._remarks if line in at))

    def refusing_rule(self, routine: Routine, outermost: NaturalLoop) -> str:
        """The first that says no when it is asked alone. Before 22, none can be."""
        chosen = [flag.partition("=")[2].split(",") for flag in self._flags if _CHOICE in flag]
        others = [flag for flag in self._flags if _CHOICE not in flag]
        for rule in (chosen or [_RULES])[-1] if self._opt.version >= 22 else ():
            if rule not in self._alone:
                self._alone[rule] = alone = copy(self)
                with suppress(Crash):
                    alone._remarks = []
                    alone._remarks = self._run([*others, _CHOICE + rule, "-disable-output"])[1]
            if any(REFUSED in text for _, text in self._alone[rule].remarks(routine, outermost)):
                return rule
        return ""

    @cached_property
    def claims(self) -> dict[str, dict[str, Claim]]:
        """What LoopAccessAnalysis says of `before`. Raises `Crash`."""
        printer = "print<access-info>" if self._opt.version >= 16 else "print-access-info"
        return claims(blamed(self._opt, self._named, printer, [*self._flags, "-disable-output"])[1])

    def confined(self, routine: Routine, outermost: NaturalLoop) -> Rewritten:
        """The same run, with a volatile load in every other nest to keep the pass from it."""
        pinned = []
        for other in self._module.routines:
            blocks = dict(other.blocks)
            for at, loop in enumerate(() if other.obstacle else other.graph.loops):
                if other.name != routine.name or loop.header not in outermost:
                    text = f"load volatile i8, ptr {_PIN}"
                    load = Instruction(f"%polyloop.{at}", "load", text, "i8")
                    block = blocks[loop.header]
                    blocks[loop.header] = block.ending(load, block.terminator)
            pinned += [other.with_blocks(blocks)] if blocks != other.blocks else []
        module = replace(self._module, lines=(*self._module.lines, f"{_PIN} = constant i8 0", ""))
        module = parse_module(module.written(pinned), routine.name)
        return Rewritten(self._opt, self._flags, module)


def code_of(routine: Routine) -> dict[str, object]:
    """By block, without the metadata, whose numbers may change."""
    return {
        name: (
            [(phi.result, phi.incoming) for phi in block.phis],
            [(i.result, re.sub(r" #\d+", "", i.text)) for i in block.instructions],
        )
        for name, block in routine.blocks.items()
    }
