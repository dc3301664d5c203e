"""The worked example, with polyloop's own output."""

import polyloop
from paper.values import Values

EARLY_EXIT = """\
for (int i = 0; i < m; i++)
  for (int j = 0; j < n; j++) {
    if (j > 2 * i) break;
    A[j][i] = 1;
  }"""


def exits() -> Values:
    source = f"void f(int n, int m, int A[n][m]) {{\n{EARLY_EXIT}\n}}\n"
    nest = polyloop.read("exit.c", source=source).nest()
    return {"source": EARLY_EXIT, "swapped": nest.interchange("i", "j").outline()}
