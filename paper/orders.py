"""How good the models' loop orders are: regret, the worth of exact dependences, ablations."""

import re

import pandas as pd

from paper import figures
from paper.results import Results, held_out, named, under
from paper.values import Values, marked, mean, paired, share
from polyloop.study.frames import CASE, ratios_between

COMPILERS = ("gcc", "clang")
EXACT = "llvm-22 exact 64"
CHOOSERS = {
    "locality": "locality",
    "llvm-15": "LLVM 15",
    "llvm-16": "LLVM 16",
    "llvm-22": "LLVM 22",
    "llvm-15 exact 64": "LLVM 15, exact",
    "llvm-16 exact 64": "LLVM 16, exact",
    EXACT: "LLVM 22, exact",
    "smallest-stride": "smallest stride",
    "source": "source order",
}
PLOTTED = ("locality", EXACT, "smallest-stride", "llvm-16", "llvm-22")
LISTED_LOSSES = 5


def setup(results: Results) -> Values:
    frame, conditions = results.study("models"), results.conditions("models")
    kernels = frame.drop_duplicates("kernel")
    orders = frame[frame["kind"] == "order"].drop_duplicates(["kernel", "name"])
    noise = frame.drop_duplicates(CASE)["noise"] - 1
    return {
        "kernels": len(kernels),
        "test": len(held_out(kernels)),
        "train": len(kernels) - len(held_out(kernels)),
        "sorts": kernels["sort"].value_counts().to_dict(),
        "orders": len(orders),
        "cpu": conditions["CPU"],
        "machine": conditions["machine"],
        "samples": conditions["samples"],
        "commands": results.spec("models")["compilers"],
        "versions": {c: re.findall(r"\d+\.\d+\.\d+", conditions[c])[-1] for c in COMPILERS},
        "noise": f"{noise.median():.0%}",
        "high-noise": f"{noise.quantile(0.9):.0%}",
    }


def regret(results: Results) -> Values:
    frame = results.study("models")
    test = held_out(frame)
    own, builtin = named(test, "locality"), test[test["kind"] == "baseline"]
    choosers = {label: named(frame, name) for name, label in CHOOSERS.items()}
    choosers["compiler's own interchange"] = frame[frame["kind"] == "baseline"]
    return {
        "table": [[label, *_regret_cells(rows)] for label, rows in choosers.items()],
        "figure": figures.regret_profiles(test, {name: CHOOSERS[name] for name in PLOTTED}),
        "locality": mean(own, "regret"),
        "locality-train": mean(named(frame[frame["split"] == "train"], "locality"), "regret"),
        "llvm": mean(named(test, "llvm-22"), "regret"),
        "exact": mean(named(test, EXACT), "regret"),
        "source": mean(named(test, "source"), "regret"),
        "builtin": mean(builtin, "regret"),
        "over-llvm": paired(test, named(test, "llvm-22"), own),
        "over-exact": paired(test, named(test, EXACT), own),
        "over-exact-all": paired(frame, named(frame, EXACT), named(frame, "locality")),
        "over-stride": paired(test, named(test, "smallest-stride"), own),
        **_losses(frame),
    }


def _regret_cells(rows: pd.DataFrame) -> list[str]:
    test = held_out(rows)
    return [
        *(mean(under(test, compiler), "regret")["full"] for compiler in COMPILERS),
        f"{test['regret'].max():.2f}",
        mean(rows, "regret")["full"],
        f"{rows['regret'].max():.2f}",
    ]


def _losses(frame: pd.DataFrame) -> Values:
    """Where the locality model's choice is slowest, with one case for each kernel."""
    own = named(frame, "locality")
    best = frame[(frame["kind"] == "order") & (frame["regret"] == 1)].drop_duplicates(CASE)
    worst = own.sort_values("regret", ascending=False).drop_duplicates("kernel")
    listed = worst.head(LISTED_LOSSES).merge(
        best[[*CASE, "order"]], on=CASE, suffixes=("", "_best")
    )
    columns = ["kernel", "split", "size", "truth", "order", "order_best"]
    against_source = ratios_between(own, named(frame, "source"), "seconds")
    slower = against_source["ratio"] > against_source["noise_x"]
    return {
        "losses": [[*row[columns], f"{row['regret']:.2f}"] for _, row in listed.iterrows()],
        "losses-held-out": share(len(held_out(listed)), len(listed)),
        "slower-than-source": share(slower.sum(), len(own)),
        "most-slowed": f"{against_source['ratio'].max():.2f}",
    }


def exact_dependences(results: Results) -> Values:
    """LLVM 22's rules with each kind of dependences, at the same line size."""
    frame, models = results.study("ablations"), results.study("models")
    exact, own = named(frame, EXACT), named(frame, f"{EXACT} dependences=llvm")
    lineless = named(frame, f"{EXACT} line-size=0")
    shipped = ratios_between(named(models, "llvm-22"), named(models, "source"), "seconds")
    improved = shipped[shipped["ratio"] * shipped["noise_x"] < 1]
    return {
        "own": mean(own, "regret"),
        "exact": mean(exact, "regret"),
        "unchecked": mean(named(frame, "llvm-22 64 unchecked"), "regret"),
        "gain": paired(frame, own, exact),
        "line-gain": paired(frame, lineless, exact),
        "changed": _changed(own, exact),
        "improved": share(improved["kernel"].nunique(), models["kernel"].nunique()),
    }


def ablations(results: Results) -> Values:
    frame = results.study("ablations")
    return {
        "locality": _ablated(frame, "locality"),
        "llvm": _ablated(frame, EXACT),
        "shapes": _on_awkward_shapes(results.study("shapes")),
    }


def _on_awkward_shapes(frame: pd.DataFrame) -> Values:
    whole = named(frame, "locality")
    variants = frame[frame["base"] == "locality"].groupby("name", sort=False)
    return {
        "kernels": frame["kernel"].nunique(),
        "regret": mean(whole, "regret"),
        "worst": f"{whole['regret'].max():.2f}",
        "changes": [
            [str(name).removeprefix("locality "), marked(paired(frame, rows, whole))]
            for name, rows in variants
        ],
    }


def _ablated(frame: pd.DataFrame, base: str) -> Values:
    whole, test = named(frame, base), held_out(frame)
    overall, unseen = (mean(rows, "regret")["mean"] for rows in (whole, held_out(whole)))
    table = [["whole", "", overall, "", unseen, ""]]
    signs = {}
    for name, rows in frame[frame["base"] == base].groupby("name", sort=False):
        change = str(name).removeprefix(f"{base} ")
        ratio, test_ratio = paired(frame, rows, whole), paired(test, held_out(rows), whole)
        signs[change] = (ratio["sign"], test_ratio["sign"])
        table.append([
            change,
            _changed(rows, whole),
            mean(rows, "regret")["mean"],
            marked(ratio),
            mean(held_out(rows), "regret")["mean"],
            marked(test_ratio),
        ])  # fmt: skip
    return {
        "table": table,
        "worse": [change for change, (sign, _) in signs.items() if sign > 0],
        "worse-held-out": [change for change, (_, sign) in signs.items() if sign > 0],
        "better": [change for change, both in signs.items() if min(both) < 0],
    }


def _changed(rows: pd.DataFrame, others: pd.DataFrame) -> str:
    """Of the kernels at each size, how many get another order."""
    both = rows.merge(others, on=CASE).drop_duplicates(["kernel", "size"])
    return share((both["order_x"] != both["order_y"]).sum(), len(both))
