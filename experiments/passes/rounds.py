"""Work in rounds, which are stored as they end, so that a later call goes on where one stopped."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from polyloop.api.files import write_atomically

Round = dict[str, Any]


def processor_time() -> float:
    """With that of the tools."""
    return sum(os.times()[:4])


def rounds(
    store: Path, subjects: Sequence[str], seconds: float, work: Callable[[str, int], Round]
) -> dict[str, list[Round]]:
    """Until `seconds` are spent, always on the subject that has had least.

    A round's number is its seed.
    """
    done: dict[str, list[Round]] = json.loads(store.read_text()) if store.exists() else {}

    def spent(subject: str) -> float:
        return sum(own["seconds"] for own in done.setdefault(subject, []))

    while sum(map(spent, subjects)) < seconds:
        subject, start = min(subjects, key=spent), processor_time()
        found = work(subject, len(done[subject]))
        done[subject].append(found | {"seconds": round(processor_time() - start, 2)})
        write_atomically(store, f"{json.dumps(done, indent=1)}\n".encode(), True)
        print(f"{subject}: round {len(done[subject])}, {spent(subject):.0f} s", flush=True)
    return done
