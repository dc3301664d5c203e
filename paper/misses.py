"""Predicted against simulated cache misses."""

from paper import figures
from paper.results import Results, named, under
from paper.values import Values, mean
from polyloop.study.frames import groups, miss_errors

BOUNDS = (0.05, 0.25)


def accuracy(results: Results) -> Values:
    frame = results.study("misses")
    errors = miss_errors(frame)
    levels = {
        truth.split()[0]: [
            f"{rows['error'].median():.1%}",
            *(f"{(rows['error'] <= bound).mean():.0%}" for bound in BOUNDS),
            f"{rows['error'].max():.0%}",
        ]
        for truth, rows in groups(errors, "truth")
    }
    nearest, chosen = under(errors, "L1 misses"), under(named(frame, "locality"), "L1 misses")
    last = under(errors, errors["truth"].iloc[-1]).groupby(["kernel", "size"])["misses"]
    return {
        "header": ["Level", "Median", *(f"Within {bound:.0%}" for bound in BOUNDS), "Worst"],
        "table": [[level, *cells] for level, cells in levels.items()],
        "figure": figures.predicted_misses(errors),
        "cases": len(nearest),
        "median": levels["L1"][0],
        "worst": f"{errors['error'].max():.0%}",
        "worst-kernel": errors.nlargest(1, "error")["kernel"].item(),
        "last-level-is-flat": bool((last.max() <= last.min() * (1 + BOUNDS[0])).all()),
        "regret": mean(chosen, "regret"),
        "worst-regret": f"{chosen['regret'].max():.0f}",
    }
