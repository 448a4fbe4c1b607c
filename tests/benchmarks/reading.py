"""How fast and how exactly model files are read: python -m tests.benchmarks.reading [PHOTOS MASKS]

With two folders, whose files pair up in order of name, it compares outlines from the photos with the masks instead.
"""

import io
import sys
import tempfile
import time
from pathlib import Path

import cv2
import ezdxf
import numpy as np
from scipy.spatial import KDTree

from recognition.geometry.outlines import Outline
from recognition.geometry.transforms import fit_similarities, project, similarity
from recognition.reading.images import Picture, read_image
from recognition.reading.models import read_parts
from recognition.reading.options import ImportOptions
from recognition.reading.pictures import find_objects
from recognition.synthetic import settings, shapes
from recognition.synthetic.finishes import FINISHES
from recognition.synthetic.layout import points_along
from recognition.synthetic.scenes import Setting, compose, model_image
from recognition.synthetic.scoring import outline_distance
from tests import pdfs
from tests.samples import read_outlines

rng = np.random.default_rng(100)


def seconds(work, items):
    """Processor time for one item, after a first call that loads libraries and kernels."""
    work(items[0])
    start = time.process_time()
    for item in items:
        work(item)
    return (time.process_time() - start) / len(items)


def overlap(one, other):
    return one.polygon.intersection(other.polygon).area / one.polygon.union(other.polygon).area


def write_dxf(outlines, path):
    document = ezdxf.new(units=4)
    for ring in (ring for outline in outlines for ring in outline.rings):
        for start, end in zip(ring.tolist(), np.roll(ring, 1, axis=0).tolist(), strict=True):
            document.modelspace().add_line(start, end)
    document.saveas(path)
    return len(document.modelspace())


def speed(folder):
    def compare(name, work, base_name, base, files):
        own, floor = seconds(work, files), seconds(base, files)
        print(f"{name}: {1000 * own:,.1f} ms, {own / floor:.2f} times {base_name}")

    plates = [shapes.plate(rng) for _ in range(100)]
    scene = compose(shapes.catalogue(5, rng), settings.CLUTTER, rng)
    cv2.imwrite(folder / "scene.jpg", scene.pixels)
    compare("JPEG scene", read_image, "cv2.imread", cv2.imread, [folder / "scene.jpg"] * 50)
    (folder / "png").mkdir()
    for number, plate in enumerate(plates):
        cv2.imwrite(folder / "png" / f"{number}.png", model_image(plate)[0])
        write_dxf([plate], folder / f"{number}.dxf")
    print(f"Folder of silhouettes: {10 * seconds(read_parts, [folder / 'png'] * 3):.1f} ms each")
    compare("DXF of loose lines", read_outlines, "ezdxf.readfile", ezdxf.readfile, sorted(folder.glob("*.dxf")))
    sheet = [plates[n % 100].transformed(similarity(1, n, (n % 30 * 150, n // 30 * 150))) for n in range(300)]
    for count in (30, 300):
        name = f"Sheet of {count} parts, {write_dxf(sheet[:count], folder / 'sheet.dxf'):,} lines"
        compare(name, read_outlines, "ezdxf.readfile", ezdxf.readfile, [folder / "sheet.dxf"])


def growth():
    """The time for a cut file of so many plates, as PDF and as SVG."""
    plates = [shapes.plate(rng) for _ in range(200)]
    for count in (20, 200):
        placed = (
            plate.transformed(similarity(1, n, (n % 15 * 150 + 150, n // 15 * 150 + 150)))
            for n, plate in enumerate(plates[:count])
        )
        rings = [ring for outline in placed for ring in outline.rings]
        page = pdfs.pdf("".join(pdfs.line(*ring) + "s " for ring in rings), size=(7000, 7000))
        shown = "".join(f'<polygon points="{" ".join(map(str, ring.round(4).flat))}"/>' for ring in rings)
        for name, data in (("cut.pdf", page), ("cut.svg", f'<svg fill="none" stroke="red">{shown}</svg>'.encode())):
            taken = seconds(lambda data, name=name: read_outlines(io.BytesIO(data), name), [data] * 2)
            print(f"{name} of {count} parts, {sum(map(len, rings)):,} points: {1000 * taken:,.0f} ms")


def silhouettes():
    errors = []
    for part in shapes.catalogue(60, rng, [shapes.plate, shapes.figure, shapes.plain]):
        pixels, image_from_model = model_image(part.views[0])
        [found] = read_outlines(io.BytesIO(cv2.imencode(".png", pixels)[1]), "model.png")
        errors.append(outline_distance(found, part.views[0].transformed(image_from_model)))
    print(f"Silhouettes: mean distance from the true outline {np.mean(errors):.3f} px, worst part {max(errors):.3f} px")


def photos():
    rng = np.random.default_rng(101)  # its own, so that it can be run alone
    for ground in ("paper", "wood", "tiles", "weave", "stone"):
        overlaps, holes, start = [], 0, time.process_time()
        for finish in [*FINISHES] * 3:
            setting = Setting(
                size=(1024, 768),
                count=(1, 1),
                diameter=(450, 620),
                grounds=(ground,),
                finishes=(finish,),
                contrast=70,
                shadow=0.55,
                jpeg=88,
            )
            scene = compose(shapes.catalogue(1, rng, [shapes.plate]), setting, rng)
            found, truth = find_objects(Picture(scene.pixels), ImportOptions()).parts, scene.placements[0].outline
            overlaps.append(overlap(found[0].outline, truth) if found else 0)
            holes += bool(found) and len(found[0].outline.rings) == len(truth.rings)
        good, each = sum(value >= 0.97 for value in overlaps), (time.process_time() - start) / len(overlaps)
        print(f"Photos on {ground}: IoU 0.97 in {good} and the right holes in {holes} of {len(overlaps)}; {each:.2f} s")


def aligned(mask, found):
    """The mask, moved onto the outline by the similarity that iterated closest points find from the best start."""
    points, targets = points_along(Outline(mask.rings[:1])), KDTree(points_along(Outline(found.rings[:1]), 2000))
    scale, fits = (found.polygon.area / mask.polygon.area) ** 0.5, []
    for degrees in range(0, 360, 15):
        pose = similarity(scale, degrees, targets.data.mean(0)) @ similarity(shift=-points.mean(0))
        for _ in range(15):
            distances, nearest = targets.query(project(pose, points))
            [pose] = fit_similarities(points[None], targets.data[nearest][None])
        fits.append((distances.mean(), degrees, pose))
    return mask.transformed(min(fits)[2])


def real_photos(photo_folder, mask_folder):
    overlaps = []
    for photo, mask in zip(sorted(photo_folder.iterdir()), sorted(mask_folder.iterdir()), strict=True):
        [found], [truth] = read_outlines(photo), read_outlines(mask)
        overlaps.append(overlap(found, aligned(truth, found)))
    good = sum(value >= 0.97 for value in overlaps)
    print(f"IoU 0.97 in {good} of {len(overlaps)}; median {np.median(overlaps):.3f}, least {min(overlaps):.3f}")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    if sys.argv[1:]:
        real_photos(*map(Path, sys.argv[1:]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            speed(Path(scratch))
        growth()
        silhouettes()
        photos()
