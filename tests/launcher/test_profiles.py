"""`--profile`, on what the real gcov writes."""

import json
import os
import shutil
import subprocess

import pytest
from click.testing import CliRunner

import polyloop
from polyloop.cli.main import cli

SOURCE = """#include <stdlib.h>
void never(int n, float *a) {
  for (int i = 0; i < n; i++) a[i] = 0;
}
void warm(int n, int m, float *a) {
  a[0] = 1;
  for (int i = 1; i < n - 1; i++)
    for (int j = 0; j < m; j += 2) a[i * m + j] += 1;
}
void hot(int rows, int columns, float *a) {
  for (int j = 0;
       j < columns; j++) {
    for (int i = 0; i < rows; i++) {
      a[i * columns + j] *= 2;
    }
  }
}
int main(int count, char **words) {
  float *a = calloc(300 * 500, sizeof *a);
  for (int i = 0; i < count; i++)
    a[i] = words[i][0];
  if (count > 1) never(count, a);
  warm(50 * count, 200 * count, a);
  hot(300 * count, 500 * count, a);
  hot(300 * count, 500 * count, a);
  return a[9] > 1;
}
"""
WAYS = {
    "text": ("gcc -O0", "gcov"),
    "optimized": ("gcc -O2", "gcov -b"),
    "json": ("gcc -O0", "gcov --json-format"),
    "llvm": ("clang-22 -O0", "llvm-cov-22 gcov"),
}


def profiled(folder, way="text"):
    compiler, gcov = WAYS[way]
    if not all(shutil.which(tool.split()[0]) for tool in WAYS[way]):
        pytest.skip(f"needs {gcov}")
    (folder / "a.c").write_text(SOURCE)
    script = f"{compiler} --coverage -c a.c && {compiler} --coverage a.o && ./a.out && {gcov} a.c"
    subprocess.run(script, shell=True, cwd=folder, check=True, capture_output=True)
    return folder / "a.c"


@pytest.mark.parametrize("way", WAYS)
def test_real_counts_take_the_place_of_guesses(tmp_path, way):
    result = polyloop.read(profiled(tmp_path, way)).optimize(profile=tmp_path, limits={"work": 0})
    assert [nest.function for nest in result.nests] == ["hot", "warm", "main", "never"]
    assert result.shares[0] > 0.9 and result.shares[3] == 0 and not result.notes
    hot, warm, main, never = (nest.remarks[-1] for nest in result.nests)
    assert "columns=500" in hot.message and "rows=300" in hot.message
    assert "n=50" in warm.message and "m=199" in warm.message
    assert (main.name, never.message) == ("Cold", "it did not run in the profile")


def test_the_command_reports_in_order_of_time_and_notices_an_edit(tmp_path):
    file = profiled(tmp_path)
    arguments = ["opt", str(file), "--profile", str(tmp_path / "a.c.gcov"), "--passes", "widen"]
    nests = json.loads(CliRunner().invoke(cli, [*arguments, "--json"]).stdout)["nests"]
    assert [(n["changed"], n["share"] > 0.002) for n in nests] == [(True, True)] * 2 + [
        (False, False)
    ] * 2
    assert "a.c:11: in hot (9" in CliRunner().invoke(cli, arguments).stderr
    file.write_text(SOURCE.replace("count > 1", "count < 9"))
    result = CliRunner().invoke(cli, [*arguments, "--json"])
    assert "the profile is of another version of the file" in result.stderr
    assert all(n["changed"] and "share" not in n for n in json.loads(result.stdout)["nests"])


def test_json_has_no_text_and_is_stale_by_its_date(tmp_path):
    file = profiled(tmp_path, "json")
    os.utime(file, (0, file.stat().st_mtime + 100))
    assert "another version" in polyloop.read(file).optimize("widen", profile=tmp_path).notes[0]


@pytest.mark.parametrize("content", [None, b"", b"{", b'{"files": 1}', b"\x1f\x8b", b"1.2.:1:x"])
def test_a_bad_profile_gets_a_message(tmp_path, content):
    if content is not None:
        (tmp_path / "a.gcov").write_bytes(content)
    with pytest.raises(polyloop.InputError, match=r"a\.gcov: "):
        polyloop.read("a.c", source="").optimize(profile=tmp_path / "a.gcov")
