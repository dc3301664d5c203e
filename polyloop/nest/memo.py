"""Results that depend on a statement alone, kept for all the schedules that share it."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from polyloop.nest.model import Statement


@lru_cache(maxsize=2048)
def memo(statement: Statement) -> dict[Any, Any]:
    """Statements compare by identity. What is forgotten is only computed again."""
    return {}
