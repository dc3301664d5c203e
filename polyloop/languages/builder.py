"""What `measure` asks of a language, to build programs that test and time its functions."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from polyloop.tree.program import Function, Program

if TYPE_CHECKING:
    from polyloop.languages.probes import Probed
    from polyloop.languages.signature import Signature

Preprocess = Callable[[Sequence[str]], str]
"""The text that the compiler's preprocessor makes of these files."""


class Driven(NamedTuple):
    """What a test driver must call and define. `undefined` are variables without a definition."""

    signatures: Sequence[Signature]
    undefined: Sequence[str]
    probed: Probed | None


class Version(NamedTuple):
    """A file in which one function is rewritten, and a `name` for that function beside others.

    `unused` has the text of the nests as they were, which are not expected to run.
    """

    name: str
    code: bytes
    unused: Sequence[bytes] = ()


class Builder(Protocol):
    @property
    def compilers(self) -> Sequence[str]:
        """The commands that can build it, best first."""

    is_picky: bool
    """Whether only those commands will do."""
    iterations: int
    """The most iterations that an input under test may take."""
    checking_flags: Sequence[str]
    """What a build under the sanitizers needs besides."""
    probing_flags: Sequence[str]

    def promises(self, program: Program, function: Function) -> bool:
        """Whether its text denies an overlap in a way that the tree does not show."""
        return False

    def extern_variables(self, program: Program) -> list[str]:
        """Those that a driver can define, beyond the ones that it sets."""
        return []

    def probed(
        self,
        program: Program,
        functions: Collection[str],
        known: Collection[Hashable],
        preprocess: Preprocess,
        target: Path,
    ) -> Probed:
        """With a probe on each condition of the functions. `known` is from the other version."""

    def sources(self, program: Program, driven: Driven, target: Path) -> list[str]:
        """Write the program with its driver beside `target`, and give the compiler's arguments."""

    def together(
        self, program: Program, function: Function, versions: Sequence[Version]
    ) -> bytes | None:
        """The program with all those versions of the function in it, if that can be written."""
        return None if versions else program.source

    def to_llvm(self, program: Program) -> list[str] | None:
        """The arguments with which clang reads the source from its input; None if it is IR."""

    def text_of(self, program: Program, function: Function) -> bytes: ...

    def surroundings(self, program: Program) -> bytes | None:
        """All that gives the functions' texts their meaning, if that can be told."""
