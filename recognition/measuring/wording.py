"""A hole's size in words. It stands apart so that pages need not load the engine for it."""

from collections.abc import Mapping
from typing import Any


def hole_text(hole: Mapping[str, Any]) -> str:
    """From the JSON of a `HoleSize`."""
    return f"Ø {hole['diameter']:.2f}" if hole["diameter"] else f"{hole['length']:.2f} x {hole['width']:.2f}"
