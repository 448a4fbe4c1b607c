"""`webrec train`: save an index, so that later runs need not read the models again."""

from pathlib import Path

import click

from webrec.cli.indexes import method_option, models_option, open_index
from webrec.cli.terminal import Terminal


@click.command()
@models_option
@method_option
@click.argument("index_file", type=click.Path(dir_okay=False, writable=True, path_type=Path), metavar="FILE")
def train(models: Path | None, method: str, index_file: Path) -> None:
    """Train an index on a folder of models and save it as FILE."""
    if models is None:
        raise click.UsageError("Give --models.")
    with Terminal() as terminal:
        index_file.parent.mkdir(parents=True, exist_ok=True)
        index = open_index(models, None, method, terminal)
        index.save(index_file)
        terminal.say(f"{index_file}: {len(index.part_names)} parts, {index_file.stat().st_size / 1e6:.1f} MB")
