"""Writing a file so that it is either complete or as it was."""

from __future__ import annotations

import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from polyloop.errors import InputError


def write_atomically(path: Path, content: bytes, parents: bool = False) -> None:
    """A link keeps pointing to the file, and the file keeps its permissions."""
    try:
        with suppress(FileNotFoundError):
            path.stat()  # `exists` would take a loop of links for a missing file.
        if parents:
            path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not path.is_file():
            path.write_bytes(content)
            return
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".polyloop-{uuid.uuid4().hex}")
        try:
            draft.write_bytes(content)
            if target.exists():
                shutil.copymode(target, draft)
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"{path}: cannot write the file: {reason}") from None
