"""Small nests, and a check of many forms of one in a single build."""

from running import output_of

SQUARE = "for (int i = 1; i < n; i++)\nfor (int j = 1; j < m; j++)\n"
NESTS = {
    "product": SQUARE + "for (int k = 0; k < n; k++)\nA[i][j] += B[k][i] * V[k];",
    "stencil": SQUARE + "A[i][j] = A[i - 1][j + 1] + A[i][j - 1];",
    "two loops": "for (int t = 0; t < m; t++) {\nfor (int i = 1; i < n; i++) V[i] = W[i - 1] + W[i + 1];\nfor (int i = 1; i < n; i++) W[i] = V[i] * 3;\n}",
    "two statements": SQUARE + "{ unsigned t = B[j][i]; A[i][j] = t * t; V[j] += t; }",
    "exit": SQUARE + "{ if (j > i) break; A[j][i] += V[j]; }",
}  # fmt: skip
MAIN = """
#include <stdio.h>
int main(void) {
  void (*const all[])(int, int) = {%s};
  for (unsigned at = 0; at < sizeof all / sizeof *all; at++) {
    unsigned sum = 0;
    for (int size = 0; size < 64; size++) {
      static const int sizes[] = {0, 1, 2, 5, 9, 17, 33, 38};
      for (int x = 0; x < 1600; x++) V[x %% 200] = A[x / 40][x %% 40] = x * x, W[x %% 200] = B[x %% 40][x / 40] = 7 * x;
      all[at](sizes[size / 8], sizes[size %% 8]);
      for (int x = 0; x < 1600; x++) sum = sum * 31 + A[x / 40][x %% 40] + V[x %% 200] + 3 * W[x %% 200];
    }
    printf("%%u\\n", sum);
  }
}"""


def all_compute_the_same(source, nests):
    head, _, _ = source.to_c().partition("void f(")
    texts = [n.to_c().removeprefix(head).replace("void f(", f"void f{at}(").replace("_kernel_f", f"_kernel_f{at}") for at, n in enumerate([source, *nests])]  # fmt: skip
    names = ", ".join(f"f{at}" for at in range(len(texts)))
    first, *others = output_of(head + "".join(texts) + MAIN % names, "-w").split()
    assert not [nest.recipe for nest, sum in zip(nests, others, strict=True) if sum != first]
