"""Two versions of a function, and their folder: `first.<ext>`, `second.<ext>` and `pair.json`."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import polyloop

EXPECTED = ("same", "different", "unchecked")


@dataclass(frozen=True)
class Pair:
    """`flags` are for reading both files, in their folder.

    `expected` is "same" or "different" only where that is known without the prover.
    """

    name: str
    first: str
    second: str
    function: str
    expected: str = "unchecked"
    made: str = ""
    group: str = ""
    suffix: str = ".c"
    flags: list[str] = field(default_factory=list)
    no_alias: bool = False
    reassociate: bool = False

    def __post_init__(self) -> None:
        if self.expected not in EXPECTED:
            raise ValueError(f"{self.name}: expected must be one of {', '.join(EXPECTED)}")

    def write(self, parent: Path) -> None:
        folder, facts = parent / self.name, asdict(self)
        folder.mkdir(parents=True, exist_ok=True)
        for side in ("first", "second"):
            (folder / f"{side}{self.suffix}").write_text(facts.pop(side))
        del facts["name"], facts["suffix"]
        (folder / "pair.json").write_text(json.dumps(facts, indent=1) + "\n")

    def programs(self) -> tuple[polyloop.Program, polyloop.Program]:
        def read(side: str, source: str) -> polyloop.Program:
            permissions = {"no_alias": self.no_alias, "reassociate": self.reassociate}
            return polyloop.read(side + self.suffix, self.flags, source=source, **permissions)

        return read("first", self.first), read("second", self.second)


def load(folder: Path) -> Pair:
    [first] = folder.glob("first.*")
    texts = first.read_text(), first.with_stem("second").read_text()
    facts = json.loads((folder / "pair.json").read_text())
    return Pair(folder.name, *texts, suffix=first.suffix, **facts)
