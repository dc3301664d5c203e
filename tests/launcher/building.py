"""A small project, and commands that run in it with and without the launcher."""

import os
import shutil
import subprocess
import sys

import pytest

import polyloop

SOURCE = """#include <stdio.h>
#include "size.h"
#include "../other/name.h"
static float A[N][N], B[N][N];
void scale(int n) {
  int unused;
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      A[i][j] = B[i][j] * 3 + __LINE__; printf("%d ", __LINE__);
  printf("%s:%d %s %s %s\\n", __FILE__, __LINE__, __BASE_FILE__, near(), far());
}
void show(void) { B[7][9] = 2; scale(N); printf("%a %d\\n", A[7][9], WHICH); }
"""
FILES = {
    "src/scale.c": SOURCE,
    "src/size.h": "#define N 300\nstatic const char *near(void) { return __FILE__; }\n",
    # `-iquote src` would make the other header find this one.
    "src/which.h": "#define WHICH 1\n",
    "include/which.h": "#define WHICH 2\n",
    "other/name.h": '#include "which.h"\nstatic const char *far(void) { return __FILE__; }\n',
    "main.c": "void show(void);\nint main(void) { show(); return 0; }\n",
}
LAUNCHER = [sys.executable, "-m", "polyloop", "cc"]


class Project:
    def __init__(self, folder, monkeypatch):
        self.folder, self.set = folder / "project", monkeypatch.setenv
        for name, text in FILES.items():
            self.write(name, text)
        monkeypatch.chdir(self.folder)
        monkeypatch.setenv("POLYLOOP_CACHE", str(folder / "cache"))
        monkeypatch.setenv("POLYLOOP_FLAGS", "")
        monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def read(self, name):
        return (self.folder / name).read_bytes()

    def run(self, command, launcher=(), text=b""):
        words = command.split()
        if not shutil.which(words[0]):
            pytest.skip(f"needs {words[0]}")
        done = subprocess.run(
            [*launcher, *words], input=text, capture_output=True, env=os.environ, timeout=100
        )
        return done.returncode, done.stdout.decode(errors="replace"), done.stderr.decode()

    def launch(self, command, text=b""):
        return self.run(command, LAUNCHER, text)

    def told(self, name="scale.c"):
        [file] = (file for file in polyloop.build_report().files if file.file.endswith(name))
        return file
