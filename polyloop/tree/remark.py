"""What is asked of a nest, and what is said of it, in any language."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Step:
    """A pass with its arguments. Without any, the model decides.

    With `at`, it is only for the nest that starts on that `line` or `line:column`.
    """

    name: str
    arguments: tuple[str, ...] = ()
    at: str = ""

    def __str__(self) -> str:
        name = f"{self.name}@{self.at}" if self.at else self.name
        return f"{name}({','.join(self.arguments)})" if self.arguments else name


@dataclass(frozen=True)
class Remark:
    """What a pass did, or why it did nothing. `name` is LLVM's remark name where it has one.

    `message` is in the user's terms. `details`, such as the terms of a cost, are for `--verbose`.
    """

    pass_name: str
    name: str
    message: str
    applied: bool = False
    line: int = 0
    details: str = ""

    @property
    def text(self) -> str:
        """The message, with the details at the end of its first line."""
        first, newline, rest = self.message.partition("\n")
        return f"{first}: {self.details}{newline}{rest}" if self.details else self.message
