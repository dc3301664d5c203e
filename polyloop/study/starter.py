"""A study to start from."""

from __future__ import annotations

from importlib.resources import files
from pathlib import Path

from polyloop.api.files import write_atomically
from polyloop.errors import InputError


def write_starter(folder: Path) -> Path:
    """No file is overwritten."""
    kernels = (k for k in files("polyloop_kernels").iterdir() if k.name.endswith((".c", ".toml")))
    contents = {folder / "kernels" / kernel.name: kernel.read_bytes() for kernel in kernels}
    contents[folder / "study.toml"] = Path(__file__).with_name("starter.toml").read_bytes()
    for path, content in contents.items():
        if path.is_symlink() or (path.exists() and (path.is_dir() or path.read_bytes() != content)):
            raise InputError(f"{path} exists already; choose another folder")
    for path, content in contents.items():
        write_atomically(path, content, parents=True)
    return folder / "study.toml"
