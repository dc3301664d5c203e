"""A compiler's command line: its sources, what it writes, and what its flags allow."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from polyloop.languages.suffixes import CXX, FORTRAN

Flag = tuple[str, ...]
"""A flag, with its value if that is a word of its own."""

_LAUNCHERS = ("ccache", "sccache", "distcc", "icecc")
_SEPARATE = frozenset(
    """-o -x -I -D -U -L -l -A -B -F -J -T -e -u -z -MF -MT -MQ -MJ -arch -aux-info -dumpbase
    -dumpbase-ext -dumpdir -fintrinsic-modules-path -framework -idirafter -iframework -imacros
    -imultilib -include -include-pch -install_name -iprefix -iquote -isysroot -isystem -ivfsoverlay
    -iwithprefix -iwithprefixbefore -mllvm -mmlir -module-dir -rpath -specs -target -wrapper
    -Xassembler -Xclang -Xflang -Xlinker -Xpreprocessor --config --define-macro --imacros --include
    --include-directory --output --param --serialize-diagnostics --std --sysroot
    --undefine-macro""".split()  # noqa: SIM905
)
_LANGUAGES = {"c": "C", "c++": "C++", "f95": "Fortran", "f95-cpp-input": "Fortran"}
_NO_OBJECT = (
    r"-([ES]|MM?|###|fsyntax-only|emit-.*|print-.*|dump(version|fullversion|machine|specs)"
    r"|-(version|help.*|print-.*|analyze|precompile|preprocess|assemble))"
)
_DEPENDENCIES = r"-(MM?D|M[PG]|M[FTQ].*|Wp,-MM?D,[^,]*|-write-(user-)?dependencies)"
_LINKING = (
    r"-([lLTeuz].*|Wl,.*|Xlinker|static.*|shared.*|rdynamic|(no-)?pie|s|r|fuse-ld=.*|framework"
    r"|rpath|install_name|no(stdlib|startfiles|defaultlibs))(?<!undef)"
)
_INSTRUMENTS = (
    r"-(pg?|-?coverage|f(test-coverage|coverage-mapping|(cs-)?profile-.*|auto-profile.*"
    r"|branch-probabilities|sanitize(-coverage)?=.*|instrument-functions.*|xray-instrument))"
)
_MORE_FILES = (
    r"-(v|H|MJ.*|-?save-temps.*|gsplit-dwarf.*|aux-info|dump(base|dir).*|-serialize-diagnostics"
    r"|wrapper|Wa,(.*,)?-(a|-MD).*|Wp,.*-M.*|f(dump-.*|opt-info.*=.*|stack-usage|callgraph-info.*"
    r"|time-(trace|report).*|(save-)?optimization-record.*|plugin.*|pass-plugin.*|modules.*"
    r"|module-(file|output|mapper).*|prebuilt-module-path.*|deps-.*|offload.*|openmp-targets.*"
    r"|diagnostics-format=.*file|thin-link-bitcode.*))"
)
_REORDERS = {
    **dict.fromkeys(("fast-math", "associative-math", "unsafe-math-optimizations"), True),
    **dict.fromkeys(("fp-model=fast", "fp-model=aggressive"), True),
    **dict.fromkeys(("no-fast-math", "no-associative-math", "no-unsafe-math-optimizations"), False),
    **dict.fromkeys(("fp-model=precise", "fp-model=strict"), False),
}
_RESPONSE_DEPTH = 8


class Input(NamedTuple):
    """A file that the command names. `chosen` is the value of the `-x` before it, if any."""

    name: str
    chosen: str = ""

    @property
    def language(self) -> str | None:
        """C, C++ or Fortran. A driver for C++ takes C for C++, which only its macros tell."""
        suffix = os.path.splitext(self.name)[1]
        usual = "C++" if suffix in CXX else "Fortran" if suffix in FORTRAN else None
        return _LANGUAGES.get(self.chosen) if self.chosen else "C" if suffix == ".c" else usual

    @property
    def words(self) -> list[str]:
        return ["-x", self.chosen, self.name, "-x", "none"] if self.chosen else [self.name]


class Command(NamedTuple):
    """`launchers`, such as ccache, precede the compiler. `-c`, `-x` and `-o` are no `parts`."""

    launchers: tuple[str, ...]
    compiler: str
    parts: tuple[Flag | Input, ...]
    output: str | None
    links: bool

    @property
    def inputs(self) -> list[Input]:
        return [part for part in self.parts if isinstance(part, Input)]

    @property
    def sources(self) -> list[Input]:
        return [file for file in self.inputs if file.language]

    @property
    def flags(self) -> list[Flag]:
        return [part for part in self.parts if not isinstance(part, Input)]

    def named(self, pattern: str) -> list[Flag]:
        return [flag for flag in self.flags if re.fullmatch(pattern, flag[0])]

    def values(self, name: str) -> list[str]:
        """Those of a flag such as `-I`, however it is spelt."""
        return [flag[-1] if flag[1:] else flag[0][len(name) :] for flag in self.named(f"{name}.*")]

    @property
    def makes_code(self) -> bool:
        """Whether it compiles a file that can be read twice, to a file that can be replaced."""
        names = [file.name for file in self.sources]
        if not names or self.named(_NO_OBJECT) or not all(map(os.path.isfile, names)):
            return False
        if self.output is None:
            return True
        if not os.path.exists(self.output):
            return self.output != "-" and os.path.isdir(os.path.dirname(self.output) or ".")
        return os.path.isfile(self.output) and not any(
            os.path.samefile(self.output, name) for name in names
        )

    @property
    def level(self) -> str:
        return [("-O0",), *self.named(r"-O(\d*|[sgz]|fast)")][-1][0]

    @property
    def reassociates(self) -> bool:
        said = [_REORDERS.get(flag[0][2:]) for flag in self.named("-f.*")]
        return [self.level == "-Ofast", *(each for each in said if each is not None)][-1]

    @property
    def has_debug_information(self) -> bool:
        return [("-g0",), *self.named(r"-g(\d|gdb\d?|lldb|dwarf.*|line-.*|mlt)?")][-1] != ("-g0",)

    @property
    def obstacle(self) -> str | None:
        """Why its sources must be compiled as they are."""
        if self.level in ("-O0", "-Og", "-Os", "-Oz"):
            return f"it is compiled at {self.level}, which does not ask for speed"
        for flag in self.named(_INSTRUMENTS):
            return f"{flag[0]} is about the code as it is written"
        for flag in self.named(_MORE_FILES):
            if not re.fullmatch(_DEPENDENCIES, flag[0]):
                return f"{flag[0]} reads or writes more than polyloop follows"
        for name in ("DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES", "CCC_OVERRIDE_OPTIONS"):
            if os.environ.get(name):
                return f"${name} changes what the compiler does"
        if not self.links and self.sources[1:] and (self.output or self.inputs != self.sources):
            return "the command compiles other files with it"
        if self.links and self.named(_DEPENDENCIES) and not self.output:
            return "each compiler has its own name for the dependency file, since there is no -o"
        return None

    def step(self, source: Input, temporary: str) -> Step:
        """What compiles this source alone. If the command links, that is to a `temporary` file."""
        listing = self.named(_DEPENDENCIES)
        dropped = [*listing, *self.named(_LINKING)] if self.links else listing
        flags = [flag for flag in self.flags if flag not in dropped]
        if not self.links and not self.sources[1:]:
            # A word that is no source is most likely the value of a flag that is not known here.
            kept = (part for part in self.parts if part != source and part not in dropped)
            flags = [(part.name,) if isinstance(part, Input) else part for part in kept]
        target = self.output or f"{os.path.splitext(os.path.basename(source.name))[0]}.o"
        files = [flag[0].split(",")[2] for flag in self.named("-Wp,-MM?D,.*")] or self.values("-MF")
        usual = f"{os.path.splitext(target)[0]}.d"
        is_asked = self.named(r"-(Wp,-)?MM?D.*|--write-(user-)?dependencies")
        if self.links and is_asked:
            listing += [] if files else [("-MF", usual)]
            listing += [] if self.named("-M[TQ].*") else [("-MQ", target)]
        return Step(
            self._replace(parts=tuple(flags), output=None, links=False),
            source,
            temporary if self.links else target,
            tuple(word for flag in listing for word in flag),
            [usual, *files][-1] if is_asked else None,
        )

    def linking(self, objects: Sequence[str]) -> list[str]:
        """The command with these in the place of its sources."""
        words, rest = [*self.launchers, self.compiler], iter(objects)
        for part in self.parts:
            if isinstance(part, Input):
                words += [next(rest)] if part.language else part.words
            elif not re.fullmatch(_DEPENDENCIES, part[0]):
                words += part
        return [*words, "-o", self.output] if self.output else words


class Step(NamedTuple):
    """One source to one object. `command` has only flags, and none of those in `listing`, which
    write the file of `dependencies`.
    """

    command: Command
    source: Input
    output: str
    listing: tuple[str, ...]
    dependencies: str | None

    @property
    def start(self) -> list[str]:
        """The compiler with its flags."""
        return [self.command.compiler, *(word for flag in self.command.flags for word in flag)]

    def on(self, name: str) -> list[str]:
        """The words that give the compiler this file in the source's place."""
        return ["-x", self.source.chosen, name] if self.source.chosen else [name]

    @property
    def words(self) -> list[str]:
        own = [*self.start, *self.listing, "-c", *self.on(self.source.name), "-o", self.output]
        return [*self.command.launchers, *own]


def parse(words: Sequence[str]) -> Command:
    """`words` start with the compiler."""
    count = int(os.path.basename(words[0]) in _LAUNCHERS and len(words) > 1)
    parts: list[Flag | Input] = []
    rest, chosen, output, links = _expanded(words[count + 1 :], _RESPONSE_DEPTH), "", None, True
    for word in rest:
        flag = (word, next(rest, "")) if word in _SEPARATE else (word,)
        if word in ("-c", "--compile"):
            links = False
        elif word.startswith("-x"):
            chosen = flag[-1].removeprefix("-x").replace("none", "")
        elif re.match("-o(?!bj|pt-|penmp)|--output(=|$)", word):
            output = flag[-1] if flag[1:] else word.removeprefix("--output=").removeprefix("-o")
        else:
            parts.append(flag if word.startswith("-") and word != "-" else Input(word, chosen))
    return Command(tuple(words[:count]), words[count], tuple(parts), output, links)


def _expanded(words: Sequence[str], depth: int) -> Iterator[str]:
    """With the contents of response files, in which a backslash also escapes inside quotes."""
    for word in words:
        if not (word.startswith("@") and depth and os.path.isfile(word[1:])):
            yield word
            continue
        with open(word[1:], encoding="utf-8-sig", errors="surrogateescape") as file:
            found = re.findall(
                r"""(?s)(?:\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\S)+""", file.read()
            )
        yield from _expanded(list(map(_unquoted, found)), depth - 1)


def _unquoted(word: str) -> str:
    pieces = re.findall(r"""(?s)"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|(\\?.)""", word)
    return re.sub(r"(?s)\\(.)", r"\1", "".join(map("".join, pieces)))
