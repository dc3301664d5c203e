"""The prover and the search together, as a user meets them."""

import json
import re
from pathlib import Path

import pytest
from cfg.generated_graphs import run_tool
from click.testing import CliRunner

from polyloop.cli.main import cli

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def clang():
    run_tool("clang-22", "--version", text="")


def test_the_readme_shows_what_prove_prints(monkeypatch):
    monkeypatch.chdir(ROOT)
    shown = re.findall(r"\$ polyloop (prove .*)\n(.*\n)", Path("README.md").read_text())
    results = [CliRunner().invoke(cli, words.split()) for words, _ in shown]
    assert [result.stdout for result in results] == [printed for _, printed in shown]
    assert [result.exit_code for result in results] == [0, 1]


def test_a_routine_that_needs_its_neighbour_is_written_on_a_proof(tmp_path, monkeypatch):
    run_tool("flang-22", "--version", text="")
    monkeypatch.chdir(tmp_path)
    Path("params.f90").write_text("""module params
      real(8) :: gain
    contains
      subroutine begin()
        gain = 3
      end subroutine
    end module""")
    Path("step.f90").write_text("""subroutine step(n, a, b)
      use params
      integer, value :: n
      real(8) :: a(n, n), b(n, n)
      call begin()
      do i = 1, n
        do j = 1, n
          a(i, j) = gain * b(i, j)
        end do
      end do
    end subroutine""")
    words = ["step.f90", "--passes", "interchange(i,j)", "--verify", "-o", "step.ll", "--json"]
    [nest] = json.loads(CliRunner().invoke(cli, ["opt", *words]).stdout)["nests"]
    assert (nest["verified"], nest["proved"]) == ("inconclusive", True) and Path("step.ll").exists()
    assert CliRunner().invoke(cli, ["prove", "step.f90", "step.ll"]).exit_code == 0
