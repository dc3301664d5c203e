"""What type-based alias tags say of a function's accesses."""

from __future__ import annotations

from collections.abc import Iterable

from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.module import Module
from polyloop.languages.llvm.text.ops import Access, Address, Allocation


def tag_name(module: Module, instruction: Instruction) -> str | None:
    """The name of the type that it accesses."""
    nodes = module.items(instruction.node("!tbaa"))
    return module.title(nodes[1]) if nodes[1:] and nodes[0][1:].isdigit() else None


def names_pointer(name: str) -> bool:
    """Such as `any pointer` or `p2 int`."""
    first = name.partition(" ")[0]
    return name.endswith(" pointer") or (first != name and first[0] == "p" and first[1:].isdigit())


def is_typed(module: Module, routine: Routine, code: Iterable[Instruction]) -> bool:
    """Whether clang vouches that this code reaches memory by its own type, or as characters."""
    for instruction in code:
        if (memory := instruction.access) and not _is_safe(routine, memory):
            name = tag_name(module, instruction)
            if name is None or name == "omnipotent char":
                return False
            kind = "ptr" if names_pointer(name) else name if name in ("float", "double") else "i"
            if not memory.type.startswith(kind):
                return False
    return True


def _is_safe(routine: Routine, memory: Access) -> bool:
    """Whether it is of a character, or of an element of a local array, which needs no tag."""
    made = routine.op(memory.address)
    while isinstance(made, Address):
        made = routine.op(made.values[0])
    kind = made.type if isinstance(made, Allocation) else ""
    return memory.type == "i8" or kind.rstrip("]").endswith(f" x {memory.type}")
