"""What the convergence experiments share: generated nests in, a JSON file out."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polyloop
from polyloop.decide.sketch import generate

RESULTS = Path(__file__).parents[1] / "results" / "convergence"
MACHINE = Path(__file__).parents[1] / "machines" / "zen4.toml"


def nests(seed: int, numbers: Iterable[int], varied: bool) -> list[polyloop.Nest]:
    """From one file, in which nest 17 is the function `f17`."""
    source = "".join(generate(seed, number, varied).to_c(str(number)) for number in numbers)
    return polyloop.read("generated.c", source=source).nests()


def store(path: Path, results: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(results, indent=1) + "\n")
    print(json.dumps(results))
