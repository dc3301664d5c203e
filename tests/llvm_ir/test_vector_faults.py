"""Loops whose vectors would easily be wrong. No test asks more of the host than SSE2."""

import re
import subprocess

import pytest
from cfg.generated_graphs import run_tool
from llvm_ir.compiling import loop, to_ir

import polyloop

LOOPS = [
    "for (int j = 0; j < 50; j++) A[j] = B[K[j]];",
    "for (int j = 0; j < 50; j++) A[j] = B[j + K[j] - K[j + 1] + 20];",
    "for (signed char j = -100; j < 100; j++) A[j + 100] = j;",
    "for (unsigned char j = 0; j <= 254; j++) A[j] = B[j] + j;",
]
PARAMETERS = "float *restrict A, float *restrict B, int *restrict K"
KERNELS = "".join(f"void f{at}({PARAMETERS}) {{\n{body}\n}}\n" for at, body in enumerate(LOOPS))
MAIN = f"""#include <stdio.h>
float A[300], B[300];
int K[300];
void f0({PARAMETERS}), f1({PARAMETERS}), f2({PARAMETERS}), f3({PARAMETERS});
int main(void) {{
  void (*all[])({PARAMETERS}) = {{f0, f1, f2, f3}};
  for (int j = 0; j < 300; j++) B[j] = j, K[j] = j * j % 19;
  for (int at = 0; at < 4; at++) {{
    all[at](A, B, K);
    for (int j = 0; j < 300; j++) printf("%a\\n", A[j]);
  }}
}}"""


def output(code, name, folder):
    (folder / name).write_text(code)
    command = "clang-22", "-w", "-O1", folder / name, "-x", "c", "-", "-o", folder / "program"
    run_tool(*command, text=MAIN)
    return subprocess.run([folder / "program"], capture_output=True, check=True, timeout=20).stdout


def in_vectors(body, *flags, vectors=1):
    ir = to_ir(f"void f({PARAMETERS}) {{ {body} }}", "front-end", *flags)
    result = polyloop.read("a.ll", source=ir).optimize(f"vectorize(j,{vectors})")
    assert "vectorize" in result.recipe
    return result.code.decode()


@pytest.mark.parametrize("name", ["a.c", "a.ll"])
def test_loaded_subscripts_and_narrow_counters(name, tmp_path):
    source = to_ir(KERNELS, "front-end") if name == "a.ll" else KERNELS
    result = polyloop.read(name, source=source).optimize("vectorize(j,2)")
    assert all("Vectorized" in {remark.name for remark in nest.remarks} for nest in result.nests)
    assert output(result.code.decode(), name, tmp_path) == output(source, name, tmp_path)


def test_a_turn_may_take_more_iterations_than_the_counter_holds():
    code = in_vectors(LOOPS[2], "-march=skylake-avx512", vectors=8)
    assert "<16 x float>" in code
    assert not re.search(r"add nsw i8 \S+, (%|-128)", code)


def test_the_second_test_of_a_pair_cannot_poison_the_first():
    ir = loop("""
        %x = load double, ptr %at
        %known = fcmp oeq double %x, %x
        %one = fcmp nnan oeq double %x, 1.0
        %both = select i1 %known, i1 %one, i1 false
        %y = select i1 %both, double 3.0, double 2.0
        store double %y, ptr %at""")
    code = polyloop.read("a.ll", source=ir).optimize("vectorize(i)").code.decode()
    seconds = re.findall(r"and <2 x i1> \S+, ([^\s,]+)", code)
    assert seconds and all(f"{second} = freeze" in code for second in seconds)


@pytest.mark.parametrize(("target", "lanes"), [("armv7a-linux-gnueabihf", 1), ("arm64-linux", 4)])
def test_vectors_that_flush_tiny_numbers_to_zero_are_not_used(target, lanes):
    code = in_vectors("for (int j = 0; j < 50; j++) A[j] = B[j] * 3;", f"--target={target}")
    assert set(re.findall(r"<(\d+) x float>", code)) == {str(lanes)}
