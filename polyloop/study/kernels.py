"""The kernels of a study, with what `kernels.toml` in their folder says about them."""

from __future__ import annotations

import glob
import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from polyloop.api.generate import generated
from polyloop.errors import InputError, not_among
from polyloop.languages.known import read_program
from polyloop.languages.signature import Signature
from polyloop.measure.build import find_compiler, preprocessed
from polyloop.measure.image import size_parameters
from polyloop.measure.signature import find_function, signature_of
from polyloop.measure.timing import main_kernel
from polyloop.measure.verify import check_sizes
from polyloop.settings import Settings, read_settings
from polyloop.sketch.c import to_c
from polyloop.sketch.programs.drawing import FUNCTION, Mix
from polyloop.sketch.regular import generate
from polyloop.study.spec import Sizes, Spec
from polyloop.tree.program import Program
from polyloop.tree.stmt import assigned

CATALOGUE = "kernels.toml"


class Description(Settings, frozen=True):
    sort: str = ""
    split: str = ""
    function: str | None = None
    flags: tuple[str, ...] = ()
    sizes: dict[str, Sizes] = {}  # noqa: RUF012 (msgspec copies it)


@dataclass(frozen=True)
class Kernel:
    """`digest` changes with the source, its headers and its flags, but not with its folder.

    A generated one has its `number` among those of the study's seed.
    """

    name: str
    path: Path
    source: bytes
    flags: tuple[str, ...]
    function: str
    sizes: Mapping[str, Sizes]
    sort: str
    split: str
    digest: str
    number: int | None = None

    @cached_property
    def signature(self) -> Signature:
        return signature_of(self.read(), self.function)

    def read(self, code: bytes | None = None) -> Program:
        """The kernel, or other code in its place."""
        return read_program(self.path, self.flags, self.source if code is None else code)


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def find_kernels(spec: Spec, path: Path) -> list[Kernel]:
    """Read the kernels that the experiment file at `path` names."""
    if not (files := _files(spec, path)):
        return []
    catalogues = {folder: _catalogue(folder) for folder in {file.parent for file in files}}
    described = {file: catalogues[file.parent].get(file.stem, Description()) for file in files}
    if spec.split is not None:
        splits = {description.split for description in described.values()} - {""}
        if spec.split not in splits:
            raise InputError(f"{path}: split: {not_among(spec.split, sorted(splits), 'split')}")
        described = {file: d for file, d in described.items() if d.split == spec.split}
    # Files of one name in different folders are told apart by their paths.
    root = Path(os.path.commonpath([file.parent for file in files]))
    clash = len({file.stem for file in files}) < len(files)
    names = {f: str(f.relative_to(root).with_suffix("")) if clash else f.stem for f in files}
    kernels = [_kernel(names[file], file, d, spec, path) for file, d in described.items()]
    if isinstance(spec.sizes, dict):
        known = sorted({name for kernel in kernels for name in size_parameters(kernel.signature)})
        for label, sizes in spec.sizes.items():
            for name in sizes.keys() - known:
                problem = not_among(name, known, "size parameter")
                raise InputError(f"{path}: sizes.{label}.{name}: {problem}")
    return kernels


def generated_kernel(spec: Spec, number: int) -> Kernel:
    """It is not read yet. The mix `regular` gives the nests that `converge --search` draws."""
    sizes: Mapping[str, Sizes]
    if isinstance(spec.mix, Mix):
        own = generated(spec.seed, number, spec.mix)
        name, text, function, sizes = own.name, own.source, FUNCTION, own.levels
        sort = "composed" if own.families[1:] else own.families[0]
    else:
        name, text, function = f"nest-{number}", to_c(generate(spec.seed, number)), "f"
        sort, sizes = "generated", {"default": {}}
    path, source = Path(f"{name}.c"), text.encode()
    return Kernel(name, path, source, (), function, sizes, sort, "", digest(source), number)


def _files(spec: Spec, path: Path) -> list[Path]:
    files: dict[Path, None] = {}
    for pattern in [spec.kernels] if isinstance(spec.kernels, str) else spec.kernels:
        literal = path.parent / os.path.expanduser(pattern)
        if literal.is_dir():
            found = list(literal.glob("*.c"))
        elif literal.is_file():
            found = [literal]
        else:
            names = glob.glob(os.path.expanduser(pattern), root_dir=path.parent, recursive=True)
            found = [path.parent / name for name in names if name.endswith(".c")]
        if not found:
            raise InputError(f"{path}: kernels: {pattern!r} matches no C file in {path.parent}/")
        files |= dict.fromkeys(sorted(Path(os.path.abspath(file)) for file in found))
    return list(files)


def _catalogue(folder: Path) -> dict[str, Description]:
    path = folder / CATALOGUE
    if not path.exists():
        return {}
    catalogue = read_settings(path, dict[str, Description])
    present = sorted(file.stem for file in folder.glob("*.c"))
    for name in catalogue.keys() - present:
        raise InputError(f"{path}: {name}: {not_among(name, present, 'kernel')}")
    return catalogue


def _kernel(name: str, file: Path, description: Description, spec: Spec, path: Path) -> Kernel:
    flags = (*_anchored(spec.flags, path.parent), *_anchored(description.flags, file.parent))
    program = read_program(file, flags)
    signature = signature_of(program, description.function or main_kernel(program))
    parameters = size_parameters(signature)
    typical = {p.name: p.typical for p in signature.parameters if p.typical is not None}
    # An integer global that the function sets is a result, not a size.
    results = assigned(find_function(program, signature.name).body)
    typical |= {symbol.name: 0 for symbol in results if symbol.storage == "global"}
    common = spec.sizes if isinstance(spec.sizes, dict) else {}
    sizes = {}
    for label in spec.sizes or description.sizes or ["default"]:
        own = description.sizes.get(label, {})
        for unknown in own.keys() - parameters:
            problem = not_among(unknown, parameters, "size parameter")
            raise InputError(f"{file.parent / CATALOGUE}: {name}.sizes.{label}: {problem}")
        given = typical | own | common.get(label, {})
        if spec.sizes and not common and label not in description.sizes:
            problem = not_among(label, description.sizes, "size")
            raise InputError(f"{path}: sizes: for {name}, {problem}")
        if spec.compilers and (missing := [p for p in parameters if p not in given]):
            raise InputError(
                f"{path}: sizes: {name} needs a value for {', '.join(missing)}; "
                f"add a table such as [sizes.{label}] with {missing[0]} = 500"
            )
        sizes[label] = {p: given[p] for p in parameters if p in given}
        check_sizes([signature], sizes[label])
    text = preprocessed(program, find_compiler(None))
    identity = digest(program.source, text, spec.flags, description.flags, signature.name)
    sort, split = description.sort, description.split
    return Kernel(name, file, program.source, flags, signature.name, sizes, sort, split, identity)


def _anchored(flags: tuple[str, ...], folder: Path) -> list[str]:
    """The flags, with include folders taken from where they were written."""
    result = []
    for before, flag in zip(("", *flags), flags, strict=False):
        if before == "-I":
            result.append(str(folder.absolute() / flag))
        elif flag.startswith("-I") and flag != "-I":
            result.append(f"-I{folder.absolute() / flag[2:]}")
        else:
            result.append(flag)
    return result
