"""Generated functions and their rewrites, built into one program that compares them."""

import re
import tempfile
import traceback
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count, cycle
from pathlib import Path
from random import Random

from generated.driver import REFUSED, compared
from generated.features import FEATURES, FILES, FLAGS, OTHER_BUILDS, PRELUDE
from generated.functions import write_function
from generated.names import INVENTED, POOLS, invented
from generated.nests import PASSES
from generated.stages import FAMILIES, sampled
from running import SANITIZE

import polyloop

SIZES = {"n": 300, "m": 300}
BUILDS = {"sanitized": ("-O0", *SANITIZE), "-O2": ("-O2",), "-O3": ("-O3",)}
# What polyloop says when it has caught a fault of its own.
CAUGHT = ("ReadBack", "InternalError")
# Only the families of `stages.py` suit these.
STAGED = ("shrink", "join", "untile", "neighbours", "inside")
COMPILERS = ("gcc", "clang-22")
OUTSIDE = re.compile(r"(?ms)^/\* polyloop: begin \*/\n.*?^/\* polyloop: end \*/\n\n")
# A run that never counts one of these has tested too little.
WANTED = (
    *(f"pass: {name}" for name in PASSES),
    *(f"pass: {name} by default" for name in ("vectorize", "split", "scalarize")),
    *(f"flags: {name}" for name in FLAGS),
    *(f"build: {name}" for name in (*BUILDS, "another -D")),
    *(f"{'left alone' if f.cause else 'feature'}: {name}" for name, f in FEATURES.items()),
    *(f"feature: name {kind}" for kind in (*POOLS, INVENTED)),
    *(f"feature: {name}" for name in ("escaping buffer", "buffer of its own", "exits")),
    *(f"feature: kernel in {place}" for place in ("a function", "place")),
    "feature: exit after a kernel",
    *(f"feature: {name}" for name in ("sampling stage", "loop that waits")),
    *(f"feature: {name}" for name in ("flat clamp", "scan of a table")),
)


@dataclass
class Case:
    """The text of a function after its name, before and after `passes`.

    `before` is what polyloop put before the new function. `files` are both versions whole.
    """

    old: str
    new: str
    before: str
    passes: list
    features: list
    files: tuple
    permissions: dict


@dataclass
class Outcome:
    """`counts` has passes, features and builds only for the nests whose new code ran."""

    counts: Counter = field(default_factory=Counter)
    faults: list = field(default_factory=list)
    warnings: list = field(default_factory=list)


class Caught(Exception):
    """The output may be right, but only because polyloop saw its own fault and gave up."""


def _is_caught(refusal):
    return getattr(refusal, "remark", None) in CAUGHT


def _require_sound(nest):
    remarks = [str(remark) for remark in nest.remarks if remark.name in CAUGHT]
    if remarks or re.search("isl|internal error", nest.reason or ""):
        raise Caught(remarks or nest.reason)


def _attempt(nest, step):
    """The nest after the step, if that applies."""
    with suppress(polyloop.InputError):
        try:
            result = nest.optimize(step, sizes=SIZES)
        except polyloop.Refused as refusal:
            if _is_caught(refusal):
                raise
            return None
        _require_sound(result)
        if sum(r.applied for r in result.remarks) > sum(r.applied for r in nest.remarks):
            return result
    return None


def _by_passes(random, function, nest, sought):
    """The new file after up to three passes that apply, and those passes."""
    passes, wanted = [], random.choice([1, 1, 2] if function.writer.intricate else [1, 1, 2, 2, 3])
    names = random.sample([name for name in PASSES if name not in ("default", *STAGED)], 7)
    names[:0] = [name for name in PASSES if f"pass: {name}" in sought and name not in ("default", *STAGED)]  # fmt: skip
    names[:0] = ["unify-exits"] if function.writer.exits and random.random() < 0.5 else []
    choices = [[step] for step in function.suited]
    choices += map(function.writer.passes, names[: random.choice([0, 0, 2]) if choices else 7])
    for steps in choices:
        for step in map(function.namer.step, steps):
            if result := _attempt(nest, step):
                nest, passes = result, [*passes, step]
                break
        if len(passes) == wanted + len(function.suited):
            break
    return nest.to_c(), [nest], passes


def _by_default(random, program):
    """As plain `opt` does it. The passes are those of its recipe."""
    result = program.optimize(function="f", sizes=random.choice([None, SIZES]))
    for nest in result.nests:
        _require_sound(nest)
    chosen = [f"{name} by default" for name in _names(result.recipe)]
    return result.to_c(), [nest for nest in result.nests if nest.changed], ["default", *chosen]


def _names(passes):
    return re.findall(r"[a-z][a-z-]{2,}(?: by default)?", re.sub(r"\(.*?\)", "", passes))


def rewrite(random, function, prelude, flags, counts, sought):
    """The function's case, or None if its code stays as it was."""
    head = f"{prelude}{function.head}unsigned f"
    source = head + function.text
    program = polyloop.read("generated.c", flags, source=source, **function.permissions)
    share = 0.75 if any(name.endswith("default") for name in sought) else 0.25
    is_default = random.random() < (
        share if function.suited else 0.1 * (not function.writer.intricate)
    )
    is_joined = not is_default and any("fuse-tiles" in step for step in function.suited)
    nest = (program.joined() if is_joined else program).nests("f")[0]
    _require_sound(nest)
    if not nest.modelled:
        causes = {name: FEATURES[name].cause for name in function.features if name in FEATURES}
        named = [name for name, cause in causes.items() if cause and cause in nest.reason]
        counts.update([f"left alone: {name}" for name in named] or ["left alone: other"])
        return None
    try:
        code, nests, passes = (
            _by_default(random, program)
            if is_default
            else _by_passes(random, function, nest, sought)
        )
    except polyloop.Unknown as unknown:
        if _is_caught(unknown):
            raise
        counts[
            "not emitted: " + re.sub(r"`.*?`", "...", re.sub("[(;].*", "", unknown.message))
        ] += 1
        return None
    if code == source:
        counts["no pass applied"] += 1
        return None
    regions = [part.source.region for nest in nests for part in nest._placed.parts]
    # The guard of several stages stands at the last.
    origins = {getattr(region, "stretches", [region.origin])[-1] for region in regions}
    before = "".join(OUTSIDE.findall(code))
    new = OUTSIDE.sub("", code).removeprefix(head)
    new = _counting(new, {source[at.start - at.lead : at.end] for at in origins})
    place = "kernel in a function" if "polyloop_kernel_" in before else "kernel in place"
    passes = ["join"] * is_joined + passes
    features = [
        *function.features,
        place,
        *(["loop that waits"] if any(hasattr(region, "stretches") for region in regions) else []),
        *(["exit after a kernel"] if "&exit_taken" in new else []),
        *(["scan of a table"] if "_least" in code else []),
    ]
    return Case(function.text, new, before, passes, features, (source, code), function.permissions)


def _counting(code, originals):
    """`entered` counts the times that a guard chose the new loops."""

    def counted(nest):
        original = max((text for text in originals if text in nest[1]), key=len, default="")
        if not original:
            return nest[1]
        return "entered++; {" + nest[1].replace(original, f"entered--;\n{original}") + "}"

    return re.sub(r"(?s)/\* polyloop: begin \*/(.*?)/\* polyloop: end \*/", counted, code)


def _cases(seed, size, flavour, prelude, flags, outcome, sought):
    """Each third function is of a family. A function that ends in an exception is a fault."""
    lacking = {name.partition(": ")[2] for name in sought}
    own = [turn for turn, name in enumerate(FEATURES) if name in lacking]
    families = (
        (sampled,) if lacking & {"sampling stage", "loop that waits"} and seed % 2 else FAMILIES
    )
    cases, names, turns, attempts = [], set(), cycle(own) if own else count(seed * size), count()
    while len(cases) + len(outcome.faults) < size:
        at = next(attempts)
        random = Random(f"{seed} {at}")
        function = write_function(random, flavour, next(turns) if at % 3 else None, names, families)
        try:
            case = rewrite(random, function, prelude, flags, outcome.counts, sought)
        except Exception:
            text = f"{function.head}unsigned f{function.text}"
            outcome.counts["fault: exception"] += 1
            outcome.faults.append(f"seed {seed}: {traceback.format_exc()[-3000:]}{flags}\n{text}")
            continue
        if case:
            cases.append(case)
            names |= invented(case.old + " entered", case.before + case.new)
    return cases


def run_batch(seed, size, compilers=COMPILERS, sought=(), proofs=0):
    """`size` rewritten functions under one set of flags and one build, all chosen by the seed.

    It favours the features and passes among `sought`, which are named as in `WANTED`.
    It tries to prove the first `proofs` functions that ran, and every one whose runs differ.
    """
    random, outcome = Random(seed), Outcome()
    flavour, compiler = list(FLAGS)[seed % len(FLAGS)], compilers[seed % len(compilers)]
    build = random.choice(["sanitized", *BUILDS])
    other = random.choice(OTHER_BUILDS) if random.random() < 0.3 else ()
    prelude = PRELUDE
    if flavour == "wrapping by pragma":
        prelude, compiler = '#pragma GCC optimize("wrapv")' + prelude, compilers[0]
    with tempfile.TemporaryDirectory() as folder:
        for name, text in FILES.items():
            Path(folder, name).write_text(text)
        flags = [flag.format(folder) for flag in FLAGS[flavour]]
        cases = _cases(seed, size, flavour, prelude, flags, outcome, sought)
        command = [compiler, *flags, *BUILDS[build], *other]
        verdicts, warnings = compared(cases, prelude, command, Path(folder))
        ran = [at for at in range(len(cases)) if verdicts[at].startswith("ran")]
        wrong = [at for at in range(len(cases)) if verdicts[at].startswith(("differs", "crash"))]
        for at in [*ran[:proofs], *wrong] if proofs else ():
            # Imported here, since a batch without proofs also runs on commits that have no prover.
            from generated.proofs import second_opinion

            case = cases[at]
            name, fault = second_opinion(*case.files, [*flags, *other], case.permissions, at in ran)
            outcome.counts.update([name, *["fault: the oracles disagree"] * bool(fault)])
            outcome.faults += [f"seed {seed}: {fault}\n{flags}\n{case.files[1]}"] if fault else []
    for at, case in enumerate(cases):
        verdict, story = (
            verdicts[at],
            f"{command} {case.passes} {case.features}\n{case.old}{case.before}{case.new}",
        )
        if warnings[f"new{at}"] and not warnings[f"old{at}"]:
            outcome.warnings.append(f"seed {seed}: {warnings[f'new{at}']}\n{story}")
        if verdict.startswith("ran"):
            builds = compiler, build, *["another -D"] * bool(other)
            outcome.counts.update(["ran", f"flags: {flavour}"])
            outcome.counts.update({f"pass: {name}" for name in _names(",".join(case.passes))})
            outcome.counts.update({f"feature: {name}" for name in case.features})
            outcome.counts.update(f"build: {name}" for name in builds)
            if not warnings[f"old{at}"]:
                outcome.counts[f"warnings: {'new ones' if warnings[f'new{at}'] else 'none'}"] += 1
        elif verdict.startswith("idle"):
            outcome.counts[f"new code never ran{' under another -D' * bool(other)}"] += 1
        elif other and verdict == REFUSED:
            outcome.counts["refused to compile under another -D"] += 1
        else:
            outcome.counts[f"fault: {re.match('[a-z ]*[a-z]', verdict)[0]}"] += 1
            outcome.faults.append(f"seed {seed}: {verdict}\n{story}")
    return outcome
