"""The default pipeline on examples/matmul.c, against OpenBLAS and with two threads.

Needs OpenBLAS (Debian: libopenblas-dev), and clang-22 with its OpenMP library. Run from the
repository's root: python experiments/matmul.py > experiments/results/matmul.md
"""

import os
import subprocess
import tempfile
from pathlib import Path

import polyloop

SIZE, ROUNDS = 2000, 5
BLAS = """#include <cblas.h>
void matmul(int n, double *C, double *A, double *B) {
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, A, n, B, n, 1, C, n);
}
"""
DRIVER = """#include <stdio.h>
#include <stdlib.h>
#include <time.h>
void matmul(int n, double *C, double *A, double *B);
static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec + 1e-9 * t.tv_nsec;
}
int main(void) {
  double *m[3], sum = 0;
  for (int k = 0; k < 3; k++) {
    m[k] = aligned_alloc(64, sizeof(double) * ORDER * ORDER);
    for (long at = 0; at < ORDER * ORDER; at++) m[k][at] = (at * (k + 3)) % 11;
  }
  double start = now();
  matmul(ORDER, m[0], m[1], m[2]);
  double seconds = now() - start;
  for (long at = 0; at < ORDER * ORDER; at++) sum += m[0][at] * (at % 7);
  printf("%f %.0f\\n", seconds, sum);
}
"""


def build(folder: Path, name: str, code: bytes, compiler: str, *flags: str) -> Path:
    source, binary = folder / f"{name}.c", folder / name
    source.write_bytes(code)
    command = [compiler, "-O3", "-march=native", f"-DORDER={SIZE}L", source, folder / "driver.c"]
    subprocess.run([*command, "-o", binary, *flags], check=True)
    return binary


def main() -> None:
    program = polyloop.read("examples/matmul.c")
    serial, threaded = (program.optimize(sizes={"n": SIZE}, parallel=p).code for p in (False, True))
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "2"}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "driver.c").write_text(DRIVER)
        binaries = {
            "OpenBLAS, one thread": build(folder, "blas", BLAS.encode(), "gcc", "-lopenblas")
        }
        for cc in ("gcc", "clang-22"):
            binaries[f"`opt`, {cc}"] = build(folder, cc, serial, cc)
            binaries[f"`opt --parallel`, {cc}"] = build(folder, f"{cc}-2", threaded, cc, "-fopenmp")
        best, sums = dict.fromkeys(binaries, float("inf")), set()
        for _ in range(ROUNDS):
            for label, binary in binaries.items():
                seconds, checksum = subprocess.check_output([binary], env=environment).split()
                best[label] = min(best[label], float(seconds))
                sums.add(checksum)
    if len(sums) != 1:
        raise SystemExit("the versions disagree")
    print("| version | seconds | GFLOP/s | share of OpenBLAS |\n|---|---:|---:|---:|")
    for label, seconds in best.items():
        share = best["OpenBLAS, one thread"] / seconds
        print(f"| {label} | {seconds:.3f} | {2 * SIZE**3 / seconds / 1e9:.1f} | {share:.2f} |")


if __name__ == "__main__":
    main()
