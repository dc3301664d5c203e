import pytest

import polyloop
from polyloop.locality.machine import Cache, Machine


@pytest.fixture
def machine():
    return Machine(64, 32, (Cache("L1", 32 << 10, 8), Cache("L2", 256 << 10, 8)))


@pytest.fixture
def nest_of(tmp_path):
    def read(source, **permissions):
        path = tmp_path / "kernel.c"
        path.write_text(source)
        return polyloop.read(path, no_alias=True, **permissions).nests()[0]

    return read


@pytest.fixture
def matmul(nest_of):
    return nest_of("""
        void f(int n, double C[n][n], double A[n][n], double B[n][n]) {
          for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
              for (int k = 0; k < n; k++)
                C[i][j] += A[i][k] * B[k][j];
        }""")
