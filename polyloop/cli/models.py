"""`polyloop models`."""

from __future__ import annotations

import json
from dataclasses import asdict

import click

from polyloop.api.models import described, installed_models
from polyloop.cli.output import print_json


@click.command("models")
@click.argument("name", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
def command(name: str | None, as_json: bool) -> None:
    """List the installed cost models, or the options of the model NAME."""
    if as_json:
        found = [asdict(model) for model in ([described(name)] if name else installed_models())]
        # A default may be any Python object, and JSON has no infinity.
        print_json(models=json.loads(json.dumps(found, default=repr), parse_constant=str))
    elif name:
        model = described(name)
        click.echo(f"{name} ({model.kind}): {model.summary}")
        for option, default in model.options.items():
            click.echo(f"  --set {option}={default}")
    else:
        click.echo(f"{installed_models()}\n\n`polyloop models NAME` lists a model's options.")
