"""C++ and Fortran are compiled as the user's build compiles them, or else nothing is written."""

import gzip
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

import polyloop
from polyloop.cli.main import cli
from polyloop.languages.compiled.cxx import compile_cxx
from polyloop.languages.compiled.fortran import compile_fortran
from polyloop.languages.compiled.record import record_in
from polyloop.languages.known import language_for
from polyloop.rewriting.entries import shared, sources
from polyloop.rewriting.unit import Unit

pytestmark = pytest.mark.skipif(
    not (shutil.which("clang++-22") and shutil.which("flang-22")), reason="needs clang and flang"
)
USER = "integer function f()\nuse sizes\nf = k\nend"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("CXX", "FC"):
        monkeypatch.delenv(variable, raising=False)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def database(*commands, folder="."):
    entries = [{"directory": folder, "file": c.split()[-1], "command": c} for c in commands]
    write({"db.json": json.dumps(entries)})
    return "db.json"


def compiled(path, *flags):
    """The IR of the last file, and what it records of its build."""
    source = sources([Path(path)])[-1]
    entry = source.entries[0]
    if entry.file.suffix == ".cpp":
        ir = compile_cxx(entry, entry.file, flags)
    else:
        ir = compile_fortran(entry, entry.file, flags, source.others)
    return ir.decode(), record_in(ir)


def sizes(value):
    return f"module sizes\ninteger, parameter :: k = {value}\nend module\n"


def result(path, *flags):
    ir, record = compiled(path, *flags)
    return int(re.search(r"ret i32 (\d+)", ir)[1]), record.doubt


def test_the_printed_command_builds_what_the_entry_does():
    write({
        "src/k.cpp": """#include <where.h>
        extern "C" int printf(const char *, ...);
        int shared;
        #ifdef __OPTIMIZE__
        #error the build does not optimise
        #endif
        extern "C" void f() { printf("%s %s %ld %d %d\\n", __FILE__, where, __cplusplus, LEVEL, shared); }""",
        "include/where.h": "static const char *where = __FILE__;",
        "decoy/where.h": "#error only for quoted names",
        "build/flags.rsp": "-Wp,-MD,k.d -Wp,-DLEVEL=3 -fPIC",
        "main.c": "void f(void); int main(void) { f(); }",
    })  # fmt: skip
    flags = "@flags.rsp -iquote ../decoy -I../include -fmacro-prefix-map=../src=S -Werror -Wall"
    command = f"clang++-22 {flags} -o old.o -c ../src/k.cpp"
    ir, record = compiled(database(command, folder="build"))
    assert not record.doubt and os.listdir("build") == ["flags.rsp"]
    write({"build/new.ll": ir})
    subprocess.run(command.split(), cwd="build", check=True)
    subprocess.run([*record.command, "-Werror", "-c", "new.ll"], cwd="build", check=True)
    for name in ("old", "new"):
        link = ["gcc", "-shared", f"build/{name}.o", "-o", f"{name}.so"]
        subprocess.run(link, check=True)
        subprocess.run(["gcc", "main.c", f"./{name}.so", "-o", name], check=True)
    old, new = (subprocess.check_output([f"./{name}"]) for name in ("old", "new"))
    assert old == new == b"S/k.cpp ../include/where.h 201703 3 0\n"


@pytest.mark.parametrize(
    ("flags", "trace"),
    [
        ("-fvisibility=hidden", "define hidden"),
        ("-fno-delete-null-pointer-checks", "null_pointer_is_valid"),
        ("-fsanitize=address", "sanitize_address"),
        ("-Xclang -fdenormal-fp-math=preserve-sign", "preserve-sign"),
        ("-Os", "optsize"),
        ("-mfma", "llvm.fmuladd"),
        ("-march=x86-64", '"target-cpu"="x86-64"'),
    ],
)
def test_a_flag_reaches_the_front_end(flags, trace):
    write({"k.cpp": "double f(double *p) { return p[0] * p[1] + p[2]; }"})
    assert trace in compiled("k.cpp", "--target=x86_64-linux-gnu", *flags.split())[0]


def test_no_processor_is_pinned_that_nobody_named():
    text = 'void f() {}\n__attribute__((target("avx2"))) void g() {}'
    write({"k.cpp": text, "k.f90": "subroutine f\nend"})
    ir = compiled("k.cpp", "--target=x86_64-linux-gnu")[0]
    assert "-cpu" not in ir and ir.count("target-features") == ir.count("+avx2") == 1
    assert "-cpu" not in compiled("k.f90")[0]


def fake(name, version, year="201402"):
    write({name: f'#!/bin/sh\necho "{version}"\necho "#define __cplusplus {year}L"\n'})
    Path(name).chmod(0o755)
    return f"./{name}"


def test_the_dialect_is_that_of_the_builds_compiler():
    write({"k.cpp": "int f() { return __cplusplus; }"})
    gcc = fake("c++", "Free Software Foundation")
    assert result(database(f"ccache {gcc} -fipa-pta -c k.cpp")) == (201402, "")
    assert result(database("g++-0 -std=c++20 -c k.cpp")) == (202002, "")
    assert "g++-0, which is not installed" in result(database("g++-0 -c k.cpp"))[1]
    assert "only for g++" in result(database(f"{fake('icpx', 'Intel')} -c k.cpp"))[1]
    ignored = database(f"{gcc} -fsingle-precision-constant -fno-lifetime-dse -c k.cpp")
    assert "clang cannot follow its flags" in result(ignored)[1]


def test_only_a_file_without_an_entry_is_tried_in_a_later_dialect():
    write({"k.cpp": "consteval int g() { return __cplusplus; } int f() { return g(); }"})
    assert result("k.cpp") == (202002, "")
    with pytest.raises(polyloop.InputError, match="consteval"):
        compiled(database("clang++-22 -c k.cpp"))


def test_one_file_of_ir_cannot_serve_two_builds():
    write({"k.cpp": "int f() { return (char)200; }"})

    def read(*flags):
        commands = (f"clang++-22 {flag} -o {at}.o -c k.cpp" for at, flag in enumerate(flags))
        [source] = sources([Path(database(*commands))])
        language = language_for(source.path)
        trees = [language.read_entry(entry, (), ()) for entry in source.entries]
        return polyloop.Program(shared(source.entries, list(map(Unit, trees))))

    assert read("-Wall", "-g").functions == ["f"]
    with pytest.raises(polyloop.InputError, match="also built with -funsigned-char, and"):
        read("-fsigned-char", "-funsigned-char")


def test_a_module_comes_from_the_entry_that_writes_it_on_the_search_path():
    write({"a.f90": sizes(9), "f.f90": "use &\n".join(USER.split("use"))})
    write({"sizes.F90": sizes("ROWS"), "two/sizes.mod": "!mod$ v1 stale"})
    makers = [f"flang-22 -DROWS={n} -J {to} -c sizes.F90" for n, to in ((1, "one"), (2, "two"))]
    assert result(database(*makers, "flang-22 -DROWS=3 -Itwo -Ione -c f.f90")) == (2, "")
    with pytest.raises(polyloop.InputError, match=r"may come from two builds of sizes\.F90"):
        compiled(database(*makers, "flang-22 -c f.f90"))
    assert not list(Path().glob("*.mod"))


def test_a_module_file_counts_until_its_source_changes():
    write({"sizes.F90": sizes("ROWS"), "other.f90": sizes(9), "f.f90": USER})
    with pytest.raises(polyloop.InputError, match=r"other\.f90 or .*sizes\.F90"):
        compiled("f.f90", "-DROWS=4")
    subprocess.run(["flang-22", "-DROWS=5", "-fsyntax-only", "sizes.F90"], check=True)
    assert result("f.f90") == (5, "")
    os.utime("sizes.mod", (0, 0))
    assert "is older than" in result("f.f90")[1]


def test_a_module_whose_flags_are_not_known_is_a_doubt():
    text = f"#ifdef WIDE\n{sizes(8)}#else\n{sizes(4)}#endif\n"
    write({"sizes.F90": text, "f.f90": USER})
    assert "tests the macro WIDE" in result("f.f90")[1]
    assert result("f.f90", "-DWIDE") == (8, "")
    assert "no entry for" in result(database("flang-22 -DWIDE -c f.f90"))[1]


def test_fortran_keeps_the_name_of_its_file():
    write({"src/f.F90": "subroutine f(s)\ncharacter(20) s\ns = __FILE__\nend"})
    assert 'c"./src/f.F90"' in compiled(database("flang-22 -c src/f.F90"))[0]


def test_a_build_with_gfortran_gets_answers_but_no_code(monkeypatch):
    write({"f.f90": "subroutine f(a)\nreal a(:)\ndo i = 2, 9\na(i) = a(i - 1)\nend do\nend"})
    database("gfortran -O2 -fcheck=bounds -fstack-clash-protection -c f.f90")
    deps, opt = (CliRunner().invoke(cli, c.split()) for c in ("deps db.json", "opt db.json -o o"))
    assert deps.exit_code == 0 and "flow" in deps.stdout
    assert opt.exit_code == 2 and "its build uses gfortran" in opt.stderr
    monkeypatch.setenv("FC", "gfortran")
    with pytest.raises(polyloop.InputError, match=r"\$FC names gfortran"):
        polyloop.read("f.f90").optimize("widen").write("o")
    assert not Path("o").exists()


def test_a_module_file_of_gfortrans_tells_of_the_build(monkeypatch):
    write({"sizes.f90": sizes(4), "f.f90": USER})
    Path("sizes.mod").write_bytes(gzip.compress(b"GFORTRAN module version '15'"))
    value, doubt = result("f.f90")
    assert value == 4 and "gfortran made" in doubt
    assert "gfortran made" in compiled("sizes.f90")[1].doubt
    monkeypatch.setenv("FC", "flang-22")
    assert result("f.f90") == (4, "")


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
@pytest.mark.parametrize(("macro", "doubt"), [("__GNUC__", ""), ("__clang__", "line 2")])
def test_a_file_that_tells_clang_from_gcc_is_a_doubt(macro, doubt):
    write({"k.cpp": f"#include <limits.h>\n#ifdef {macro}\n#define K 1\n#endif\nint k = INT_MAX;"})
    found = compiled(database("g++ -c k.cpp"))[1].doubt
    assert found.endswith(doubt) and bool(found) == bool(doubt)
