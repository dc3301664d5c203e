"""Whatever goes wrong in printing, reading the output back notices, and it costs one nest."""

import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from snippets import nest_of

import polyloop
from polyloop.cli.main import cli
from polyloop.languages.c.check.file import read_back
from polyloop.languages.c.emit import names, splice, vectors
from polyloop.languages.c.emit.shield import NO_SHIELD
from polyloop.languages.c.read import pins
from polyloop.languages.c.read.declarations import Declarations
from polyloop.languages.c.read.expressions import ExpressionReader
from polyloop.languages.c.read.macros import Macros
from polyloop.languages.c.read.positions import Positions
from polyloop.languages.c.read.room import Rooms
from polyloop.languages.c.read.unit import Unit
from polyloop.languages.language import Misprinted
from polyloop.lift import find
from polyloop.rewriting import pipeline as rewriting
from polyloop.rewriting.location import lowered
from polyloop.tree.expr import Const
from polyloop.tree.kernel import Routine

FAULTS = Path(__file__).parents[2] / "faults"
SWAP, IN_VECTORS = "interchange(i,j)", "interchange(i,j),vectorize(j)"
LINES = splice._NestPrinter._lines


def by_name(reader, node, kind):
    return Const(node.evaluate(), kind, "".join(node.words).replace("sizeof", "sizeof "))


def without_vector_casts(*arguments):
    return [line.replace("(polyloop_f64)POLY", "POLY") for line in LINES(*arguments)]


def with_a_stray_macro(printer, *arguments):
    return ["#define A B"] * (printer._region.origin.line == 3) + LINES(printer, *arguments)


BY_NAME = [(ExpressionReader, "_size", by_name), (Positions, "_is_movable", lambda *_: True)]
IN_PLACE = [(Rooms, "_is_like_another", lambda *_: False)]
UNSHIELDED = [(splice, "shield_for", lambda *_: NO_SHIELD)]
PUT_BACK = {
    "constant-name-is-captured": ("interchange(j,k)", [(names, "spelt_words", lambda _: set()), (Unit, "lasting_names", frozenset()), *IN_PLACE]),
    "formula-name-is-captured": (SWAP, [(Macros, "is_plain", lambda *_, **__: False), (pins._Pinning, "_name", lambda *_: None)]),
    "keyword-is-a-macro": ("interchange(j,k),vectorize(j)", UNSHIELDED),
    "macro-runs-past-the-nest": (SWAP, [(Positions, "owns_text", lambda _, parent, at, nodes: nodes[at].kind == "FOR_STMT")]),
    "own-free-or-calloc": ("interchange(j,k),pack(B,j)", [(Unit, "has_heap", True)]),
    "sizeof-a-moved-array": (SWAP, BY_NAME),
    "unbuildable-choice-of-vectors": (IN_VECTORS, [(splice._NestPrinter, "_lines", without_vector_casts)]),
    "unbuildable-extent-is-undefined": (SWAP, [(Declarations, "_may_mean_another", lambda *_: False)]),
    "unbuildable-long-long-beside-a-vector": (IN_VECTORS, [(vectors, "_number", lambda expr: expr)]),
    "unbuildable-macro-expands-again": (SWAP, UNSHIELDED),
    "unbuildable-sizeof": (SWAP, BY_NAME),
}  # fmt: skip


@pytest.mark.parametrize("name", PUT_BACK)
def test_a_printing_fault_that_is_put_back_is_caught(name, monkeypatch, internal_errors):
    passes, patches = PUT_BACK[name]
    for patch in patches:
        monkeypatch.setattr(*patch)
    result = polyloop.read(FAULTS / f"{name}.c").optimize(passes, function="f")
    assert not result.changed
    assert result.nests[0].remarks[-1].name == "ReadBack"
    assert "internal error" not in str(internal_errors[-1])


RICH = """#include <math.h>
#include <string.h>
struct grid { int n; float *cells; };
enum { GAP = 2 };
unsigned char seen[64][64];
int f(int m, struct grid *g, double **rows, float *restrict x, short (*restrict s)[64], int last) {
  int i, j;
  double top = 0;
  for (i = 0; i < g->n; i++)
    for (j = GAP; j < m; j++) {
      g->cells[j * g->n + i] += x[i] > 1.1f ? 1 / x[i] : sqrtf(x[i]) - 0.25f;
      rows[j][i] = log(rows[j][i] - 3) * -x[i];
      if (i == 3 && j == 4) top = x[i];
    }
  for (i = 0; i < 63; i++) {
    if (i == last) return j;
    for (j = 0; j < m; j++) s[i][j] = (short)(s[i][j] * 3u + (seen[i][j] << 2));
  }
  for (i = 0; i < m; i++) x[i] = x[i] < 0 ? x[i] * 2 : 7;
  return i + top;
}
"""
MUTATIONS = {
    r" \+ ": " - ", r" - ": " + ", r" \* ": " / ", r" < ": " <= ", r" >= ": " > ", r" && ": " || ",
    r"\+\+": "--", r"\+=": "-=", r"\bi\b": "m", r"\bm\b": "last", r"\b[1-9]\d*(?![\w.])": "5000",
    r"\(short\)": "(char)", r"(?<=const )unsigned long": "unsigned", r"(?<=\d)f\b": "", r"_MIN": "_MAX",
    r"(?<=;)\n": " m++;\n", r"\bif \(": "if (!", r"return j": "break", r"(?=double \w+_copy =)": "const ",
}  # fmt: skip


def test_no_change_to_the_text_goes_unnoticed(internal_errors):
    """Pins, and the macros that polyloop defines, are not read back but tested by running them."""
    program = polyloop.read("rich.c", source=RICH)
    passes = "interchange(i@9,j@10),tile(j@10,i@9,8),unroll(j@17,2),vectorize(i@19)"
    nests = program.optimize(passes).nests
    blocks = {nest._source.region: lowered(nest._model) for nest in nests}
    source, pieces = splice.splice(program._tree, blocks)
    read_back(program._tree, source, pieces)
    assert sum(isinstance(piece.code, Routine) for piece in pieces) == 3
    unread = (
        r"(?m)^#(.*\\\n)*.*|POLYLOOP_(IS|TYPE|NUMBER)\(.*|__builtin_(offsetof|types).*|typedef.*"
    )
    tried = dict.fromkeys(MUTATIONS, 0)
    for pattern, new in MUTATIONS.items():
        found = []
        for at, piece in enumerate(pieces):
            text = piece.text.decode()
            skipped = {k for part in re.finditer(unread, text) for k in range(*part.span())}
            spans = (f.span() for f in re.finditer(pattern, text) if f.start() not in skipped)
            found += [(at, text, start, end) for start, end in spans]
        for at, text, start, end in found[:: len(found) // 5 + 1]:
            changed = list(pieces)
            changed[at] = pieces[at]._replace(text=(text[:start] + new + text[end:]).encode())
            mutant = source.replace(pieces[at].text, changed[at].text)
            with pytest.raises(Misprinted):
                read_back(program._tree, mutant, changed)
                print(text[max(start - 80, 0) : start], "[", new, "]", text[end : end + 80])
            tried[pattern] += 1
    assert all(tried.values()), tried
    assert sum(tried.values()) >= 60


TWO = """double A[600][600], B[600][600];
void f(void) {
  for (int i = 0; i < 600; i++) for (int j = 0; j < 600; j++) A[j][i] += 1;
  A[0][0] = 2;
  for (int i = 0; i < 600; i++) for (int j = 0; j < 600; j++) B[j][i] += 1;
}
"""


def spoilt(original, place):
    """As the function, but broken for the nest on line 3."""

    def call(*arguments):
        return {}["oops"] if place(*arguments).origin.line == 3 else original(*arguments)

    return call


BROKEN = {
    "modelling": (find, "lift", spoilt(find.lift, lambda region, *_: region)),
    "lowering": (rewriting, "carried_out", spoilt(rewriting.carried_out, lambda nest: nest.statements[0])),
    "printing": (splice._NestPrinter, "_lines", spoilt(LINES, lambda printer, *_: printer._region)),
    "a-stray-macro": (splice._NestPrinter, "_lines", with_a_stray_macro),
}  # fmt: skip


@pytest.mark.parametrize("stage", BROKEN)
def test_an_internal_error_costs_one_nest(stage, tmp_path, monkeypatch, internal_errors):
    monkeypatch.setattr(*BROKEN[stage])
    (path := tmp_path / "two.c").write_text(TWO)
    run = CliRunner().invoke(cli, ["opt", str(path), "--passes", "interchange"])
    assert run.exit_code == 0, run.output
    assert TWO[TWO.index("void f") : TWO.rindex("for (int i")] + "{ /* polyloop: b" in run.stdout
    assert re.search(
        r"two.c:3: .*left alone\n  .*(internal error \(KeyError|did not read back)", run.stderr
    )
    assert internal_errors


def test_a_choice_between_narrow_values_reads_back():
    body = """unsigned char i;
for (i = u; i-- > 0;) for (int j = 1; j <= K; j++) { if (n > 9) goto out; A[j][i] += 1; }
out: V[0] = i;"""
    nest = nest_of(body, "void f(int n, unsigned u)", "#define K 5\nint A[6][256], V[1];\n")
    unrolled = nest.unroll("j", 2)
    assert "i = (unsigned char)(" in unrolled.to_c() and unrolled.verify()
