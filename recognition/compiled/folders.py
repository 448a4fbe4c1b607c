"""Where compiled kernels are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def folders() -> list[Path]:
    """Kernels are looked for in each, and saved in the first that can be written."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen) / "kernels"]
    return [Path(__file__).parents[1] / "__pycache__" / "kernels", user_cache_path("webrec", False) / "kernels"]
