"""How an attempt at a proof ends without one."""

from __future__ import annotations

from collections.abc import Mapping

from polyloop.errors import PolyloopError


class NoProof(PolyloopError):
    """`cause` names the kind of obstacle, and `suspects` are inputs on which it was met."""

    def __init__(
        self, cause: str, message: str, line: str = "", suspects: tuple[Mapping[str, int], ...] = ()
    ) -> None:
        super().__init__(f"{line}: {message}" if line else message)
        self.cause, self.suspects = cause, suspects
