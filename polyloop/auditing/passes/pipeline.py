"""A pipeline of a real tool, and running it so that one function's crash stops no other."""

from __future__ import annotations

import re
import signal
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

from polyloop.errors import InputError
from polyloop.sketch.drawing import drawn
from polyloop.sketch.nests import Sketch
from polyloop.sketch.steering import Dice, Steering

_FRAME = re.compile(r"(?m)^\s*#?\d+ .*?0x[0-9a-f]{8,} ((?:llvm|mlir)::[^(\n]*)")
_HANDLERS = re.compile(r"sys::|report_fatal|unreachable_internal")


class Failure(InputError):
    """The tool crashes, hangs or gives up. The text says how, and is alike for one cause."""


@dataclass(frozen=True)
class Pipeline(ABC):
    """All texts that it takes and gives are modules as its tool prints them.

    The tool is given up after `seconds`.
    """

    program: str
    passes: str
    flags: tuple[str, ...] = ()
    seconds: float = 120

    suffix: ClassVar[str]
    comment: ClassVar[str]

    @abstractmethod
    def arguments(self) -> list[str]:
        """What follows the program on its command line."""

    @abstractmethod
    def printed(self, source: bytes) -> str:
        """Any module, without a change."""

    @abstractmethod
    def functions(self, text: str) -> dict[str, str]:
        """The text of each definition, by its symbol."""

    @abstractmethod
    def meanings(self, text: str) -> Mapping[str, object]:
        """For each definition, something that is equal only if it has not been changed."""

    @abstractmethod
    def emptied(self, function: str) -> str:
        """What can stand for a definition that is named, but never called."""

    @abstractmethod
    def ir(self, text: str, path: Path) -> bytes:
        """As LLVM IR."""

    @abstractmethod
    def steps(self, text: str) -> list[tuple[str, Self]]:
        """Each pass that runs on the module, by name, with the pipeline that stops after it."""

    @abstractmethod
    def function_of(self, sketch: Sketch, name: str) -> str | None:
        """None if the tool's language cannot say it."""

    @abstractmethod
    def module_of(self, functions: Sequence[str]) -> str:
        """Of what `function_of` gave, with the changes that the tool makes before any loop pass."""

    def forms(self, text: str) -> Mapping[str, object]:
        """As `meanings`, but also equal if only names or the layout differ."""
        return self.meanings(text)

    def size(self, function: str) -> int:
        """Its instructions."""
        return len(re.findall(r"(?m)^ +[^\s#}^]", function.partition("\n")[2]))

    def can_say(self, sketch: Sketch) -> bool:
        return True

    def eager(self) -> list[Self]:
        """With several sets of flags that make its passes act more often."""
        return [self]

    def usual(self) -> Self | None:
        """The pipeline that most users run."""
        return None

    def exposed(self, text: str) -> str:
        """With nothing that is private to the module, so that no pass can know all its uses."""
        return text

    def meddling(self, text: str) -> str:
        """With a body for each unknown function that may change an array which it is given."""
        return text

    @property
    def title(self) -> str:
        """The tool and its release."""
        said = "".join(self._invoke(["--version"], b""))
        found = re.search(r"LLVM version (\S+)", said)
        return f"{re.sub(r'-[0-9]+$', '', Path(self.program).name)} {found[1] if found else '?'}"

    def check(self) -> None:
        """Refuses bad passes and flags, so that any later failure is the tool's fault."""
        if not self.passes.strip():
            raise InputError("--passes needs at least one pass")
        try:
            self.run("")
        except Failure as failure:
            said = str(failure).removeprefix("fails: ").removeprefix(f"{self.program}: ")
            if "unknown loop pass" in said:
                said += "\n  help: write a pipeline that starts with a loop pass as function(...)"
            raise InputError(f"{self.program} refuses the pipeline or a flag: {said}") from None

    def run(self, text: str) -> str:
        return self._invoke(self.arguments(), text.encode(errors="surrogateescape"))[0]

    def only(self, text: str, names: Collection[str]) -> str:
        """With just these functions, and those that they use."""
        functions = self.functions(text)
        kept = set(self.used(functions, names))
        others = {name: own for name, own in functions.items() if name not in kept}
        pieces, at = [], 0
        for own in others.values():
            start = text.index(own, at)
            pieces.append(text[at:start])
            at = start + len(own)
        pieces.append(text[at:])
        named = set(symbols("".join(pieces)))
        stubs = (self.emptied(own) if name in named else "" for name, own in others.items())
        return "".join(piece + stub for piece, stub in zip(pieces, [*stubs, ""], strict=True))

    def used(self, functions: Mapping[str, str], names: Collection[str]) -> list[str]:
        """These, and the other `functions` that they name, directly or not."""
        found = list(names)
        for name in found:
            found += (
                n for n in symbols(functions.get(name, "")) if n in functions and n not in found
            )
        return found

    def drawn(
        self, seed: int, numbers: range, steering: Steering
    ) -> tuple[list[Dice], list[Sketch]]:
        """For each number the first sketch that the tool's language can say, and its choices."""
        dice, sketches = [Dice(seed, number, steering) for number in numbers], []
        for own in dice:
            while not self.can_say(sketch := drawn(own)):
                own.choices.clear()
            sketches.append(sketch)
        return dice, sketches

    def generated(self, sketches: Sequence[Sketch]) -> tuple[dict[str, int], str]:
        """The position of each function that the language can say, and a module of them."""
        texts = {at: self.function_of(own, f"f{at}") for at, own in enumerate(sketches)}
        places = {f"f{at}": at for at, text in texts.items() if text}
        return places, self.module_of(list(filter(None, texts.values()))) if places else ""

    def parts(self, text: str, names: Sequence[str]) -> Iterator[Part]:
        """The whole; or, if the tool fails on that, parts as large as it can take."""
        try:
            yield Part(names, text, self.run(text))
        except Failure as failure:
            if len(names) == 1 and text == self.only(text, names):
                yield Part(names, text, failure)
                return
            middle, is_placed = len(names) // 2, False
            for half in filter(None, (names[:middle], names[middle:])):
                for part in self.parts(self.only(text, half), half):
                    is_placed |= isinstance(part.after, Failure)
                    yield part
            if not is_placed:
                yield Part((), text, failure)

    def _invoke(self, arguments: Sequence[str], given: bytes) -> tuple[str, str]:
        """What it prints, and what it says beside that."""
        command = [self.program, "--disable-symbolication", *arguments]
        try:
            done = subprocess.run(command, input=given, capture_output=True, timeout=self.seconds)
        except subprocess.TimeoutExpired:
            raise Failure(f"does not finish within {self.seconds:.0f} s") from None
        except OSError as error:
            raise InputError(f"cannot run {self.program}: {error.strerror}") from None
        said = done.stderr.decode(errors="replace")
        if done.returncode == -signal.SIGINT:
            raise KeyboardInterrupt
        if done.returncode:
            failure = Failure(_how(done.returncode, said))
            failure.add_note(said)
            raise failure
        return done.stdout.decode(errors="surrogateescape"), said


@dataclass(frozen=True)
class Part:
    """A module with these functions. Without `names`, the failure is that of no one of them."""

    names: Sequence[str]
    before: str
    after: str | Failure


def symbols(text: str) -> list[str]:
    """Each symbol that it names, spelt as it is there but for the quotes."""
    return [name.strip('"') for name in dict.fromkeys(re.findall(r'@("[^"]*"|[-\w.$]+)', text))]


def _how(status: int, said: str) -> str:
    lines = said.partition("PLEASE submit")[0].splitlines()
    first = next((own for own in lines if own and not re.match("BISECT|.*warning:", own)), "")
    first = re.sub(r"^.*?error: ", "", first).strip()
    if status > 0:
        return f"fails: {first or f'status {status}'}"
    frame = next((own for own in _FRAME.findall(said) if not _HANDLERS.search(own)), None)
    name = next((known.name for known in signal.Signals if known == -status), -status)
    return f"aborts: {first}" if first else f"crashes ({name}){f' in {frame}' if frame else ''}"
