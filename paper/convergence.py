"""Whether repeated interchange settles, and how well the LLVM models follow the real passes."""

import textwrap

from paper.results import Results, named
from paper.values import Values, share, span

VERSIONS = (15, 16, 22)
LINE_SIZES = (0, 64)


def agreement(results: Results) -> Values:
    plain, varied = (results.convergence(f"agreement-{family}") for family in ("plain", "varied"))
    cases = {f"llvm-{v}, line size {size}": (v, size) for v in VERSIONS for size in LINE_SIZES}
    return {
        "table": [
            [
                f"LLVM {version}",
                str(size),
                *(share(f[case]["agree"], f[case]["compared"]) for f in (plain, varied)),
                str(plain[case]["opt moves"]),
                str(plain[case]["opt is endless"]),
            ]
            for case, (version, size) in cases.items()
        ],
        "plain": span((plain[c]["agree"] / plain[c]["compared"] for c in cases), ".1%"),
        "varied": span((varied[c]["agree"] / varied[c]["compared"] for c in cases), ".1%"),
        "nests": f"{plain['nests']:,}",
        "endless": {str(v): plain[f"llvm-{v}, line size 0"]["opt is endless"] for v in VERSIONS},
    }


def settling(results: Results) -> Values:
    found, frame = results.convergence("settling"), results.study("convergence")

    def endless(name: str) -> int:
        return int(named(frame, name)["converges"].eq(False).sum())

    return {
        "nests": f"{found['nests']:,}",
        "starts": f"{found['starts']:,}",
        "moving": f"{found['starts that move']:,}",
        "unsettled": len(found["unsettled"]),
        "read-back": found["starts read back"],
        "moved-again": len(found["moved after reading back"]),
        "studied": frame["kernel"].nunique(),
        "locality": endless("locality"),
        "own": [endless(f"llvm-{version}") for version in VERSIONS],
        "exact": [endless(f"llvm-{version} dependences=exact") for version in VERSIONS],
    }


def cycles(results: Results) -> Values:
    searches = results.convergence("search")["searches"]
    found = [search for search in searches if search["source"]]
    confirmed = [search for search in found if search["confirmed"]]
    sources = {
        str(version): [
            s["source"] for s in confirmed if (s["llvm"], s["line size"]) == (version, 0)
        ]
        for version in VERSIONS
    }
    return {
        "found": share(len(found), len(searches)),
        "confirmed": share(len(confirmed), len(found)),
        "seconds": span((search["cpu seconds"] for search in searches), ".1f"),
        "nests": {version: _loops(first) for version, (first, *_) in sources.items()},
    }


def _loops(source: str) -> str:
    """The body of a generated file's one function."""
    return textwrap.dedent(source[source.index("{\n") + 2 : source.rindex("\n}")])


def repairs(results: Results) -> Values:
    found = results.convergence("repairs")
    by_size = [found[f"line size {size}"] for size in LINE_SIZES]
    columns = ("endless", "decisions altered", "orders altered")
    stable = [changes["llvm-22-stable"] for changes in by_size]
    return {
        "table": [
            [change, *(str(changes[change][column]) for changes in by_size for column in columns)]
            for change in by_size[0]
        ],
        "line-sizes": LINE_SIZES,
        "nests": f"{found['nests']:,}",
        "endless": sum(counts["endless"] for counts in stable),
        "altered": share(stable[0]["decisions altered"], stable[0]["decisions"]),
    }
