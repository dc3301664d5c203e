"""A file, with the permissions under which its nests are modelled."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from polyloop.errors import InputError
from polyloop.languages.known import language_of, read_program, reread
from polyloop.lift.declared import Declared
from polyloop.lift.find import find_nests
from polyloop.lift.surroundings import Surroundings
from polyloop.rewriting.focus import Focus
from polyloop.rewriting.linking import Linked
from polyloop.rewriting.location import Location
from polyloop.rewriting.placed import Placed
from polyloop.rewriting.shell import placed
from polyloop.tree.program import Function, Program


@dataclass(frozen=True, eq=False)
class Unit:
    program: Program
    no_alias: bool = False
    reassociate: bool = False
    whole_program: bool = False
    linked: Linked | None = None
    is_joined: bool = False
    builds: tuple[tuple[str, Unit], ...] = ()
    """The other ways in which the file is built, each with what sets it apart."""
    focus: Focus = Focus()  # noqa: RUF009 (it is frozen)
    touches: Declared = field(default_factory=dict)
    _nests: dict[str, list[Placed]] = field(default_factory=dict, init=False)

    def nests(self, function: str | None = None) -> list[Placed]:
        chosen = [f for f in self.program.functions if function in (None, f.name)]
        if function is not None and not chosen:
            defined = ", ".join(f.name for f in self.program.functions) or "none"
            raise InputError(
                f"{self.program.path}:1:1: no function is named {function}\n"
                f"  help: the file defines {defined}"
            )
        wanted = filter(self.focus.has_interest_in, chosen)
        return [nest for found in wanted for nest in self._nests_of(found)]

    def _nests_of(self, function: Function) -> list[Placed]:
        if function.name not in self._nests:
            around = Surroundings(function, self.no_alias, self.reassociate)
            around = replace(around, whole_program=self.whole_program, touches=self.touches)
            if self.linked:
                around = replace(around, summary=partial(self.linked.summary, self.program))
            at = partial(Location, self.program, around, self.is_joined, self.linked)
            self._nests[function.name] = [placed(at(f.region), f) for f in find_nests(around)]
        return self._nests[function.name]

    def profiled(self, profile: str) -> Unit:
        return replace(self, focus=self.focus.profiled(self.program, profile))

    def joined(self) -> Unit:
        return replace(self, program=language_of(self.program).joined(self.program), is_joined=True)

    def reread(self, code: bytes) -> Unit:
        """With other text in the file."""
        return replace(self, program=reread(self.program, code), is_joined=False)


@dataclass(frozen=True)
class Address:
    """All that another process needs to find a nest again. Headers are read afresh."""

    folder: Path
    path: Path
    flags: tuple[str, ...]
    source: bytes
    function: str
    place: tuple[int, ...]
    permissions: tuple[bool, bool, bool]
    is_joined: bool
    files: tuple[tuple[Path, tuple[str, ...]], ...]
    touches: tuple[tuple[str, tuple[str, ...]], ...] = ()

    @classmethod
    def of(cls, location: Location) -> Address:
        program, around = location.program, location.around
        file = Path.cwd(), program.path, tuple(program.flags), program.source
        permissions = around.no_alias, around.reassociate, around.whole_program
        linking = location.is_joined, location.linked.files if location.linked else ()
        touches = tuple((name, tuple(listed)) for name, listed in around.touches.items())
        return cls(*file, around.function.name, _place(location), permissions, *linking, touches)

    def find(self) -> Placed:
        path = self.path if self.folder == Path.cwd() else self.folder / self.path
        files = [(self.folder / file, flags) for file, flags in self.files]
        program = read_program(path, self.flags, self.source)
        linked = Linked(files) if files else None
        unit = Unit(program, *self.permissions, linked, touches=dict(self.touches))
        for nest in (unit.joined() if self.is_joined else unit).nests(self.function):
            if _place(nest.source) == self.place:
                return nest
        raise InputError(f"{path}: the pickled nest is no longer there; has a header changed?")


def _place(location: Location) -> tuple[int, ...]:
    origin = location.region.origin
    return origin.line, origin.column, origin.end
