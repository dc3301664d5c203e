"""Do real pipelines settle on generated functions when they are repeated?

From the repository's root: python experiments/passes/repeats.py
"""

import argparse
from pathlib import Path

from reports import RESULTS

from polyloop.auditing.any_pass import find_endless, pipeline_of
from polyloop.auditing.passes.repeating import repeated

TIDY = "instcombine<no-verify-fixpoint>,simplifycfg"
PIPELINES = {
    "loop-distribute,simplifycfg,loop-fusion,simplifycfg": ["-enable-loop-distribute"],
    f"function(loop-interchange,{TIDY})": [],
    f"function(loop-mssa(licm),loop(indvars,loop-interchange),gvn,{TIDY})": [],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nests", type=int, default=1200)
    parser.add_argument("--opt", default="opt-22")
    given = parser.parse_args()
    parts = [f"# Repeating pipelines of {given.opt}\n"]
    for passes, flags in PIPELINES.items():
        source = find_endless(passes, given.opt, flags, nests=given.nests)
        parts.append(f"## `{' '.join([passes, *flags])}`\n")
        if source:
            pipeline = pipeline_of(passes, given.opt, flags, False)
            [found] = repeated(
                pipeline, Path("f.ll"), pipeline.printed(source.encode()), {"f": "f"}
            )
            parts.append(f"Outcome: {found.account}.\n\n```llvm\n{source}```\n")
        else:
            parts.append(f"None of {given.nests} generated functions cycles or grows.\n")
    (RESULTS / "repeats.md").write_text("\n".join(parts))


if __name__ == "__main__":
    main()
