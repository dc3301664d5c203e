"""The bytes of a source file, within the size limit."""

from pathlib import Path

from polyloop import limits
from polyloop.errors import InputError


def read_source(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            source = file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read the file: {error.strerror}") from None
    if len(source) > limits.FILE_BYTES:
        raise InputError(f"{path}: the file is over the limit of {limits.FILE_BYTES >> 20} MiB")
    return source
