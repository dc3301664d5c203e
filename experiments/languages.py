"""Plain `opt` on the natural functions as C++ and as Fortran, against the same functions as C.

From the repository's root: python experiments/languages.py > experiments/results/languages.md
The families take turns, and each gives its functions in the order of their names. The first twenty
are read as C++, and the first ten have a Fortran version. clang-22 and flang-22 build them all, and
all must give the bits of the C source. Names choose other functions, of all the natural ones.

Each ratio is a speed. `left alone` is that of the new file if its guard never passes, over the
source's, and `small` is the least such ratio of the file as it is, at sizes from 4 to 128.
"""

import argparse
import ctypes
import re
import subprocess
import sys
import tempfile
import tomllib
from itertools import chain
from pathlib import Path

from natural import DRIVER, FLAGS, FOLDER, GUARD, Kernel, library, race

import polyloop

READING = ["-march=native", "-ffp-contract=off", "-fPIC"]
SMALL = (4, 8, 16, 32, 128)
COMPILERS = {"C++": "clang++-22", "Fortran": "flang-22"}


def chosen(names: list[str]) -> list[Kernel]:
    table = tomllib.loads((FOLDER / "kernels.toml").read_text())
    families = dict.fromkeys(entry["family"] for entry in table.values())
    listed = (sorted(name for name in table if table[name]["family"] == f) for f in families)
    names = names or list(chain(*zip(*listed, strict=False)))[:20]
    return [Kernel(next(FOLDER.glob(f"*/{name}.c")), **table[name]) for name in names]


def sources(kernel: Kernel, folder: Path) -> dict[str, Path]:
    """C++ has the text of the C, with the casts that it needs."""
    text = re.sub(r"(\w+) = (?=[mc]alloc\()", r"\1 = (decltype(\1))", kernel.path.read_text())
    text = text.replace(f"void {kernel.path.stem}(", f'extern "C" void {kernel.path.stem}(')
    (cxx := folder / f"{kernel.path.stem}.cpp").write_text(text)
    fortran = FOLDER / "fortran" / f"{kernel.path.stem}.f90"
    return {"C++": cxx} | ({"Fortran": fortran} if fortran.exists() else {})


def built(kernel: Kernel, language: str, file: Path, folder: Path):
    """Fortran takes its sizes by address, so a function in C calls it."""
    name, compiler = kernel.path.stem, COMPILERS[language]
    unit = folder / f"{file.name}.o"
    flags = [f for f in FLAGS if f != "-shared" and (language == "C++" or "align" not in f)]
    subprocess.run([compiler, *flags, "-w", "-c", file, "-o", unit], check=True)
    units = [unit]
    if language == "Fortran":
        sizes, arrays = list(kernel.sizes), [f"a{at}" for at in range(10 - len(kernel.sizes))]
        listed = ", ".join([*(f"int {size}" for size in sizes), *(f"void *{a}" for a in arrays)])
        given = ", ".join([*(f"&{size}" for size in sizes), *arrays])
        caller = f"void {name}_(); void {name}({listed}) {{ {name}_({given}); }}"
        units.append(folder / "caller.o")
        command = ["gcc", "-O2", "-fPIC", "-c", "-x", "c", "-", "-o", units[1]]
        subprocess.run(command, input=caller, text=True, check=True)
    subprocess.run([compiler, "-shared", *units, "-o", f"{unit}.so"], check=True)
    return getattr(ctypes.CDLL(f"{unit}.so"), name)


def passes(recipe: str) -> str:
    return " ".join(dict.fromkeys(re.findall(r"[a-z][a-z-]+", re.sub(r"\(.*?\)", "", recipe))))


def measure(kernel: Kernel, folder: Path, repeat, rounds: int) -> list[dict]:
    name, as_c = kernel.path.stem, polyloop.read(kernel.path).optimize()
    builds = {"gcc": (kernel.path.read_bytes(), ["gcc"]), "opt C": (as_c.code, ["clang-22"])}
    versions = {
        label: getattr(library(folder, f"{name} {label}", *build), name)
        for label, build in builds.items()
    }
    recipes = {}
    for language, source in sources(kernel, folder).items():
        result = polyloop.read(source, flags=READING).optimize()
        recipes[language] = result.recipe
        never = re.sub(rb"(pays[.\d]* =) or i1 false", rb"\1 and i1 false", result.code)
        versions[f"opt source {language}"] = built(kernel, language, source, folder)
        for label, code in ("new", result.code), ("alone", never):
            (file := folder / f"{name} {label} {language}.ll").write_bytes(code)
            versions[f"opt {label} {language}"] = built(kernel, language, file, folder)
    took = race(kernel, kernel.sizes, versions, repeat, rounds)
    plain = {label: version for label, version in versions.items() if "alone" not in label}
    small = [
        race(kernel, {k: min(size, v) for k, v in kernel.sizes.items()}, plain, repeat, turns)
        for size in SMALL
        for turns in [3 * rounds if size < 64 else rounds]
    ]
    rows = []
    for language, recipe in recipes.items():
        source, new, alone = (f"opt {label} {language}" for label in ("source", "new", "alone"))
        ratios = {
            "over C": took["opt C"] / took[new],
            "over its source": took[source] / took[new],
            "left alone": took[source] / took[alone],
            "small": min((own[source] + GUARD) / (own[new] + GUARD) for own in small),
        }
        own = "as in C" if passes(recipe) == passes(as_c.recipe) else passes(recipe) or "none"
        rows.append({"kernel": name, "language": language, **ratios, "passes": own})
        print(*map(shown, rows[-1].values()), file=sys.stderr)
    return rows


def shown(value: str | float) -> str:
    return f"{value:.2f}" if isinstance(value, float) else value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        repeat = library(Path(name), "driver", DRIVER.encode(), ["gcc"]).repeat
        each = (measure(k, Path(name), repeat, given.rounds) for k in chosen(given.names))
        rows = sorted(chain(*each), key=lambda row: row["language"])
    print("# The natural functions as C++ and as Fortran\n")
    for row in (rows[0].keys(), ["---"] * len(rows[0]), *(row.values() for row in rows)):
        print("|", " | ".join(map(shown, row)), "|")
    print(f"\nAt small sizes, {GUARD * 1e9:.0f} ns are added to both times.")
    for language in COMPILERS:
        own = [row["over C"] for row in rows if row["language"] == language]
        print(f"{language}: {sum(r >= 0.9 for r in own)} of {len(own)} reach 0.9 of C's speed.")


if __name__ == "__main__":
    main()
