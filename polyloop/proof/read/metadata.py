"""What attributes and metadata promise, in a form that is the same in any module."""

from __future__ import annotations

import re
from collections.abc import Iterator

from polyloop.languages.llvm.text.attributes import Attributes
from polyloop.languages.llvm.text.code import Instruction
from polyloop.languages.llvm.text.module import Module
from polyloop.proof.code import Tags

_IDLE_ATTRIBUTES = re.compile(
    r"""(always|no)inline | inlinehint | cold | hot | minsize | opt(size|none|debug) | nomerge
    | (local_)?unnamed_addr | uwtable | comdat | (no)?tail | call | invoke | define | declare
    | dso_local | internal | private | hidden | (linkonce|weak)_odr | nonlazybind | immarg
    | "(target|tune)-[-\w]+" | "(min-legal|prefer)-vector-width" | "frame-pointer" | ssp\w*
    | "stack-protector-buffer-size" | "no-trapping-math" | vscale_range | mustprogress
    | "polly-optimized" | contract """,
    re.VERBOSE,
)
_IDLE_KINDS = frozenset(
    {"!dbg", "!prof", "!llvm.loop", "!nosanitize", "!annotation", "!unpredictable", "!nontemporal"}
    | {"!srcloc", "!DIAssignID", "!llvm.access.group", "!tbaa.struct"}
)
_OF_ACCESSES = frozenset({"!tbaa", "!alias.scope", "!noalias"})
CONVENTIONS = re.compile(
    r"(zero|sign)ext|inreg|sret|byval|byref|nest|elementtype|\w+cc|strictfp|\"denormal.*"
)
"""The attributes that must be the same on both sides. Any other is a promise."""


def stated(attributes: Attributes, prefix: str = "") -> frozenset[str]:
    kept = (
        text
        for name, text in attributes.items()
        if name[0] != "#" and not _IDLE_ATTRIBUTES.fullmatch(name)
    )
    return frozenset(prefix + text for text in kept)


def without(pattern: str, text: str) -> str:
    """What stands between quotes is kept."""
    return re.sub(rf'("[^"]*")|{pattern}', lambda found: found[1] or "", text)


def spelt_out(module: Module, text: str, outer: tuple[str, ...] = ()) -> str:
    """With the contents of each metadata node and named type in place of its name."""

    def contents(name: re.Match[str]) -> str:
        found = module.metadata.get(name[0]) or module.types.get(name[0])
        if name[0] in outer:
            return f"^{outer.index(name[0])}"
        return (
            spelt_out(module, found, (*outer, name[0]))
            if found and not found.startswith("!DI")
            else name[0]
        )

    return re.sub(r'%"[^"]*"|"[^"]*"|!\d+|%[-\w.$]+', contents, text)


def promises_of(module: Module, instruction: Instruction) -> Iterator[str]:
    """Those about its result, such as a range."""
    for text in instruction.attachments:
        if text.split()[0] not in _IDLE_KINDS | _OF_ACCESSES:
            yield spelt_out(module, text)


def tags_of(module: Module, instruction: Instruction, align: int, call: str) -> Tags:
    """The scopes of an inlined function hold only within that `call` of it."""
    tag = module.items(instruction.node("!tbaa"))
    types, node = [], tag[1] if tag[1:] else ""
    while title := module.title(node):
        types.append(title)
        node = next(iter(module.items(node)[1:]), "")
    member = spelt_out(module, instruction.node("!tbaa")) if tag[1:] and tag[0] != tag[1] else ""
    scopes, avoids = (
        frozenset(call + scope for scope in module.items(instruction.node(kind)))
        for kind in ("!alias.scope", "!noalias")
    )
    return Tags(align, tuple(types), member, scopes, avoids)


def is_restrict(module: Module, node: str | None) -> bool:
    """Whether a type in the debug information is a `restrict` pointer."""
    kind = module.debug.node(node)
    is_wrapper = kind.get("tag") in ("DW_TAG_typedef", "DW_TAG_const_type", "DW_TAG_volatile_type")
    return kind.get("tag") == "DW_TAG_restrict_type" or (
        is_wrapper and is_restrict(module, kind.get("baseType"))
    )


def stored_restricts(module: Module) -> set[str]:
    """The `restrict` pointers that lie in memory: members, globals, and cells of arrays."""
    found = set()
    for reference, text in module.metadata.items():
        if text.startswith(("!DIDerivedType", "!DICompositeType", "!DIGlobalVariable(")):
            node = module.debug.node(reference)
            holds = node.get("tag", "") in (
                "",
                "DW_TAG_member",
                "DW_TAG_pointer_type",
                "DW_TAG_array_type",
            )
            if holds and is_restrict(module, node.get("baseType") or node.get("type")):
                owner = module.debug.node(node.get("scope"))
                found.add(
                    f"{node.get('name', 'an array of pointers')} of {owner.get('name', 'a struct')}"
                )
    return found
