"""How long work reports its progress, and is cancelled."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    pass

# Called with the name of a stage and the share of the whole work that is done. It cancels the work by raising.
Progress = Callable[[str, float], None]


def no_progress(stage: str, done: float) -> None:
    """For callers that show none."""
