"""C++ and Fortran, through the installed compilers."""

import json
import shutil
import subprocess
from functools import cache

import pytest
from cfg.generated_graphs import run_tool
from click.testing import CliRunner
from llvm_ir.compiling import CASES

import polyloop
from polyloop.cli.main import cli

COMPILERS = {"kernels.cpp": "clang++-22", "kernels.f90": "flang-22"}
IN_C = """
void matmul(int n, double C[n][n], double A[n][n], double B[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) C[i][j] += A[i][k] * B[k][j];
}
void stencil(int n, double g[n][n]) {
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++) g[i][j] = g[i - 1][j] / 3 + g[i][j - 1] / 2;
}"""


def needs(compiler):
    if shutil.which(compiler) is None:
        pytest.skip(f"{compiler} is not installed")


@cache
def kernels(name):
    needs(COMPILERS[name])
    return polyloop.read(CASES / name)


def directions(nest):
    return {
        (d.kind, d.array.lower(), vector) for d in nest.dependences() for vector in d.directions
    }


def run(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)))


@pytest.mark.parametrize(
    ("file", "function", "kernel", "best"),
    [
        ("kernels.cpp", "matmul", "matmul", "ikj"),
        ("kernels.cpp", "stencil", "stencil", "ij"),
        ("kernels.f90", "matmul3", "matmul", "jki"),
        ("kernels.f90", "stencil", "stencil", "ji"),
    ],
)
def test_the_directions_are_those_of_c_and_the_order_suits_the_layout(file, function, kernel, best):
    nest = kernels(file).nest(function)
    assert directions(nest) == directions(polyloop.read("k.c", source=IN_C).nest(kernel))
    assert all(dependence.exact for dependence in nest.dependences())
    assert "".join(nest.rank()[0].order) == best != "".join(nest.loops)


def test_cxx_has_the_names_and_lines_of_its_source():
    program = kernels("kernels.cpp")
    assert [(n.function, n.line, list(n.loops), n.modelled) for n in program.nests()] == [
        ("matmul", 12, ["i", "j", "k"], True),
        ("stencil", 18, ["j", "i"], True),
        ("grid::skewed<double>", 24, ["j", "i"], True),
        ("grid::Field::smooth", 33, ["j", "i"], True),
        ("sum@39", 41, ["x"], True),
        ("sum@45", 47, ["row", "element"], True),
        ("checked", 52, ["i"], True),
        ("unused", 60, ["c", "r"], True),
        ("main", 74, ["i"], True),
        ("(not compiled)", 65, ["loop"], False),
    ]
    assert directions(program.nest("grid::Field::smooth")) == {("flow", "cells", ("=", "<"))}
    assert str(program.nest("sum@39").trip_counts()[0].trips) == "Max(0, v_size)"
    with pytest.raises(polyloop.Illegal, match="on g"):
        program.nest("grid::skewed<double>").interchange("j", "i")


def test_fortran_has_the_names_and_lines_of_its_source():
    program = kernels("kernels.f90")
    assert [(n.function, n.line, list(n.loops)) for n in program.nests() if n.line < 60] == [
        ("matmul3", 11, ["i", "j", "k"]),
        ("stencil", 23, ["i", "j"]),
        ("triangle", 33, ["i", "j"]),
        ("apply", 44, ["a", "b"]),
        ("sweep", 54, ["i", "a", "b", "element"]),
    ]
    # Iteration numbers, which flang counts in, would give (<, >).
    assert directions(program.nest("triangle")) >= {("flow", "u", ("<", "="))}
    assert ("flow", "u", ("<", ">")) not in directions(program.nest("triangle"))
    assert all(dependence.exact for dependence in program.nest("sweep").dependences())


def test_an_allocatable_array_has_the_name_of_its_source():
    needs("flang-22")
    text = """subroutine f(n, a)
      real :: a(n)
      real, allocatable :: spare(:)
      allocate(spare(n))
      do i = 1, n
        spare(i) = a(i)
      end do
      a(1) = spare(n)
    end"""
    [statement] = polyloop.read("f.f90", source=text).nest().statements
    assert statement.text.startswith("spare[")


def test_a_size_is_read_once_only_if_the_loop_cannot_change_it():
    needs("clang++-22")
    text = """template <class T> struct Row { long size; T *cells; };
    template <class T> void f(Row<T> &r) { for (long i = 0; i < r.size; i++) r.cells[i] = 0; }
    template void f(Row<double> &);
    template void f(Row<long> &);"""
    program = polyloop.read("row.cpp", source=text)
    assert program.nest("f<double>").assumptions == []
    assert program.nest("f<long>").assumptions == ["no overlap of r.cells and r"]


@pytest.mark.parametrize("file", COMPILERS)
def test_the_output_prints_what_the_source_does(file, tmp_path):
    """Among the calls are one with overlapping vectors, and one with a strided section."""
    compiler, code = COMPILERS[file], kernels(file).optimize("interchange,unroll").code.decode()
    assert (
        code.count("\npolyloop.entry") >= 5 and "fmuladd" not in code and " contract " not in code
    )
    flags = ["-std=c++20"] if file.endswith("cpp") else ["-module-dir", tmp_path]
    run_tool(
        compiler, *flags, "-O1", "-ffp-contract=off", CASES / file, "-o", tmp_path / "old", text=""
    )
    (tmp_path / "new.ll").write_text(code)
    run_tool(compiler, "-O1", tmp_path / "new.ll", "-o", tmp_path / "new", text="")
    old, new = (subprocess.check_output([tmp_path / name]) for name in ("old", "new"))
    assert old == new != b""


def test_verify_builds_descriptors_and_sees_a_difference(tmp_path):
    needs("flang-22")
    text = "subroutine f(n, g)\nreal :: g(:, :)\ndo i = 1, size(g, 2)\ng(n, i) = 1\nend do\nend"
    first = polyloop.read(tmp_path / "f.f90", source=text)
    second = polyloop.read(tmp_path / "f.f90", source=text.replace("g, 2", "g, 1"))
    assert first.verify(second).outcome == "different"


def test_a_folder_finds_modules_and_opt_writes_ir_beside_no_source(tmp_path):
    needs("flang-22")
    (tmp_path / "in" / "lib").mkdir(parents=True)
    (tmp_path / "in" / "lib" / "sizes.F90").write_text(
        "module sizes\ninteger, parameter :: m = ROWS\nend module"
    )
    (tmp_path / "in" / "sizes.mod").write_text("what another compiler left")
    (fixed := tmp_path / "in" / "old.f").write_text(
        "      SUBROUTINE SHIFT(N, X)\n      USE SIZES\n      DIMENSION X(M, 1)\n      COMMON /B/ P(9), I\n"
        "      DO 10 I = 2, N\n   10 X(2, I) = X(2, I - 1) + P(3)\n      END\n"
    )
    answer = json.loads(run("deps", tmp_path / "in", "-DROWS=4", "--json").stdout)
    [nest] = answer["nests"]
    assert (nest["function"], nest["line"], nest["loops"]) == ("shift", 5, ["i"])
    assert [(d["array"], d["distance"]) for d in nest["dependences"]] == [
        ("b.i", None),
        ("x", [1]),
    ]
    assert "name the folder of the module's source with -I" in run("loops", fixed).stderr
    done = run("opt", tmp_path / "in", "-DROWS=4", "-o", tmp_path / "in")
    assert f"flang-22 -O3 -c {fixed}.ll" in done.output
    assert polyloop.read(f"{fixed}.ll").nest("shift").loops == nest["loops"]


def test_ir_is_never_written_over_a_source(tmp_path):
    needs("clang++-22")
    text = "void f(int *a) {\n  for (int i = 0; i < N; i++) a[i] = 0;\n}\n"
    (source := tmp_path / "f.cc").write_text(text)
    (tmp_path / "link.ll").symlink_to(source)
    for name in ("f.cc", "link.ll", "new.c"):
        done = run("opt", source, "-DN=9", "-o", tmp_path / name)
        assert done.exit_code == 2 and "name it .ll or .bc" in done.stderr
    assert source.read_text() == text and not (tmp_path / "new.c").exists()
    command = "g++ -O3 -Wall -fno-tree-vectorize -DN=9 -c f.cc -o f.o"
    entries = [{"directory": ".", "file": name, "command": command} for name in ("f.cc", "g.cu")]
    (database := tmp_path / "compile_commands.json").write_text(json.dumps(entries))
    assert json.loads(run("loops", database, "--json").stdout)["summary"]["modelled"] == 1
    assert f"{source}:2:23: error: use of undeclared identifier 'N'" in run("loops", source).stderr


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("k.py", "this is Python, and polyloop reads only C, C++, Fortran, LLVM IR and MLIR"),
        ("k.cu", "this is CUDA"),
        ("k.LL", "the suffix .LL is not known; rename it to .ll"),
        ("k.cpp", "reading C++ needs clang++, which is not installed"),
        ("k.f", "reading Fortran needs flang, which is not installed"),
    ],
)
def test_what_cannot_be_read_says_why(name, message, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    for variable in ("CXX", "FC"):
        monkeypatch.delenv(variable, raising=False)
    (tmp_path / name).write_text("")
    done = run("loops", tmp_path / name)
    assert done.exit_code == 2 and message in done.stderr


def test_a_do_loop_whose_variable_is_unused_is_still_a_loop():
    needs("flang-22")
    text = """subroutine f(n, k, u, j)
    real u(n); integer t; integer(2) short
    do t = n, 1, -2; do i = 2, n; u(i) = u(i - 1); end do; end do
    do short = 1, 9; u = u / 2; end do
    do t = 1, n; if (u(1) > 2) exit; u(1) = u(1) * 2; end do
    print *, (u(1), t = 1, n)
    do t = 1, n, k; u(1) = u(1) * 2; end do
    do j = 1, n; if (u(1) > 2) exit; u(1) = u(1) * 2; end do
    u(1) = sum(u) + maxval(u)
    end"""
    nests = polyloop.read("f.f90", source=text).nests()
    assert [nest.line for nest in nests] == [3, 4, 5, 6, 7, 8]
    assert [nest.loops for nest in nests[:4]] == [["t", "i"], ["short", "element"], ["t"], ["t"]]
    assert nests[0].optimize("time-tile(t,8,64)").changed


def test_the_reason_names_what_may_change_a_pointer():
    needs("clang++-22")
    text = """struct Mesh { int *count; char *flags; Mesh *next; }; void log();
    void call(Mesh &m) { for (int i = 0; i < 9; i++) { log(); m.count[i] = 0; } }
    void walk(Mesh *m) { for (int i = 0; i < 9; i++, m = m->next) m->count[i] = 0; }
    void held(Mesh &m) { for (int i = 0; i < 9; i++) { int *p = m.count; log(); p[i] = 0; } }"""
    call, walk, held = polyloop.read("m.cpp", source=text).nests()
    assert "`m->count`, which its call of `log` may change" in call.reason
    assert "which its call of `log` may change" in held.reason
    assert "which changes in it" in walk.reason
