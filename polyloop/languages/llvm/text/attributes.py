"""Attributes of functions, parameters and calls, and which of them no rewrite can upset."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

Attributes = Mapping[str, str]
"""The text of each attribute by its name. The name of a string attribute has its quotes."""

_ATTRIBUTE = re.compile(
    r"""
      (?P<end> personality\b.* | [!\[].* )
    | (?P<name> "[^"]*" | [%#]?[-\w.$]+ | %"[^"]*" )
      (?: \s*=\s*(?:"[^"]*"|\w+)
        | \s*\( (?:"[^"]*" | [^()] | \([^()]*\))* \)
        | (?<=align)\s+\d+
        | (?:(?<=section)|(?<=partition)|(?<=gc))\s+"[^"]*"
      )?
    """,
    re.VERBOSE | re.DOTALL,
)

MEMORY_PROMISES = frozenset(
    {"memory", "readnone", "readonly", "writeonly", "argmemonly", "inaccessiblememonly"}
    | {"inaccessiblemem_or_argmemonly", "nocapture", "captures"}
)
"""What a function says of the memory that it touches, and of the addresses that it looks at."""

_HARMLESS = re.compile(
    r"""
    # Promises about what the code does, which is the same afterwards.
      mustprogress | willreturn | no(callback|free|recurse|return|sync|unwind|divergencesource)
    | nocreateundeforpoison | speculatable | alloc(size|kind|align|ptr) | "alloc-family"
    | noalias | nonnull | noundef | nofpclass | range | returned | dereferenceable(_or_null)?
    | writable | initializes | dead_on_(unwind|return) | "modular-format"
    # How it is called and where it lies.
    | align(stack)? | (zero|sign|no)ext | inreg | sret | byval | byref | immarg | elementtype | nest
    | (local_)?unnamed_addr | section | partition | comdat | nonlazybind | uwtable
    # Advice to the optimiser.
    | (always|no)inline | inlinehint | cold | hot | minsize | opt(size|none|debug) | nomerge
    | nooutline | (no|skip)profile | (no)?builtin | "no-builtin(s|-\w+)" | null_pointer_is_valid
    # Licence for arithmetic, whose operations all stay in the function.
    | "(no-(infs|nans|signed-zeros)|unsafe|approx-func)-fp-math" | "no-trapping-math"
    | "less-precise-fpmad" | "correctly-rounded-divide-sqrt-fp-math" | "reciprocal-estimates"
    # Code generation, hardening and instrumentation.
    | "(target|tune)-[-\w]+" | "(min-legal|prefer)-vector-width" | vscale_range | "use-soft-float"
    | "frame-pointer" | "disable-tail-calls" | "no-jump-tables" | noredzone | noimplicitfloat
    | ssp(req|strong)? | "stack-pro(tector-buffer|be)-size" | "probe-stack" | "stackrealign"
    | "darwin-stkchk-strong-link" | "split-stack"
    | "ptrauth-[-\w]+" | "aarch64-jump-table-hardening"
    | "polly-optimized" | "warn-stack-size" | "zero-call-used-regs" | nocf_check
    | "sign-return-address(-key)?" | "branch-target-enforcement" | "guarded-control-stack"
    | safestack | shadowcallstack | (no)?sanitize_\w+ | disable_sanitizer_instrumentation
    | "patchable-function[-\w]*" | "instrument-function-[-\w]+" | "uniform-work-group-size"
    """,
    re.VERBOSE,
)
UNREPEATABLE = frozenset({"convergent", "noduplicate"})
"""A call with one of these may not be copied, or be put under another condition."""

_ARITHMETIC = frozenset({"strictfp", '"denormal-fp-math"', '"denormal-fp-math-f32"'})


def parse(text: str) -> dict[str, str]:
    """The attributes up to any personality, operand bundle or metadata. `#1` stays a name."""
    found = (m for m in _ATTRIBUTE.finditer(text) if m["name"] and m["name"][0] != "%")
    return {m["name"]: m[0] for m in found}


def argument(attributes: Attributes, name: str) -> str:
    """Such as the `8` of `align 8` or of `dereferenceable(8)`. It is empty for an absent one."""
    return attributes.get(name, "").removeprefix(name).strip().removeprefix("(").removesuffix(")")


def without(text: str, names: frozenset[str]) -> str:
    """The text without the attributes of these names."""
    kept = _ATTRIBUTE.sub(lambda m: "\0" if m["name"] in names else m[0], text)
    return re.sub(" ?\0", "", kept)


def memory_effects(attributes: Attributes) -> set[str]:
    """Which of `read` and `write` a function's attributes allow."""
    stated = attributes.get("memory", "readwrite")
    denied = {"read": {"readnone", "writeonly"}, "write": {"readnone", "readonly"}}
    return {kind for kind in denied if kind in stated and denied[kind].isdisjoint(attributes)}


def first_unknown(names: Iterable[str]) -> str | None:
    """An attribute that is not harmless, and that polyloop does not take into account."""
    understood = MEMORY_PROMISES | UNREPEATABLE | _ARITHMETIC
    return next((n for n in names if n not in understood and not _HARMLESS.fullmatch(n)), None)


def changing_arithmetic(attributes: Attributes) -> str | None:
    """An attribute by which a floating-point operation depends on when it runs.

    A fixed mode for denormals is no such thing, since each operation keeps its operands.
    """
    texts = (text for name, text in attributes.items() if name in _ARITHMETIC)
    return next((text for text in texts if text == "strictfp" or "dynamic" in text), None)
