"""Parts laid out on a long table, and what cameras at known places would report of them."""

import numpy as np
import shapely

from recognition.geometry.outlines import Outline, Part
from recognition.geometry.transforms import similarity
from recognition.orders.photos import Photo, Sighting
from recognition.synthetic import shapes
from recognition.synthetic.camera import Camera

SIZE = (1600, 1200)
PLATES = shapes.catalogue(12, np.random.default_rng(3), makers=(shapes.plate,))
WASHERS = [Part("washer", (Outline.from_polygon(shapely.Point(0, 0).buffer(50) - shapely.Point(0, 0).buffer(22)),))]


def spread(parts, per_photo, rng):
    """Pieces (part, outline) that do not touch, on a table about three photos wide."""
    pitch = np.sqrt(np.prod(SIZE) / per_photo)
    spots = np.empty((0, 2))
    for spot in rng.uniform((-1000, -800), (3000, 800), (40 * per_photo, 2)):
        if len(spots) < 4000 * 1600 / pitch**2 and (np.hypot(*(spots - spot).T) > 0.6 * pitch).all():
            spots = np.vstack([spots, spot])
    pieces = []
    for spot in spots:
        part = parts[rng.integers(len(parts))]
        model = part.views[0]
        centring = similarity(shift=tuple(-np.array(model.polygon.centroid.coords[0])))
        pose = similarity(min(0.5 * pitch, 300) / model.diameter, rng.uniform(0, 360), tuple(spot)) @ centring
        pieces.append((part.name, model.transformed(pose)))
    return pieces


def photograph(pieces, across, rng, turn=10, tilt=20, missed=0.0, name="photo"):
    """The photo from above a place along the table, and the numbers of the pieces in it."""
    camera = Camera(SIZE, np.radians(rng.uniform(0, tilt)), rng.uniform(0, 360), 1.2 * SIZE[0], 0.01)
    aim = similarity(rng.uniform(0.93, 1.07), rng.uniform(-turn, turn) / 2) @ similarity(shift=(-across, 0))
    sightings, numbers = [], []
    for number, (part, outline) in enumerate(pieces):
        seen = outline.transformed(camera.scene_from_table() @ aim)
        inside = (np.abs(seen.rings[0] - camera.middle) < camera.middle).all(1).mean()
        if inside > 0.7 and rng.random() >= missed:
            jitter = rng.normal(0, 0.5, 2)
            sightings.append(
                Sighting(Outline(tuple(camera.through_lens(ring) + jitter for ring in seen.rings)), (part,))
            )
            numbers.append(number)
    return Photo(name, SIZE, tuple(sightings)), numbers
