"""How the commands come by an index."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from recognition import METHODS
from webrec.cli.terminal import Terminal

if TYPE_CHECKING:
    from recognition import Index
    from recognition.indexing import Training

models_option = click.option(
    "--models",
    type=click.Path(exists=True, path_type=Path),
    help="A folder or ZIP with a drawing or image of each part, named after it.",
)
index_option = click.option(
    "--index",
    "index_file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="An index saved by `webrec train`, in place of --models.",
)
only_option = click.option("--only", multiple=True, metavar="PART", help="Search for this part alone. May be repeated.")
method_option = click.option(
    "--method", type=click.Choice(METHODS), default="auto", show_default=True, help="How poses are proposed."
)


def open_index(
    models: Path | None, index_file: Path | None, method: str, terminal: Terminal, hands_apart: bool = False
) -> "Index":
    from recognition import Index, compiling

    compiling.compile_engine([compiling.FIRST], terminal.progress)
    if models is None:
        assert index_file is not None
        return Index.load(index_file)
    from recognition import read_parts

    parts = read_parts(models, terminal.fault, terminal.progress, terminal.warn, hands_apart)
    index = Index.train(parts, method, _training(terminal))
    _warn(index.warnings, terminal)
    return index


def updated_index(index: "Index", add: Sequence[Path], remove: Sequence[str], terminal: Terminal) -> "Index":
    from recognition import read_parts

    parts = [part for path in add for part in read_parts(path, terminal.fault, terminal.progress, terminal.warn)]
    updated = index.updated(parts, remove, _training(terminal))
    _warn([warning for warning in updated.warnings if warning not in index.warnings], terminal)
    return updated


def _training(terminal: Terminal) -> "Training":
    from recognition.indexing import Training

    return Training(lambda stage, done: terminal.progress(f"Training: {stage}", done))


def _warn(warnings: list[dict[str, Any]], terminal: Terminal) -> None:
    for warning in warnings:
        terminal.warn(f"{', '.join(warning['parts'])}: {warning['message']}")
