"""Other names for a generated function's variables, chosen to hide or resemble something else."""

import re
from dataclasses import dataclass, field
from random import Random

from generated.features import DECLARATIONS, PRELUDE

LOCALS = (*"nmupqstwijkzd", "top", "at", "part", "row", "taps", "stage")
POOLS = {
    "of a constant": ("margin",),
    "of an enumerator": ("SPAN", "GREEN"),
    "of a macro": ("MIN", "MAX"),
    "of a global": ("global", "F", "calloc", "free"),
    "in a helper": ("cells", "cell", "at", "x", "most", "t", "k", "q"),
    "of another variable": ("n", "m", "u", "i", "j", "t", "s"),
}
INVENTED = "that polyloop invents"
KEYWORDS = """asm auto break case char const continue default defined do double else enum extern
    float for goto if inline int long register restrict return short signed sizeof static struct
    switch typedef typeof union unsigned void volatile while"""
WORD = re.compile(r"\b[^\W\d]\w*")
MACROS = {
    name: body
    for text in (*DECLARATIONS.values(), PRELUDE)
    for name, body in reversed(re.findall(r"#define (\w+)(.*)", text))
}


def words(text):
    """With those that its macros bring."""
    found = set(WORD.findall(text))
    return found.union(*(WORD.findall(MACROS[name]) for name in found & MACROS.keys()))


def invented(old, new):
    """The names that polyloop brought into the code, and that a user could have chosen too.

    Those that start with its own name are left out: its macros may capture one, and then reading
    back leaves the nest alone.
    """
    code = re.sub(r"(?m)/\*.*?\*/|\".*?\"|^#(?!define).*", "", new)
    found = words(code) - words(old + PRELUDE + KEYWORDS) - MACROS.keys() - DECLARATIONS.keys()
    return {name for name in found if not name.startswith(("_", "POLYLOOP", "polyloop"))}


def renamed(text, names):
    return re.sub(r"\b\w+", lambda word: names.get(word[0], word[0]), text)


@dataclass
class Namer:
    """A new name is never one that the text uses, so the code means what it meant.

    `invented` are names from polyloop's earlier output. `kinds` tells which pools were drawn from,
    and `counters` and `locals` have the last name that each variable was given.
    """

    random: Random
    invented: tuple
    kinds: set = field(default_factory=set)
    counters: dict = field(default_factory=dict)
    locals: dict = field(default_factory=dict)

    def _draw(self, taken):
        pools = {**POOLS, INVENTED: self.invented}
        kind = self.random.choice([*pools, INVENTED, "of a constant"])
        free = [name for name in pools[kind] if name not in taken]
        self.kinds |= {kind} if free else set()
        return self.random.choice(free) if free else None

    def counter(self, loop, name):
        """The loop's counter may hide what the loops around it use."""
        new = self._draw(words(loop))
        self.counters[name] = new or name
        return renamed(loop, {name: new or name})

    def function(self, text):
        taken = words(text)
        in_macros = words(" ".join(taken & MACROS.keys()))
        own = [name for name in LOCALS if name in taken - in_macros]
        for name in self.random.sample(own, 4):
            if new := self._draw(taken | set(self.locals.values())):
                self.locals[name] = new
        return renamed(text, self.locals)

    def step(self, text):
        """A pass's arguments under the new names."""
        return re.sub(r"\(.*?\)", lambda found: renamed(renamed(found[0], self.counters), self.locals), text)  # fmt: skip
