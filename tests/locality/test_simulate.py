import re
import shutil
import subprocess
from itertools import product

import pytest

from polyloop.locality.machine import Cache, Machine
from polyloop.measure.simulate import NotSimulated, simulate


def test_counts_equal_a_plain_lru_model(nest_of):
    """With one array, its base only renumbers the sets. 3 and 6 sets are no powers of two."""
    nest = nest_of("""void f(double A[40][41]) {
        for (int i = 39; i >= 0; i -= 2) for (int j = 0; j <= i; j++) A[j][i] = A[i][j / 2]; }""")
    shapes = {"L1": (3, 2), "L2": (6, 5)}
    held = {name: [[] for _ in range(sets)] for name, (sets, _) in shapes.items()}
    expected = dict.fromkeys(shapes, 0)
    for i, j in product(range(39, -1, -2), range(40)):
        for line in [(41 * i + j // 2) // 8, (41 * j + i) // 8] if j <= i else []:
            for name, (sets, ways) in shapes.items():
                old = held[name][line % sets]
                held[name][line % sets] = [line, *(x for x in old if x != line)][:ways]
                if line in old:
                    break
                expected[name] += 1
    machine = Machine(64, 32, tuple(Cache(n, 64 * s * w, w) for n, (s, w) in shapes.items()))
    found = simulate(nest._model, machine, {})
    assert (found.totals, found.accesses) == (expected, 2 * 420)


@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")
@pytest.mark.parametrize(("n", "loops"), [(128, "ijk"), (200, "ikj"), (150, "jki")])
def test_counts_agree_with_cachegrind(tmp_path, nest_of, machine, n, loops):
    source = f"""
        double C[{n}][{n}], A[{n}][{n}], B[{n}][{n}];
        __attribute__((noinline)) void kernel(void) {{
          {"".join(f"for (int {x} = 0; {x} < {n}; {x}++) " for x in loops)}
            C[i][j] += A[i][k] * B[k][j];
        }}
        int main(void) {{ kernel(); return 0; }}"""
    found = simulate(nest_of(source)._model, machine, {}).totals
    # Volatile keeps every access, and the alignment is that of the simulated arrays.
    kept = source.replace("double", "_Alignas(64) volatile double")
    (tmp_path / "run.c").write_text(kept)
    subprocess.run(["cc", "-O1", "run.c", "-o", "run"], cwd=tmp_path, check=True)
    options = [
        "--cache-sim=yes",
        "--D1=32768,8,64",
        "--LL=262144,8,64",
        "--cachegrind-out-file=out",
    ]
    command = ["valgrind", "--tool=cachegrind", *options, "./run"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    text = (tmp_path / "out").read_text()
    events = re.search(r"events: (.*)", text)[1].split()
    counts = dict(
        zip(events, map(int, re.search(r"fn=kernel\n\d+ (.*)", text)[1].split()), strict=True)
    )
    assert found["L1"] == pytest.approx(counts["D1mr"] + counts["D1mw"], rel=0.02)
    assert found["L2"] == pytest.approx(counts["DLmr"] + counts["DLmw"], rel=0.02)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("for (int i = 0; i < n; i++) a[b[i]] = 0;", "subscript of a that is not affine"),
        (
            "for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) a[j] += b[i];",
            "over the limit .* --size",
        ),
    ],
)
def test_a_trace_that_cannot_be_run_is_refused(nest_of, machine, body, message):
    nest = nest_of(f"void f(int n, int *a, int *b) {{ {body} }}")
    with pytest.raises(NotSimulated, match=message):
        simulate(nest._model, machine, {"n": 10**6})
