"""The vectorization rule on exact dependences, and the two controls."""

import pytest

import polyloop


def order_after(statement, model, **permissions):
    source = f"""float A[200][200], B[200][200], S[200]; int C[200][200], T[200];
    void f(void) {{ for (int i = 20; i < 180; i++) for (int j = 20; j < 180; j++) {statement} }}"""
    nest = polyloop.read("f.c", source=source, **permissions).nest()
    return "".join(nest.optimize("interchange", model=model).order)


@pytest.mark.parametrize(
    ("statement", "order"),
    [
        ("A[i][j] = A[i][j - 1] + 1;", "ji"),
        ("A[i][j] = A[i][j - 7] + 1;", "ji"),
        ("A[i][j] = A[i][j - 8] + 1;", "ij"),
        ("A[i][j] = A[i][j + 1] + 1;", "ij"),
        ("A[i][j] = A[i - 1][j] + 1;", "ij"),
        ("A[i][j] = A[i - 1][j] + A[i][j - 1];", "ij"),
        ("A[i][j] = A[i - 8][j] + A[i][j - 1];", "ji"),
        ("A[j][i] = B[j][i];", "ij"),
        ("S[i] += A[i][j];", "ji"),
        ("T[i] += C[i][j];", "ij"),
    ],
)
def test_exact_vectorize(statement, order):
    assert order_after(statement, "exact-vectorize") == order


def test_a_sum_that_may_be_reordered_does_not_block():
    assert order_after("S[i] += A[i][j];", "exact-vectorize", reassociate=True) == "ij"


def test_controls():
    assert order_after("A[j][i] = B[j][i];", "source-order") == "ij"
    assert order_after("A[j][i] = B[j][i];", "smallest-stride") == "ji"
    assert order_after("A[j][i] = B[i][j];", "smallest-stride") == "ij"
