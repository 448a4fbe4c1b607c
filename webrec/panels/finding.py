import importlib
import importlib.util
from collections.abc import Callable
from functools import cache
from typing import Any

from recognition import PROPOSERS

Panel = Callable[..., dict[str, Any]]


def module_name(method: str) -> str:
    return method.replace("-", "_")


@cache
def panels_for(subject: str) -> dict[str, Panel]:
    """By method, the functions that show a "part", a "training" or a "scene"."""
    paths = {method: f"webrec.panels.{module_name(method)}" for method in PROPOSERS}
    modules = {
        method: importlib.import_module(path) for method, path in paths.items() if importlib.util.find_spec(path)
    }
    return {method: panel for method, module in modules.items() if (panel := getattr(module, f"{subject}_panel", None))}
