"""A path tracer for flat parts on matte paper. Lengths are millimetres, z is up, and light is linear.

A part is a prism over a signed distance field, which rays cross by sphere tracing. The room is a fixed set of distant
lights, of which each path of a pixel takes one, so open surfaces have no noise. Parts do not shade each other.
"""

from typing import NamedTuple

import cv2
import numba
import numpy as np
import shapely

from recognition.geometry.transforms import project
from recognition.synthetic.grounds import waves

CELL, FARTHEST = 0.1, 0.6  # of the distance field, and how far from a wall it is exact
STRATA = 8  # each way across a pixel
PATHS, BOUNCES = STRATA**2, 3
SKY, PAPER, WALL, TOP = range(4)
PAPER_ALBEDO = 0.8
MARGIN = 1.6  # thicknesses round a part, in which its shadow is traced
SURVIVAL = 0.15  # of the paths that leave the paper, most of which meet nothing
SMOOTHING = 2.0  # pixels, for the light that they gather

kernel = numba.njit(fastmath=True, error_model="numpy")
inner_kernel = numba.njit(fastmath=True, error_model="numpy", forceinline=True, _nrt=False)


class Material(NamedTuple):
    face: tuple[float, float, float]  # reflectances
    cut: tuple[float, float, float]
    gloss: float  # the share of the light that goes into a Phong lobe
    exponent: float  # of that lobe
    mottle: float  # the sigma of the face's log reflectance
    grain: float  # how many times longer than wide its mottles are


MATERIALS = {
    "hot-rolled steel": Material((0.11, 0.12, 0.13), (0.08, 0.08, 0.08), 0.55, 14, 0.14, 1),
    "bright steel": Material((0.45, 0.45, 0.45), (0.28, 0.27, 0.26), 0.85, 30, 0.06, 1),
    "brushed stainless": Material((0.58, 0.57, 0.55), (0.5, 0.49, 0.46), 0.9, 60, 0.05, 30),
    "zinc-coated steel": Material((0.52, 0.55, 0.58), (0.33, 0.33, 0.33), 0.8, 30, 0.14, 1),
    "aluminium": Material((0.85, 0.85, 0.86), (0.62, 0.62, 0.62), 0.85, 40, 0.05, 15),
    "weathered steel": Material((0.2, 0.12, 0.07), (0.11, 0.08, 0.06), 0.15, 5, 0.25, 1),
    "birch, burnt edges": Material((0.6, 0.46, 0.28), (0.06, 0.035, 0.02), 0.05, 5, 0.1, 20),
    "black plastic": Material((0.045, 0.045, 0.045), (0.04, 0.04, 0.04), 0.25, 12, 0.06, 1),
}


def room(rng):
    """(PATHS, 3): directions to lights of equal strength. Some are an even sky, and the rest one to four lamps."""
    count = round(PATHS * rng.uniform(0.25, 0.7))
    heights, turns = (np.arange(count) + 0.5) / count, np.arange(count) * np.pi * (3 - 5**0.5) + rng.uniform(0, 7)
    sky = np.c_[np.sqrt(1 - heights**2)[:, None] * np.c_[np.cos(turns), np.sin(turns)], heights]
    lamps = np.c_[rng.normal(0, 0.55, (4, 2)), np.ones(4)]
    widths = rng.choice([0.02, 0.1, 0.25], (4, 1)) * rng.uniform(0.3, 1, (4, 3)) * (1, 1, 0)
    chosen = np.sort(rng.integers(rng.integers(1, 5), size=PATHS - count))
    lights = np.r_[sky, lamps[chosen] + widths[chosen] * rng.normal(size=(len(chosen), 3))]
    return lights / np.linalg.norm(lights, axis=1, keepdims=True)


def lay(light, shape, thickness, material, scene_from_height, lights, rng):
    """Trace a part into a picture in which white paper is 1, and return the share of each pixel that shows the paper.

    `scene_from_height(z)` is the view of a level plane.
    """
    box = shapely.box(*shape.bounds).buffer(MARGIN * thickness + 2, join_style="mitre")
    origin, far = np.reshape(box.bounds, (2, 2))
    rings = [(shapely.get_coordinates(ring) - origin) / CELL for ring in shapely.get_rings(shape)]
    sides = np.concatenate([np.c_[ring[:-1], ring[1:]] for ring in rings])
    field = _distance_field(sides, *np.ceil((far - origin) / CELL).astype(int))
    field += CELL * cv2.distanceTransform(np.uint8(field > 0.99 * FARTHEST), cv2.DIST_L2, 3)

    near = shape.convex_hull.buffer(MARGIN * thickness + 1, quad_segs=3).exterior.coords
    mask = np.zeros(light.shape[:2], np.uint8)
    cv2.fillPoly(mask, [np.int32(project(scene_from_height(0), np.array(near)))], 1)
    rows, columns = np.nonzero(mask)
    # Where the rays through each pixel's corner, and the next to the right and below, meet the top and the table.
    corners = np.c_[columns, rows][:, None] + np.array([[-0.5, -0.5], [0.5, -0.5], [-0.5, 0.5]])
    tops, feet = (project(np.linalg.inv(scene_from_height(z)), corners) - origin for z in (thickness, 0))
    face, cut = _face(material, field.shape, rng), np.array(material.cut) * rng.uniform(0.75, 1.25)
    lobe = material.gloss, material.exponent * rng.uniform(0.7, 1.4)
    traced = _trace(tops, feet, field, float(thickness), face, cut, lobe, lights, rng.integers(1 << 31))
    bounced = np.zeros((np.ptp(rows) + 1, np.ptp(columns) + 1, 4), np.float32)
    bounced[window := (rows - rows.min(), columns - columns.min())] = traced[:, 3:]
    bounced = cv2.GaussianBlur(bounced, (0, 0), SMOOTHING)[window]
    paper = np.ones(mask.shape, np.float32)
    paper[rows, columns] = traced[:, 6]
    traced = traced[:, :3] + bounced[:, :3] * traced[:, 6:] / (bounced[:, 3:] + 1e-6)
    traced /= PAPER_ALBEDO * lights[:, 2].mean()

    # Long shadows fade out towards the margin, where they fall on whatever is there.
    points = tops[:, 0] + origin
    on_part = shapely.contains_xy(shape.convex_hull.buffer(thickness / 2 + 1), points)
    inside = cv2.distanceTransform(mask, cv2.DIST_L2, 3)[rows, columns] * np.hypot(*(feet[0, 1] - feet[0, 0]))
    share = np.where(on_part, 1, np.minimum(inside / (0.6 * thickness), 1))[:, None]
    light[rows, columns] *= 1 + share * (traced - 1)
    return paper


def _face(material, shape, rng):
    """Reflectances at each cell: mottles of three sizes, a few oily patches, and scratches."""
    side = max(shape)
    mottles = waves(rng, side, side, 8, material.grain) + waves(rng, side, side, 45) + waves(rng, side, side, 200)
    face = np.exp(0.7 * material.mottle * mottles)
    patches = waves(rng, side, side, 150) + 0.25 * waves(rng, side, side, 25)
    face *= 1 - rng.uniform(0, 0.35) * np.clip((patches / patches.std() - 1.3) / 0.2, 0, 1)
    scratches = np.zeros_like(face)
    for _ in range(rng.poisson(1.0)):
        ends = rng.integers(side, size=(2, 2)).tolist()
        cv2.line(scratches, *ends, rng.uniform(0.02, 0.08), int(rng.integers(1, 4)))
    colours = face[..., None] * np.float32(material.face) * rng.uniform(0.8, 1.15) + scratches[..., None]
    return cv2.blur(np.minimum(colours, 0.95), (2, 2))


@kernel
def _distance_field(sides, width, height):
    """From the sides of a polygon in cells, to millimetres that are negative inside it."""
    reach = FARTHEST / CELL
    field, crossings = np.full((height, width), FARTHEST, np.float32), np.zeros((height, width), np.int64)
    for x0, y0, x1, y1 in sides:
        across, down = x1 - x0, y1 - y0
        for y in range(int(min(y0, y1) - reach), int(max(y0, y1) + reach) + 1):
            if (y0 <= y) != (y1 <= y):
                crossings[y, int(x0 + across * (y - y0) / down) + 1] += 1
            for x in range(int(min(x0, x1) - reach), int(max(x0, x1) + reach) + 1):
                along = min(max(((x - x0) * across + (y - y0) * down) / (across**2 + down**2 + 1e-12), 0), 1)
                distance = np.sqrt((x - x0 - along * across) ** 2 + (y - y0 - along * down) ** 2)
                field[y, x] = min(field[y, x], CELL * distance)
    for y in range(height):
        field[y] *= 1 - 2 * (np.cumsum(crossings[y]) % 2)
    return field


@inner_kernel
def _distance(field, x, y):
    x, y = x / CELL, y / CELL
    if not (0 < x < field.shape[1] - 1 and 0 < y < field.shape[0] - 1):
        return 1e3
    column, row = int(x), int(y)
    upper = field[row, column] + (x - column) * (field[row, column + 1] - field[row, column])
    lower = field[row + 1, column] + (x - column) * (field[row + 1, column + 1] - field[row + 1, column])
    return upper + (y - row) * (lower - upper)


@inner_kernel
def _hit(field, thickness, point, ray):
    """The surface that a unit ray meets first, and where."""
    (x, y, z), (dx, dy, dz) = point, ray
    clearance = _distance(field, x, y)
    if clearance < 0:
        return TOP, point
    end = min(((thickness if dz > 0 else 0) - z) / dz, 8 * thickness)
    pace, gone = 1 / np.sqrt(dx * dx + dy * dy + 1e-9), 0.0
    while gone + clearance * pace < end:
        step = min(max(clearance, CELL) * pace, end - gone)
        ahead = _distance(field, x + (gone + step) * dx, y + (gone + step) * dy)
        if ahead < 0:
            gone += step * clearance / (clearance - ahead)
            return WALL, (x + gone * dx, y + gone * dy, z + gone * dz)
        gone += step
        clearance = max(ahead, 1e-6)
    return SKY if dz > 0 else PAPER, (x + end * dx, y + end * dy, 0.0)


@inner_kernel
def _dot(one, other):
    return one[0] * other[0] + one[1] * other[1] + one[2] * other[2]


@inner_kernel
def _moved(point, distance, direction):
    return point[0] + distance * direction[0], point[1] + distance * direction[1], point[2] + distance * direction[2]


@inner_kernel
def _unit(vector):
    return _moved((0.0, 0.0, 0.0), 1 / np.sqrt(_dot(vector, vector) + 1e-18), vector)


@inner_kernel
def _scattered(axis, exponent):
    """A direction whose density is a power of its cosine with the axis."""
    cosine, turn = np.random.random() ** (1 / (exponent + 1)), 2 * np.pi * np.random.random()
    x, y, z = axis
    first = _unit((-y, x + 1e-6, 0.0))
    second, sine = (-z * first[1], z * first[0], x * first[1] - y * first[0]), np.sqrt(1 - cosine**2)
    return _moved(_moved((cosine * x, cosine * y, cosine * z), sine * np.cos(turn), first), sine * np.sin(turn), second)


@inner_kernel
def _reflected(ray, normal, towards, gloss, exponent):
    """From a light back along a ray. A broad lobe beside the narrow one stands for the long tails of real metal."""
    cosine, matte = _dot(towards, _moved(ray, -2 * _dot(ray, normal), normal)), (1 - gloss) * _dot(towards, normal)
    if gloss == 0 or cosine <= 0:
        return matte
    return matte + gloss * (0.3 * (exponent + 1) * cosine**exponent + 0.8 * cosine**3)


@inner_kernel
def _follow(point, ray, light, field, thickness, face, cut, lobe, lights, total):
    """Add one path's light to `total`, with next-event estimation at each bounce."""
    red, green, blue, slot = 1.0, 1.0, 1.0, 0
    for bounce in range(BOUNCES):
        surface, point = _hit(field, thickness, point, ray)
        (x, y, _z), normal, (gloss, exponent) = point, (0.0, 0.0, 1.0), lobe
        if surface == SKY:
            return
        if surface == PAPER:
            colour, gloss = (PAPER_ALBEDO, PAPER_ALBEDO, PAPER_ALBEDO), 0.0
        elif surface == TOP:
            row, column = int(y / CELL), int(x / CELL)
            colour = float(face[row, column, 0]), float(face[row, column, 1]), float(face[row, column, 2])
        else:
            across = _distance(field, x + CELL / 2, y) - _distance(field, x - CELL / 2, y)
            down = _distance(field, x, y + CELL / 2) - _distance(field, x, y - CELL / 2)
            normal, colour, exponent = _unit((across, down, 0.0)), (cut[0], cut[1], cut[2]), exponent / 3
            point = _moved(point, CELL / 4, normal)
        if bounce:  # caustics would need far more paths
            gloss = 0.0
        red, green, blue = red * colour[0], green * colour[1], blue * colour[2]
        towards = light[0], light[1], light[2]
        if _dot(towards, normal) > 0 and (surface == TOP or _hit(field, thickness, point, towards)[0] == SKY):
            lit = _reflected(ray, normal, towards, gloss, exponent)
            total[slot] += lit * red
            total[slot + 1] += lit * green
            total[slot + 2] += lit * blue
        if surface == PAPER and not bounce:
            total[6] += 1
            slot = 3
        if surface == TOP or (surface == PAPER and np.random.random() > SURVIVAL):
            return
        if surface == PAPER:
            red, green, blue = red / SURVIVAL, green / SURVIVAL, blue / SURVIVAL
        mirrored = _moved(ray, -2 * _dot(ray, normal), normal)
        ray = _scattered(mirrored, exponent) if np.random.random() < gloss else _scattered(normal, 1.0)
        if _dot(ray, normal) <= 0:
            return
        light = lights[int(np.random.random() * PATHS)]


@kernel
def _trace(tops, feet, field, thickness, face, cut, lobe, lights, seed):
    """For each pixel: the light that needs no smoothing, that which walls throw on the paper, and the paper's share."""
    np.random.seed(seed)
    totals, shade, run = np.zeros((len(tops), 7)), 0.0, 0
    for pixel in range(len(tops)):
        top, foot, first = tops[pixel], feet[pixel], int(np.random.random() * PATHS)
        ray = _unit((foot[0, 0] - top[0, 0], foot[0, 1] - top[0, 1], -thickness))
        if _distance(field, top[0, 0], top[0, 1]) < -0.9 * FARTHEST:
            # Well inside the top, the light changes too slowly to be traced at each pixel.
            colour = face[int((top[1, 1] + top[2, 1]) / 2 / CELL), int((top[1, 0] + top[2, 0]) / 2 / CELL)]
            if run % 6 == 0:
                shade = 0.0
                for light in lights:
                    shade += _reflected(ray, (0.0, 0.0, 1.0), (light[0], light[1], light[2]), lobe[0], lobe[1])
            for channel in range(3):
                totals[pixel, channel] = shade * colour[channel]
            run += 1
            continue
        run = 0
        for path in range(PATHS):
            right, down = ((path % STRATA) + 0.5) / STRATA, (path // STRATA + 0.5) / STRATA
            x = top[0, 0] + right * (top[1, 0] - top[0, 0]) + down * (top[2, 0] - top[0, 0])
            y = top[0, 1] + right * (top[1, 1] - top[0, 1]) + down * (top[2, 1] - top[0, 1])
            light = lights[(first + 27 * path) % PATHS]  # a stride that spreads each lamp over the pixel
            _follow((x, y, thickness), ray, light, field, thickness, face, cut, lobe, lights, totals[pixel])
    return totals / PATHS
