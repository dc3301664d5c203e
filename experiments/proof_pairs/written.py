"""The pairs in `tests/proof/pairs/`, each written to show one thing. They are model-labelled.

Each is one file of C or IR, whose first line says what it shows, and whose function is `f`. The
lines under `#if FIRST` and `#if !FIRST` are in one version only. A line that starts with
`// options:` gives the options of `prove`.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from proof_pairs.pair import Pair

FOLDER = Path(__file__).parents[2] / "tests" / "proof" / "pairs"
CHOICE = re.compile(r"^#if (!?)FIRST\n(.*?)(?:^#else\n(.*?))?^#endif\n", re.M | re.S)


def read(path: Path) -> Pair:
    text = path.read_text()
    options = " ".join(re.findall(r"(?m)^(?://|;) options:(.*)", text)).split()
    return Pair(
        path.stem,
        CHOICE.sub(lambda found: found[3 if found[1] else 2] or "", text),
        CHOICE.sub(lambda found: found[2 if found[1] else 3] or "", text),
        "f",
        "same" if path.parent.name == "equal" else "different",
        text.splitlines()[0].lstrip("/; "),
        suffix=path.suffix,
        flags=[option for option in options if not option.startswith("--")],
        no_alias="--no-alias" in options,
        reassociate="--reassociate" in options,
    )


def written(kind: str, seed: int) -> Iterator[Pair]:
    return map(read, sorted((FOLDER / kind).glob("*")))
