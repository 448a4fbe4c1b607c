"""The methods by name. Each is imported when first used, since some bring slow imports."""

import pkgutil
from typing import TYPE_CHECKING

from recognition.errors import InputError

if TYPE_CHECKING:
    from recognition.proposing import Proposer

PROPOSERS = {
    "fragments": "recognition.fragments.proposer:FragmentProposer",
    "css": "recognition.css.proposer:CssProposer",
    "five-lines": "recognition.five_lines.proposer:FiveLinesProposer",
}
AUTO = ("fragments",)
METHODS = ("auto", *PROPOSERS)


def proposers_of(method: str) -> tuple[str, ...]:
    """The names of the proposers that a method runs, in order."""
    if method not in METHODS:
        raise InputError(f"there is no method {method!r}; choose from {', '.join(METHODS)}")
    return AUTO if method == "auto" else (method,)


def proposer_class(name: str) -> type["Proposer"]:
    return pkgutil.resolve_name(PROPOSERS[name])
