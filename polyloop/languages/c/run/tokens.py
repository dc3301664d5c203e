"""Preprocessed C as tokens, with just enough grammar to find where things end.

The text is known to compile. None of this is shared with the reader whose results it checks.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

_TOKEN = re.compile(
    r"""(?m)^[ \t]*\#.*
      | (?:u8|[uUL])?(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')
      | \.?\d(?:[eEpP][-+]|[\w.]|'\w)* | [\w$\\]+
      | <<=|>>=|\.\.\.|->|\+\+|--|<<|>>|&&|\|\||<:|:>|<%|%>|[-+*/%&|^<>=!]=|\S""",
    re.VERBOSE,
)
_DIGRAPHS = {"<:": "[", ":>": "]", "<%": "{", "%>": "}"}
_OPENING, _CLOSING = frozenset("([{"), frozenset(")]}")
_TYPE_END = re.compile(r"\*|void|char|short|int|long|signed|unsigned|\w+_t")
HEADS = frozenset({"if", "for", "while", "switch"})
_ASSIGNMENTS = "= += -= *= /= %= &= |= ^= <<= >>="
_LEVELS = (f"; , : return else do {_ASSIGNMENTS}", "?", "||", "&&", "|", "^", "&", "== !=")
PRECEDENCE = {
    operator: level
    for level, operators in enumerate([*_LEVELS, "< <= > >="])
    for operator in operators.split()
}
"""Of the operators that bind no tighter than a comparison. At 0 is all that ends an expression."""


class Tokens:
    """A range of tokens is given by its first index and the one past its last."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.words: list[str] = []
        self.spans: list[tuple[int, int]] = []
        self.lines: list[int] = []
        self.pragmas: dict[int, str] = {}  # By the token that follows.
        self.partner: dict[int, int] = {}
        self._ends: dict[int, int] = {}
        line, at, unclosed = 1, 0, []
        for found in _TOKEN.finditer(text):
            line += text.count("\n", at, found.start())
            at, index = found.start(), len(self.words)
            word = _DIGRAPHS.get(found[0], found[0].lstrip())
            if word[0] == "#":
                if marker := re.match(r"#\s*(?:line\s+)?(\d+)", word):
                    line = int(marker[1]) - 1
                else:
                    self.pragmas[index] = f"{self.pragmas.get(index, '')}{word}\n"
                continue
            if word in _OPENING:
                unclosed.append(index)
            elif word in _CLOSING and unclosed:
                self.partner[index] = unclosed.pop()
                self.partner[self.partner[index]] = index
            self.words.append(word)
            self.spans.append(found.span())
            self.lines.append(line)

    def level(self, start: int, end: int) -> Iterator[int]:
        """The tokens outside all brackets. An opening one stands for its contents."""
        while start < end:
            yield start
            start = max(self.partner.get(start, start), start) + 1

    def bodies(self, names: Collection[str]) -> Iterator[tuple[str, int, int]]:
        """Where each of these functions is defined, from its opening brace."""
        name, words = None, self.words
        for at in self.level(0, len(words)):
            if words[at] == "(":
                # The name may be in brackets itself, as in `double (*rows(int n))[3]`.
                around = words[at - 1 : at] + words[at : at + 4] * (words[at + 1] in ("*", *names))
                name = name or next((word for word in around if word in names), None)
            elif words[at] == "{" and name and words[at - 1] in (")", "]", ";"):
                yield name, at, self.partner[at] + 1
                name = None
            elif words[at] in ("{", "=") or (words[at] == ";" and self._ends_prototype(at)):
                name = None

    def _ends_prototype(self, at: int) -> bool:
        """Otherwise it may end a parameter's declaration, in a definition of the old style."""
        return self.words[at - 1] == ")"

    def statement_end(self, start: int) -> int:
        if start not in self._ends:
            self._ends[start] = self._statement_end(start)
        return self._ends[start]

    def _statement_end(self, start: int) -> int:
        words, first = self.words, start
        while words[start] == "if":
            start = self.statement_end(self.partner[start + 1] + 1)
            if words[start] != "else":
                return start
            start += 1
        if start != first:
            return self.statement_end(start)
        if words[start] == "{":
            return self.partner[start] + 1
        if words[start] in HEADS:
            return self.statement_end(self.partner[start + 1] + 1)
        if words[start] == "do":
            return self.partner[self.statement_end(start + 1) + 1] + 2
        if words[start] == "case" or words[start + 1] == ":":
            return self.statement_end(self.next(":", start) + 1)
        return self.next(";", start) + 1

    def next(self, word: str, start: int) -> int:
        """The next such token outside brackets. The colon of a `?` does not count."""
        questions = 0
        for at in self.level(start, len(self.words)):
            if self.words[at] == word and not questions:
                return at
            questions += (self.words[at] == "?") - (questions > 0 and self.words[at] == ":")
        raise ValueError(f"no {word} follows line {self.lines[start]}")

    def operand_start(self, operator: int) -> int:
        """Where the left operand of a binary operator, or the condition of `?`, starts."""
        level, at = PRECEDENCE[self.words[operator]], operator - 1
        level += self.words[operator] == "?"
        while not (self.words[at] in _OPENING or self._binds_below(at, level)):
            if self.words[at] in _CLOSING:
                if self._ends_statement(at):
                    break
                at = self.partner[at]
            at -= 1
        return at + 1

    def operand_end(self, operator: int) -> int:
        level = PRECEDENCE[self.words[operator]] + 1
        later = self.level(operator + 1, len(self.words))
        return next(
            at for at in later if self.words[at] in _CLOSING or self._binds_below(at, level)
        )

    def _ends_statement(self, closing: int) -> bool:
        before = self.partner[closing] - 1
        if self.words[closing] == "}":  # Or it ends a compound literal.
            return self.words[before] != ")" or self._ends_statement(before)
        return self.words[before] in HEADS

    def _binds_below(self, at: int, level: int) -> bool:
        return PRECEDENCE.get(self.words[at], level) < level and self.is_binary(at)

    def is_binary(self, at: int) -> bool:
        """Tells `a & b` from an address, and `a && b` from a label's."""
        if self.words[at] not in ("&", "&&"):
            return True
        before = self.words[at - 1]
        if before == ")":
            head = self.words[self.partner[at - 1] - 1]
            is_call = head.isidentifier() and head not in ("return", "else", "do", "__extension__")
            return is_call or not _TYPE_END.fullmatch(self.words[at - 2])
        return before != "return" and bool(re.search(r"""[\w$\]'"]$|\+\+|--""", before))

    def bare(self, start: int, end: int) -> tuple[int, int]:
        """The expression without the brackets around it."""
        while self.partner.get(start) == end - 1 and self.words[start + 1] != "{":
            start, end = start + 1, end - 1
        return start, end

    def root(self, start: int, end: int) -> str:
        """The expression's outermost operator, if it binds no tighter than a comparison."""
        found = (at for at in self.level(*self.bare(start, end)) if self._binds_below(at, 99))
        return min((self.words[at] for at in found), key=PRECEDENCE.__getitem__, default="")

    def shown(self, start: int, end: int) -> str:
        start, end = self.bare(start, end)
        text = self.text[self.spans[start][0] : self.spans[end - 1][1]]
        text = " ".join(re.sub(r"(?m)^[ \t]*#.*", "", text).split())
        return re.sub(r"(?<![\w)\]])\((\w+)\)(?![\w(])", r"\1", text)


def number(word: str) -> int | float | None:
    """The value of a numeric or plain character constant."""
    if re.fullmatch(r"'[^\\]'", word):
        return ord(word[1])
    if found := re.fullmatch(r"(?i)(0x[\da-f]+|0b[01]+|[1-9]\d*|(0[0-7]*))[ul]*", word):
        return int(found[1], 8 if found[2] else 0)
    if found := re.fullmatch(r"(?i)((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)[fl]?", word):
        return float(found[1])
    return None
