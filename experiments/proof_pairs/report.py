"""The answers as Markdown."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median

from proof_pairs.judging import Answer

COLUMNS = (
    "pairs", "equivalent", "different", "unknown", "decided", "proved, of those not different",
    "proofs that a run bears out", "median proof, s", "longest attempt, s",
)  # fmt: skip
CAUSES = 6


def contradiction(answer: Answer) -> str:
    if answer.verdict == "equivalent" and answer.run == "different":
        return "FALSE PROOF, by a run"
    if answer.verdict == "equivalent" and answer.expected == "different":
        return "FALSE PROOF"
    if answer.verdict == "different" and answer.expected == "same":
        return "CALLED DIFFERENT, though expected the same"
    return answer.cause if answer.cause.startswith("FAULT") else ""


def _row(name: str, answers: Sequence[Answer]) -> list[object]:
    counts = Counter(answer.verdict for answer in answers)
    proved, different, unknown = (counts[key] for key in ("equivalent", "different", "unknown"))
    seconds = [answer.seconds for answer in answers if answer.verdict == "equivalent"]
    return [
        *(name, len(answers), proved, different, unknown),
        f"{(proved + different) / len(answers):.1%}",
        f"{proved / (proved + unknown):.1%}" if proved + unknown else "",
        sum(answer.run == "same" for answer in answers),
        f"{median(seconds):.1f}" if seconds else "",
        f"{max(answer.seconds for answer in answers):.1f}",
    ]


def _table(heading: str, parts: dict[str, list[Answer]]) -> None:
    rows = [[heading, *COLUMNS], ["---"] + ["---:"] * len(COLUMNS)]
    for row in [*rows, *(_row(name, own) for name, own in parts.items())]:
        print("|", " | ".join(map(str, row)), "|")
    print()


def _by(answers: Iterable[Answer], key) -> dict[str, list[Answer]]:
    parts = defaultdict(list)
    for answer in answers:
        parts[key(answer)].append(answer)
    return parts


def _line(answer: Answer, label: str) -> str:
    name = "/".join(Path(answer.folder).parts[-2:])
    return f"- `{name}`: {label}. {' '.join(answer.note.split())}"


def report(answers: Sequence[Answer], lists: bool) -> int:
    """Returns the exit status."""
    sets = _by(answers, lambda answer: Path(answer.folder).parent.name)
    wrong = [_line(a, f"**{label}**") for a in answers if (label := contradiction(a))]
    print("# Proofs\n")
    print(*wrong or ["No answer contradicts a run, or what is known of its pair."], "", sep="\n")
    _table("set", {**sets, "all": list(answers)} if len(sets) > 1 else sets)
    print("Times are processor seconds, and include reading both files.", end=" ")
    mean = sum(answer.all_seconds for answer in answers) / len(answers)
    print(f"With the runs, a pair took {mean:.1f} s on average.")
    if unsearched := sum(a.verdict == "unknown" and not a.is_searched for a in answers):
        print(f"No witness was sought for {unsearched} of the unknown pairs.")
    for name, own in sets.items():
        print(f"\n## {name}\n")
        if len(groups := _by(own, lambda answer: answer.group)) > 1:
            _table("group", dict(sorted(groups.items())))
        unknown = [answer for answer in own if answer.verdict == "unknown"]
        causes = Counter(answer.cause for answer in unknown).most_common(CAUSES)
        listed = "; ".join(f"{cause} ({count})" for cause, count in causes)
        print(f"The commonest causes of `unknown`: {listed}." if causes else "None is unknown.")
        if lists and unknown:
            print("", *(_line(answer, answer.cause) for answer in unknown), sep="\n")
    return int(bool(wrong))
