import sqlite3
from contextlib import closing

import pytest

from polyloop.study.runner import run_study

SCAN = """
void scan(int n, double S[restrict n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 1; i < n; i++)
      S[i][j] += S[i - 1][j];
}
"""
SPEC = """
kernels = "*.c"
samples = 2
models = ["locality", "source-order"]
sizes.tiny = { n = 40 }
compilers.cc = "cc -O1"
"""


class Study:
    """A folder with one kernel and an experiment file."""

    def __init__(self, folder):
        self.folder, self.spec, self.out = folder, folder / "study.toml", folder / "out"
        self.add_kernel("scan")
        self.spec.write_text(SPEC)

    def add_kernel(self, name, source=SCAN):
        (self.folder / f"{name}.c").write_text(source)

    def edit(self, old, new, file="study.toml"):
        text = (self.folder / file).read_text()
        assert old in text
        (self.folder / file).write_text(text.replace(old, new))

    def append(self, text):
        self.spec.write_text(self.spec.read_text() + text + "\n")

    def run(self, **options):
        return run_study(self.spec, self.out, **options)

    def query(self, sql):
        with closing(sqlite3.connect(self.out / "results.sqlite")) as connection:
            return connection.execute(sql).fetchall()


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)
