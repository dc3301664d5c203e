"""Making a compiler take new text for a C source, with the source's name and its headers."""

from __future__ import annotations

import os
from pathlib import Path

from polyloop.errors import InputError
from polyloop.launcher.command import Step
from polyloop.launcher.preprocessed import Preprocessed


def standing_in(step: Step, text: Preprocessed, code: bytes, scratch: Path) -> list[str]:
    """The last arguments of a command that compiles `code` as if the source held it."""
    name = step.source.name
    folder, status = name.removesuffix(os.path.basename(name)), os.stat(name)
    if text.defines("__clang__"):
        copy = scratch / "new.c"
        words = ["-Xclang", "-remap-file", "-Xclang", f"{name};{copy}", *step.on(name)]
    else:
        copy = _mirrored(folder, text, scratch / "mirror") / os.path.basename(name)
        maps = (
            f"-f{kind}-prefix-map={copy.parent}/={_mapped(step, kind, folder)}"
            for kind in ("macro", "debug")
        )
        words = [*maps, *step.on(str(copy))]
        copy.unlink()
    copy.write_bytes(code)
    os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))
    return words


def _mirrored(folder: str, text: Preprocessed, root: Path) -> Path:
    """A folder of links, from which each quoted `#include` finds what it does from the source's.

    `-iquote` would not do, since it also changes what the headers of other folders find.
    """
    real = Path(folder).resolve()
    relative = (
        os.path.normpath(f.removeprefix(folder)) for f in text.files if f.startswith(folder)
    )
    climbs = max((Path(path).parts.count("..") for path in relative), default=0)
    (mirror := root / real.relative_to(real.anchor)).mkdir(parents=True)
    originals = [real, *real.parents][: climbs + 1]
    for own, original in zip((mirror, *mirror.parents), originals, strict=False):
        for entry in original.iterdir():
            if not (own / entry.name).exists():
                (own / entry.name).symlink_to(entry)
    return mirror


def _mapped(step: Step, kind: str, folder: str) -> str:
    """The folder's name after the build's own maps, of which the last that fits counts."""
    for flag in reversed(step.command.named(f"-f(file|{kind})-prefix-map=.*")):
        old, _, new = flag[0].partition("=")[2].rpartition("=")
        if folder.startswith(old):
            folder = new + folder.removeprefix(old)
            break
    if "=" in folder:
        raise InputError("gcc cannot be given the name of a folder with `=` in it")
    return folder
