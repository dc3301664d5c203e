"""`prove` as a second oracle, beside the runs of a generated function and its rewrite."""

import polyloop
from polyloop.equivalence.judge import attempted
from polyloop.equivalence.search import Search


def second_opinion(source, code, flags, permissions, runs_agree):
    """What to count, and the disagreement with the runs if there is one.

    A witness is sought only where the proof failed at some input, since that takes seconds.
    """
    first, second = (polyloop.read("generated.c", flags, source=t)._tree for t in (source, code))
    allowed = permissions.get("no_alias", False), permissions.get("reassociate", False)
    [attempt] = attempted(first, second, ["f"], *allowed, lambda _: None)
    if attempt.proved:
        return "proof: proved", "" if runs_agree else "proved, but the runs differ"
    if attempt.cause == "internal":
        return f"proof: {attempt.cause}", attempt.note
    if attempt.suspects and runs_agree:
        [seen] = Search(first, second, *allowed, None, lambda _: None).of([attempt])
        if seen.outcome == "different":
            return "proof: refuted", f"the runs agree, but `prove` has a witness {seen.note}"
    return f"proof: none ({attempt.cause})", ""
