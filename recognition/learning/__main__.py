"""`python -m recognition.learning` fits the cascade and the score from nothing, and writes their weights."""

import os
from pathlib import Path

import click

from recognition.learning.fitting import TrainingSet, fit_weights, write_weights
from recognition.verification.scoring import WEIGHTS_FILE

FOLDER, COUNT = click.Path(file_okay=False, path_type=Path), click.IntRange(min=1)


@click.command(context_settings={"show_default": True})
@click.option("--seed", type=click.IntRange(min=0), default=TrainingSet.seed, help="Of the generated scenes.")
@click.option("--catalogues", type=COUNT, default=TrainingSet.catalogues)
@click.option("--scenes", type=COUNT, default=TrainingSet.scenes, help="Of each catalogue.")
@click.option("--processes", type=COUNT, default=os.cpu_count(), help="The weights do not depend on it.")
@click.option("--examples", type=FOLDER, help="Keep the examples here, and reuse those that are already here.")
@click.option("--output", type=FOLDER, default=WEIGHTS_FILE.parent, help="Where the weights are written.")
def main(seed: int, catalogues: int, scenes: int, processes: int, examples: Path | None, output: Path) -> None:
    """Fit the verifier's cascade and score to generated scenes."""
    for folder in filter(None, (examples, output)):
        folder.mkdir(parents=True, exist_ok=True)
    write_weights(output, *fit_weights(TrainingSet(seed, catalogues, scenes, examples), processes))
    click.echo(f"Wrote the weights to {output}")


if __name__ == "__main__":
    main()
