"""The options that several commands share."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from polyloop.api.program import Program, read
from polyloop.errors import InputError
from polyloop.languages.entry import Entry
from polyloop.languages.known import language_for
from polyloop.languages.suffixes import FORTRAN
from polyloop.lift.declared import declarations
from polyloop.rewriting.linking import Linked
from polyloop.rewriting.unit import Unit

Command = Callable[..., None]


@dataclass(frozen=True)
class Reading:
    """How to read a file, which part of it to look at, and how to answer."""

    function: str | None
    as_json: bool
    include: tuple[str, ...]
    define: tuple[str, ...]
    whole_program: bool
    no_alias: bool = False
    reassociate: bool = False
    touches: tuple[str, ...] = ()
    extra: tuple[str, ...] = ()

    @property
    def flags(self) -> tuple[str, ...]:
        return (*(f"-I{d}" for d in self.include), *(f"-D{d}" for d in self.define), *self.extra)

    def read(self, path: Path, flags: tuple[str, ...] = ()) -> Program:
        return read(
            path,
            (*flags, *self.flags),
            whole_program=self.whole_program,
            no_alias=self.no_alias,
            reassociate=self.reassociate,
            touches=self.touches,
        )

    def read_versions(self, file: Path, other: Path) -> tuple[Program, Program]:
        """A rewritten file is often saved away from the headers that lie beside the original."""
        first, second = (
            self.read(path, ("-I" if path.suffix in FORTRAN else "-iquote", str(file.parent)))
            for path in (file, other)
        )
        return first, second

    def read_entry(self, entry: Entry, others: Sequence[Entry], linked: Linked) -> Unit:
        """One of many files."""
        tree = language_for(entry.file).read_entry(entry, self.flags, others)
        permissions = self.no_alias, self.reassociate, self.whole_program
        return Unit(tree, *permissions, linked, touches=declarations(self.touches))


@dataclass(frozen=True)
class Costing:
    model: str
    options: dict[str, str]
    sizes: dict[str, int]
    machine: Path | None


class _Path(click.Path):
    """A path that exists or could: not a loop of links, too long, or through a file."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            os.stat(value)
        except FileNotFoundError:
            pass
        except OSError as error:
            raise InputError(f"{value}: cannot use the path: {error.strerror}") from None
        return super().convert(value, param, ctx)


PATH = _Path(path_type=Path, readable=False)
FOLDER = _Path(path_type=Path, file_okay=False)


def _pairs(_: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    for text in texts:
        if not text.partition("=")[0].strip() or "=" not in text:
            raise click.BadParameter(f"write {parameter.metavar}, not {text}")
    return {key.strip(): value.strip() for key, _, value in (text.partition("=") for text in texts)}


def _sizes(
    ctx: click.Context, parameter: click.Parameter, texts: tuple[str, ...]
) -> dict[str, int]:
    pairs = _pairs(ctx, parameter, tuple(part for text in texts for part in text.split(",")))
    try:
        return {name: int(value) for name, value in pairs.items()}
    except ValueError:
        raise click.BadParameter(
            f"a size is a whole number, which {', '.join(texts)} lacks"
        ) from None


size_option = click.option(
    "--size",
    "sizes",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_sizes,
    help="A parameter's typical value.",
)
machine_option = click.option(
    "--machine",
    type=PATH,
    metavar="FILE",
    help="A machine description [default: this computer].",
)
strategy_option = click.option(
    "--strategy", metavar="NAME", help="default, random, beam, exhaustive, or FILE.py:NAME."
)
limit_option = click.option(
    "--limit",
    "limits",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_pairs,
    help="A limit of the search, such as evaluations=500.",
)
_READING: list[Callable[[Command], Command]] = [
    click.option("--function", metavar="NAME", help="Only this function."),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON document."),
    click.option("-I", "include", multiple=True, metavar="DIR", help="Look for headers here too."),
    click.option(
        "-D",
        "define",
        multiple=True,
        metavar="MACRO",
        help="Define a macro. Other compiler flags go after --.",
    ),
    click.option(
        "--whole-program", is_flag=True, help="Promise that these files are the ones linked."
    ),
]
_PERMISSIONS: list[Callable[[Command], Command]] = [
    click.option("--no-alias", is_flag=True, help="Promise that arrays do not overlap."),
    click.option("--reassociate", is_flag=True, help="Allow floating-point sums to be reordered."),
    click.option(
        "--touches",
        multiple=True,
        metavar="FUNCTION[=GLOBALS]",
        help="Promise that it touches only what its arguments point to, and these variables.",
    ),
]
model_option = click.option(
    "--model",
    default="locality",
    show_default=True,
    metavar="NAME",
    help="An installed model, or FILE.py:NAME.",
)
set_option = click.option(
    "--set",
    "options",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_pairs,
    help="An option of the model.",
)
_COSTING: list[Callable[[Command], Command]] = [
    model_option,
    set_option,
    size_option,
    machine_option,
]


def _gathering(
    options: list[Callable[[Command], Command]], kind: type, name: str
) -> Callable[[Command], Command]:
    """A decorator that adds the options, and passes their values as one object."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathered(**given: Any) -> None:
            given |= {"extra": click.get_current_context().meta["flags"]} if kind is Reading else {}
            own = {
                field.name: given.pop(field.name) for field in fields(kind) if field.name in given
            }
            command(**given, **{name: kind(**own)})

        result: Command = gathered
        for option in reversed(options):
            result = option(result)
        return result

    return decorate


reading_options = _gathering([*_READING, *_PERMISSIONS], Reading, "reading")
literal_reading_options = _gathering(_READING, Reading, "reading")
"""For a command that holds code to what it says, and so takes no promises from the user."""
costing_options = _gathering(_COSTING, Costing, "costing")
files_argument = click.argument("files", nargs=-1, required=True, type=PATH)
