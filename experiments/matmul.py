"""The default pipeline on examples/matmul.c, against OpenBLAS and with two threads.

Needs OpenBLAS (Debian: libopenblas-dev), and clang-22 with its OpenMP library. Run from the
repository's root: python experiments/matmul.py > experiments/results/matmul.md
"""

import os
from dataclasses import replace

import polyloop
from polyloop.measure.outputs import difference, tolerance_for
from polyloop.measure.process import execute
from polyloop.measure.timing import TIMEOUT, bench

SIZE, ROUNDS = 2000, 5
BLAS = """#include <cblas.h>
void matmul(int n, double *C, double *A, double *B) {
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, A, n, B, n, 1, C, n);
}
"""


def main() -> None:
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "2"}
    program, sizes = polyloop.read("examples/matmul.c"), {"n": SIZE}
    blas = polyloop.read("blas.c", ["-lopenblas"], source=BLAS)
    serial, threaded = (program.optimize(sizes=sizes, parallel=p).program() for p in (False, True))
    with bench(serial._tree, "matmul", sizes, "gcc") as rig:
        built = {"OpenBLAS, one thread": rig.built(blas._tree)}
        for cc in ("gcc", "clang-22"):
            built[f"`opt`, {cc}"] = replace(rig, compiler=cc).built(serial._tree)
            built[f"`opt --parallel`, {cc}"] = replace(rig, compiler=cc).built(threaded._tree)
        first, *others = (execute(one, rig.folder / "input", TIMEOUT) for one in built.values())
        for run in others:
            if found := difference(rig.image, first, run, tolerance_for(rig.image)):
                raise SystemExit(f"the versions disagree: {found}")
        best = dict(zip(built, map(min, rig.race(list(built.values()), ROUNDS)), strict=True))
    print("| version | seconds | GFLOP/s | share of OpenBLAS |\n|---|---:|---:|---:|")
    for label, seconds in best.items():
        share = best["OpenBLAS, one thread"] / seconds
        print(f"| {label} | {seconds:.3f} | {2 * SIZE**3 / seconds / 1e9:.1f} | {share:.2f} |")


if __name__ == "__main__":
    main()
