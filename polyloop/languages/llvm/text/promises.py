"""What new loads and stores may claim, and what a function with new code no longer can."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from polyloop.languages.llvm.text import attributes, syntax
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.module import Module


def common_alignment(accesses: Iterable[Instruction], most: int) -> str:
    """The `align` clause that holds for each of the accesses. Having none means the ABI's."""
    stated = {memory.align for instruction in accesses if (memory := instruction.access)}
    if stated == {None}:
        return ""
    return f", align {min(most, *(align or 1 for align in stated or {1}))}"


def common_tag(module: Module, accesses: Iterable[Instruction]) -> tuple[str, ...]:
    """The `!tbaa` attachment that all the accesses have, if there is one."""
    tag, *others = {instruction.node("!tbaa") for instruction in accesses} or {""}
    # A fourth item would say that the memory never changes, which a new buffer does.
    is_plain = [item[0] for item in module.items(tag)] == ["!", "!", "i"] and not module.title(tag)
    return (f"!tbaa {tag}",) if is_plain and not others else ()


def without_memory_promises(module: Module, routine: Routine) -> Routine:
    """New code may allocate, compare addresses, or load what the old kept in a register.

    LLVM's optimiser infers again whichever of these attributes still hold.
    """

    def kept(text: str) -> str:
        return attributes.without(text, attributes.MEMORY_PROMISES)

    def parameter(text: str) -> str:
        rest = "" if text == "..." else syntax.split_type(text)[2]
        return text.removesuffix(rest).rstrip() + kept(f" {rest}").rstrip()

    header, listed = routine.header, routine.signature.listed
    parameters = ", ".join(map(parameter, syntax.fields(header[listed])))
    header = header[: listed.start] + parameters + header[listed.stop :]
    return with_attributes(module, replace(routine, header=header), kept)


def with_attributes(module: Module, routine: Routine, edit: Callable[[str], str]) -> Routine:
    """With the text of its attributes edited. Others share a group, so that is written out."""

    def group(found: re.Match[str]) -> str:
        text = module.attribute_groups.get(found[0], found[0])
        inline = re.sub(r"\balignstack=(\d+)", r"alignstack(\1)", edit(text)).strip()
        return found[0] if edit(text) == text else inline

    header, end = routine.header, routine.signature.listed.stop
    return replace(
        routine, header=header[:end] + re.sub(r'"[^"]*"|#\d+', group, edit(header[end:]))
    )


def without_attachments(instruction: Instruction, *kinds: str) -> Instruction:
    kept = tuple(text for text in instruction.attachments if text.split()[0] not in kinds)
    return (
        instruction if kept == instruction.attachments else replace(instruction, attachments=kept)
    )
