"""`webrec train` and `webrec compile`: do beforehand what later runs would wait for."""

from pathlib import Path

import click

from webrec.cli.indexes import method_option, models_option, open_index, updated_index
from webrec.cli.terminal import Terminal


@click.command()
@models_option
@method_option
@click.option(
    "--add",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="A model file, folder or ZIP to add to the index in FILE. It replaces parts of its name. May be repeated.",
)
@click.option("--remove", multiple=True, metavar="PART", help="A part to take out of FILE. May be repeated.")
@click.argument("index_file", type=click.Path(dir_okay=False, writable=True, path_type=Path), metavar="FILE")
def train(models: Path | None, method: str, add: tuple[Path, ...], remove: tuple[str, ...], index_file: Path) -> None:
    """Train an index on a folder of models and save it as FILE, or change the one that is there."""
    if (models is None) != bool(add or remove):
        raise click.UsageError("Give either --models, or --add or --remove.")
    with Terminal() as terminal:
        if models:
            index_file.parent.mkdir(parents=True, exist_ok=True)
            index = open_index(models, None, method, terminal)
        else:
            index = updated_index(open_index(None, index_file, method, terminal), add, remove, terminal)
        index.save(index_file)
        terminal.say(f"{index_file}: {len(index.part_names)} parts, {index_file.stat().st_size / 1e6:.1f} MB")


@click.command("compile")
def compile_engine() -> None:
    """Compile the engine now, so that no later command waits for it."""
    from recognition import compiling

    with Terminal() as terminal:
        compiling.compile_engine(progress=terminal.progress)
        terminal.say("The engine is compiled.")
