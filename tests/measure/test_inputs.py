"""Rewrites that are wrong only on a rare input, and right ones that look much like them."""

import pytest

import polyloop

EACH = "for (int i = 0; i < n; i++)"
GRID = f"{EACH} for (int j = 0; j < m; j++)"
PRODUCT = f"void f(int n, int m, int p, double *A, double *B, double *C) {{ {GRID} for (int k = 0; k < p; k++) @ C[i * m + j] += A[i * p + k] * B[k * m + j]; }}"
SCALE = f"void f(int n, int m, double A[n][m]) {{ {GRID} @ A[i][j] *= 3; }}"
INTEGERS = f"void f(int n, int *A, int *C) {{ {EACH} C[i] = @; }}"
LONGS = INTEGERS.replace("int *", "long *")
REALS = f"void f(int n, double x, double *restrict A, double *restrict C) {{ {EACH} C[i] = @; }}"
MODE = f"enum {{ ODD = 3 * 1237 }}; void f(int n, int mode, double *C) {{ {EACH} @ C[i] *= 2; }}"
SHIFT = "void f(int n, %s *A, double *C) { @ }"
ADD = f"{EACH} C[i] = A[i] + 1;"
BACKWARD = "for (long i = n - 1L; i >= 0; i--) C[i] = A[i] + 1;"
IVDEP = '_Pragma("GCC ivdep") _Pragma("clang loop vectorize(assume_safety)")'
PLANES = "void f(int p, int n, int m, int D[p][n][m], int C[p][n][m]) { int step = @; for (int t = 0; t < n; t += step) for (int k = 0; k < p; k++) for (int i = t; i < n && i < t + step; i++) for (int j = 0; j < m; j++) if (C >= D) D[k][i][j] = C[k][i][j] + 1; }"
COPY = f"{{ /* polyloop: begin */ double *t = __builtin_calloc(n > 0 ? n : 1, 8); if (%s) {{ {EACH} t[i] = A[i]; {EACH} C[i] = t[n - 1 - i]; }} else {EACH} C[i] = A[n - 1 - i]; __builtin_free(t); /* polyloop: end */ }}"
MIRROR = (
    "void f(int n, double *restrict A, double *restrict C) { @ }",
    f"{EACH} C[i] = A[n - 1 - i];",
)

# A function, what stands for @ in each version, and a part of the message.
WRONG = {
    "edge of a wide tile": (PRODUCT, "", "if (!(j == 511 && (i & 7) == 7))", "C["),
    "corner of two tiles": (SCALE, "", "if (i != 96 || j != 200)", "A[96][200]"),
    "sum of sizes": (SCALE, "", "if (n + 3 * m != 1777)", "A[0][0]"),
    "product of sizes": (SCALE, "", "if (n * m < 40000)", "A[0][0]"),
    "remainder": (SCALE, "", "if (m % 37 != 29 || n < 12)", "A[0][0]"),
    "short counter": ("void f(int n, int *A) { for (@ i = 0; i < n; i++) A[i] = 1; }", "int", "short", "n=32"),
    "short counter in one copy": ("void f(int n, int m, int p, char A[p][m][n]) { for (int k = 0; k < p; k++) for (int j = 0; j < m; j++) if (j < 16) for (int i = 0; i < n; i++) A[k][j][i] = 1; else for (@ i = 0; i < n; i++) A[k][j][i] = 2; }", "int", "short", "n=32"),
    "long loop around an empty one": (f"int A[9][9]; void f(int n, int m) {{ {EACH} for (int j = @; j < m; j++) A[j][i] = 1; }}", "0", "-(i > 9)", "m=0"),
    "bound that overflows": ("void f(int lo, int hi, int *s) { if (lo < hi) *s = @; }", "((long)lo + hi) / 2", "(lo + hi) / 2", "undefined"),
    "value of a flag": (MODE, "if (mode == 4) C[i] += 1; else", "if (mode == 4) C[i] += 2; else", "mode=4"),
    "enumerator": (MODE, "", "if (mode != ODD)", "mode=3711"),
    "case": (MODE, "", "switch (mode) case ODD + 2: if (0) default:", "mode=3713"),
    "test that only the first has": (MODE, "if (mode != -ODD)", "", "mode=-3711"),
    "value of a cell": (INTEGERS, "A[i]", "A[i] == 7 * 1001 ? 0 : A[i]", "7007"),
    "value of a real": (REALS, "A[i] * x", "x == 2.75 ? 0 : A[i] * x", "2.75"),
    "threshold": (REALS, "A[i] > 1e9 ? 0 : A[i]", "A[i] >= 1e9 ? 0 : A[i]", "1000000000"),
    "through short": (INTEGERS, "A[i]", "(short)A[i]", "C["),
    "through float": (INTEGERS, "A[i]", "(long)(float)A[i]", "C["),
    "through int": (LONGS, "A[i]", "(int)A[i]", "C["),
    "through double": (LONGS, "A[i] / 2", "(double)(A[i] / 2)", "C["),
    "least integer": (INTEGERS, "A[i]", "A[i] < 0 ? 0u - -A[i] / 2 * 2 + A[i] % 2 : A[i]", "-2147483648"),
    "NaN": (REALS, "A[i] < C[i] ? A[i] : C[i]", "A[i] >= C[i] ? C[i] : A[i]", "nan"),
    "infinity": (REALS, "A[i] != A[i] ? A[i] : __builtin_fabs(A[i] * 0)", "A[i] != A[i] ? A[i] : 0", "inf"),
    "negative zero": (REALS, "A[i] + 0.0", "A[i]", "-0.0"),
    "largest real": (REALS, "A[i]", "A[i] * 2 / 2", "e+308"),
    "overlap by two": (SHIFT % "double", ADD, f"if (C == A + 2) {BACKWARD} else {ADD}", "16 bytes into A"),
    "overlap by many": (SHIFT % "double", ADD, f"if (C - A == 3 * 4 + 1) {BACKWARD} else {ADD}", "104 bytes into A"),
    "overlap in the last cell": (SHIFT % "double", ADD, f"if (n > 9 && (C >= A + n - 1 || A >= C + n)) {BACKWARD} else {ADD}", "into A"),
    "overlap by a row less two": ("void f(int (*A)[80], int (*C)[80]) { int step = @; for (int s = 0; s < 79; s += 64) for (int t = 0; t < 8; t += step) for (int j = s; j < 79 && j < s + 64; j++) for (int i = t; i < t + step; i++) C[i][j + 1] = A[i][j] + 1; }", "8", "C > A ? 4 : 8", "bytes into A"),
    "overlap of characters": (SHIFT % "unsigned char", ADD, BACKWARD, "pointing"),
    "overlap by a plane less a row": (PLANES, "n", "16", "into D"),
    "false promise of independence": (SHIFT.replace("double", "float") % "float", ADD, f"{IVDEP} {ADD}", "built with -O3"),
    "false restrict": (f"static void g(int n, float *A, float *@ C) {{ {ADD} }} void f(int n, float *A, float *C) {{ g(n, A, C); }}", "", "restrict", "built with -O3"),
    "failed allocation": (*MIRROR, COPY % "1", "no memory"),
    "misalignment": (REALS, "A[i]", "A[i] + (unsigned long)A % 32", "inside a cache line"),
}  # fmt: skip

RIGHT = {
    "reversal under a guard": (SHIFT % "double", ADD, f"if (C >= A + n || A >= C + n) {BACKWARD} else {ADD}"),
    "promise under a guard": (SHIFT % "double", ADD, f"if (C >= A + n || A >= C + n) {{ {IVDEP} {ADD} }} else {ADD}"),
    "checked allocation": (*MIRROR, COPY % "t"),
    "operands exchanged": (REALS, "A[i] * x + C[i]", "C[i] + x * A[i]"),
    "either zero": (REALS, "__builtin_fmax(A[i], C[i])", "__builtin_fmax(C[i], A[i])"),
    "overflow of the first": (INTEGERS, "A[i] + 1 > A[i]", "1"),
    "a huge range of empty loops": ("void f(int n, int m, int *restrict p) { @ p[i * m + j] = 1; }", GRID, "for (int j = 0; j < m; j++) for (int i = 0; i < n; i++)"),
}  # fmt: skip


def verdict_on(template, first, second):
    versions = (polyloop.read("k.c", source=template.replace("@", v)) for v in (first, second))
    return next(versions).verify(next(versions))


@pytest.mark.parametrize(("template", "first", "second", "said"), WRONG.values(), ids=WRONG)
def test_a_rare_fault_is_found(template, first, second, said):
    verdict = verdict_on(template, first, second)
    assert verdict.outcome == "different", verdict
    assert said in verdict.message


@pytest.mark.parametrize(("template", "first", "second"), RIGHT.values(), ids=RIGHT)
def test_a_right_rewrite_is_not_accused(template, first, second):
    verdict = verdict_on(template, first, second)
    assert verdict, verdict
    assert verdict.compared > 30
