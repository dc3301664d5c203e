"""How often does each loop pass go wrong on generated functions, and for which causes?

From the repository's root: python experiments/passes/campaign.py --seconds 3600
`--seconds` is the processor time of all calls together, so a larger one resumes the campaign.
"""

import argparse
import tomllib
from collections import Counter
from dataclasses import asdict
from functools import partial
from pathlib import Path
from random import Random

from reports import RESULTS, table
from rounds import Round, rounds

from polyloop.auditing.any_pass import is_mlir, pipeline_of
from polyloop.auditing.passes.judging import audited
from polyloop.auditing.passes.search import Cause, Search

LLVM = (
    "loop-interchange loop-unroll loop-rotate indvars unify-loop-exits "
    "loop-fusion loop-distribute loop-flatten loop-unroll-and-jam loop-vectorize"
)
MLIR = "affine-loop-tile{tile-size=2} affine-loop-fusion affine-loop-unroll-jam"
SUBJECTS = [*(f"opt-22 {own}" for own in LLVM.split()), *(f"mlir-opt-22 {o}" for o in MLIR.split())]
ISSUES = "https://github.com/llvm/llvm-project/issues"
OUTCOMES = ("proved", "tested", "unknown", "wrong")


def one_round(changed: int, sample: int, subject: str, seed: int) -> Round:
    """A search until so many are changed. Of those that agreed, a sample is judged in full."""
    opt, passes = subject.split()
    search = Search(pipeline_of(passes, opt, (), is_mlir(opt)), seed, 3600)
    [*_, hunt] = search.run(10 * changed, changed)
    judged, agreeing = Counter[str](), list(search.agreeing)
    chosen = Random(seed).sample(agreeing, min(sample, len(agreeing)))
    for pipeline in dict.fromkeys(pipeline for pipeline, _ in chosen):
        names, text = pipeline.generated([own for p, own in chosen if p == pipeline])
        path = Path("generated").with_suffix(pipeline.suffix)
        judged.update(one.outcome for one in audited(pipeline, path, text, {n: n for n in names}))
    return asdict(hunt) | {"judged": judged}


def faults(subject: str, done: list[Round], folder: Path) -> list[list[str]]:
    """Writes one test for each cause of any round."""
    name, causes, rows = subject.split()[1].partition("{")[0], list[Cause](), []
    known = tomllib.loads(Path(__file__).with_name("known.toml").read_text()).get(name, {})
    for fault in (fault for own in done for fault in own["findings"]):
        cause = Cause.of(fault["kind"], fault["culprit"], fault["note"], fault["needs"])
        if any(own.covers(cause) or cause.covers(own) for own in causes):
            continue
        causes.append(cause)
        what = "; ".join(fault["needs"]) if fault["kind"] == "wrong" else fault["note"]
        links = {number: f"{ISSUES}/{number}" for number in known.get(what, ())}
        absent = "no report found" if what in known else "not looked up"
        file = folder / f"{name}-{len(causes)}{fault['suffix']}"
        run, rest = fault["source"].split("\n", 1)
        comment, mark = run.split()[0], " and ".join(links.values()) or absent
        file.write_text(f"{run}\n{comment}\n{comment} Public report: {mark}\n{rest}")
        listed = ", ".join(f"[{number}]({link})" for number, link in links.items()) or absent
        reach, test = "no" if fault["flags"] else "yes", f"[{file.name}](faults/{file.name})"
        rows.append([test, fault["kind"], what or "nothing unusual", reach, listed])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=3600)
    parser.add_argument("--changed", type=int, default=400, help="functions in each round")
    parser.add_argument("--sample", type=int, default=12, help="of them, to judge in full")
    parser.add_argument("--out", type=Path, default=RESULTS)
    given = parser.parse_args()
    work = partial(one_round, given.changed, given.sample)
    done = rounds(given.out / "campaign.json", SUBJECTS, given.seconds, work)
    (folder := given.out / "faults").mkdir(exist_ok=True)
    counts, causes = [], []
    for subject in SUBJECTS:
        own, tests = done[subject], faults(subject, done[subject], folder)
        judged = sum((Counter(one["judged"]) for one in own), Counter[str]())
        sums = (sum(one[key] for one in own) for key in ("nests", "changed", "wrong", "crashes"))
        sample = judged.total(), *(judged[outcome] for outcome in OUTCOMES)
        counts.append([f"`{subject.split()[1]}`", *sums, len(tests), *sample])
        causes += tests
    seconds = sum(one["seconds"] for own in done.values() for one in own)
    heading = ["pass", "generated", "changed", "wrong", "crashes", "causes", "sample"]
    parts = [
        "# A campaign against LLVM 22 and MLIR 22\n",
        f"It took {seconds:.0f} s of processor time. Each changed function was run on a few\n"
        "inputs, and `wrong` counts those that differed. Of the rest, a `sample` was judged as a\n"
        "file would be.\n",
        table([*heading, *OUTCOMES[:3], "wrong after all"], counts),
        table(["test", "kind", "needs", "default flags", "public report"], causes),
    ]
    (given.out / "campaign.md").write_text("\n".join(parts))


if __name__ == "__main__":
    main()
