"""Reading MLIR through the installed tools."""

import re
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import polyloop
from polyloop.cli.main import cli
from polyloop.errors import InputError

pytestmark = pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="needs mlir-opt-22")
SHIFT = Path(__file__).with_name("shift.mlir")


def read(text, **permissions):
    return polyloop.read("a.mlir", source=text, **permissions)


def nest(name, kind, loops, body="affine.store %value, %A[%i, %j]"):
    first, second = (f"affine.for %{counter} = 0 to %{bound}" for counter, bound in loops)
    return f"""func.func @{name}(%A: {kind}, %n: index, %m: index) {{
      {first} {{ {second} {{
        %value = arith.index_cast %i : index to i32
        {body} : {kind}
      }} }}
      return
    }}\n"""


def test_the_manuals_example(monkeypatch):
    monkeypatch.chdir(SHIFT.parent)
    manual = (SHIFT.parents[2] / "docs" / "mlir.md").read_text()
    assert SHIFT.read_text() in manual
    line, shown = re.search(r"(?s)\$ polyloop (.*?)\n(.*?)```", manual).groups()
    assert CliRunner().invoke(cli, line.split()).output.strip() == shown.strip()


def test_names_lines_and_aliases():
    copy = """(%A: memref<9xf32>{}, %B: memref<9xf32> loc("b.py":70:1)) {{
      affine.parallel (%lane) = (0) to (8) {{
        %0 = affine.load %A[%lane] : memref<9xf32> loc("é.py":1:1)
        %1 = math.erf %0 : f32
        affine.store %1, %B[%lane + 1] : memref<9xf32>
      }} loc(fused["a"("b.py":77:1)])
      return
    }}\n"""
    caller = """func.func @caller(%C: memref<9xf32>) attributes {llvm.emit_c_interface} {
      %own = memref.alloc() {alignment = 64} : memref<9xf32>
      call @shared(%C, %own) : (memref<9xf32>, memref<9xf32>) -> ()
      return
    }"""
    text = f"func.func @shared{copy.format('')}func.func @apart{copy.format(' {llvm.noalias}')}"
    program = read("\ufeff" + (text + caller).replace("\n", "\r\n"))
    shared, apart = program.nests()
    assert program.functions == ["shared", "apart", "caller"]
    assert [(n.line, n.loops) for n in (shared, apart)] == [(2, ["lane"]), (10, ["lane"])]
    assert "no overlap of A and B" in " ".join(shared.assumptions) and not apart.assumptions


def test_a_witness_respects_sizes_and_strides():
    """A swap shows only if elements share an address, as with rows that are too short."""
    kinds = {"rows": "memref<?x?xi32>", "view": "memref<?x?xi32, strided<[?, ?], offset: ?>>"}
    old, new = (
        "".join(nest(name, kind, loops) for name, kind in kinds.items())
        + nest("folded", "memref<?xi32>", loops, "affine.store %value, %A[%i + %j]")
        for loops in (["in", "jm"], ["jm", "in"])
    )
    old, new = read(old), read(new)
    outcomes = [old.verify(new, name).outcome for name in (*kinds, "folded")]
    assert outcomes == ["same", "same", "different"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("func.func @f() {\n  affine.four\n}", "a.mlir:2:3: error"),
        (
            "func.func @f(%n: index) -> tensor<?xf32> {\n%t = tensor.empty(%n) : tensor<?xf32>\n"
            "return %t : tensor<?xf32>\n}",
            "a.mlir:2:6: `tensor.empty` has no lowering",
        ),
        (nest("f", "memref<9x9xi32, affine_map<(a, b) -> (b, a)>>", ["in", "jm"]), "affine map"),
        ("module { module { func.func @f() { return } } }", "nested module"),
    ],
)
def test_what_is_not_read_is_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_mlir_is_never_written(tmp_path):
    file = Path(shutil.copy(SHIFT, tmp_path))
    for command in ("opt", "tune"):
        result = CliRunner().invoke(cli, [command, str(file), "-o", str(file)])
        assert result.exit_code == 2 and "does not write it" in result.stderr
    (tmp_path / "a.c").write_text("void f(void) {}\n")
    assert CliRunner().invoke(cli, ["opt", str(tmp_path), "--diff"]).exit_code == 0
    assert file.read_text() == SHIFT.read_text()


def test_an_index_out_of_bounds_is_called_so_under_either_suffix(tmp_path):
    early = tmp_path / "EARLY.MLIR"
    early.write_text(SHIFT.read_text().replace("%c = 1 to", "%c = 0 to"))
    result = CliRunner().invoke(cli, ["prove", str(SHIFT), str(early)])
    assert result.exit_code == 1 and "EARLY.MLIR:9: an index is out of bounds" in result.stdout
