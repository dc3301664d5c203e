"""The reader of IR text, on generated spellings and on generated damage."""

import os
import re
import struct
from collections import Counter
from functools import cache
from random import Random

import pytest
from cfg.generated_graphs import run_tool
from hypothesis import given, settings
from hypothesis import strategies as st
from llvm_ir.compiling import CASES
from running import examples

import polyloop

PLAIN = (CASES / "spelt.ll").read_text()
WORDS = re.findall(r'[%@!c]?"[^"]*"|;.*|[%@!#]?[-\w.$]+:?|\s+|.', PLAIN)
LOCALS = sorted({w.strip("%:") for w in WORDS if w[0] == "%" or w[-1] == ":"})
AWKWARD = [
    *["to", "cleanup", "unwind", "label", "define", "phi", "ptr", "i32", "x", "-1", "a.b-c$", "c"],
    *['"a;b"', '"a, b"', '"["', '"}"', '"0"', '"%i"', '"a\\22b"', '"é"', '"a\nb"', '"a\n}\ndefine "'],
    *['"label %x"', '"@scale("', '"a: b"', '" = "', '"/*"', '"blockaddress"', '"inbounds"', '"nsw"'],
]  # fmt: skip
GAPS = [
    *["", "\n", " ", "\t", "\r\n", "\r", "\n\n  ", " ; a note\n", ' ; "\n', " ; }\r", " ; define\n"],
    *[" /* a note */ ", ' /* "; */ ', " /*\n}\n*/ ", "\n; ret void\n"],
]  # fmt: skip


def spellings(word):
    """Other ways to write the same word."""
    if word.isspace():
        return GAPS
    if named := re.fullmatch(r"([%@]?)([a-z])([\w.]*)(:?)", word):
        sigil, first, rest, colon = named.groups()
        if sigil or colon:
            return [f'{sigil}"{s}{rest}"{colon}' for s in (first, f"\\{ord(first):X}")]
        return {"true": ["1", "-1"], "ptr": ["ptr addrspace(0)"], "i32": ["i032"]}.get(word, [])
    if re.fullmatch(r"\d+", word):
        return [f"00{word}", f"u0x{int(word):X}"]
    if re.fullmatch(r"-\d+", word):
        return [str(int(word) % 2**32), f"s0x{int(word) % 2**32:X}"]
    if word == "5.000000e-01":
        return ["0.5", "+0.5", "0x" + struct.pack(">d", 0.5).hex()]
    return [f" {word} ", f"\n{word}\n"] if word in ",=()[]{}<>" else []


@st.composite
def respelt(draw):
    names = draw(st.lists(st.sampled_from(AWKWARD), max_size=3, unique=True))
    words = list(WORDS)
    for old, new in zip(draw(st.permutations(LOCALS)), names, strict=False):
        words = [{f"%{old}": f"%{new}", f"{old}:": f"{new}:"}.get(word, word) for word in words]
    places = [at for at, word in enumerate(words) if at > 1 and spellings(word)]
    rng = draw(st.randoms(use_true_random=True))
    for at in rng.sample(places, draw(st.integers(0, 4))):
        words[at] = rng.choice(spellings(words[at]))
    return "".join(words)


def understood(text):
    """What polyloop finds and makes of the module, without any local name."""
    program = polyloop.read("a.ll", source=text)
    found = [
        sorted((d.kind, d.directions) for d in nest.dependences()) if nest.modelled else None
        for nest in program.nests()
    ]
    result = program.optimize("interchange,rotate", model="smallest-stride")
    stripped = run_tool("opt-22", "-passes=strip", "-S", text=result.code.decode()).stdout
    return found + [r.name for nest in result.nests for r in nest.remarks], stripped


@cache
def expected():
    found, code = understood(PLAIN)
    assert {"Interchanged", "Rotated"} <= set(found[2:])
    return found, code


def test_a_spelling_makes_no_difference():
    counts = Counter()

    @settings(max_examples=examples(15))
    @given(respelt())
    def check(text):
        try:
            found = understood(text)
        except polyloop.InputError:
            with pytest.raises(AssertionError, match="error"):
                run_tool("opt-22", "-disable-output", text=text)
        else:
            assert found == expected()
            counts["respelt and read"] += text != PLAIN

    check()
    assert counts["respelt and read"] >= examples(15) // 2, counts


def test_damage_gives_a_message_or_valid_code():
    words, counts = [word for word in WORDS if not word.isspace()], Counter()
    rng = Random(None if "POLYLOOP_SCALE" in os.environ else 1)
    for _ in range(examples(20)):
        damaged = list(WORDS)
        at = rng.choice([at for at, word in enumerate(WORDS) if at and not word.isspace()])
        # Most damage is refused at once, so every other one is to a number.
        if counts.total() % 2:
            at = rng.choice([at for at, word in enumerate(WORDS) if word.lstrip("-").isdigit()])
        alike = [word for word in words if word[0] == WORDS[at][0] or word[0].isdigit()]
        damaged[at] = rng.choice(
            ["", rng.choice(words), *rng.choices(alike, k=4), "undef", "poison"]
        )
        text = "".join(damaged)
        try:
            program = polyloop.read("a.ll", source=text)
        except polyloop.InputError as error:
            assert str(error).startswith("a.ll")
            counts["refused"] += 1
            continue
        result = program.optimize("interchange,rotate", model="smallest-stride")
        run_tool("opt-22", "-disable-output", text=result.code.decode())
        counts["rewritten" if result.changed and text != PLAIN else "as it was"] += 1
    assert min(counts["refused"], counts["rewritten"]) >= examples(20) // 5, counts
