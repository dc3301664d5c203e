"""The prover and the search together, as a user meets them."""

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
