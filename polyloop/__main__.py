"""The program's start. `cc` runs for every file of a build, so it goes round the other imports."""

import gc
import os
import sys
from importlib import import_module


def main() -> None:
    name, compiler = [*sys.argv[1:], "", ""][:2]
    if name == "cc" and compiler[:1] not in ("", "-"):
        from polyloop.launcher.launch import launch

        gc.freeze()
        status = launch(sys.argv[2:], lambda w: import_module("polyloop.cli.cc").read_options(w))
        # All that it prints has been flushed, and taking Python apart would only take time.
        os._exit(status)
    from polyloop.cli.main import main as run_command

    run_command()


if __name__ == "__main__":
    main()
