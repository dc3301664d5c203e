"""Pragmas, however they are spelt and in any branch of an `#if`, and what each of them bears on."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from polyloop.languages.c.read.attributes import options_in
from polyloop.languages.c.read.definitions import Definitions
from polyloop.languages.c.read.flags import is_understood
from polyloop.languages.c.read.macros import Macros
from polyloop.languages.c.read.openmp import ON_LOOPS, NotUnderstood, construct_of
from polyloop.languages.c.read.text import Directive, Text, is_identifier, within, words_of
from polyloop.tree.threads import Construct

SCOP = ("pragma", "scop"), ("pragma", "endscop")

_HARMLESS = re.compile(
    r"""(once|scop|endscop|message|warning|comment|mark|(end)?region|pack|(push|pop)_macro|ident
    |intrinsic|STDC\ FP_CONTRACT|clang\ fp\ contract\ \(\ \w+\ \)$|clang\ optimize
    |omp\ declare\ (simd|reduction)|(GCC|clang)\ (diagnostic|system_header|visibility|poison
      |warning|error|dependency|(push|pop|reset)_options))(?!\w)|$""",
    re.VERBOSE,
)
# These govern the next statement. A hint asks for no other result, so new code may lose it.
_HINT = re.compile(r"(clang loop|loop|loop_count|(GCC )?(no)?(ivdep|unroll(_and_jam)?|vector))\b")
_ON_STATEMENT = re.compile(
    rf"omp (?!declare|begin|end|requires|assumes|allocate)|acc|simd|{_HINT.pattern}"
)
# The loops in a block that is given to threads are ordinary ones, whatever its clauses.
_ON_THREADS = re.compile(
    r"""omp\ (parallel|single|master|masked|critical|sections?|ordered|atomic|barrier|flush|for
    |task(group|wait|yield|loop)?|simd|loop|scan|cancel(lation)?)\b""",
    re.VERBOSE,
)
_ON_NO_CODE = re.compile(r"(end)?(scop|region)|message")
_ON_FUNCTION = re.compile(r"omp declare (simd|variant)|acc")
_ON_TARGET = re.compile(r"GCC (target|(pop|reset)_options)")
_OPTIONS = re.compile(r"GCC (optimize|target)\b")
_ON_NAMES = re.compile(r"weak|redefine_extname")


def _body(pragma: Directive) -> str:
    return " ".join(pragma.words[1:])


def runs_at_once(pragma: Directive) -> bool:
    """Whether it may say something of threads, lanes or devices about the code that follows."""
    body = _body(pragma)
    is_declaration = body.startswith("omp threadprivate")
    return bool(_ON_STATEMENT.match(body)) and not (_HINT.match(body) or is_declaration)


def _shown(pragma: Directive) -> str:
    words = pragma.words[: pragma.words.index("(")] if "(" in pragma.words else pragma.words
    return f"`#{' '.join(words[:3])}`"


def unknown_setting(pragma: Directive) -> str | None:
    """The pragma in words, if it changes the code in its scope in a way that is not modelled."""
    body = _body(pragma)
    if kind := _OPTIONS.match(body):
        is_known = all(map(is_understood, options_in(kind[1], pragma.words[3:])))
        return None if is_known else f"`#pragma {body}`"
    is_known = any(known.match(body) for known in (_HARMLESS, _ON_STATEMENT, _ON_NAMES))
    return None if is_known else _shown(pragma)


class Pragmas:
    """`options` are the flags that pragmas set, and `marked` has, by name, the variables and
    functions of which one says something that is not modelled. With OpenMP, each thread has its
    own copy of the variables in `per_thread`."""

    def __init__(self, macros: Macros, file: str) -> None:
        self._texts, self._file = macros.texts, file
        listed = {
            name: dict(spelt_in(text, macros.definitions)) for name, text in self._texts.items()
        }
        self._found = {name: sorted(found) for name, found in listed.items()}
        self._is_bare = listed[file]
        self.options: list[str] = []
        self.marked: dict[str, str] = {}
        self.per_thread: set[str] = set()
        for pragma in (pragma for found in self._found.values() for pragma in found):
            body = _body(pragma)
            if kind := _OPTIONS.match(body):
                self.options += options_in(kind[1], pragma.words[3:])
            elif pragma.words[1:3] == ("omp", "threadprivate"):
                self.per_thread.update(filter(is_identifier, pragma.words[3:]))
            elif found := _ON_NAMES.match(body):
                names = filter(is_identifier, words_of(body[found.end() :]))
                self.marked |= dict.fromkeys(names, f"`#pragma {found[0]}`")

    def inside(self, file: str | None, start: int, end: int) -> Sequence[Directive]:
        return within(self._found.get(str(file), []), start, end)

    def matter(self, start: int, end: int) -> list[Directive]:
        """Those in this range of the main file that are neither harmless nor hints."""
        found = self.inside(self._file, start, end)
        return [p for p in found if not (_HARMLESS.match(_body(p)) or self.is_hint(p))]

    def shape_function(self, start: int, end: int) -> bool:
        """Whether any stands on the function in this range, or sets something within it."""
        inside = map(_body, self.inside(self._file, start, end))
        return any(_ON_FUNCTION.match(_body(pragma)) for pragma in self.before(start)) or not all(
            _ON_STATEMENT.match(body) or _ON_NO_CODE.match(body) for body in inside
        )

    def on_targets(self, end: int) -> list[Directive]:
        """Those before the offset that may change which vectors the code can have."""
        return [p for p in self.inside(self._file, 0, end) if _ON_TARGET.match(_body(p))]

    def is_hint(self, pragma: Directive) -> bool:
        return self._is_bare[pragma] and bool(_HINT.match(_body(pragma)))

    def construct(self, pragma: Directive) -> tuple[Construct, int]:
        """As `construct_of`. What a macro puts beside a pragma hides what that governs."""
        if pragma.words[1:2] != ("omp",) or not self._is_bare[pragma]:
            raise NotUnderstood("")
        return construct_of(pragma.words[2:])

    def refusal(self, pragma: Directive) -> str | None:
        """The pragma in words, unless it is a hint or a construct that is understood."""
        try:
            if not self.is_hint(pragma):
                self.construct(pragma)
        except NotUnderstood as clause:
            return _shown(pragma) + (f" with `{clause}`" if str(clause) else "")
        return None

    def is_only_about_pragmas(self, start: int, end: int) -> bool:
        """Whether the range has no directive but pragmas, and whole `#if`s with nothing else."""
        text, depth, last = self._texts[self._file], 0, start
        for directive in within(text.directives, start, end):
            if depth and any(
                not self._makes(t.start) for t in within(text.code, last, directive.start)
            ):
                return False
            is_conditional = directive.name.startswith(("if", "el", "endif"))
            if directive.name != "pragma" and not (
                is_conditional and (depth or directive.name[0] == "i")
            ):
                return False
            depth += directive.name.startswith("if") - (directive.name == "endif")
            last = directive.end
        return not depth

    def _makes(self, offset: int) -> bool:
        """Whether the token there is part of a pragma."""
        return any(
            offset < p.end and self._is_bare[p] for p in self.inside(self._file, 0, offset + 1)[-1:]
        )

    def hints_from(self, offset: int) -> int | None:
        """Where the hints before a loop start. None if they cannot be taken along with it."""
        return self._lead([p for p in self.before(offset) if self.is_hint(p)], offset)

    def lead_from(self, offset: int) -> int | None:
        """The same, but with the pragma of OpenMP that governs the loop if that can go too."""
        own = [p for p in self.before(offset) if self.is_hint(p) or self._is_on_loop(p)]
        return self._lead(own, offset) or self.hints_from(offset)

    def _is_on_loop(self, pragma: Directive) -> bool:
        return not self.refusal(pragma) and not ON_LOOPS.isdisjoint(pragma.words[2:4])

    def _lead(self, pragmas: Sequence[Directive], offset: int) -> int | None:
        if not pragmas:
            return offset
        text, start = self._texts[self._file], pragmas[0].start
        earlier = reversed(within(text.directives, 0, start))
        opening = takewhile(lambda d: not text.words(d.end, start), earlier)
        for at in (start, *(directive.start for directive in opening)):
            if self.is_only_about_pragmas(at, offset):
                return at if set(self.matter(at, offset)) <= set(pragmas) else None
        return None

    def before(self, offset: int) -> list[Directive]:
        """Those that stand directly before the code at `offset`, or come from its own macro."""
        text, found = self._texts[self._file], list[Directive]()
        for pragma in reversed(self.inside(self._file, 0, offset + 1)):
            if text.words(pragma.end, offset):
                break
            found.insert(0, pragma)
            offset = pragma.start
        return found

    def governing(self, offset: int, is_loop: bool) -> str | None:
        """Why the loops in the statement at `offset` must stay as they are."""
        found = [pragma for pragma in self.before(offset) if _ON_STATEMENT.match(_body(pragma))]
        for pragma in found:
            if (shown := self.refusal(pragma)) and (
                is_loop or not _ON_THREADS.match(_body(pragma))
            ):
                return f"is governed by {shown}, which is not modelled"
        on_loops = list(filter(self._is_on_loop, found))
        if on_loops[1:] or (on_loops and not is_loop):
            return f"is governed by {_shown(on_loops[0])} in a way that depends on the build"
        return None


def spelt_in(text: Text, definitions: Definitions) -> Iterator[tuple[Directive, bool]]:
    """Each with whether its bytes make nothing but pragmas."""
    written = (d for d in text.directives if d.name == "pragma" and not text.is_dead(d.start))
    yield from ((directive, True) for directive in written)
    for first, last, words in definitions.uses_of({"_Pragma"}, text):
        start, end = text.code[first].start, text.code[last - 1].end
        for at in (at for at, word in enumerate(words) if word == "_Pragma"):
            quoted = "".join(words[at + 2 : at + 3])
            body = re.sub(r'\\(["\\])', r"\1", quoted.partition('"')[2][:-1])
            inner = words_of(body) if quoted.endswith('"') else [text.spelt[first]]
            is_bare = len(words) == 4 * words.count("_Pragma")
            yield Directive(start, end, ("pragma", *inner)), is_bare
