"""How the time of one study falls with the number of local Dask workers.

From the repository's root: python experiments/learning/workers.py > experiments/results/workers.md
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

from distributed import LocalCluster

from polyloop import study

SPEC = """generated = {programs}
seed = 3
schedules = {schedules}
visited = 0.5
samples = 3
compilers.cc = "cc -O3 -march=native"
"""
HOST = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workers", nargs="*", type=int, default=sorted({1, os.cpu_count()}))
    parser.add_argument("--programs", type=int, default=30)
    parser.add_argument("--schedules", type=int, default=13)
    given = parser.parse_args()
    print(f"{given.programs} generated programs, on one host with {os.cpu_count()} cores.\n")
    print("| workers | labels | seconds | hours for a million labels |\n|--:|--:|--:|--:|")
    for count in given.workers:
        with (
            tempfile.TemporaryDirectory() as folder,
            LocalCluster(n_workers=count, threads_per_worker=1, **HOST) as cluster,
        ):
            (spec := Path(folder, "study.toml")).write_text(SPEC.format(**vars(given)))
            start = time.monotonic()
            frame = study.run(spec, Path(folder, "out"), scheduler=cluster.scheduler_address)
            seconds = time.monotonic() - start
        labels = frame.query("kind == 'schedule'")["seconds"].count()
        print(f"| {count} | {labels} | {seconds:.0f} | {seconds / labels * 1e6 / 3600:.0f} |")


if __name__ == "__main__":
    main()
