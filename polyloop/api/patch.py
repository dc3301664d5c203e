"""Patches for `git apply` and `patch -p1`, neither of which follows `..` or a link."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable
from difflib import diff_bytes, unified_diff
from pathlib import Path


def patch_root(paths: Iterable[Path]) -> Path:
    """The folder to apply a patch in: the present one, if it holds the files.

    From elsewhere, such as a build folder, it is the top of their repository, or else the nearest
    folder that holds both them and the present one.
    """
    here = Path(os.path.realpath(os.curdir))
    common = Path(os.path.commonpath([Path(os.path.realpath(path)).parent for path in paths]))
    if common.is_relative_to(here):
        return here
    tops = (folder for folder in (common, *common.parents) if os.path.exists(folder / ".git"))
    return next(tops, Path(os.path.commonpath([common, here])))


def patch(path: Path, old: bytes, new: bytes, root: Path) -> bytes:
    name = os.fsencode(os.path.relpath(os.path.realpath(path), os.path.realpath(root)))
    before, after = (io.BytesIO(code).readlines() for code in (old, new))
    lines = diff_bytes(unified_diff, before, after, b"a/" + name + b"\t", b"b/" + name + b"\t")
    unended = b"\n\\ No newline at end of file\n"
    return b"".join(line if line.endswith(b"\n") else line + unended for line in lines)
