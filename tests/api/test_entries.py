"""Every entry that a compilation database has for a file of C counts."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import polyloop
from polyloop.cli.main import cli
from polyloop.rewriting.entries import shared, sources

SOURCE = """
#ifndef BACK
#define BACK 0
#endif
enum tone { DARK };
int A[64][64], B[64][64];
void plain(void) {
  for (int j = 0; j < 64; j++) for (int i = 0; i < 64; i++) B[i][j] += 1;
}
#ifndef SMALL
void f(void) {
  for (int j = 1; j < 63; j++) for (int i = 1; i < 63; i++) A[i][j] = A[i + 1][j - (STEP)] + 1;
}
#endif
"""


def database(folder, step, *flags):
    (folder / "k.c").write_text(SOURCE.replace("STEP", step))
    entries = [{"directory": ".", "file": "k.c", "command": f"cc {f} -c k.c"} for f in flags]
    (folder / "db.json").write_text(json.dumps(entries))
    return folder / "db.json"


def interchanged(path):
    [source] = sources([Path(path)])
    programs = [polyloop.read(entry.file, entry.flags)._unit for entry in source.entries]
    return polyloop.Program(shared(source.entries, programs)).optimize("interchange")


@pytest.mark.parametrize(
    ("step", "flag"),
    [("(char)200 > 0", "-funsigned-char"), ("sizeof(enum tone) == 1", "-fshort-enums")],
)
def test_a_nest_stays_whose_rewrite_is_wrong_in_another_build(step, flag, tmp_path):
    assert interchanged(database(tmp_path, step, "-fsigned-char")).nests[1].changed
    plain, f = interchanged(database(tmp_path, step, "-fsigned-char", flag)).nests
    assert not f.changed and f"built with {flag}" in f.remarks[0].message
    assert plain.changed


def test_a_flag_that_is_not_understood_counts_in_any_entry(tmp_path):
    assert not interchanged(database(tmp_path, "0", "", "-ftrapv")).changed


def test_builds_that_agree_or_lack_the_nest_stop_nothing(tmp_path):
    result = interchanged(database(tmp_path, "0", "", "-fPIC -DEXPORTS", "-DSMALL"))
    assert [nest.changed for nest in result.nests] == [True, True]


def test_deps_gives_each_distinct_answer(tmp_path):
    path = database(tmp_path, "BACK", "", "-fPIC", "-DBACK=1")
    done = CliRunner().invoke(cli, ["deps", str(path), "--function", "f", "--json"])
    nests = json.loads(done.stdout)["nests"]
    found = [(nest.get("build"), nest["dependences"][0]["directions"]) for nest in nests]
    assert found == [(None, [["=", "<"]]), ("with -DBACK=1", [["<", ">"]])]
