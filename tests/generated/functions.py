"""A generated function: a nest, its features, and the code that shows what the nest left behind."""

import re
from dataclasses import dataclass
from functools import reduce
from random import Random

from generated.features import DECLARATIONS, FEATURES, WRAPPING, Feature
from generated.names import Namer, words
from generated.nests import Writer
from generated.stages import FAMILIES

PARAMETERS = "(int n, int m, unsigned u, unsigned *p, unsigned *q)"
LOCALS = {"j": "int j = -8;", "k": "int k = -7;", "w": "int w = 1;", "t": "unsigned t = 11;"}


@dataclass
class Function:
    """`text` follows its name. `suited` are the passes that its shape was made for."""

    head: str
    text: str
    features: list
    permissions: dict
    suited: list
    writer: Writer
    namer: Namer


def _features(random, flavour, turn):
    """Each feature has its `turn`, which is the only time for one that stops the nest."""
    harmless = sorted(name for name, feature in FEATURES.items() if not feature.cause)
    names = random.sample(harmless, random.randint(0, 2))
    names += [] if turn is None else [list(FEATURES)[turn % len(FEATURES)]]
    chosen = {name: FEATURES[name] for name in names}
    if "leaves by data" in chosen:
        chosen.pop("parallel region", None)
    if flavour in ("-fwrapv", "wrapping by pragma") and random.random() < 0.6:
        chosen["wrapping test"] = WRAPPING
    return chosen


def write_function(random, flavour, turn, invented, families=FAMILIES):
    """It has the feature whose `turn` it is. With None, its nest is of one of the `families`."""
    while True:
        function = _function(random, flavour, turn, invented, families)
        if turn is None or list(FEATURES)[turn % len(FEATURES)] in function.features:
            return function


def _function(random, flavour, turn, invented, families):
    chosen = _features(random, flavour, turn)
    if turn is None:
        chosen = {name: f for name, f in chosen.items() if f.values and not f.before}
    joined = {key: [getattr(f, key) for f in chosen.values()] for key in vars(Feature())}
    exits, rich = (turn is not None and random.random() < share for share in (0.25, 0.4))
    exits &= "parallel region" not in chosen
    namer, renames = Namer(Random(random.random()), tuple(sorted(invented))), random.random() < 0.4
    writer = Writer(
        random, exits, rich, rich and random.random() < 0.3, flavour == "C89", not rich and random.random() < 0.5,
        *(sum(joined[key], ()) for key in ("cells", "values", "bounds", "statements")),
        namer if renames else None, random.random() < 0.2,
    )  # fmt: skip
    family = random.choice(families) if turn is None else None
    nest, suited, used = family(writer) if family else (writer.loop([]), [], [])
    used += [name for name, f in chosen.items() if not f.templates or _has(nest, f.templates)]
    used += ["exits"] * exits + ["calls and row pointers"] * writer.indirect
    nest = reduce(lambda text, around: around.format(text), joined["around"], nest)
    text = _whole(nest, writer, joined)
    head = [code for name, code in DECLARATIONS.items() if name in words(text)]
    text = namer.function(text) if renames else text
    used += [f"name {kind}" for kind in sorted(namer.kinds)]
    permitted = set(joined["permits"]) - {""}
    # Only the writer's plain nests keep to arrays that are apart.
    permitted -= {"no_alias"} if rich or any(f.before and not f.permits for f in chosen.values()) else set()  # fmt: skip
    permissions = {name: ["stamp"] if name == "touches" else True for name in permitted}
    return Function("\n".join([*head, *joined["head"], ""]), text, used, permissions, suited, writer, namer)  # fmt: skip


def _whole(nest, writer, joined):
    observed = [name for name in (*sorted(writer.outer), "t", "w") if writer.chance(3)]
    tail = "\n".join(
        [
            *joined["after"],
            "after[6] = 1;",
            "out: " * ("goto out" in nest) + "after[7] += 2;",
            "late: " * ("goto late" in nest),
            *(f"after[{at % 4}] += {name};" for at, name in enumerate(observed)),
            "return top + (unsigned)s;",
        ]
    )
    before = " ".join(joined["before"])
    named = words(nest + tail)
    named -= set("jk") - writer.outer - words(tail)
    declared = {name: text for name, text in LOCALS.items() if name in named}
    # So the source draws no warning, whichever of them the nest uses or hides.
    own = re.findall(r"\b(big|floats|into|error|ahead|gap|whole|limit|from|bytes) =", before)
    return f"""{PARAMETERS} {{
int i {" ".join(joined["attribute"])} = -9, s = 0; unsigned top = 0; {" ".join(declared.values())} {before}
{" ".join(f"(void){name};" for name in (*"nmupqi", *declared, *own))}
{nest}
{tail}
}}
"""


def _has(nest, templates):
    plain = (template.replace("{{", "{").replace("}}", "}") for template in templates)
    parts = (map(re.escape, re.split(r"\{\w+\}", template)) for template in plain)
    return any(re.search(".*?".join(own), nest) for own in parts)
