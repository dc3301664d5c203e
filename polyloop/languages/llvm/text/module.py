"""A module: its lines, what they declare, and how to write it with some functions replaced."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from polyloop.languages.llvm.text import attributes, ops, spans, syntax
from polyloop.languages.llvm.text.attributes import Attributes
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.debug import Debug
from polyloop.languages.llvm.text.header import header
from polyloop.languages.llvm.text.variables import Global, variable

DECLARATIONS = {
    spans.APART: spans.DEFINITION,
    "qsort": "declare void @qsort(ptr, i64, i64, ptr)",
    "calloc": "declare noalias ptr @calloc(i64, i64)",
    "free": "declare void @free(ptr)",
    "llvm.memset.p0.i64": "declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)",
    "llvm.dbg.value": "declare void @llvm.dbg.value(metadata, metadata, metadata)",
    **{
        f"llvm.{name}.{tag}": f"declare {kind} @llvm.{name}.{tag}({', '.join([kind] * arity)})"
        for name, arity in (("fmuladd", 3), ("sqrt", 1), ("fabs", 1))
        for lane, bits in (("float", 32), ("double", 64))
        for lanes in (2, 4, 8, 16)
        for tag, kind in [(f"v{lanes}f{bits}", f"<{lanes} x {lane}>")]
    },
}
"""The functions that new code may call."""


_DEFINITION = re.compile(
    rf"([%@!]{syntax.NAME}|(?:target|attributes)[\s#\w]*?)\s*=\s*(.*)", re.DOTALL
)


@dataclass(frozen=True, eq=False)
class Module:
    """`entities` are the statements outside function definitions, without comments."""

    lines: tuple[str, ...]
    entities: tuple[str, ...]
    routines: tuple[Routine, ...]

    @cached_property
    def definitions(self) -> dict[str, str]:
        """The text after the `=` of each entity that has one, by the words before it."""
        found = filter(None, map(_DEFINITION.match, self.entities))
        return {" ".join(m[1].split()) if m[1][0].isalpha() else m[1]: m[2] for m in found}

    def _defining(self, start: str, keyword: str = "") -> dict[str, str]:
        own = (pair for pair in self.definitions.items() if pair[0].startswith(start))
        return {name: text.removeprefix(keyword).strip() for name, text in own}

    @property
    def data_layout(self) -> str:
        return self.definitions.get("target datalayout", "").strip('"')

    @property
    def triple(self) -> str:
        return self.definitions.get("target triple", "").strip('"')

    @cached_property
    def types(self) -> dict[str, str]:
        """The definition of each named type."""
        return self._defining("%", "type")

    @cached_property
    def globals(self) -> dict[str, Global]:
        """The variables in the default address space. Aliases and functions are not."""
        own = self._defining("@").items()
        return {name: v for name, text in own if (v := variable(name, text, self._in_assembly))}

    @cached_property
    def symbols(self) -> frozenset[str]:
        """The names of all functions, variables and aliases."""
        return frozenset({*self.signatures, *map(syntax.bare, self._defining("@"))})

    @cached_property
    def _in_assembly(self) -> frozenset[str]:
        """The names that assembly, or an assembler label, may give a meaning."""
        texts = [text.partition('"')[2] for text in self.entities if text.startswith("module")]
        texts += [name for name in self.symbols if name.startswith("\\01")]
        words = re.findall(r"[\w.$]+", re.sub(r"\\\w\w", " ", " ".join(texts)))
        return frozenset({*words, *(word.removeprefix("_") for word in words)})

    @cached_property
    def metadata(self) -> dict[str, str]:
        return self._defining("!", "distinct")

    def items(self, node: str) -> list[str]:
        """Those of a metadata tuple, named or written out, such as `!3`, `i64 0` and `!"int"`."""
        text = self.metadata.get(node, node)
        return syntax.fields(syntax.inside(text)) if text.startswith("!{") else []

    def title(self, node: str) -> str | None:
        """The string with which a metadata tuple starts."""
        first = next(iter(self.items(node)), "")
        return first[2:-1] if first.startswith('!"') else None

    def numbers(self, node: str) -> list[int]:
        """The integers in a metadata tuple."""
        found = (ops.integer_value(item.rpartition(" ")[2]) for item in self.items(node))
        return [number for number in found if number is not None]

    @cached_property
    def debug(self) -> Debug:
        return Debug(self.metadata)

    @cached_property
    def has_tags_by_function(self) -> bool:
        """Whether alias tags tell arguments apart, as flang's do, and so hold for one call only."""
        return any("Flang function root" in node for node in self.metadata.values())

    @cached_property
    def defined(self) -> dict[str, Routine]:
        return {routine.name: routine for routine in self.routines}

    @cached_property
    def signatures(self) -> dict[str, str]:
        """The text that declares or defines each function."""
        declared = (text for text in self.entities if text.startswith("declare"))
        return {header(text).name: text for text in (*declared, *(r.header for r in self.routines))}

    @cached_property
    def attribute_groups(self) -> dict[str, str]:
        groups = self._defining("attributes").items()
        return {name[name.index("#") :]: syntax.inside(text) for name, text in groups}

    @cached_property
    def _groups(self) -> dict[str, Attributes]:
        return {name: attributes.parse(text) for name, text in self.attribute_groups.items()}

    def _expanded(self, listed: Attributes) -> Attributes:
        found = {name: text for name, text in listed.items() if name[0] != "#"}
        for group in listed:
            found |= self._groups.get(group, {})
        return found

    def function_attributes(self, name: str) -> Attributes:
        return self._expanded(header(text).trailing) if (text := self.signatures.get(name)) else {}

    def parameter_attributes(self, name: str) -> Attributes:
        """Those that any of the function's parameters has."""
        parameters = header(text).parameters if (text := self.signatures.get(name)) else ()
        return {key: own for p in parameters for key, own in p.attributes.items()}

    def attributes(self, call: Instruction) -> Attributes:
        """The function attributes of a call and of its callee."""
        assert call.call
        return {**self.function_attributes(call.callee or ""), **self._expanded(call.call.trailing)}

    def argument_attributes(self, call: Instruction) -> Attributes:
        """Those that any of a call's arguments has, there or in the callee."""
        own = {key: text for a in call.op.operands for key, text in a.attributes.items()}
        return {**self.parameter_attributes(call.callee or ""), **own}

    def is_from_library(self, name: str) -> bool:
        """Whether nothing in the module makes the name mean other than in the C library."""
        text = self.signatures.get(name)
        is_declared = text and name not in self.defined and not header(text).convention
        is_plain = bool(is_declared) or name not in self.symbols
        is_builtin = self._not_builtin.isdisjoint({'"no-builtins"', f'"no-builtin-{name}"'})
        is_builtin &= "nobuiltin" not in self.function_attributes(name)
        return is_plain and is_builtin and name not in self._in_assembly

    @cached_property
    def _not_builtin(self) -> set[str]:
        texts = [*self.attribute_groups.values(), *self.signatures.values()]
        return set(re.findall(r'"no-builtin[^"]*"', " ".join(texts)))

    def is_interposable(self, routine: Routine) -> bool:
        """Whether the linker or the loader may put another definition in its place."""
        words = routine.signature.leading.keys()
        is_local = bool(words & {"dso_local", "private", "internal", "hidden", "protected"})
        return bool(words & {"weak", "linkonce"}) or (self._lets_loader_interpose and not is_local)

    @cached_property
    def _lets_loader_interpose(self) -> bool:
        return any('"SemanticInterposition", i32 1' in node for node in self.metadata.values())

    def written(self, changed: Iterable[Routine] = ()) -> bytes:
        """The module's text, with these routines in place of those they were made from."""
        lines = list(self.lines)
        ending = "\r" if lines[0].endswith("\r") else ""
        missing: dict[str, None] = {}
        for routine in sorted(changed, key=lambda routine: -routine.span.start):
            text = "\n".join(_definition(routine))
            lines[routine.span.start : routine.span.stop] = [t + ending for t in text.split("\n")]
            for name, declaration in DECLARATIONS.items():
                if f"@{name}(" in text and name not in self.signatures:
                    missing[f"\n{declaration}\n".replace("\n", f"{ending}\n")] = None
                    text += declaration
        return ("\n".join(lines) + "".join(missing)).encode(errors="surrogateescape")


def _definition(routine: Routine) -> Iterator[str]:
    """Unnamed values are numbered afresh, since older releases of LLVM allow no gaps."""
    names = [parameter.name for parameter in routine.parameters]
    edges: Counter[tuple[str, str]] = Counter()
    for name, block in routine.blocks.items():
        names += [name, *block.definitions]
        edges.update((name, target) for target in block.terminator.targets)
    numbers = {name: f"%{n}" for n, name in enumerate(filter(syntax.is_numbered, names))}
    yield f"{syntax.renamed(routine.header, numbers)} {{"
    for position, (name, block) in enumerate(routine.blocks.items()):
        yield ("\n" if position else "") + f"{numbers.get(name, name)[1:]}:"
        for phi in block.phis:
            pairs = (
                f"[ {v}, {b} ]" for b, v in phi.incoming.items() for _ in range(edges[b, name])
            )
            text = " ".join([f"  {phi.result} = phi", *phi.flags, phi.type, ", ".join(pairs)])
            yield syntax.renamed(text, numbers)
        for instruction in block.instructions:
            result = f"{instruction.result} = " if instruction.result else ""
            text = ", ".join([f"  {result}{instruction.text}", *instruction.attachments])
            yield syntax.renamed(text, numbers)
    yield "}"
