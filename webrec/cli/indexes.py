"""How the commands come by an index."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from recognition.methods import METHODS
from webrec.cli.terminal import Terminal

if TYPE_CHECKING:
    from recognition.index import Index

models_option = click.option(
    "--models",
    type=click.Path(exists=True, path_type=Path),
    help="A folder or ZIP with a drawing or image of each part, named after it.",
)
method_option = click.option(
    "--method", type=click.Choice(METHODS), default="auto", show_default=True, help="How poses are proposed."
)


def open_index(models: Path | None, index_file: Path | None, method: str, terminal: Terminal) -> "Index":
    from recognition.index import Index

    if models is None:
        assert index_file is not None
        return Index.load(index_file)
    from recognition.proposing import Training
    from recognition.reading.models import read_parts

    parts = read_parts(models, terminal.fault, terminal.progress, terminal.warn)
    index = Index.train(parts, method, Training(lambda stage, done: terminal.progress(f"Training: {stage}", done)))
    for warning in index.warnings:
        terminal.warn(f"{', '.join(warning['parts'])}: {warning['message']}")
    return index
