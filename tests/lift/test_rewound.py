"""Pointers that walk a window and are rewound, or step down a column."""

from llvm_ir.compiling import printed, to_ir
from running import output_of

import polyloop

SMOOTH = """#include <stdio.h>
__attribute__((noinline))
void f(int n, int pitch, int reach, const double *in, const double *taps, double *end) {
  double *out = end - n * pitch + 1;
  for (int x = 0; x < n; x++, out += pitch) {
    double sum = 0;
    for (int t = -reach; t <= reach; t++) sum += *in++ * taps[t + reach];
    in -= 2 * reach;
    *out = sum;
  }
}
double a[999], b[999], c[9] = {0.1, 0.7, 3, 0.3, 1.9};
int main(void) {
  __typeof__(f) *volatile call = f;
  for (int i = 0; i < 999; i++) a[i] = 1.0 / (i + 3);
  for (int n = 0; n < 140; n += 13)
    for (int pitch = -1; pitch < 4; pitch++)
      for (int reach = -1; reach < 3; reach++) {
        double hash = 0;
        call(n, pitch, reach, a + 9, c, (n % 2 ? b : a) + 500);
        for (int i = 0; i < 999; i++) hash += (a[i] + b[i]) * i;
        printf("%a\\n", hash);
      }
}"""


def test_the_window_is_guessed_to_be_narrow_and_the_loop_around_it_gains():
    result = polyloop.read("a.c", source=SMOOTH).optimize(function="f")
    [nest] = result.nests
    assert nest.changed and any("n=2000, reach=4" in r.message for r in nest.remarks)
    assert output_of(result.code) == output_of(SMOOTH)


def test_so_does_it_in_ir(tmp_path):
    ir = to_ir(SMOOTH, "front-end")
    result = polyloop.read("a.ll", source=ir).optimize(function="f")
    assert [nest.changed for nest in result.nests] == [True]
    assert printed(result.code.decode(), tmp_path) == printed(ir, tmp_path)
