import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from polyloop.cli.main import cli

MANUAL = (Path(__file__).parents[2] / "docs" / "verify.md").read_text()
STENCIL = re.search(r"```c\n(.*?)```", MANUAL, re.DOTALL)[1]


@pytest.fixture(autouse=True)
def stencil(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("stencil.c").write_text(STENCIL)


def test_the_example_of_the_manual():
    first, second, outer, inner, *rest = STENCIL.splitlines()
    Path("swapped.c").write_text("\n".join([first, second, inner, outer, *rest]))
    command, output = re.search(r"\$ polyloop (.*)\n(.*\n)", MANUAL).groups()
    result = CliRunner().invoke(cli, command.split())
    # The values depend on NumPy's generator.
    assert re.sub(r"is \d+ (.*) and \d+", r"\1", result.output) == re.sub(
        r"is \d+ (.*) and \d+", r"\1", output
    )
    assert result.exit_code == 1


def test_a_copy_elsewhere_finds_the_headers_of_the_original_and_is_timed():
    Path("lib").mkdir()
    Path("lib/three.h").write_text("#define THREE 3u\n")
    for path in ("lib/a.c", "b.c"):
        Path(path).write_text('#include "three.h"\n' + STENCIL.replace("3u", "THREE"), "utf-8-sig")
    arguments = ["verify", "lib/a.c", "b.c", "--time", "--size", "n=30,m=40", "--json"]
    result = CliRunner().invoke(cli, arguments)
    answer = json.loads(result.stdout)
    assert (result.exit_code, answer["same"]) == (0, True)
    assert answer["speedup"]["sizes"] == {"n": 30, "m": 40}


def test_no_evidence_is_no_success():
    Path("idle.c").write_text("void f(int n) {}")
    assert CliRunner().invoke(cli, ["verify", "idle.c", "idle.c"]).exit_code == 2
