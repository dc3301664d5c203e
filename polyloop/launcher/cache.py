"""The results of earlier compilations, and the records of builds, in a folder of bounded size.

No lock is needed. A file appears whole or not at all, and one that is damaged counts as absent.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import sha256

FOLDER, MEGABYTES = "POLYLOOP_CACHE", "POLYLOOP_CACHE_MB"
"""The environment variables that place the cache, and bound it."""

_USUAL_MEGABYTES = 1024
_SHELVES = "0123456789abcdef"
_OWN = re.compile(r"[0-9a-f]{64}(\.[0-9a-f]+)?")
# The share of the bound that each kind of file may take.
_SHARES = {"objects": 0.9, "records": 0.1}


def folder() -> str:
    usual = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.environ.get(FOLDER) or os.path.join(usual, "polyloop")


def digest(*parts: bytes) -> str:
    return sha256(_joined(parts)).hexdigest()


def load(kind: str, key: str) -> list[bytes] | None:
    path = os.path.join(folder(), kind, key[0], key)
    with suppress(OSError):
        os.utime(path)
    return _read(path)


def store(kind: str, key: str, parts: Sequence[bytes]) -> None:
    """Each shelf is bounded alone, so that no compilation has to list the whole cache."""
    os.makedirs(shelf := os.path.join(folder(), kind, key[0]), exist_ok=True)
    content = _joined(parts)
    replace_file(os.path.join(shelf, key), _seal(key, content) + content)
    given = os.environ.get(MEGABYTES, "")
    megabytes = int(given) if given.isdecimal() else _USUAL_MEGABYTES
    room = megabytes * (1 << 20) * _SHARES[kind] / len(_SHELVES)
    for _, size, path in sorted(_files(shelf), reverse=True):
        if (room := room - size) < 0:
            with suppress(OSError):
                os.unlink(path)


def every(kind: str) -> Iterator[list[bytes]]:
    for shelf in _SHELVES:
        files = _files(os.path.join(folder(), kind, shelf))
        yield from filter(None, (_read(path) for _, _, path in files))


def replace_file(path: str, content: bytes) -> None:
    """A link keeps pointing to the file."""
    path = os.path.realpath(path)
    draft = f"{path}.{os.urandom(8).hex()}"
    try:
        with open(draft, "xb") as file:
            file.write(content)
        os.replace(draft, path)
    finally:
        with suppress(OSError):
            os.unlink(draft)


def contents(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _files(shelf: str) -> Iterator[tuple[int, int, str]]:
    """The time of last use, the size and the path of each. Others may be removing them."""
    with suppress(OSError), os.scandir(shelf) as entries:
        for entry in (entry for entry in entries if _OWN.fullmatch(entry.name)):
            with suppress(OSError):
                yield entry.stat().st_mtime_ns, entry.stat().st_size, entry.path


def _joined(parts: Sequence[bytes]) -> bytes:
    return b"".join(piece for part in parts for piece in (len(part).to_bytes(8), part))


def _seal(key: str, content: bytes) -> bytes:
    return sha256(key.encode() + content).digest()


def _read(path: str) -> list[bytes] | None:
    try:
        sealed = contents(path)
    except OSError:
        return None
    content, parts, at = sealed[32:], [], 0
    if sealed[:32] != _seal(os.path.basename(path), content):
        return None
    while at < len(content):
        end = at + 8 + int.from_bytes(content[at : at + 8])
        parts.append(content[at + 8 : end])
        at = end
    return parts
