"""Read a TOML file into a typed record, naming the key of any mistake."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from polyloop.errors import InputError, not_among

T = TypeVar("T")


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A TOML table in which every key must be known."""


def read_settings(path: Path, kind: type[T]) -> T:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: cannot read the file: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    try:
        _check(table, inspect.type_info(kind), "")
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        message = re.sub(r"(.*) - at `\$\.?(.*)`", r"\2: \1", str(error))
        raise InputError(f"{path}: {message}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


@contextmanager
def blamed_on(path: Path, key: str) -> Iterator[None]:
    """Say under which key of the file a mistake is."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {key}: {error}") from None


def _check(value: Any, kind: inspect.Type, key: str) -> None:
    """Find an unknown key or a misshapen entry. msgspec would not say under which name it is."""
    match value, kind:
        case _, inspect.UnionType(types=choices):
            for choice in choices:
                _check(value, choice, key)
        case list(), inspect.VarTupleType(item_type=item):
            for index, entry in enumerate(value):
                _check(entry, item, f"{key}[{index}]")
        case dict(), inspect.DictType(value_type=item):
            for name, entry in value.items():
                _check(entry, item, f"{key}.{name}".lstrip("."))
        case dict(), inspect.StructType(fields=fields) | inspect.DataclassType(fields=fields):
            known = {field.encode_name: field.type for field in fields}
            for name, entry in value.items():
                inner = f"{key}.{name}".lstrip(".")
                if name not in known:
                    raise InputError(f"{inner}: {not_among(name, known, 'key')}")
                _check(entry, known[name], inner)
