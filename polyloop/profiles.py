"""How often each line ran, from what gcov wrote. Counts guide the search, and never a result."""

from __future__ import annotations

import json
import os
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from polyloop.errors import InputError

COLD = 0.002
"""Code with less than this share of a profile's work is not worth a search."""

_SUFFIXES = (".gcov", ".gcov.json", ".gcov.json.gz")
_LINE = re.compile(r"(?m)^ *(?:([\d.]+)([kMGTPEZY]?)\*?|([#=]{5})|-): *(\d+):(.*)")
_OPERATION = re.compile(r"[-+*/%\[]|\w\s*\(")
_COMMENT = re.compile(r"//.*|/\*.*?\*/")


class Counts(NamedTuple):
    """Of one source: how often each line ran, and its share of the whole profile's work.

    With a `doubt`, which says why, there are none.
    """

    runs: Mapping[int, int]
    shares: Mapping[int, float]
    doubt: str = ""

    def share(self, lines: Iterable[int]) -> float:
        return sum(self.shares.get(line, 0.0) for line in lines)


class _Listing(NamedTuple):
    """One source in one `file` of gcov's. JSON has no `text`."""

    file: str
    source: str
    runs: dict[int, int]
    text: dict[int, str]
    notes: list[str]

    def work(self) -> dict[int, int]:
        """A line weighs as much as it has operators, subscripts and calls."""
        code = {line: _COMMENT.sub("", self.text.get(line, "")) for line in self.runs}
        return {
            line: runs * max(1, len(_OPERATION.findall(code[line])))
            for line, runs in self.runs.items()
            if code[line].strip() not in ("{", "}")
        }

    def lists(self, path: str, lines: list[str]) -> bool:
        """Whether it is of this very text."""
        if any("newer than" in note for note in self.notes):
            return False
        if not self.text:
            is_older = os.path.exists(path) and os.path.getmtime(self.file) < os.path.getmtime(path)
            return not is_older and self.names(path) and max(self.runs, default=0) <= len(lines)
        listed = (self.text.get(number, "") for number in range(1, max(self.text) + 1))
        return "\n".join(map(str.strip, listed)).rstrip() == "\n".join(lines).rstrip()

    def names(self, path: str) -> bool:
        """gcov has the name that the compiler was given, in a folder that it does not tell."""
        own, other = (os.path.normpath(name).lstrip("./") for name in (self.source, path))
        return f"/{os.path.realpath(path)}".endswith(f"/{own}") or own.endswith(f"/{other}")


def files_of(profile: str) -> list[str]:
    if not os.path.isdir(profile):
        return [profile]
    every = (os.path.join(top, name) for top, _, names in os.walk(profile) for name in names)
    return sorted(file for file in every if file.endswith(_SUFFIXES))


def counts_for(profile: str, path: str, source: bytes) -> Counts:
    """`profile` is a file or a folder, and `source` is the text of the file at `path`."""
    listings = [listing for file in files_of(profile) for listing in _listings(file)]
    if not listings:
        advice = "build with --coverage, run the program, and then run gcov on its .gcda files"
        raise InputError(f"{profile}: there are no counts of gcov's in it\n  help: {advice}")
    lines = [line.strip() for line in _decoded(source).split("\n")]
    alike = [one for one in listings if os.path.basename(one.source) == os.path.basename(path)]
    runs, work = Counter[int](), Counter[int]()
    if not (own := [one for one in alike if one.lists(path, lines)]):
        is_stale = any(one.names(path) for one in alike)
        doubt = "is of another version of the file" if is_stale else "does not have the file"
        return Counts({}, {}, f"the profile {doubt}")
    for listing in own:
        runs.update(listing.runs)
        work.update(listing.work())
    total = sum(sum(listing.work().values()) for listing in listings) or 1
    return Counts(dict(runs), {line: amount / total for line, amount in work.items()})


def _decoded(content: bytes) -> str:
    return content.decode(errors="replace").replace("\ufeff", "").replace("\r", "")


def _listings(file: str) -> list[_Listing]:
    try:
        with open(file, "rb") as opened:
            content = opened.read()
        content = zlib.decompress(content, wbits=31) if content[:2] == b"\x1f\x8b" else content
        read = _from_json if content.lstrip()[:1] == b"{" else _from_text
        return list(read(file, _decoded(content)))
    except OSError as error:
        raise InputError(f"{file}: cannot read the profile: {error.strerror}") from None
    except (ValueError, LookupError, TypeError, OverflowError, zlib.error):
        raise InputError(f"{file}: this is not a profile as gcov writes it") from None


def _from_text(file: str, content: str) -> Iterator[_Listing]:
    """gcov lists a template's lines again for each instance, after their sums."""
    listing = None
    for count, unit, never, number, text in _LINE.findall(content):
        if (line := int(number)) == 0 and text.startswith("Source:"):
            yield from [listing] if listing else []
            listing = _Listing(file, text.removeprefix("Source:"), {}, {}, [])
        elif listing and line == 0:
            listing.notes.append(text)
        elif listing and line not in listing.text:
            listing.text[line] = text
            if count or never:
                listing.runs[line] = round(float(count or 0) * 1000 ** " kMGTPEZY".find(unit))
    yield from [listing] if listing else []


def _from_json(file: str, content: str) -> Iterator[_Listing]:
    for source in json.loads(content)["files"]:
        runs = Counter[int]()
        for line in source["lines"]:
            runs[int(line["line_number"])] += max(0, int(line["count"]))
        yield _Listing(file, str(source["file"]), dict(runs), {}, [])
