"""A build through the launcher, beside the same build without it."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner
from launcher.building import LAUNCHER, SOURCE, Project

import polyloop
from polyloop.cli.main import cli

COMPILE = "-O2 -g -Iinclude -c src/scale.c"


@pytest.fixture
def project(tmp_path, monkeypatch):
    return Project(tmp_path, monkeypatch)


@pytest.mark.parametrize("compiler", ["gcc", "clang-22"])
def test_only_the_speed_tells_the_builds_apart(project, compiler):
    project.set("LC_ALL", "")
    project.set("LANG", "C")
    project.write("flags", "-Wall -MMD -MP '-Iinclude' -fPIC -ffile-prefix-map=src=lib")
    command = f"{compiler} -O2 -g @flags main.c src/scale.c -o program -lm"

    def seen(done):
        files = project.read("program.d"), sorted(os.listdir()), sorted(os.listdir("src"))
        found = done, project.run("./program"), files
        return os.remove("program.d") or found

    plain = seen(project.run(command))
    assert plain[0][2].count("unused variable") == 1 and "lib/scale.c:10 lib/scale.c" in plain[1][1]
    for is_cached in (False, True):
        assert seen(project.launch(command)) == plain
        assert (project.told().outcome, project.told().cached) == ("changed", is_cached)
        assert b"polyloop_kernel_scale" in project.read("program")
        assert b"/polyloop-" not in project.read("program")
    if shutil.which("readelf"):
        table = project.run("readelf --debug-dump=decodedline program")[1]
        lines = set(map(int, re.findall(r"(?m)^\S*scale\.c +(\d+) ", table)))
        assert {7, 9, 10, 12} <= lines <= {0, *range(5, 13)}


def test_the_cache_follows_the_content_and_outlasts_damage(project, tmp_path):
    project.write(
        "src/scale.c", SOURCE.replace("int unused;", "").replace("; printf", ";\n  printf")
    )
    command = f"gcc -Wall -Wextra -Werror -flto -MD -MF deps -MT goal {COMPILE}"
    together = [subprocess.Popen([*LAUNCHER, *command.split()]) for _ in range(2)]
    assert [process.wait() for process in together] == [0, 0]
    assert project.read("deps").startswith(b"goal: src/scale.c")

    def is_cached():
        assert project.launch(command) == (0, "", "")
        assert project.told().outcome == "changed"
        return project.told().cached

    os.utime("src/size.h")
    assert is_cached()
    [entry] = (tmp_path / "cache" / "objects").glob("*/*")
    entry.write_bytes(entry.read_bytes()[:-1] + b"?")
    assert not is_cached()
    assert project.run("gcc -O2 -flto main.c scale.o -o program") == (0, "", "")
    assert project.run("./program")[1].endswith("0x1.ep+3 2\n")


def test_the_key_has_headers_flags_and_the_search_path(project):
    project.write("main.c", "#include <which.h>\nint main(void) { return WHICH; }\n")

    def status(flags=""):
        assert project.launch(f"gcc -O2 -Ifirst -Iinclude {flags} main.c")[0] == 0
        return project.run("./a.out")[0], project.told("main.c").cached

    assert [status(), status(), status("-fPIC")] == [(2, False), (2, True), (2, False)]
    project.write("include/which.h", "#define WHICH 3\n")
    assert status() == (3, False)
    project.write("first/which.h", "#define WHICH 4\n")
    assert status() == (4, False)


@pytest.mark.parametrize(
    "arguments",
    [
        "-Werror -Wall " + COMPILE,
        "-O2 -c src/scale.c",
        "-O2 main.c",
        "-O2 -c missing.c",
        "-O2 -c main.c -o nowhere/main.o",
        "-O2 -c main.c src/scale.c",
        "-O2 -E -Iinclude src/scale.c",
        "-O2 -x c -S - -o -",
    ],
)
def test_errors_and_other_jobs_are_the_compilers(project, arguments):
    command, text = f"gcc {arguments}", b"int f(void) { return 1; }"
    made_up = r"/tmp\S*/cc\w+\.o"
    plain, launched = project.run(command, text=text), project.launch(command, text)
    assert any(plain) and re.sub(made_up, "", repr(launched)) == re.sub(made_up, "", repr(plain))


def test_a_failure_of_ours_costs_one_line(project):
    project.run(f"gcc {COMPILE}")
    plain = project.read("scale.o")
    project.set("POLYLOOP_FLAGS", "--no-such-option")
    status, _, said = project.launch(f"gcc {COMPILE}")
    assert (status, project.read("scale.o")) == (0, plain)
    assert re.fullmatch(r"polyloop: src/scale.c is compiled as it is: .*--no-such-option.*\n", said)
    assert project.told().outcome == "failed"
    project.set("POLYLOOP_FLAGS", "'")
    assert project.launch(f"gcc {COMPILE}")[2].count("\n") == 1
    project.set("POLYLOOP_FLAGS", "")
    project.set("POLYLOOP_CACHE", "main.c")
    status, _, said = project.launch("gcc -O2 -c main.c")
    assert (status, said.count("\n")) == (0, 1) and project.read("main.o")


def test_new_code_that_does_not_compile_leaves_the_plain_object(project):
    project.write("picky", '#!/bin/sh\ncase "$*" in *-w\\ -c*) exit 3;; esac\nexec gcc "$@"\n')
    os.chmod("picky", 0o755)
    status, _, said = project.launch(f"./picky {COMPILE}")
    assert (status, said.count("\n")) == (0, 1) and "cannot compile the new code" in said
    assert b"scale" in project.read("scale.o") and b"polyloop_" not in project.read("scale.o")


def test_the_report_tells_of_new_code_that_the_compiler_never_runs(project):
    project.write(
        "src/size.h",
        "#define N 300\n#define near() 0\n#ifndef __clang__\n#define float double\n#endif\n",
    )
    assert project.launch(f"gcc -w {COMPILE}") == (0, "", "")
    assert "gcc left out polyloop_kernel_scale" in project.told().notes[-1]


def test_one_of_many_sources_gets_the_strict_screen(project):
    loop = "void f(int n, float *x) { for (int i = 0; i < n; i++) x[i] = __builtin_sqrtf(x[i]); }"
    project.write("src/scale.c", f'#include "which.h"\n{loop}\n')
    for number in range(16):
        project.write(f"src/{number}.c", "")
    assert project.launch(f"gcc {COMPILE}") == (0, "", "")
    assert "one of many" in project.told().reason
    os.remove("src/0.c")
    assert project.launch(f"gcc {COMPILE}") == (0, "", "") and project.told().nests


def test_signals_pass_both_ways(project, tmp_path):
    project.set("TMPDIR", str(scratch := tmp_path / "scratch"))
    scratch.mkdir()
    project.write("crashing", '#!/bin/sh\ncase "$*" in *-E*) exec gcc "$@";; esac\nkill -TERM $$\n')
    project.write("slow", "#!/bin/sh\necho $$ > id.new; mv id.new id; exec sleep 60\n")
    os.chmod("crashing", 0o755)
    os.chmod("slow", 0o755)
    assert project.launch("./crashing -O2 -c main.c")[0] == -signal.SIGTERM
    with subprocess.Popen([*LAUNCHER, "./slow", "-O2", "-c", "main.c"]) as process:
        while not os.path.exists("id") and process.poll() is None:
            time.sleep(0.01)
        process.terminate()
    assert process.returncode == -signal.SIGTERM and not os.listdir(scratch)
    with pytest.raises(ProcessLookupError):
        os.kill(int(project.read("id")), 0)
    assert subprocess.run([*LAUNCHER, "./absent"], capture_output=True).returncode == 127


def test_a_file_without_a_promising_loop_imports_little(project):
    launcher = [sys.executable, "-X", "importtime", *LAUNCHER[1:]]
    imported = set(project.run("gcc -O2 -c main.c", launcher)[2].split())
    assert "polyloop.launcher.screen" in imported
    assert imported.isdisjoint({"click", "islpy", "clang", "dataclasses", "polyloop.tree"})


def test_the_report_says_why_a_file_is_skipped(project):
    project.write("sum.f90", "subroutine f(a)\nreal a(9)\ndo i = 1, 9\na(i) = 1\nend do\nend\n")
    project.write("gfortran", "#!/bin/sh\n")
    project.write("probe.c", "int x;\n")
    os.chmod("gfortran", 0o755)
    assert CliRunner().invoke(cli, ["report"]).exit_code == 2
    assert polyloop.cc(["gcc", "-c", "main.c", "probe.c"]) == 0
    assert project.launch(f"gcc --coverage {COMPILE}")[0] == 0 and project.read("scale.gcno")
    assert project.launch("./gfortran -O2 -c sum.f90")[0] == 0
    os.remove("probe.c")
    answer = json.loads(CliRunner().invoke(cli, ["report", "--json"]).stdout)
    reasons = [file["reason"] for file in answer["files"]]
    assert all(a in b for a, b in zip(["-O0", "--coverage", "flang"], reasons, strict=True))
    assert answer["summary"]["skipped"] == 3
    text = CliRunner().invoke(cli, ["report"]).stdout
    assert "does not ask for speed\n  main.c\n" in text


CXX = """#include <cstdio>
float A[300][300], B[300][300];
__attribute__((noinline)) void scale(int n) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) A[i][j] = B[i][j] * 3;
}
int main(int count, char **) { B[7][9] = 2; scale(300 * count); printf("%a %s\\n", A[7][9], __FILE__); }
"""
FORTRAN = """module grid
contains
subroutine scale(n, a)
  real :: a(n, n)
  do i = 1, n
    do j = 1, n
      a(i, j) = a(i, j) * 3
    end do
  end do
end subroutine
end module
"""
USER = "use sizes\nuse grid\nreal a(n, n)\na = 2\ndo i = 1, 1\ncall scale(n, a)\nend do\nprint *, sum(a)\nend\n"


def test_cxx_goes_through_ir(project):
    project.write("scale.cpp", CXX)
    assert project.launch("clang++-22 -O2 -Wall -Werror -MD scale.cpp -o program") == (0, "", "")
    assert project.run("./program")[1] == "0x1.8p+2 scale.cpp\n"
    assert project.read("program.d").startswith(b"program: scale.cpp")
    assert b"polyloop.kernel" in project.read("program") and project.told("scale.cpp").nests
    assert project.launch("g++ -O2 scale.cpp -o program") == (0, "", "")
    assert "--clang-for-gcc" in project.told("scale.cpp").reason


def test_fortran_writes_and_follows_its_modules(project):
    project.write("grid.f90", FORTRAN)
    for _ in range(2):
        assert project.launch("flang-22 -O2 -J other -c grid.f90") == (0, "", "")
        os.rename("other/grid.mod", "include/grid.mod")
    assert project.told("grid.f90").cached and b"polyloop.kernel" in project.read("grid.o")
    project.write("user.f90", USER)
    project.set("POLYLOOP_FLAGS", "--profile counts.gcov")
    project.write("counts.gcov", "-:0:Source:other.c\n1000:1:x\n-:0:Source:user.f90\n" + "".join(
        f"#####:{number}:{line}\n" for number, line in enumerate(USER.splitlines(), 1)
    ))  # fmt: skip
    for size in (2, 300):
        project.write("sizes.f90", f"module sizes\ninteger, parameter :: n = {size}\nend\n")
        project.run("flang-22 -fsyntax-only -J include sizes.f90")
        assert project.launch("flang-22 -O2 -Iinclude user.f90 grid.o") == (0, "", "")
        assert float(project.run("./a.out")[1]) == 6 * size * size
    assert "of the profile's work" in project.told("user.f90").reason
