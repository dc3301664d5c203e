"""Put a probe around every condition of preprocessed C, and find the loops that are new.

    i < n && p[i]    ->    ({ l = i; r = n; integers(0, l < r, l, r); }) && branch(1, !!(p[i]))

This works alike under every compiler, and names a branch by its text.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace

from polyloop.languages.c.run.tokens import HEADS, Tokens, number
from polyloop.languages.probes import TYPE_LIMITS, Edge, Probe, Probed, Rewrite
from polyloop.tree.expr import COMPARISONS
from polyloop.tree.program import BEGIN_MARK, END_MARK, KERNEL, Program

_BEGIN, _END = "polyloop_begin_mark", "polyloop_end_mark"
_PROTOTYPES = """int polyloop_branch(int, int);
int polyloop_integers(int, int, long, long);
int polyloop_reals(int, int, double, double);
"""
# `0 ? 0 : x` promotes a bit-field, and leaves a pointer alone. Type class 8 is real, 5 a pointer.
_COMPARISON = (
    "__extension__({ __auto_type $l = 0 ? 0 : (",
    "); __auto_type $r = 0 ? 0 : (",
    "); __builtin_choose_expr(__builtin_classify_type($l) == 8 || __builtin_classify_type($r) == 8,"
    " polyloop_reals(#, $l @ $r, __builtin_choose_expr(__builtin_classify_type($l) == 5, 0, $l),"
    " __builtin_choose_expr(__builtin_classify_type($r) == 5, 0, $r)),"
    " polyloop_integers(#, $l @ $r, (long)$l, (long)$r)); })",
)
# What the compiler evaluates itself must stay constant: up to the end of the next brackets...
_CONSTANT_CALL = re.compile(
    r"sizeof|_*(typeof|alignof|attribute|asm)_*|_Align\w+|_Generic|_*[sS]tatic_assert"
    r"|__builtin_(constant_p|choose_expr|offsetof|shufflevector|types_compatible_p|\w*object_size)"
)
# ... or up to this token. So must a comparison of vectors, which is no branch.
_CONSTANT_UNTIL = {"static": ";", "typedef": ";", "case": ":", "polyloop_mask": ";"}


def with_visible_marks(program: Program) -> Program:
    """The marks around generated code are comments, which the preprocessor would drop."""
    source = program.source
    for mark, word in ((BEGIN_MARK, _BEGIN), (END_MARK, _END)):
        source = source.replace(mark.encode(), f" {word} ".encode())
    return replace(program, source=source)


def probe_c(text: str, functions: Collection[str], known: Collection[Hashable]) -> Probed:
    """Probe these functions. Code is new unless its pieces are `known` from another version."""
    marks = [(found.start(), found[0]) for found in re.finditer(f"{_BEGIN}|{_END}", text)]
    tokens = Tokens(re.sub(f"{_BEGIN}|{_END}", lambda found: " " * len(found[0]), text))
    probed = Probed()
    edits: list[tuple[int, int, int, str]] = []
    bodies = list(tokens.bodies(functions))
    callers = {word: name for name, start, end in bodies for word in tokens.words[start:end]}
    for name, start, end in bodies:
        begun = {at for at, word in marks if word == _BEGIN}
        marked = [
            at
            for at in range(start + 1, end)
            if tokens.words[at] == "{"
            and any(tokens.spans[at][0] < mark < tokens.spans[at + 1][0] for mark in begun)
        ]
        if name.startswith(KERNEL):
            name, marked = callers.get(name, name), [start]
        function = _Function(tokens, probed, known, name, start, end, marked)
        function.probe()
        edits += function.edits
    parts, at = [_PROTOTYPES], 0
    for position, _, skipped, inserted in sorted(edits):
        parts += [tokens.text[at:position], inserted]
        at = max(at, position + skipped)
    probed.text = "".join([*parts, tokens.text[at:]])
    return probed


@dataclass(frozen=True)
class _Loop:
    start: int
    end: int
    is_known: bool

    def within(self, start: int, end: int) -> bool:
        return start <= self.start and self.end <= end


class _Function:
    """`edits` are a position, an order among those there, a length to drop, and what to insert."""

    def __init__(
        self,
        tokens: Tokens,
        probed: Probed,
        known: Collection[Hashable],
        name: str,
        start: int,
        end: int,
        marked: list[int],
    ) -> None:
        self.tokens, self.probed, self.known, self.name = tokens, probed, known, name
        self.start, self.end = start, end
        self.edits: list[tuple[int, int, int, str]] = []
        words = tokens.words
        self.tails = {tokens.statement_end(at + 1) for at in range(start, end) if words[at] == "do"}
        self.loops = [
            _Loop(at, tokens.statement_end(at), self._is_known(at, tokens.statement_end(at)))
            for at in range(start, end)
            if words[at] in ("for", "while", "do") and at not in self.tails and self._repeats(at)
        ]
        regions = [(at, tokens.partner[at] + 1) for at in marked]
        self.marked = [region for region in regions if not self._is_known(*region)]
        self.regions = [] if self._is_known(start, end) else self.marked or [(start, end)]
        self.new = {at for region in self.regions for at in range(*region)}
        for loop in self.loops:
            if loop.is_known and not any(not o.is_known for o in self._around(loop.start)):
                self.new -= set(range(loop.start, loop.end))
        self.evaluated: set[int] = set()
        self.tests: dict[int, int] = {}  # The probe of the whole condition, by its keyword.
        self.comparisons: dict[tuple[int, int], int] = {}
        self.iterations: dict[int, list[Edge]] = defaultdict(list)

    def _is_known(self, start: int, end: int) -> bool:
        piece = hash(tuple(self.tokens.words[start:end]))
        self.probed.pieces.add(piece)
        return piece in self.known

    def _repeats(self, at: int) -> bool:
        end = self.tokens.statement_end(at)
        return self.tokens.words[at] != "do" or self.tokens.words[end - 4 : end - 1] != [
            "(",
            "0",
            ")",
        ]

    def _around(self, at: int) -> list[_Loop]:
        """The loops of the new code that hold this token."""
        return [
            loop for loop in self.loops if loop.start < at < loop.end and loop.start in self.new
        ]

    def probe(self) -> None:
        tokens, words = self.tokens, self.tokens.words
        numbers = (TYPE_LIMITS.get(word, number(word)) for word in words[self.start : self.end])
        self.probed.constants.setdefault(self.name, []).extend(n for n in numbers if n is not None)
        evaluated = self._evaluated()
        self.evaluated = set(evaluated)
        for at in evaluated:
            if words[at] in COMPARISONS:
                self._compare(tokens.operand_start(at), at, tokens.operand_end(at))
        for at in evaluated:
            if words[at] in ("&&", "||") and tokens.is_binary(at):
                self._operand(tokens.operand_start(at), at)
                self._operand(at + 1, tokens.operand_end(at))
            elif words[at] == "?" and words[at + 1] != ":":
                self._operand(tokens.operand_start(at), at)
            elif words[at] == "switch":
                self._cases(at)
            elif words[at] in HEADS:
                self._head(at)
        for loop in self.loops:
            if words[loop.start] == "do":
                test = self.tests.get(tokens.statement_end(loop.start + 1))
                self.iterations[loop.start] = [(test, b) for b in (False, True) if test is not None]
        for start, end in self.regions:
            self._rewrites(start, end)

    def _evaluated(self) -> list[int]:
        """The tokens of the code that runs, and that need not keep its form for OpenMP."""
        tokens, words = self.tokens, self.tokens.words
        found, at, bound = [], self.start, 0
        while at < self.end:
            directive = re.search(r"pragma\s+(?:omp|acc)\b.*", tokens.pragmas.get(at, ""))
            if directive and words[at] == "for":
                depths = re.findall(r"(?:collapse|ordered)\s*\(\s*(\d+)", directive[0])
                bound = max(map(int, depths), default=1)
            if bound and words[at] == "for":
                bound -= 1
                if not bound:
                    self._count_iterations(at)
                at = tokens.partner[at + 1]
            elif directive and "atomic" in directive[0]:
                at = tokens.statement_end(at) - 1
            elif words[at] in _CONSTANT_UNTIL:
                at = tokens.next(_CONSTANT_UNTIL[words[at]], at)
            elif words[at] in ("struct", "union", "enum") and "{" in words[at + 1 : at + 3]:
                at = tokens.partner[tokens.next("{", at)]
            elif _CONSTANT_CALL.fullmatch(words[at]) and "(" in words[at + 1 : at + 3]:
                at = tokens.partner[words.index("(", at)]
            else:
                found.append(at)
            at += 1
        return found

    def _add(self, at: int, text: str) -> int:
        return self.probed.add(Probe(self.name, self.tokens.lines[at], text, at in self.new))

    def _wrap(self, start: int, end: int, opening: str, closing: str, outer: bool = False) -> None:
        width = 2 * (end - start) + outer
        self.edits.append((self.tokens.spans[start][0], 10**9 - width, 0, f" {opening}"))
        self.edits.append((self.tokens.spans[end - 1][1], width, 0, closing))

    def _varies(self, start: int, end: int) -> bool:
        """Whether it names anything that is evaluated. A pin does not."""
        words = (self.tokens.words[at] for at in range(start, end) if at in self.evaluated)
        return any(re.fullmatch(r"(?!__builtin_strcmp$)[^\W\d]\w*", word) for word in words)

    def _compare(self, start: int, at: int, end: int) -> None:
        if not self._varies(start, end):
            return
        probe = self.comparisons[start, end] = self._add(at, self.tokens.shown(start, end))
        operator = self.tokens.words[at]
        opening, middle, closing = (
            part.replace("$", f"polyloop_{probe}").replace("#", str(probe)).replace("@", operator)
            for part in _COMPARISON
        )
        self._wrap(start, end, opening, closing)
        self.edits.append((self.tokens.spans[at][0], 10**9, len(operator), middle))

    def _has_own_probes(self, start: int, end: int) -> bool:
        start, end = self.tokens.bare(start, end)
        if self.tokens.words[start] == "!" and self.tokens.partner.get(start + 1) == end - 1:
            return self._has_own_probes(start + 1, end)
        return self.tokens.root(start, end) in ("&&", "||", *COMPARISONS)

    def _operand(self, start: int, end: int) -> None:
        if self._varies(start, end) and not self._has_own_probes(start, end):
            self._branch(start, end)

    def _branch(self, start: int, end: int) -> int:
        is_named = self._varies(start, end) and not self._has_own_probes(start, end)
        probe = self._add(start, self.tokens.shown(start, end) if is_named else "")
        self._wrap(start, end, f"polyloop_branch({probe}, !!(", "))", outer=True)
        return probe

    def _head(self, at: int) -> None:
        tokens = self.tokens
        start, end = at + 2, tokens.partner[at + 1]
        if tokens.words[at] == "for":
            start = tokens.next(";", start) + 1
            end = tokens.next(";", start)
        if start == end:
            self._count_iterations(at)
            return
        probe = self.comparisons.get(tokens.bare(start, end))
        self.tests[at] = self._branch(start, end) if probe is None else probe
        self.iterations[at].append((self.tests[at], True))

    def _count_iterations(self, at: int) -> None:
        probe = self._add(at, "")
        position = self.tokens.spans[self.tokens.partner[at + 1]][1]
        self.edits.append((position, 10**8, 0, f" if (!polyloop_branch({probe}, 1)) {{}} else "))
        self.iterations[at].append((probe, True))

    def _cases(self, at: int) -> None:
        tokens, words, close = self.tokens, self.tokens.words, self.tokens.partner[at + 1]
        tests, label, end = [], close, tokens.statement_end(at)
        while (label := label + 1) < end:
            if words[label] == "switch":
                label = tokens.statement_end(label) - 1
            elif words[label] == "case":
                lowest = words[label + 1 : tokens.next(":", label)]
                value = " ".join(lowest[: lowest.index("...")] if "..." in lowest else lowest)
                probe = self._add(label, f"{tokens.shown(at + 2, close)} == {value}")
                tests.append(f"polyloop_integers({probe}, $ == ({value}), $, {value}); ")
        name = f"polyloop_switch_{at}"
        opening = f"__extension__({{ __auto_type {name} = 0 ? 0 : ("
        self._wrap(at + 2, close, opening, f"); {''.join(tests)}$; }})".replace("$", name), True)

    def _rewrites(self, start: int, end: int) -> None:
        """The region must run one of its new loops, and so must each alternative to an old nest."""
        tokens = self.tokens
        edges = self._innermost(start, end)
        if not self.marked:
            # Written by hand, an innermost loop may be a rare path in a loop that does the work.
            for loop in self.loops:
                if not any(o.is_known for o in self.loops if o.within(loop.start, loop.end)):
                    edges += self.iterations[loop.start]
        if not any(word.startswith(KERNEL) for word in tokens.words[start:end]):
            self._require(start, edges)
        for at in (at for at in self.tests if start < at < end and tokens.words[at] == "if"):
            if self.marked and self._around(at):
                continue
            then = tokens.partner[at + 1] + 1
            middle, last = tokens.statement_end(then), tokens.statement_end(at)
            arms = {True: (then, middle), False: (middle, last)}
            for outcome, arm in arms.items():
                others = [loop for loop in self.loops if loop.within(*arms[not outcome])]
                if others and all(loop.is_known for loop in others) and at in self.new:
                    taken = [(self.tests[at], outcome)] if self.marked else []
                    self._require(at, self._innermost(*arm) or taken)

    def _innermost(self, start: int, end: int) -> list[Edge]:
        inside = [loop for loop in self.loops if loop.within(start, end)]
        return [
            edge
            for loop in inside
            if loop.start in self.new
            and not any(o.within(loop.start + 1, loop.end) for o in inside)
            if not all(o.is_known for o in inside if loop.within(o.start, o.end))
            for edge in self.iterations[loop.start]
        ]

    def _require(self, at: int, edges: list[Edge]) -> None:
        if edges:
            self.probed.rewrites.append(Rewrite(self.name, self.tokens.lines[at], tuple(edges)))
