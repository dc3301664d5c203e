"""Pictures of iteration spaces, read back."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from forms import NESTS, SQUARE
from snippets import nest_of, program_of

import polyloop
from polyloop.cli.main import cli

ROOT = Path(__file__).parents[2]


def parts(svg, kind):
    return [node for node in ElementTree.fromstring(svg).iter() if node.get("class") == kind]


def order(svg):
    numbered = {int(node[2].text): node[0].text for node in parts(svg, "instance")}
    return [numbered[number] for number in sorted(numbered)]


def test_the_numbers_are_the_order_of_execution_and_the_arrows_the_dependences():
    nest, sizes = nest_of(SQUARE + "A[i][j] = A[i - 1][j];"), {"n": 4, "m": 3}
    assert order(nest.to_svg(sizes=sizes)) == [f"S0[{i}, {j}]" for i in (1, 2, 3) for j in (1, 2)]
    swapped = nest.to_svg("interchange(i,j),reverse(j)", sizes=sizes)
    assert order(swapped) == [f"S0[{i}, {j}]" for j in (2, 1) for i in (1, 2, 3)]
    assert len(parts(swapped, "flow")) == 4 and not parts(swapped, "anti")


@pytest.mark.parametrize("size", [4, 32])
def test_edges_between_tiles_are_in_view(size):
    nest = nest_of(SQUARE + "A[i][j] = 1;").tile("i", "j", size)
    assert len({node.get("fill") for node in parts(nest._repr_svg_(), "tile")}) >= 4


def test_a_witness_is_marked():
    nest = nest_of(SQUARE + "A[i][j] = A[i - 1][j + 11];")
    with pytest.raises(polyloop.Illegal) as refusal:
        nest.interchange("i", "j")
    svg, witness = nest.to_svg("interchange(i,j)"), refusal.value.witness
    ringed = {node[0].text for node in parts(svg, "instance") if node[1].get("stroke-width")}
    assert ringed == {f"S0{list(end.values())}" for end in (witness.source, witness.sink)}
    assert len(parts(svg, "witness")) == 1


def test_nests_of_all_shapes_are_drawn():
    bodies = [
        *NESTS.values(),
        "for (int i = n; i > 1; i -= 2) V[i] = V[i - 2];",
        "for (int i = 0; V[i]; i++) W[V[i]]++;",
        "for (int i = 0; i < 99; i++) V[i] = 1;",
        "for (int t = 0; t < 3; t++) " + NESTS["product"],
    ]
    for body in bodies:
        nest = nest_of(body)
        for form in [nest, *nest.sample(2)]:
            assert 4 <= len(order(form.to_svg())) <= 300, form.recipe
    assert nest_of("for (int i = 0; i < n; i++) g();", head="void g(void);")._repr_svg_() is None


def test_the_command_draws_every_nest_and_keeps_text_as_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    body = NESTS["stencil"] + '\nfor (int i = 0; i < n; i++) __asm__("<&>");'
    Path("k.c").write_bytes(source := program_of(body)._tree.source)
    result = CliRunner().invoke(cli, ["deps", "k.c", "--svg", "k.svg", "--size", "n=3,m=3"])
    assert result.exit_code == 0 and "flow" in result.stdout
    assert len(order(svg := Path("k.svg").read_text())) == 4 and "is not drawn" in svg
    assert CliRunner().invoke(cli, ["deps", "k.c", "--svg", "k.c"]).exit_code == 2
    assert Path("k.c").read_bytes() == source
