"""The program's start. `cc` runs for every file of a build, so it goes round the other imports."""

import sys
from importlib import import_module


def main() -> None:
    name, compiler = [*sys.argv[1:], "", ""][:2]
    if name == "cc" and compiler[:1] not in ("", "-"):
        from polyloop.launcher.launch import launch

        sys.exit(launch(sys.argv[2:], lambda w: import_module("polyloop.cli.cc").read_options(w)))
    from polyloop.cli.main import main as run_command

    run_command()


if __name__ == "__main__":
    main()
