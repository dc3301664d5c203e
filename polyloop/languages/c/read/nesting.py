"""The refusal of syntax so deep that it would overflow libclang's stack, or take it minutes."""

from __future__ import annotations

from pathlib import Path

from polyloop import limits
from polyloop.errors import InputError
from polyloop.languages.c.read.text import Text, is_identifier

_HEADS = {"if", "for", "while", "do", "switch"}
_PREFIXES = {"!", "~", "-", "+", "*", "&", "++", "--", "sizeof"}
_TYPES = {"char", "short", "int", "long", "float", "double", "signed", "unsigned", "void"}


def check_nesting(path: Path, text: Text) -> None:
    """Counts tokens, and so needs no parser. An `else` goes on with the statement before it."""
    words = text.spelt
    outer: list[tuple[int, int, bool]] = []
    base = statements = operators = prefixes = 0
    is_list = False
    for at, word in enumerate(words):
        if word in ("(", "[", "{"):
            is_cast = word == "(" and at and words[at - 1] == ")"
            prefixes += bool(is_cast)
            outer.append((base, statements, is_list))
            is_list = word == "{" and bool(at) and (is_list or words[at - 1] in ("=", "enum"))
            base = statements
        elif word in (")", "]", "}") and outer:
            base, statements, is_list = outer.pop()
        elif word in _HEADS:
            statements += 1
        elif word in _PREFIXES:
            operators, prefixes = operators + 1, prefixes + 1
        else:
            operators += not (is_identifier(word) or word[0].isdigit() or word[-1] in "\"'")
            # A type in a cast does not end a row of prefixes.
            prefixes *= word in _TYPES or (words[at - 1], *words[at + 1 : at + 2]) == ("(", ")")
        if word in (";", "{", "}") or (word == "," and is_list):
            operators = prefixes = 0
        if word in (";", "}") and words[at + 1 : at + 2] != ["else"]:
            statements = base
        for count, limit, what in (
            (statements, limits.FILE_STATEMENT_DEPTH, "statements inside one another"),
            (operators, limits.FILE_OPERATORS, "operators in one statement"),
            (prefixes + len(outer), limits.FILE_BRACKET_DEPTH, "brackets or prefixes in a row"),
        ):
            if count > limit:
                origin = text.origin(text.code[at].start, 0)
                note = " (each `else if` is one more)" * (count is statements)
                raise InputError(
                    f"{path}:{origin.line}:{origin.column}: the file is over the limit of "
                    f"{limit:,} {what}{note}"
                )
