import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from polyloop.cli.main import cli

SOURCE = """void f(int n, double A[n][n]) {
  for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) A[i][j] = 0;
}
void g(int n, volatile int *port) { for (int i = 0; i < n; i++) *port = i; }
"""
MACHINE = 'line_bytes = 64\nvector_bytes = 32\n[[cache]]\nname = "L1"\nbytes = 4096\nways = 4\n'


@pytest.fixture
def misses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "k.c").write_text(SOURCE)
    (tmp_path / "m.toml").write_text(MACHINE)
    common = ["misses", "k.c", "--machine", "m.toml", "--size", "n=200"]
    return lambda *arguments: CliRunner().invoke(cli, [*common, *arguments])


def test_json(misses):
    modelled, other = json.loads(misses("--json", "--simulate", "--formulas").stdout)["nests"]
    assert modelled["misses"] == modelled["simulated"] == {"L1": 40000}
    assert modelled["arrays"] == {"L1": {"A": 40000}}
    assert modelled["sizes"] == {"n": {"value": 200, "source": "--size"}}
    assert modelled["formulas"]["footprints"] == {"j": "8*n**2", "i": "64*n"}
    assert (other["modelled"], other["misses"]) == (False, None)


def test_text_after_a_pass(misses):
    text = misses("--function", "f", "--passes", "interchange(j,i)").stdout
    assert "(all)  5,000" in text
    assert "sizes: n=200 (--size)" in text


def test_the_manuals_examples(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    manual = Path("docs/locality.md").read_text(encoding="utf-8")
    examples = re.findall(r"```console\n\$ polyloop (.*?)\n(.*?)```", manual, re.DOTALL)
    assert len(examples) == 2
    for command, shown in examples:
        printed = CliRunner().invoke(cli, command.split()).stdout
        assert set(shown.splitlines()) - {"  ..."} <= set(printed.splitlines())


def test_a_plot_has_each_order(misses, tmp_path):
    pytest.importorskip("matplotlib")
    assert misses("--plot", "p.svg").exit_code == 0
    assert ElementTree.parse(tmp_path / "p.svg").getroot().tag.endswith("svg")
    assert all(order in (tmp_path / "p.svg").read_text() for order in ("i j", "j i"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--plot", "k.c"], "must end in .svg"),
        (["--formulas", "--vary", "m"], "cannot vary m; the nest has n"),
        (["--machine", "k.c"], "not valid TOML"),
    ],
)
def test_bad_usage(misses, tmp_path, arguments, message):
    result = misses(*arguments)
    assert (result.exit_code, (tmp_path / "k.c").read_text()) == (2, SOURCE)
    assert message in result.stderr
