"""`webrec samples`: files to try webrec on."""

from pathlib import Path

import click

from webrec.cli.terminal import Terminal


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def samples(folder: Path) -> None:
    """Write the drawings, photos, clip and order that the manual's examples use into a new FOLDER."""
    from webrec.demo import belt, material

    if folder.exists() and any(folder.iterdir()):
        raise click.ClickException(f"{folder} is not empty; name a new folder")
    with Terminal() as terminal:
        (folder / "parts").mkdir(parents=True)
        drawings, photos = material.model_files(), material.scene_files()
        files = {f"parts/{name}": content for name, content in drawings.items()} | photos
        for name, content in (files | {"order.csv": material.order_file()}).items():
            (folder / name).write_bytes(content)
        belt.save_belt(folder)
        terminal.say(f"{folder}: {len(drawings)} drawings in parts/, {len(photos)} photos, {belt.NAME} and order.csv")
