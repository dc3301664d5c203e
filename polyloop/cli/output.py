"""What all commands print alike."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from polyloop.errors import InputError, PolyloopError, described

if TYPE_CHECKING:
    from polyloop.api.nest import Nest
    from polyloop.api.program import Program

FORMAT = 1
Record = dict[str, Any]


def failure(error: Exception, subject: object) -> tuple[int, str]:
    """The exit status and the message for any error."""
    match error:
        case PolyloopError():
            return 2 if isinstance(error, InputError) else 1, str(error)
        case OSError():
            return 2, f"{error.filename or subject}: {error.strerror or error}"
        case MemoryError():
            return 2, f"{subject}: there is not enough memory to handle it"
        case RecursionError():
            return 2, f"{subject}: the code nests too deep to be handled"
    return 2, f"{subject}: {described(error)}"


def print_json(**fields: Any) -> None:
    click.echo(json.dumps({"format": FORMAT, **fields}, indent=2))


def nest_record(nest: Nest, **fields: Any) -> Record:
    """The fields that every command gives for a nest, with the command's own."""
    common = {"file": nest.file, "function": nest.function, "line": nest.line, "loops": nest.loops}
    return {**common, "modelled": nest.modelled, "reason": nest.reason, **fields}


def nest_text(nest: Nest, *parts: object) -> str:
    """A heading for the nest, and its parts below it."""
    heading = f"{nest.file}:{nest.line}: in {nest.function}, loops {', '.join(nest.loops)}"
    lines = [f"not modelled: {nest.reason}"] if not nest.modelled else []
    body = "\n\n".join(text for text in map(str, [*lines, *parts]) if text)
    return f"{heading}\n{textwrap.indent(body, '  ')}\n"


def warn_of_unused_sizes(program: Program, function: str | None, sizes: Iterable[str]) -> None:
    nests = [nest for nest in program.nests(function) if nest.modelled]
    known = dict.fromkeys(name for nest in nests for name in nest.parameters)
    for name in (name for name in sizes if nests and name not in known):
        have = f"they have {', '.join(known)}" if known else "they have none"
        click.echo(f"{program.path}: warning: no nest has a parameter {name}; {have}", err=True)


def rewritten_record(nest: Nest) -> Record:
    remarks = [{"pass": r.pass_name, "name": r.name, "message": r.text} for r in nest.remarks]
    return nest_record(
        nest, changed=nest.changed, order=nest.order, remarks=remarks, recipe=nest.recipe
    )
