"""Generated loops under OpenMP's pragmas compute the same once they are rewritten."""

from generated.shared_loops import SCHEDULES, compared, shared
from running import examples


def test_slices_compute_what_the_threads_did():
    counts = compared(shared, 1, min(99, examples(5)), "-fopenmp")
    assert counts["ran"] >= 3
    assert counts["collapse(1)"] and counts["collapse(2)"]
    assert sum(bool(counts[schedule]) for schedule in SCHEDULES) >= 2


def test_loops_under_ignored_pragmas_compute_the_same():
    assert compared(shared, 2, min(99, examples(3)), overlaps=True)["ran"] >= 2
