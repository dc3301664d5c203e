"""One command of a build.

Each source is first compiled as it is, which gives the build its messages, its exit status and its
other files. Only then is the object replaced by a faster one, if there is one.
"""

from __future__ import annotations

import gc
import json
import os
import re
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from polyloop.errors import InputError, PolyloopError, described
from polyloop.launcher import cache, records
from polyloop.launcher.command import Command, Step, parse
from polyloop.launcher.fingerprint import fingerprint, values_in
from polyloop.launcher.preprocessed import Preprocessed, preprocess
from polyloop.launcher.records import Record, outcome
from polyloop.launcher.running import Done, become, die, restore_locale, run, scratch_folder, show
from polyloop.launcher.screen import FEW_SOURCES, Screened, is_one_of_many, screened
from polyloop.launcher.screen_fortran import screened_fortran
from polyloop.profiles import COLD, counts_for

if TYPE_CHECKING:
    from polyloop.launcher.rewrite import Options

VARIABLE = "POLYLOOP_FLAGS"
STAND_IN = "--clang-for-gcc"
EVERY_LOOP = ("--every-loop", "--function", "--passes")
"""With one of these options, no screen chooses the loops."""

ReadOptions = Callable[[Sequence[str]], "Options"]

_NO_LOOP = "it has no promising loop of its own"
_NO_KERNEL = "it is one of many sources, and has no clear kernel"
_OTHER_COMPILERS = ("__INTEL_COMPILER", "__NVCOMPILER", "__PGI", "__NVCC__", "__IBMC__")


def launch(words: Sequence[str], read_options: ReadOptions) -> int:
    """The exit status, unless this process becomes the compiler. `words` start with that."""
    restore_locale()
    done, subject = None, "the source"
    try:
        command = parse(words)
        subject = ", ".join(source.name for source in command.sources)
        if command.makes_code and not _is_passed_on(command):
            with scratch_folder() as scratch:
                done = _built(command, words, scratch, read_options)
    except Exception as error:
        show(_failure(subject, _cause(error)))
    if done is None:
        return become(words)
    show(done)
    return die(-done.status) if done.status < 0 else done.status


def _is_passed_on(command: Command) -> bool:
    """Whether it is clear without running anything that no source will change."""
    reasons = [command.obstacle or _hopeless(command, s.name, s.language) for s in command.sources]
    for source, reason in zip(command.sources, reasons, strict=True) if all(reasons) else ():
        with suppress(OSError):
            records.save(source.name, _target(command, source.name), outcome("skipped", reason))
    return all(reasons)


def _hopeless(command: Command, source: str, language: str | None) -> str | None:
    name = os.path.basename(command.compiler)
    if name.startswith("nvcc") or (language == "Fortran" and "gfortran" in name):
        return _foreign(name, language)
    # These are judged without preprocessing, which for them takes long.
    text, options = cache.contents(source), os.environ.get(VARIABLE, "")
    if language == "C++" and not re.search(rb"\b(for|while)\b", text):
        return _NO_LOOP
    is_screened = not any(option in options for option in (*EVERY_LOOP, "--profile"))
    if language == "Fortran" and is_screened and not screened_fortran(text).promising:
        return _NO_LOOP
    return None


def _foreign(compiler: str, language: str | None) -> str:
    if language == "Fortran":
        return f"only flang can build the new code of Fortran, and {compiler} is not flang"
    return f"{compiler} is neither gcc nor clang"


def _target(command: Command, source: str) -> str:
    usual = "a.out" if command.links else f"{os.path.splitext(os.path.basename(source))[0]}.o"
    return command.output or usual


def _built(
    command: Command, words: Sequence[str], scratch: str, read_options: ReadOptions
) -> Done | None:
    """None if the command is to run as it was given, as one that fails does, to say why."""
    results, objects, options = [], [], shlex.split(os.environ.get(VARIABLE, ""))
    for number, source in enumerate(command.sources):
        folder = os.path.join(scratch, str(number))
        if command.links:
            os.mkdir(folder)
        stem = os.path.splitext(os.path.basename(source.name))[0]
        step = command.step(source, os.path.join(folder, f"{stem}.o"))
        job = _Job(_in_colour(step), folder, options, read_options)
        done = job.compiled(
            _target(command, source.name), command.links and len(command.sources) <= FEW_SOURCES
        )
        if done is None or done.status:
            is_single = not command.links and not command.sources[1:]
            return done if done and (is_single or done.status < 0) else None
        results.append(done)
        objects.append(step.output)
    if command.links:
        # The driver says here which arguments it has no use for, which no single step can tell.
        driver = run([*words, "-###"])
        if re.search(rb"(?m)^\S+: \S*(warning|error): ", driver.messages) and driver.status:
            return None
        remarks = re.findall(rb"(?m)^\S*[cf]lang\S*: warning: .*\n", driver.messages)
        quiet = ["-Qunused-arguments"] if re.search(b"[cf]lang version", driver.messages) else []
        if (linked := run([*command.linking(objects), *quiet])).status:
            return None
        results = [Done(0, b"", b"".join(remarks)), *results, linked]
    return Done(0, b"".join(r.output for r in results), b"".join(r.messages for r in results))


def _in_colour(step: Step) -> Step:
    """The compiler writes to a pipe, and cannot see that its messages go to a terminal."""
    if not os.isatty(2) or os.environ.get("TERM", "dumb") == "dumb" or os.environ.get("NO_COLOR"):
        return step
    if step.source.language == "Fortran" or os.environ.get("GCC_COLORS") == "":
        return step
    parts = (("-fdiagnostics-color=always",), *step.command.parts)
    return step._replace(command=step.command._replace(parts=parts))


class _Job:
    def __init__(
        self, step: Step, scratch: str, options: Sequence[str], read_options: ReadOptions
    ) -> None:
        self._step, self._scratch, self._options = step, scratch, options
        self._read_options, self._name = read_options, step.source.name
        self._is_strict = False
        self._files = [step.output, *([step.dependencies] if step.dependencies else [])]

    def compiled(self, target: str, is_whole: bool) -> Done | None:
        """None if the source has an error. `target` is the file of the command,
        which `is_whole` if it builds a program from a few sources.
        """
        step = self._step
        if (text := preprocess(step)) is None:
            return None
        # This writes the files of its modules, which the cache does not hold.
        has_modules = step.source.language == "Fortran" and b"module" in text.text.lower()
        if has_modules and run([*step.start, "-fsyntax-only", *step.on(self._name)]).status:
            return None
        self._is_strict = not is_whole and is_one_of_many(self._name, text)
        key = fingerprint(step, text, self._options, self._is_strict)
        if stored := key and cache.load("objects", key):
            done, record = Done(0, *stored[:2]), json.loads(stored[2])
            for path, content in zip(self._files, stored[3:], strict=True):
                cache.replace_file(path, content)
        else:
            if (done := run(step.words)).status:
                return done
            record, is_lasting = self._improved(text)
            # A file that was edited meanwhile would leave its new code under the old key.
            key = (
                key
                if is_lasting and key == fingerprint(step, text, self._options, self._is_strict)
                else None
            )
        try:
            if key and not stored:
                parts = [done.output, done.messages, json.dumps(record).encode()]
                cache.store("objects", key, [*parts, *map(cache.contents, self._files)])
            records.save(self._name, target, record, bool(stored))
        except OSError as error:
            line = f"polyloop: cannot keep results in {cache.folder()}: {error.strerror}\n"
            return done._replace(messages=done.messages + os.fsencode(line))
        if record["outcome"] == "failed":
            line = os.fsdecode(_failure(self._name, record["reason"]).messages)
            return done._replace(messages=done.messages + os.fsencode(line))
        return done

    def _improved(self, text: Preprocessed) -> tuple[Record, bool]:
        """What became of the object, and whether another attempt would end the same."""
        language = "C++" if text.defines("__cplusplus") else str(self._step.source.language)
        try:
            if reason := self._obstacle(text, language):
                return outcome("skipped", reason), True
            profile = values_in(self._options, "--profile")[-1:]
            source = cache.contents(self._name)
            counts = counts_for(profile[0], self._name, source) if profile else None
            if counts and not counts.doubt and counts.share(counts.runs) < COLD:
                return outcome("skipped", f"it has under {COLD:.1%} of the profile's work"), True
            loops = None if counts and not counts.doubt else self._screened(text, language, source)
            if loops and not loops.promising:
                return outcome(
                    "skipped",
                    (_NO_KERNEL if self._is_strict else _NO_LOOP)
                    + (f", and {counts.doubt}" if counts else ""),
                ), True
            os.makedirs(self._scratch, exist_ok=True)
            # Most objects live as long as their file, so frequent collections find nothing.
            gc.set_threshold(50_000)
            from polyloop.launcher.rewrite import improved

            options = self._read_options(self._options)
            return improved(self._step, text, language, loops, options, self._scratch), True
        except Exception as error:
            return outcome("failed", _cause(error)), isinstance(error, InputError)

    def _screened(self, text: Preprocessed, language: str, source: bytes) -> Screened | None:
        """None if all its loops are to be searched."""
        if any(option.partition("=")[0] in EVERY_LOOP for option in self._options):
            return None
        if language == "Fortran":
            return screened_fortran(source)
        declared = [value.partition("=")[0] for value in values_in(self._options, "--touches")]
        loops = screened(text, language == "C", declared, self._is_strict)
        is_renumbered = re.search(rb"(?m)^[ \t]*#[ \t]*(line\b|\d)", source)
        return None if loops.promising and is_renumbered else loops

    def _obstacle(self, text: Preprocessed, language: str) -> str | None:
        compiler = self._step.command.compiler
        if language == "Fortran":
            is_flang = "flang-" in compiler or b"flang" in run([compiler, "--version"]).output
            return None if is_flang else _foreign(compiler, language)
        is_clang = text.defines("__clang__")
        if any(map(text.defines, _OTHER_COMPILERS)) or not (is_clang or text.defines("__GNUC__")):
            return _foreign(compiler, language)
        if language == "C++" and not is_clang and STAND_IN not in self._options:
            return (
                f"only clang can build the new code of C++, and {compiler} is not clang\n"
                f"  help: build with clang++, or put {STAND_IN} in ${VARIABLE}"
            )
        return None


def _cause(error: Exception) -> str:
    if isinstance(error, PolyloopError | OSError | ValueError | MemoryError):
        return str(error) or type(error).__name__
    return described(error)


def _failure(subject: str, cause: str) -> Done:
    line = " ".join(part.strip() for part in cause.splitlines()[:2] if "help:" not in part)
    return Done(0, b"", os.fsencode(f"polyloop: {subject} is compiled as it is: {line}\n"))
