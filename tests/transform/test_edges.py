"""Neighbours that are clamped or wrapped: their edges are split off, however they are spelt."""

import re

import pytest
from running import STRICT, output_of

import polyloop

HELPERS = """static inline int clamp(int v, int n) { if (v < 0) v = 0; if (v >= n) v = n - 1; return v; }
static inline int cell(int x, int y, int w, int h) { return clamp(y, h) * w + clamp(x, w); }
static inline int step(int at, int is_edge, int by) { if (is_edge) return at; return at + by; }
"""
BODIES = {
    "variables": "int l = x == 0 ? c : c - 1, r = x == w - 1 ? c : c + 1, u = y == 0 ? c : c - w; out[c] = in[l] + 3 * in[r] + 5 * in[u];",
    "branches": "int l = c, r = c, d = c; if (x > 0) l--; if (x < w - 1) r = c + 1; if (y + 1 < h) d += w; out[c] = in[l] + 3 * in[r] + 5 * in[d];",
    "clamping": "out[c] = in[cell(x - 2, y, w, h)] + 3 * in[cell(x + 1, y + 1, w, h)];",
    "stepping": "out[c] = in[step(c, x == 0, -1)] + 3 * in[step(c, y == h - 1, w)];",
    "periodic": "out[c] = in[x ? c - 1 : c + w - 1] + 3 * in[x == w - 1 ? c - (w - 1) : c + 1] + 5 * in[y ? c - w : c + (h - 1) * w] + 7 * in[y == h - 1 ? x : c + w];",
    "offsets": "out[c] = in[c - (x > 0)] + 3 * in[c + (y ? -w : 0)] + 5 * in[c + w * (y < h - 1)];",
    "unsigned_index": "size_t at = (size_t)y * w + x, l = x ? at - 1 : at, u = y ? at - w : at; out[c] = in[l] + 3 * in[u];",
}  # fmt: skip
MAIN = """int main(void) {
  void (*const all[])(int, int, unsigned *, const unsigned *) = {%s};
  for (unsigned f = 0; f < sizeof all / sizeof *all; f++)
    for (int h = 0; h < 4; h++) for (int w = -1; w < 45; w += w < 5 ? 1 : 13) for (int same = 0; same < 2; same++) {
      size_t n = w > 0 ? w * h : 0;
      unsigned *in = malloc(n * sizeof *in), *out = same ? in : malloc(n * sizeof *out), sum = 0;
      for (size_t at = 0; at < n; at++) in[at] = (unsigned)(at * at * 2654435761u);
      all[f](w, h, out, in);
      for (size_t at = 0; at < n; at++) sum = sum * 31 + out[at];
      printf("%%u\\n", sum);
      free(in), free(same ? NULL : out);
    }
}
"""


def function(name, body):
    return f"""void {name}(int w, int h, unsigned *out, const unsigned *in) {{
  for (int y = 0; y < h; y++) for (int x = 0; x < w; x++) {{ int c = y * w + x; {body} }}
}}
"""


def read(bodies):
    code = "".join(function(*pair) for pair in bodies.items())
    source = f"#include <stdio.h>\n#include <stdlib.h>\n{HELPERS}{code}"
    return polyloop.read("edges.c", source=source), source


def test_each_spelling_is_split_and_its_interior_has_no_test_on_the_counter():
    program, source = read(BODIES)
    code = program.optimize("split(x),widen").to_c()
    interiors = re.findall(r"for \(long x = [1-9]; x < w - \d|for \(long x = 1; x < w;", code)
    assert len(interiors) == len(BODIES)
    for body in re.findall(r"for \(long x = [1-9];.*\n(.*)", code):
        assert not re.search(r"\bx\b[^[\]()]*\?|cell\(|step\(", body)
    main = MAIN % ", ".join(BODIES)
    assert output_of(code + main, *STRICT) == output_of(source + main, *STRICT)


@pytest.mark.parametrize("left, directions", [("c", {"=<"}), ("c + w - 1", {"=<"}), ("c - (y > 0)", {"=<", "<>", "<="})])  # fmt: skip
def test_dependences_through_a_flat_choice_are_exact(left, directions):
    nest = read({"f": f"out[c] += out[x ? c - 1 : {left}] + in[c];"})[0].nest("f")
    found = nest.dependences()
    assert all(dependence.exact for dependence in found)
    assert {"".join(v) for d in found if d.kind == "flow" for v in d.directions} == directions


def test_plain_opt_splits_them():
    result = read({"f": BODIES["variables"]})[0].optimize(function="f")
    assert "split(x" in result.recipe
