"""`polyloop cc`, and its options. `__main__.py` starts the launcher without importing this."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import click

from polyloop.api.program import Optimized
from polyloop.cli.accounts import accounts
from polyloop.cli.opt import command as opt
from polyloop.cli.output import Record
from polyloop.cost.search_limits import search_limits
from polyloop.errors import InputError
from polyloop.launcher.launch import EVERY_LOOP, STAND_IN, VARIABLE, launch
from polyloop.launcher.rewrite import Options
from polyloop.lift.declared import declarations

_SEARCH = (
    "function",
    "passes",
    "model",
    "options",
    "sizes",
    "machine",
    "parallel",
    "strategy",
    "limits",
    "profile",
)
_OTHERS = ("no_alias", "reassociate", "touches", "verify")


def read_options(words: Sequence[str]) -> Options:
    """Those of `opt` that are not about its files."""
    shared = [option for option in opt.params if option.name in (*_SEARCH, *_OTHERS)]
    own = [click.Option([name], is_flag=True) for name in (EVERY_LOOP[0], STAND_IN)]
    try:
        reader = click.Command(VARIABLE, params=[*shared, *own], add_help_option=False)
        given: dict[str, Any] = reader.make_context(VARIABLE, list(words)).params
    except click.ClickException as error:
        raise InputError(f"${VARIABLE}: {error.format_message()}") from None
    given["limits"] = search_limits(given["limits"])
    given["touches"] = declarations(given["touches"])

    def described(result: Optimized) -> list[Record]:
        return [record | {"text": text} for record, text in accounts(result, given["passes"])]

    search = {name: given[name] for name in _SEARCH}
    return Options(search, described, **{name: given[name] for name in _OTHERS})


@click.command("cc", context_settings={"allow_interspersed_args": False})
@click.argument("words", nargs=-1, required=True, metavar="COMPILER ARGUMENTS...")
@click.pass_context
def command(ctx: click.Context, words: tuple[str, ...]) -> None:
    """Run a compiler's command, with its loops rewritten: make CC="polyloop cc gcc".

    $POLYLOOP_FLAGS holds options of `opt`. `polyloop report` shows afterwards what changed.
    """
    rest = ("--", *ctx.meta["flags"]) if ctx.meta["flags"] else ()
    ctx.exit(launch([*words, *rest], read_options))
