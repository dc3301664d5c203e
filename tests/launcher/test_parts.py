"""The launcher's parts that run no compiler."""

import re
from pathlib import Path

import pytest
from running import output_of

import polyloop
from polyloop.languages.known import language_of
from polyloop.launcher import cache
from polyloop.launcher.command import parse
from polyloop.launcher.preprocessed import Preprocessed
from polyloop.launcher.screen import screened
from polyloop.launcher.screen_fortran import screened_fortran

NATURAL = Path(__file__).parents[2] / "experiments" / "natural" / "training"


@pytest.mark.parametrize(
    ("flags", "allowed"),
    [
        ("-O3", False),
        ("-Ofast", True),
        ("-Ofast -O2", False),
        ("-O2 -ffast-math", True),
        ("-O2 -fassociative-math", True),
        ("-ffast-math -fno-associative-math", False),
        ("-Ofast -fno-fast-math", False),
        ("-O2 -fno-math-errno -Xlinker -ffast-math", False),
    ],
)
def test_the_last_flag_says_whether_sums_may_be_reordered(flags, allowed):
    assert parse(["gcc", *flags.split()]).reassociates == allowed


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "-O0"),
        ("-O2 -Os", "-Os"),
        ("-O2 -fsanitize=address", "-fsanitize"),
        ("-O2 -fprofile-use", "-fprofile-use"),
        ("-O2 -gsplit-dwarf", "-gsplit-dwarf"),
        ("-O0 -O2 -g -flto -fPIC -Wp,-MD,a.d", None),
    ],
)
def test_some_builds_keep_the_source(flags, cause):
    obstacle = parse(["gcc", "-c", "a.c", *flags.split()]).obstacle
    assert cause in obstacle if cause else obstacle is None


def test_a_command_that_links_is_taken_apart(tmp_path):
    (file := tmp_path / "flags").write_text("""-DA="b c" '-DD=\\"e\\"' -I f\\ g""")
    command = parse(["ccache", "cc", f"@{file}", "-x", "c", "a.txt", "-xnone", "b.o", "-lm", "-op"])
    [source] = command.sources
    flags = ["-DA=b c", '-DD="e"', "-I", "f g"]
    step = command.step(source, "t.o")
    assert step.words == ["ccache", "cc", *flags, "-c", "-x", "c", "a.txt", "-o", "t.o"]
    assert command.linking(["t.o"]) == ["ccache", "cc", *flags, "t.o", "b.o", "-lm", "-o", "p"]


def test_the_cache_drops_what_was_used_longest_ago(tmp_path, monkeypatch):
    monkeypatch.setenv("POLYLOOP_CACHE", str(tmp_path))
    monkeypatch.setenv("POLYLOOP_CACHE_MB", "1")
    keys = [cache.digest(bytes([number])) for number in range(200)]
    for key in keys:
        cache.store("objects", key, [b"", key.encode() * 300])
    assert 300_000 < sum(file.stat().st_size for file in tmp_path.glob("*/*/*")) <= 1 << 20
    assert cache.load("objects", keys[-1]) == [b"", keys[-1].encode() * 300]
    assert not all(cache.load("objects", key) for key in keys[:20])


def promising(code, **more):
    return bool(screened(Preprocessed(f'# 1 "a.c"\n{code}'.encode()), True, **more).promising)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("for (i = 0; i < n; i++) y[i] = a * x[i];", False),
        ("for (i = 0; i < n; i++) y[i] = sqrt(x[i]);", True),
        ("for (i = 0; i < 9; i++) y[i] = sqrt(x[i]);", False),
        ("for (i = 0; i < n; i++) { s = s * a + sin(x[i]); y[i] = s; }", False),
        ("for (i = 0; i < n; i++) y[i] = x[(i + 1) % n];", True),
        ("for (i = 0; i < n; i++) for (j = 0; j < n; j++) A[i][j] = 0;", False),
        ("for (i = 0; i < n; i++) for (j = 0; j < n; j++) A[j][i] = 0;", True),
        ("while (i < n) { j = 0; do { *p++ += x[j]; } while (++j < n); i += 1; }", True),
        ('for (i = 0; i < n; i++) for (j = 0; j < n; j++) printf("{", A[j][i]);', False),
        ("for (p = list; p; p = p->next) for (q = p; q; q = q->next) q->x[0] = 1;", False),
        ("for (i = 0; i < n; i++) t[i] = x[i]; int c = 2; for (j = 0; j < n; j++) y[j] = t[j];", True),
        ("for (i = 0; i < n; i++) row(A + i);", True),
        ("for (i = 0; i < n; i++) other(A + i);", False),
        ("for (;;", False),
    ],
)  # fmt: skip
def test_the_screen(code, expected):
    row = "static void row(float *p) { for (int j = 0; j < m; j++) p[j] = 0; }"
    assert promising(f"{row}\nvoid f(void) {{ {code} }}") == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("y[i] += A[j * n + i];", True),
        ("B[i][j] = A[i][j - 1] + A[i][j] + A[i + 1][j];", True),
        ("for (k = 0; k < n; k++) C[i][k] += A[i][j] * B[j][k];", True),
        ("for (k = 0; k < (1 << 2); k++) C[i][j] += A[i][j] * w[k];", False),
        ("B[i][j] = A[i][j] * 2;", False),
    ],
)
def test_the_strict_screen(body, expected):
    code = f"for (i = 0; i < n; i++) for (j = 0; j < n; j++) {body}"
    assert promising(code) and promising(code, is_strict=True) == expected


def test_the_screen_lets_the_natural_functions_through():
    texts = [re.sub(r"(?s)/\*.*?\*/|//[^\n]*", "", f.read_text()) for f in NATURAL.glob("*.c")]
    missed = [text for text in texts if "#define" not in text and not promising(text)]
    assert len(texts) > 60 and not missed


@pytest.mark.parametrize(
    ("code", "lines"),
    [
        ("do i = 1, n\n y(i) = a * x(i)\nend do", set()),
        ("do i = 1, n\n y(i) = a * &\n ! a comment\n sqrt(x(i))\nend do", {1}),
        ("do i = 1, n; do j = 1, n; print *, a(i, j); end do; end do", set()),
        ("      DO 10 I=1,N\nC     DO NOT\n      DO 10 J=1,N\n   10 S=S+A(I,J)\n      DO 20 I=1,N\n   20 CONTINUE", {1, 3}),
        ("t(1:n) = x(1:n)\nrows: do i = 1, n\n y(i) = t(i)\nend do rows\ncall f\nz(:) = 0", {1, 2}),
        ("real :: a(0:n) = 0\ndone = 1\nb(1:n, 1:n) = a(0:n-1, :)", {3}),
    ],
)  # fmt: skip
def test_the_screen_of_fortran(code, lines):
    assert screened_fortran(code.encode()).promising == lines


def test_the_screen_lets_those_in_fortran_through():
    files = list(NATURAL.with_name("fortran").glob("*.f90"))
    assert files and all(screened_fortran(file.read_bytes()).promising for file in files)


LINES = """#include <stdio.h>\r
int A[9][9], B[9][9];\r
#line 100 "grammar.y"\r
int f(int n) { for (int j = 0; j < n; j++) /* a\r
  comment */ for (int i = 0; i < n; i++) A[i][j] = __LINE__; n -= __LINE__ - 101;\r
  if (n) for (int j = 0; j < n; j++) { for (int i = 0; i < n; i++) \\\r
    B[i][j] = __LINE__; }\r
  return __LINE__; }\r
int main(void) { int at = f(9); printf("%d %d %d %s:%d\\n", at, A[1][2], B[1][2], __FILE__, __LINE__); }
"""


def test_lines_keep_their_numbers_in_both_branches_of_the_guard():
    program = polyloop.read("a.c", source=LINES)
    result = program.optimize("interchange(j,i)")
    code = language_of(program._tree).with_source_lines(program._tree, result.code)
    assert code.count(b"\nPOLYLOOP_KERNEL") == 2
    assert output_of(code) == output_of(LINES) == "104 101 103 grammar.y:105\n"
    assert output_of(code, "-DA=C", "-DB=D") == "104 101 103 grammar.y:105\n"


def test_lines_whose_numbers_are_not_known_are_refused():
    source = LINES.replace('#line 100 "grammar.y"', "#ifdef X\n#line 100\n#endif")
    program = polyloop.read("a.c", source=source)
    with pytest.raises(polyloop.Unknown, match="depends on a macro or an #if"):
        language_of(program._tree).with_source_lines(
            program._tree, program.optimize("interchange(j,i)").code
        )
