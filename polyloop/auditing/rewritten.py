"""Running `opt` on a module, and knowing its loops again afterwards."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Generic, TypeVar

from polyloop.cfg.loops import NaturalLoop
from polyloop.errors import InputError
from polyloop.languages.llvm.text.code import BasicBlock, Instruction, Routine
from polyloop.languages.llvm.text.module import Module
from polyloop.languages.llvm.text.parse import parse_module
from polyloop.measure.replay import Crash, Opt

_T = TypeVar("_T")
_REMARK = re.compile(r"(?m)^remark: .*?:(\d+):\d+: (.*?)\.?$")
_PIN = "@polyloop.pin"

Order = list[NaturalLoop]


def blamed(opt: Opt, ir: bytes, passes: str, flags: Sequence[str]) -> tuple[bytes, str]:
    """`Opt.run` with remarks. A failure is a `Crash`, unless the input or a flag is refused."""
    try:
        return opt.run(ir, passes, [*flags, "-pass-remarks-missed=.*", "-disable-symbolication"])
    except InputError as error:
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
        return self._tried(parse_module(_only(self._module, name), name))

    def unplaced(self, names: Collection[str]) -> Crash | None:
        """A crash that none of these functions has alone."""
        is_placed = any(isinstance(self.of(name), Crash) for name in names)
        return self._whole if isinstance(self._whole, Crash) and not is_placed else None


def _only(module: Module, name: str) -> bytes:
    """The other functions that have loops lose their bodies."""
    empty = BasicBlock((), (Instruction(None, "unreachable", "unreachable"),))
    others = (r for r in module.routines if r.name != name and not r.obstacle and r.graph.loops)
    return module.written(r.with_blocks({r.graph.entry: empty}) for r in others)


class Rewritten:
    """One run of the interchange pass. Raises `Crash`.

    Each block is first given a name, and each instruction a line, to know them again afterwards.
    """

    def __init__(self, opt: Opt, flags: Sequence[str], module: Module) -> None:
        self._opt, self._flags, self._module = opt, flags, module
        marking = ["-strip-debug", "-debugify-level=locations"]
        named = opt.run(module.written(), "function(instnamer),debugify", marking)[0]
        text, printed = blamed(opt, named, "loop-interchange", flags)
        self._parsed = cache(partial(parse_module, name=opt.program))
        self.before, self.after = self._parsed(named), self._parsed(text)
        self._remarks = [(int(line), text) for line, text in _REMARK.findall(printed)]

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
        new = _code(self.after.defined[routine.name])
        if new == _code(self.before.defined[routine.name]):
            return []
        if new == (old := _code(self._prepared.defined[routine.name])):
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

    def remarks(self, routine: Routine, outermost: NaturalLoop) -> list[str]:
        twin, names = self.before.defined[routine.name], self.names(routine)
        code = twin.instructions(names[b] for b in (*outermost.entering, *outermost.blocks))
        places = (self.before.debug.node(i.node("!dbg")) for i in code)
        lines = {int(place.get("line", 0)) for place in places}
        return list(dict.fromkeys(text for line, text in self._remarks if line in lines))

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


def _code(routine: Routine) -> dict[str, object]:
    """By block, without the metadata, whose numbers may change."""
    return {
        name: (
            [(phi.result, phi.incoming) for phi in block.phis],
            [(i.result, re.sub(r" #\d+", "", i.text)) for i in block.instructions],
        )
        for name, block in routine.blocks.items()
    }
