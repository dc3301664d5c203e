import pytest

from polyloop.locality.sizes import describe, resolve

LOOPS = "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) A[i][j] = 0;"


@pytest.mark.parametrize(
    ("source", "given", "expected"),
    [
        (
            f"void f(int n, int m, double A[n][m]) {{ {LOOPS} }}",
            {"n": 7},
            {"n=7 (--size)", "m=1000 (default)"},
        ),
        (
            f"double A[96][80]; void f(int n, int m) {{ {LOOPS} }}",
            {},
            {"n=96 (declared extents)", "m=80 (declared extents)"},
        ),
        (
            f"double A[96][80]; void f(int n, int m) {{ {LOOPS} }} void g(int m) {{ f(30, m); }}",
            {},
            {"n=30 (constant call arguments)", "m=80 (declared extents)"},
        ),
        (
            "void f(int lo, int hi, double *a) { for (int i = lo; i < hi; i++) a[i] = 0; }",
            {},
            {"lo=0 (default)", "hi=1000 (default)"},
        ),
        (
            "void f(unsigned char n, double *a) { for (int i = 0; i < n; i++) a[i] = 0; }",
            {},
            {"n=255 (default)"},
        ),
        (
            """void f(unsigned long n, unsigned long m, float *B) {
                 for (unsigned long i = 0; i < n; i++)
                   for (unsigned long j = 0; j < m; j++) B[j * n + i] = 0; }""",
            {},
            {"n=1000 (default)", "m=1000 (default)"},
        ),
    ],
)
def test_each_size_comes_from_the_first_source_that_has_one(nest_of, source, given, expected):
    assert set(describe(resolve(nest_of(source)._model, given)).split(", ")) == expected
