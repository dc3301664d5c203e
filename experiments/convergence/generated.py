"""What the convergence experiments share: generated nests in, a JSON file out."""

import argparse
import json
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import polyloop
from polyloop.sketch.c import to_c
from polyloop.sketch.regular import generate

RESULTS = Path(__file__).parents[1] / "results" / "convergence"
MACHINE = Path(__file__).parents[1] / "machines" / "zen4.toml"


def parser(description: str | None, nests: int, seed: int) -> argparse.ArgumentParser:
    found = argparse.ArgumentParser(description=description)
    found.add_argument("--nests", type=int, default=nests)
    found.add_argument("--seed", type=int, default=seed)
    found.add_argument("--seconds", type=float, default=float("inf"), help="pause after this long")
    found.add_argument("--out", type=Path, default=RESULTS, help="results here are resumed")
    return found


def nests(seed: int, numbers: Iterable[int], varied: bool) -> list[polyloop.Nest]:
    """From one file, in which nest 17 is the function `f17`."""
    source = "".join(to_c(generate(seed, number, varied), str(number)) for number in numbers)
    return polyloop.read("generated.c", source=source).nests()


def batches(arguments: argparse.Namespace, name: str, results: dict[str, Any]) -> Iterator[range]:
    """The nests still to do. `results` is loaded first, and stored after each batch."""
    path, end = arguments.out / f"{name}.json", time.time() + arguments.seconds
    results |= {"seed": arguments.seed, "nests": 0}
    if path.exists():
        results |= json.loads(path.read_text())
    if results["seed"] != arguments.seed:
        raise SystemExit(f"{path} is for seed {results['seed']}; choose another --out")
    while results["nests"] < arguments.nests and time.time() < end:
        numbers = range(results["nests"], min(results["nests"] + 50, arguments.nests))
        yield numbers
        results["nests"] = numbers.stop
        store(path, results)
    print(json.dumps(results, indent=1))


def store(path: Path, results: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(results, indent=1) + "\n")
