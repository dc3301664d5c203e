"""Which globals and functions of the two files are the same thing."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial

from polyloop.languages.llvm.text import ops, syntax
from polyloop.languages.llvm.text.code import Routine
from polyloop.languages.llvm.text.layout import is_sized, size_of
from polyloop.proof.model.terms import Object
from polyloop.proof.model.world import World
from polyloop.proof.read import metadata
from polyloop.proof.read.constants import literal
from polyloop.proof.read.source import Source

_NAME = re.compile(rf'c?"[^"]*"|@{syntax.NAME}')
_PLACEMENT = r",\s*(?:align \d+|!dbg !\d+)|\b(?:dso_local|(?:local_)?unnamed_addr) "
_THREADS = ("__kmpc_fork_call", "GOMP_parallel", "pthread_create", "thrd_create")


class Symbols:
    """`proves` tells whether a function that both files define is equivalent."""

    def __init__(self, sources: Sequence[Source], proves: Callable[[str], bool]) -> None:
        self._sources, self._proves = sources, proves
        self._open: set[tuple[int, str]] = set()
        self.different: dict[str, None] = {}

    def object(self, world: World, side: int, name: str) -> Object:
        source, identity = self._sources[side], self.identity(side, name)
        if identity not in world.objects:
            variable, made = source.module.globals.get(f"@{name}"), Object(name, "other")
            if variable and variable.distinct:
                text = source.module.definitions[f"@{name}"]
                is_new = side == 1 and name not in self._sources[0].module.symbols
                # Threads would share it.
                has_threads = source.pragmas or not source.module.symbols.isdisjoint(_THREADS)
                is_scratch = is_new and text.startswith("internal") and not has_threads
                made = Object(
                    name,
                    "local" if is_scratch and not variable.constant else "global",
                    is_constant=variable.constant,
                )
                if is_sized(kind := source.layout.type(variable.type)) and variable.sized:
                    made.size = world.algebra.constant(size_of(kind))
                if variable.constant and variable.sized:
                    made.contents = partial(
                        _contents, ops.Operand(variable.type, variable.initializer)
                    )
                made.is_hidden = text.startswith("internal") and not any(
                    _is_taken(s, f"@{name}") for s in self._sources
                )
            world.objects[identity] = made
        world.objects[identity].align = self._alignment(side, name)
        return world.objects[identity]

    def _alignment(self, side: int, name: str) -> int:
        text = self._sources[side].module.definitions.get(f"@{name}", "").rpartition('"')[2]
        return int([1, *re.findall(r", align (\d+)", text)][-1])

    def identity(self, side: int, name: str) -> Hashable:
        """A private constant is known by its contents, and anything else by its name too."""
        modules = [source.module for source in self._sources]
        if (side, name) in self._open:
            return name
        if name in modules[side].signatures:
            defined = [name in module.defined for module in modules]
            is_same = not any(defined) or (all(defined) and self._proves(name))
            self.different |= {} if is_same or not all(defined) else {name: None}
            return name if is_same else (side, name)
        self._open.add((side, name))
        try:
            text = metadata.without(_PLACEMENT, modules[side].definitions.get(f"@{name}", ""))
            contents = self._spelt(side, text)
        finally:
            self._open.remove((side, name))
        if text.startswith("private constant"):
            return contents
        # A definition may get more aligned, but what is said of another file's may not.
        one, other = (self._alignment(own, name) for own in (0, 1))
        is_kept = other <= one if text.startswith("external") else other >= one
        return name, contents, None if is_kept else side

    def _spelt(self, side: int, text: str) -> Hashable:
        names = (
            self.identity(side, syntax.bare(m[0])) for m in _NAME.finditer(text) if m[0][0] == "@"
        )
        plain = _NAME.sub(lambda m: "@" if m[0][0] == "@" else m[0], text)
        return metadata.spelt_out(self._sources[side].module, plain), *names

    def is_verbatim(self, symbols: Sequence[str]) -> bool:
        """Whether the function is written alike in both, and all that it names is the same."""
        texts = [
            "\n".join(_lines(s, s.module.defined[name]))
            for s, name in zip(self._sources, symbols, strict=True)
        ]
        if _NAME.sub("", texts[0]) != _NAME.sub("", texts[1]):
            return False
        return self._spelt(0, texts[0]) == self._spelt(1, texts[1])


def _contents(constant: ops.Operand, size: int) -> list[int | None]:
    """The bits of each cell of an array, or of a scalar, if they are numbers of that size."""
    if constant.type[0] == "[" and (parts := constant.parts):
        cells = [_contents(part, size) for part in parts]
        return [cell for own in cells for cell in own] if all(cells) else []
    bits = syntax.bits_of(constant.type) or {"float": 32, "double": 64}.get(constant.type, 0)
    return [literal(constant.value, constant.type)] if bits == 8 * size else []


def _is_taken(source: Source, name: str) -> bool:
    """Whether the address of a global is used for anything but to load or store."""
    module = source.module
    if any(
        name in syntax.tokens(text) for key, text in module.definitions.items() if key[0] == "@"
    ):
        return True
    for routine in module.routines:
        based = {name}
        for own in routine.instructions(routine.graph.order):
            if own.opcode != "debug" and not based.isdisjoint(syntax.tokens(own.text)):
                if isinstance(own.op, ops.Address) and based.isdisjoint(
                    syntax.tokens(" ".join(own.op.values[1:]))
                ):
                    based.add(own.result or "")
                elif not own.access or not based.isdisjoint(syntax.tokens(own.access.value or "")):
                    return True
        if not based.isdisjoint(syntax.tokens(" ".join(routine.merged))):
            return True
    return False


def _lines(source: Source, routine: Routine) -> Iterator[str]:
    module = source.module
    yield f"{source.is_c} {routine.result} {routine.parameters}"
    yield str(sorted(metadata.stated(routine.signature.leading)))
    yield str(sorted(metadata.stated(module.function_attributes(routine.name))))
    yield " ".join(re.findall(rf"personality ptr @{syntax.NAME}", routine.header))
    for label, block in routine.blocks.items():
        yield from (
            label,
            *(f"{phi.result} {phi.type} {phi.incoming} {phi.flags}" for phi in block.phis),
        )
        for own in block.instructions:
            if isinstance(own.op, ops.DebugRecord):
                binding = module.debug.binding(own.op)
                yield from ["restrict"] * bool(
                    binding and metadata.is_restrict(module, binding.variable.get("type"))
                )
                continue
            attributes = sorted(metadata.stated(module.attributes(own))) if own.call else []
            declared = (
                module.signatures.get(own.callee or "", "")
                if own.callee not in module.defined
                else ""
            )
            kept = (
                text
                for text in own.attachments
                if not text.startswith(("!dbg", "!llvm.loop", "!srcloc"))
            )
            text = "assertion" if own.callee == "__assert_fail" else own.text
            yield metadata.without(
                r" #\d+| !dbg !\d+", f"{own.result} = {text} {declared} {' '.join(kept)}"
            )
            yield str(attributes)
            yield from (str(module.title(item)) for item in module.items(own.node("!llvm.loop")))
    for pragma in source.pragmas_of(routine):
        yield from (pragma.promise.text, pragma.code, source.text_of(routine).hex())
