"""Where the features of the natural functions lie within those of generated programs.

From the repository's root:
python experiments/learning/coverage.py > experiments/results/coverage.md
Nothing is timed. Each function counts as it is written, at the sizes at which studies time it.
"""

import argparse
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd

import polyloop

EXPERIMENTS = Path(__file__).parents[1]
MACHINE = EXPERIMENTS / "machines" / "zen4.toml"


def features(program, function, sizes):
    nest = program.joined().nest(function)
    return nest.features(sizes=sizes, machine=MACHINE) if nest.modelled else None


def natural(most):
    found = {}
    for folder in ("training", "held-out"):
        catalogue = EXPERIMENTS / "natural" / folder / "kernels.toml"
        for name, entry in list(tomllib.loads(catalogue.read_text()).items())[:most]:
            program = polyloop.read(catalogue.with_name(f"{name}.c"))
            found[name] = features(program, name, entry["sizes"]["medium"])
    left_out = [name for name, own in found.items() if own is None]
    return pd.DataFrame({name: own for name, own in found.items() if own}).T, left_out


def generated(count, seed):
    rows = {
        (kernel.name, level): features(kernel.program, "kernel", sizes)
        for kernel in polyloop.generate(count, seed)
        for level, sizes in kernel.levels.items()
    }
    return pd.DataFrame(rows).T


def distances(rows, others):
    return np.linalg.norm(rows.to_numpy()[:, None] - others.to_numpy(), axis=2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--natural", type=int, help="so many functions of each folder")
    given = parser.parse_args()
    (people, left_out), drawn = natural(given.natural), generated(given.programs, given.seed)
    varied = [key for key in drawn if pd.concat([drawn[key], people[key]]).nunique() > 1]
    people, drawn = people[varied], drawn[varied]
    is_outside = (people < drawn.min() - 1e-9) | (people > drawn.max() + 1e-9)

    spread = pd.concat([drawn, people]).std()
    apart = distances(drawn / spread, drawn / spread)
    programs = drawn.index.get_level_values(0).to_numpy()
    usual = np.where(programs[:, None] == programs, np.inf, apart).min(axis=1)
    near, bound = distances(people / spread, drawn / spread), np.percentile(usual, 95)
    gaps = pd.Series(near.min(axis=1), people.index)

    print("# Natural functions among generated programs\n")
    print(f"{len(people)} natural functions, against {given.programs} programs of the seed")
    print(f"{given.seed} at {len(drawn)} sizes in all, on {len(varied)} features that vary.")
    print(f"Not modelled, and so left out: {', '.join(left_out) or 'none'}.\n")
    inside = (~is_outside.any(axis=1)).sum()
    print(f"- {inside} lie within the generated range in every feature.")
    print(f"- {(gaps <= bound).sum()} are as near to a generated program as 95% of those are to")
    print("  another one. The distance is Euclidean, with each feature in standard deviations.")
    print(f"  Its median is {gaps.median():.2f} for the natural functions, and")
    print(f"  {np.median(usual):.2f} for the generated ones, whose 95th percentile is {bound:.2f}.")

    print("\n## Feature by feature\n\nThe least value, the median and the greatest.\n")
    print("| feature | generated | natural | functions outside |\n|---|--:|--:|---|")
    for key in varied:
        spans = (
            ", ".join(f"{v:.3g}" for v in f[key].quantile([0, 0.5, 1])) for f in (drawn, people)
        )
        print(f"| `{key}` | {' | '.join(spans)} | {', '.join(people.index[is_outside[key]])} |")

    print("\n## Functions with no generated program near them\n")
    print("| function | distance | most unlike the nearest in |\n|---|--:|---|")
    for name, gap in gaps[gaps > bound].sort_values(ascending=False).items():
        nearest = drawn.iloc[near[people.index.get_loc(name)].argmin()]
        keys = ((people.loc[name] - nearest) / spread).abs().nlargest(2).index
        words = (f"`{k}` ({people.loc[name, k]:.3g} against {nearest[k]:.3g})" for k in keys)
        print(f"| {name} | {gap:.2f} | {', '.join(words)} |")


if __name__ == "__main__":
    main()
