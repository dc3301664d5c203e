"""What one polyloop command costs, from its start to its end."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    peak_megabytes: float
    printed: bytes


def cost_of(*arguments: object) -> Cost:
    command = [sys.executable, "-m", "polyloop", *map(str, arguments)]
    with tempfile.TemporaryFile() as printed:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=printed, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            sys.exit(f"{' '.join(command)} failed with wait status {status}")
        printed.seek(0)
        used = usage.ru_utime + usage.ru_stime
        return Cost(seconds, used, usage.ru_maxrss / 1024, printed.read())
