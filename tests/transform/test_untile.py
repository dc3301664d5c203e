"""The plain nest is recovered from tiles in any spelling, and only where it computes the same."""

import pytest
from running import STRICT, output_of

import polyloop

HEAD = """#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define T 4
static int least(int a, int b) { return b < a ? b : a; }
static void piece(int n, int rows, int columns, const double *a, double *c) {
  for (int i = 0; i < rows; i++) for (int j = 0; j < columns; j++) c[i * n + j] += a[j * n + i];
}
int total;
"""
IK = "for (int i0 = 0; i0 < n; i0 += t) for (int k0 = 0; k0 < n; k0 += t)"
IJ = IK.replace("k0", "j0")
I, J, K = (f"for (int {v} = {v}0; {v} < MIN(n, {v}0 + t); {v}++)" for v in "ijk")  # noqa: E741
PRODUCT = "c[i * n + j] += a[i * n + k] * b[k * n + j];"
TURN = "c[i * n + j] += a[j * n + i];"
EVERY_J = "for (int j = 0; j < n; j++)"
COPY = f"{K} {EVERY_J} s[k - k0][j] = b[k * n + j];"

# Each has the loops that are left.
RECOVERED = {
    "macro": ("i k j", f"{IK} for (int j0 = 0; j0 < n; j0 += t) {I} {K} {J} {PRODUCT}"),
    "both_in_the_test": ("i j", f"{IJ} for (int i = i0; i < n && i < i0 + t; i++) for (int j = j0; j < j0 + t && j < n; j++) {TURN}"),
    "ends_in_variables": ("i j", f"{IJ} {{ int ie = least(n, i0 + t), je = j0 + t; if (je > n) je = n; for (int i = i0; i < ie; i++) for (int j = j0; j < je; j++) {TURN} }}"),
    "break_and_if": ("i j", f"{IJ} for (int i = i0; i < i0 + t; i++) {{ if (i >= n) break; for (int j = j0; j < j0 + t; j++) if (j < n) {TURN} }}"),
    "within_the_tile": ("x y", f"{IJ} for (int x = 0; x < MIN(t, n - i0); x++) for (int y = 0; y < t && j0 + y < n; y++) c[(i0 + x) * n + j0 + y] += a[j0 * n + y * n + x + i0];"),
    "numbered": ("i j", f"int tiles = (n + t - 1) / (t > 0 ? t : 1); for (int p = 0; p < tiles; p++) for (int q = 0; q < tiles; q++) for (int i = p * t; i < MIN(n, (p + 1) * t); i++) for (int j = t * q; j < MIN(n, q * t + t); j++) {TURN}"),
    "too_few_tiles": ("i j", f"for (int p = 0; p < 2; p++) for (int i = p * t; i < MIN(n, (p + 1) * t); i++) {EVERY_J} {TURN}"),
    "numbered_by_shifts": ("x j", f"for (int p = 0; p < (n + 3) / 4; p++) for (int x = 0; x < 4; x++) {{ int i = (p << 2) + x; if (i < n) {EVERY_J} {TURN} }}"),
    "never_cut_short": ("i j", "for (int i0 = 0; i0 < n; i0 += t) for (int i = i0; i < i0 + t; i++) for (int j = 0; j < 5; j++) c[i * 5 + j] += a[j * 40 + i];"),
    "only_full_tiles": ("i j", f"for (int i0 = 0; i0 + T <= n; i0 += T) for (int i = i0; i < i0 + T; i++) {EVERY_J} {TURN}"),
    "unsigned_sizes": ("i j", "size_t m = n < 0 ? 0 : n, u = t; for (size_t i0 = 0; i0 < m; i0 += u) for (size_t j0 = 0; j0 < m; j0 += u) for (size_t i = i0; i < MIN(m, i0 + u); i++) for (size_t j = j0; j < MIN(m, j0 + u); j++) c[i * m + j] += a[j * m + i];"),
    "downward": ("i j", f"for (int i0 = n; i0 > 1; i0 -= t) for (int i = i0 - 1; i >= i0 - t && i > 0; i--) {EVERY_J} c[i * n + j - n] += c[i * n + j];"),
    "triangle": ("i j", f"for (int i0 = 0; i0 < n; i0 += t) for (int j0 = 0; j0 <= i0; j0 += t) {I} for (int j = j0; j <= i && j < j0 + t; j++) {TURN}"),
    "two_levels": ("i j", f"for (int i1 = 0; i1 < n; i1 += 2 * T) for (int i0 = i1; i0 < MIN(n, i1 + 2 * T); i0 += T) for (int i = i0; i < MIN(n, i0 + T); i++) {EVERY_J} {TURN}"),
    "in_a_helper": ("i j", f"{IJ} piece(n, MIN(t, n - i0), MIN(t, n - j0), a + j0 * n + i0, &c[i0 * n + j0]);"),
    "wavefront": ("i j", f"for (int i0 = 1; i0 < n; i0 += t) for (int j0 = 1; j0 < n; j0 += t) {I} {J} c[i * n + j] += c[i * n + j - 1] * .5 - c[i * n - n + j];"),
    "factor_in_a_variable": ("i k j", f"double r; for (int j0 = 0; j0 < n; j0 += t) for (int i = 0; i < n; i++) for (int k = 0; k < n; k++) {{ r = a[i * n + k]; {J} c[i * n + j] += r * b[k * n + j]; }}"),
    "sum_in_a_variable": ("i j k", f"double s; {IK} {I} {EVERY_J} {{ s = c[i * n + j]; {K} s += a[i * n + k] * b[k * n + j]; c[i * n + j] = s; }}"),
    "copied_tile": ("i k j", f"double s[40][40]; for (int k0 = 0; k0 < n; k0 += t) {{ {COPY} for (int i = 0; i < n; i++) {K} {EVERY_J} c[i * n + j] += a[i * n + k] * s[k - k0][j]; }}"),
    "integer_sum": ("i j", f"{IJ} {I} {J} total += (int)a[j * n + i];"),
    "some_tiles_stay": ("k0 i j k", f"for (int i0 = 0; i0 < n; i0 += t) for (int k0 = 0; k0 < n; k0 += T) {I} {EVERY_J} {{ double s = 0; for (int k = k0; k < MIN(n, k0 + T); k++) s += a[i * n + k] * b[k * n + j]; c[i * n + j] += s; }}"),
    "in_a_time_loop": ("step i j", f"for (int step = 0; step < 2; step++) {{ {IJ} {I} {J} {TURN} c[0] += c[1]; }}"),
}  # fmt: skip
START = "depends on where the tiles start"
EACH = "runs once for each tile"
REFUSED = {
    "real_sum": ("dependence on c", f"{IJ} {I} {J} c[0] += a[j * n + i];"),
    "sweep_against_the_tiles": ("dependence on c", "for (int j0 = 0; j0 < n - 1; j0 += t) for (int i = 1; i < n; i++) for (int j = j0; j < MIN(n - 1, j0 + t); j++) c[i * n + j] += c[i * n - n + j + 1];"),
    "backward_in_the_tile": ("dependence on c", f"for (int i0 = 0; i0 < n; i0 += t) for (int i = MIN(n, i0 + t) - 1; i >= i0; i--) {EVERY_J} c[j] = c[j] * .5 + a[i];"),
    "two_sweeps_in_a_tile": ("dependence on c", f"for (int i0 = 0; i0 < n; i0 += t) {{ {I} c[i] = a[i]; {I} c[i + 100] = c[i + 1]; }}"),
    "partial_sums": (EACH, f"{IK} {I} {EVERY_J} {{ double s = 0; {K} s += a[i * n + k]; c[i * n + j] += s; }}"),
    "cleared_in_each_tile": (EACH, f"{IK} {I} {{ c[i] = 0; {K} c[i] += a[i * n + k]; }}"),
    "factor_that_changes": (EACH, f"{IJ} {I} {{ double r = c[i * n]; {J} c[i * n + j] += r; }}"),
    "sum_whose_cell_is_read": (EACH, f"{IK} {I} {{ double s = c[i]; {K} s += c[i] * a[k]; c[i] = s; }}"),
    "sum_whose_cell_is_shared": (EACH, f"{IK} {I} {{ double s = c[i / 2]; {K} s = s * .5 + a[k]; c[i / 2] = s; }}"),
    "tiles_are_counted": ("no loop runs over tiles", f"int q = 0; for (int i0 = 0; i0 < n; i0 += t) {{ {I} c[i - i0 + q] += a[i]; q++; }}"),
    "tiles_are_counted_twice": (EACH, f"int q = 0; for (int i0 = 0; i0 < n; i0 += t) {{ {I} c[i + q] += a[i]; q += 2; }}"),
    "tiles_are_counted_in_a_field": ("cannot untile", f"struct {{ int q; }} s; s.q = 0; for (int i0 = 0; i0 < n; i0 += t) {{ {I} c[i - i0 + s.q] += a[i]; s.q++; }}"),
    "start_is_used": (START, f"{IJ} {I} {J} c[i * n + j] += j0;"),
    "tiles_overlap": (START, f"for (int i0 = 0; i0 < n; i0 += t) for (int i = i0; i <= MIN(n, i0 + t); i++) {EVERY_J} {TURN}"),
    "gaps_between_tiles": (START, f"for (int i0 = 0; i0 < n; i0 += t) for (int i = i0 + 1; i < MIN(n, i0 + t); i++) {EVERY_J} {TURN}"),
    "strides_restart": (START, f"for (int i0 = 0; i0 < n; i0 += t) for (int i = i0; i < MIN(n, i0 + t); i += 2) {EVERY_J} {TURN}"),
    "exit_from_one_tile": (EACH, f"for (int j0 = 0; j0 < n; j0 += t) {J} {{ if (a[j] > 9) break; c[j] = 1; }}"),
    "copy_of_what_changes": ("copy of c", f"double s[40]; for (int k0 = 0; k0 < n; k0 += t) {{ {K} s[k - k0] = c[k]; {K} c[k + 1] = s[k - k0]; }}"),
    "copy_is_read_later": (START, f"double s[40][40] = {{{{0}}}}; for (int k0 = 0; k0 < n; k0 += t) {{ {COPY} {K} c[k] += s[k - k0][0]; }} c[0] = s[0][0];"),
    "copy_from_the_last_tile": (START, f"double s[40]; for (int k0 = 0; k0 < n; k0 += t) {{ {K} if (k < 3) s[k - k0] = b[k]; {K} c[k] += s[k - k0]; }}"),
    "two_errors": ("errno", f"{IJ} {I} {J} c[i * n + j] = log(a[j * n + i]);"),
    "start_is_used_afterwards": ("no loop runs over tiles", f"int i0; for (i0 = 0; i0 < n; i0 += t) {I} c[i] = 1; total = i0;"),
    "end_may_be_missed": ("no loop runs over tiles", f"for (int i0 = 0; i0 != n; i0 += t) {I} c[i] = 1;"),
}  # fmt: skip
MAIN = """
int main(void) {
  static double cells[3 * 2000];
  static const int sizes[] = {-1, 0, 1, 2, 5, 8, 12, 13}, tiles[] = {0, -2, 1, 2, 3, 4, 6, 30};
  void (*const all[])(int, int, const double *, const double *, double *) = {%s};
  for (size_t f = 0; f < sizeof all / sizeof *all; f++)
    for (int x = 0; x < 128; x++) {
      int n = sizes[x %% 8], t = tiles[x / 8 %% 8];
      unsigned long sum = 0, bits;
      if (t <= 0 && n > 0) continue;
      for (int at = 0; at < 6000; at++) cells[at] = at * 37 %% 101 / 7.0;
      all[f](n, t, cells + 2000, cells + 4000, x < 64 ? cells : cells + (n %% 2 ? 2001 : 3999));
      for (int at = 0; at < 6000; at++) memcpy(&bits, cells + at, 8), sum = sum * 31 + bits;
      printf("%%zu %%d %%d %%lx %%d\\n", f, n, t, sum, total);
    }
}
"""


def source_of(cases):
    signature = "(int n, int t, const double *a, const double *b, double *c)"
    start = "(void)t, (void)a, (void)b, (void)c, (void)least, (void)piece;"
    return HEAD + "".join(
        f"void {name}{signature} {{\n{start}\n{body}\n}}\n" for name, (_, body) in cases.items()
    )


@pytest.fixture(scope="module")
def untiled():
    source = source_of(RECOVERED) + MAIN % ", ".join(RECOVERED)
    return source, polyloop.read("tiled.c", source=source).optimize("untile")


@pytest.mark.parametrize("name", RECOVERED)
def test_the_plain_nest_is_recovered(untiled, name):
    [nest] = (nest for nest in untiled[1].nests if nest.function == name)
    assert nest.changed and " ".join(nest.order) == RECOVERED[name][0], nest.remarks


def test_it_computes_the_same_for_all_tiles_and_overlaps(untiled):
    source, result = untiled
    assert output_of(result.code, *STRICT) == output_of(source, *STRICT)


@pytest.fixture(scope="module")
def refused():
    return polyloop.read("tiled.c", source=source_of(REFUSED))


@pytest.mark.parametrize("name", REFUSED)
def test_tiles_that_bear_on_the_results_stay(refused, name):
    with pytest.raises(polyloop.Unknown, match=REFUSED[name][0]):
        refused.nests(name)[0].apply("untile")


def test_plain_opt_schedules_the_plain_nest_and_its_recipe_replays():
    ends = "int ie = MIN(n, i0 + t), ke = MIN(n, k0 + t);"
    body = f"{IK} {{ {ends} for (int i = i0; i < ie; i++) for (int k = k0; k < ke; k++) {EVERY_J} {PRODUCT} }}"
    program = polyloop.read("tiled.c", source=source_of({"product": ("", body)}))
    [nest] = program.optimize(function="product").nests
    assert nest.recipe.startswith("untile") and "vectorize" in nest.recipe
    assert "t=" not in nest.remarks[-1].message
    assert program.nest("product").apply(nest.recipe).to_c() == nest.to_c()


def test_plain_opt_keeps_tiles_that_it_cannot_beat_or_take_out_and_says_why(refused):
    program = polyloop.read("tiled.c", source=source_of({"turn": ("", f"{IJ} {I} {J} {TURN}")}))
    [nest] = program.optimize(function="turn").nests
    assert not nest.changed and "no schedule that was tried saves 30%" in nest.remarks[-1].message
    [nest] = refused.optimize(function="cleared_in_each_tile").nests
    assert not nest.changed and EACH in nest.remarks[-1].message
