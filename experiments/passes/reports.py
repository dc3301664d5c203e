"""Does `audit --passes` find each publicly reported miscompile, given an input for it?

From the repository's root: python experiments/passes/reports.py
Each file under reports/ restates one report. Its first lines link to that, and name the tool,
the pipeline, the flags, and what the fault needs in the words of `polyloop/sketch/traits.py`.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import polyloop
from polyloop.sketch.traits import SUBSCRIPTS

RESULTS = Path(__file__).parents[1] / "results" / "passes"


@dataclass(frozen=True)
class Report:
    path: Path
    link: str
    opt: str
    passes: str
    flags: tuple[str, ...]
    needs: frozenset[str]

    @property
    def half(self) -> str:
        return self.path.parent.name

    def resembles(self, needs: Collection[str]) -> bool:
        """Whether a finding with these needs may be this fault. No fix is at hand to tell."""
        return self.needs <= {*needs} if self.needs else {*needs} <= SUBSCRIPTS

    def outcomes(self) -> list[str]:
        flags = self.flags
        if self.path.suffix == ".c":
            flags = tuple(word for flag in flags for word in ("-mllvm", flag))
        found = polyloop.audit_passes(polyloop.read(self.path, flags), self.passes, self.opt)
        return [one.outcome for one in found]


def reports() -> list[Report]:
    found = []
    for path in sorted(Path(__file__).with_name("reports").glob("*/*")):
        text = path.read_text()
        said = dict(re.findall(r"(?m)^(?://|;) (opt|passes|flags|needs): ?(.*)", text))
        flags, needs = tuple(said["flags"].split()), frozenset(said["needs"].split("; ")) - {""}
        found.append(Report(path, text.split()[1], said["opt"], said["passes"], flags, needs))
    return found


def table(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def main() -> None:
    rows = [
        [own.half, f"[{own.path.stem}]({own.link})", own.opt, ", ".join(own.outcomes())]
        for own in reports()
    ]
    wrong = sum(row[-1] == "wrong" for row in rows)
    text = f"# Public reports\n\nGiven the input, `audit` calls {wrong} of {len(rows)} wrong.\n\n"
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / "reports.md").write_text(text + table(["half", "report", "tool", "outcome"], rows))


if __name__ == "__main__":
    main()
