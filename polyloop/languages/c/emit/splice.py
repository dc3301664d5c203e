"""New code in place of nests. No byte outside them changes."""

from __future__ import annotations

import re
from bisect import bisect_left
from typing import NamedTuple

from polyloop.errors import Internal, contained
from polyloop.languages.c.emit.shield import shield_for
from polyloop.languages.c.emit.statements import StatementPrinter
from polyloop.languages.c.emit.vectors import with_vectors
from polyloop.languages.c.emit.warnings import in_bounds, quieted
from polyloop.languages.language import Misprinted, Replacements
from polyloop.tree.program import BEGIN_MARK, END_MARK, Program
from polyloop.tree.stmt import (
    Assign,
    Block,
    Evaluate,
    Loop,
    Origin,
    Scop,
    statements,
)

_LINE_BREAK = re.compile(r"(?<!\\)(?<!\\\r)(?:\r\n|\n)")


class Printed(NamedTuple):
    """The `code` that stands for a region, from `start` to `end` in the new file."""

    region: Loop | Scop
    code: Block
    start: int
    end: int


def splice(program: Program, replacements: Replacements) -> tuple[bytes, list[Printed]]:
    result, printed, at = bytearray(), [], 0
    for region in sorted(replacements, key=lambda region: region.origin.start):
        try:
            with contained():
                code = with_vectors(quieted(replacements[region]))
                text = _rendered(program, region, code).encode(errors="surrogateescape")
        except Internal as fault:
            raise Misprinted(fault.message, region) from fault
        result += program.source[at : region.origin.start - region.origin.lead]
        printed.append(Printed(region, code, len(result), len(result) + len(text)))
        result += text
        at = region.origin.end
    return bytes(result) + program.source[at:], printed


def _rendered(program: Program, region: Loop | Scop, block: Block) -> str:
    """One compound statement, indented as the region is and with the file's line endings."""
    source, shield = _Source(program, region, block), shield_for(block, program.macros)
    printer = StatementPrinter(program, source.indent, source.lines, source.comments, shield)
    lines = in_bounds(program, region, block, printer.block(block))
    lines = [*shield.raised, *source.loose_comments, *lines, *shield.lowered]
    lines = [*"\n".join(printer.macros).splitlines(), *lines]
    if tests := _choices(program, region.origin):
        lines = [f"#if {' && '.join(tests)}", *lines, "#else", *source.lines(None), "#endif"]
    body = [
        line if line[:1] in ("#", "") else source.margin + source.indent + line for line in lines
    ]
    return source.newline.join([f"{{ {BEGIN_MARK}", *body, f"{source.margin}{END_MARK} }}"])


def _choices(program: Program, region: Origin) -> dict[str, None]:
    choices = (choice for function in program.functions for choice in function.choices)
    return dict.fromkeys(c.test for c in choices if region.start <= c.start < region.end)


def excerpt(block: Block) -> str:
    """Generated code on its own, for reading."""

    def source(origin: Origin | None) -> list[str]:
        return (origin.text or "").splitlines() if origin else ["/* the nest as it was */"]

    printer = StatementPrinter(None, "  ", source, lambda _: [])
    lines = printer.block(with_vectors(block))
    return "\n".join([*printer.macros, *lines]) + "\n"


class _Source:
    """The text of one region."""

    def __init__(self, program: Program, region: Loop | Scop, block: Block) -> None:
        self._program, self._origin = program, region.origin
        end = program.source.find(b"\n", region.origin.start)
        self.newline = "\r\n" if end > 0 and program.source[end - 1 : end] == b"\r" else "\n"
        self.margin = self._margin(region.origin)
        deeper = (self._margin(stmt.origin) for stmt in statements([region]) if stmt.origin.line)
        inner = next((m for m in deeper if m.startswith(self.margin) and m != self.margin), "")
        self.indent = inner[len(self.margin) :] or "  "
        self._attach(block)

    def _text(self, start: int, end: int) -> str:
        return self._program.source[start:end].decode(errors="surrogateescape")

    def _margin(self, origin: Origin) -> str:
        line = self._text(origin.start - origin.column + 1, origin.start)
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _attach(self, block: Block) -> None:
        """Give each comment to the statement on its line or the next one, or else to the top."""
        found = {
            s.origin.start: s.origin
            for s in statements(block)
            if s.origin.text or (s.origin.line and isinstance(s, Assign | Evaluate))
        }
        origins, comments = [found[start] for start in sorted(found)], self._program.comments
        self._leading: dict[int, list[Origin]] = {}
        self._trailing: dict[int, list[Origin]] = {}
        self.loose_comments: list[str] = []
        first, last = (
            bisect_left(comments, at, key=lambda c: c.start)
            for at in (self._origin.start, self._origin.end)
        )
        for comment in comments[first:last]:
            at = bisect_left(origins, comment.start, key=lambda origin: origin.start)
            if any(origin.text and comment.start < origin.end for origin in origins[:at]):
                continue
            if at and "\n" not in self._text(origins[at - 1].end, comment.start):
                self._trailing.setdefault(origins[at - 1].start, []).append(comment)
            elif at < len(origins):
                self._leading.setdefault(origins[at].start, []).append(comment)
            else:
                self.loose_comments += self._dedented(comment.text or "", comment)

    def _dedented(self, text: str, origin: Origin) -> list[str]:
        first, *rest = _LINE_BREAK.split(text)
        return [first, *(line.removeprefix(self._margin(origin)) for line in rest)]

    def comments(self, origin: Origin) -> list[str]:
        """The statement's comments, the first time that it is printed."""
        found = self._leading.pop(origin.start, []) + self._trailing.pop(origin.start, [])
        return [line for comment in found for line in self._dedented(comment.text or "", comment)]

    def lines(self, origin: Origin | None) -> list[str]:
        if origin is None:
            start = self._origin.start - self._origin.lead
            return self._dedented(self._text(start, self._origin.end), self._origin)
        trailing = "".join(f" {comment.text}" for comment in self._trailing.pop(origin.start, []))
        return [*self.comments(origin), *self._dedented((origin.text or "") + trailing, origin)]
