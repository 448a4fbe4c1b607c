"""The parts, model files and photos that all benchmarks share. None of their seeds was used in tuning."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from recognition import Index, Outline, Part
from recognition.synthetic import shapes
from recognition.synthetic.raster import model_image
from recognition.synthetic.scenes import compose
from tests.benchmarks.speed.figures import timed

SEED, MOST_PARTS = 9090, 10_000


class Photo(NamedTuple):
    path: Path
    placements: list


def plate(number):
    return Part(f"plate-{number:05}", (shapes.plate(np.random.default_rng([SEED, number])),))


def _write_plate(folder, number):
    part = plate(number)
    cv2.imwrite(folder / f"{part.name}.png", model_image(part.views[0])[0])
    return part.name, part.views[0].rings


def processes(count):
    """Spawned, since OpenCV's threads do not survive a fork."""
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"))


class Material:
    def __init__(self, folder):
        self.folder, self.training_seconds, self._indexes = folder, {}, {}

    @cached_property
    def mixed(self):
        """Ten plates and ten figures."""
        return shapes.catalogue(20, np.random.default_rng(SEED))

    @cached_property
    def plates(self):
        (folder := self.folder / f"models-{MOST_PARTS}").mkdir()
        with processes(None) as pool:
            made = pool.map(partial(_write_plate, folder), range(MOST_PARTS), chunksize=100)
            return [Part(name, (Outline(rings),)) for name, rings in made]

    def index(self, count):
        """Of the first plates."""
        if count not in self._indexes:
            parts = self.plates[:count]
            self.training_seconds[count], self._indexes[count] = timed(lambda: Index.train(parts), time.process_time)
        return self._indexes[count]

    def models(self, count):
        """A folder with a silhouette of each of the first plates."""
        parts, folder = self.plates[:count], self.folder / f"models-{count}"
        if not folder.exists():
            folder.mkdir()
            for name in (f"{part.name}.png" for part in parts):
                (folder / name).hardlink_to(self.folder / f"models-{MOST_PARTS}" / name)
        return folder

    def photos(self, name, parts, setting, count):
        rng = np.random.default_rng([SEED, *name.encode()])
        scenes = (compose(parts, setting, rng) for _ in range(count))
        return [Photo(self.save(f"{name}-{n}", scene.pixels), scene.placements) for n, scene in enumerate(scenes)]

    def save(self, name, pixels):
        Image.fromarray(pixels).save(path := self.folder / f"{name}.jpg", quality=92)
        return path
