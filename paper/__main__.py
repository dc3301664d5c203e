"""Build the paper from the stored results of the experiments."""

import argparse
import json
import sys
from pathlib import Path

import typst

from paper import convergence, fresh, listings, misses, orders, schedules, speed
from paper.results import Results
from paper.values import Values
from polyloop.errors import InputError

FOLDER = Path(__file__).parent


def values(results: Results) -> Values:
    """Every number, table, figure and listing, under the names that the text uses."""
    return {
        "setup": orders.setup(results),
        "regret": orders.regret(results),
        "exact": orders.exact_dependences(results),
        "ablations": orders.ablations(results),
        "misses": misses.accuracy(results),
        "agreement": convergence.agreement(results),
        "settling": convergence.settling(results),
        "family": convergence.family(results),
        "cycles": convergence.cycles(results),
        "repairs": convergence.repairs(results),
        "schedules": schedules.rankings(results),
        "fresh": fresh.orders(results),
        "fresh-schedules": fresh.schedules(results),
        "speed": speed.natural(results, "third-held-out.md"),
        "earlier": [speed.natural(results, f"{nth}-held-out.md") for nth in ("first", "second")],
        "polybench": speed.polybench(results),
        "blas": speed.against_blas(results),
        "latency": speed.latency(results),
        "listings": listings.exits(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m paper", description=__doc__)
    parser.add_argument("--results", type=Path, default=FOLDER.parent / "experiments" / "results")
    parser.add_argument("--out", type=Path, default=Path("build/paper.pdf"))
    arguments = parser.parse_args()
    try:
        inputs = {"values": json.dumps(values(Results(arguments.results)))}
        pdf = typst.compile(FOLDER / "paper.typ", sys_inputs=inputs, ignore_system_fonts=True)
        arguments.out.parent.mkdir(parents=True, exist_ok=True)
        arguments.out.write_bytes(pdf)
    except typst.TypstError as error:
        sys.exit(error.diagnostic)
    except (InputError, OSError) as error:
        sys.exit(f"cannot build the paper: {error}")


if __name__ == "__main__":
    main()
