import io
from collections import Counter

import cv2
import ezdxf
import numpy as np
import pytest
import shapely

from recognition import InputError, Measuring, Outline, Ruler, Spec
from recognition.copying import copy_objects, dxf_of
from recognition.copying.fitting import fit_curves, joined
from recognition.copying.pinholes import with_pinholes
from recognition.geometry.rings import blur_ring, resample
from tests.benches import part, photo
from tests.copies import SHAPES, SIX_PER_MM, SLOTTED, backlit, distance, read_back


def entities(dxf):
    document = ezdxf.read(io.StringIO(dxf.decode()))
    assert document.units == ezdxf.units.MM
    return Counter(entity.dxftype() for entity in document.modelspace())


@pytest.mark.parametrize(
    ("name", "conditions", "made_of"),
    [
        ("gasket", {}, {"LINE": 4, "ARC": 4, "CIRCLE": 3}),
        ("slotted", {"tilt": (35, 35), "shadow": 0.5}, {"LINE": 14, "ARC": 6, "CIRCLE": 1}),
        ("gasket", {"tilt": (33, 33), "thickness_mm": 3}, {"LINE": 4, "ARC": 4, "CIRCLE": 3}),
    ],
    ids=["from above", "at a slant, with a shadow", "thick, with holes half hidden by their walls"],
)
def test_read_back_the_dxf_lies_within_a_fifth_of_a_millimetre_at_six_pixels_to_one(name, conditions, made_of):
    pixels = photo([part(name, SHAPES[name])], SIX_PER_MM, "a4", seed=52, **conditions).scene.pixels
    copied = copy_objects(pixels, Measuring(spec=Spec(conditions.get("thickness_mm"))))
    dxf = dxf_of(copied.to_json()["objects"])
    [outline] = read_back(dxf)
    assert distance(outline, SHAPES[name]) < 0.2
    assert entities(dxf) == made_of
    assert "walls hide" in str(copied.warnings) if "thickness_mm" in conditions else not copied.warnings


def test_the_main_object_is_copied_upright_unless_others_are_picked():
    scene, measuring = backlit(), Measuring(px_per_mm=6)
    [gasket] = copy_objects(scene.pixels, measuring).to_json()["objects"]
    assert gasket["size"] == pytest.approx([106, 56], abs=0.1)
    holes = [[*hole["centre"], hole["diameter"]] for hole in gasket["holes"]]
    assert np.array(holes) == pytest.approx(np.array([[11, 28, 9], [53, 28, 38], [95, 28, 9]]), abs=0.1)
    small = min((each.outline.polygon for each in scene.placements), key=lambda shape: shape.area)
    [ring] = copy_objects(scene.pixels, measuring, [small.centroid.coords[0]]).to_json()["objects"]
    assert ring["size"] == pytest.approx([24, 24], abs=0.1)
    both = dxf_of(copy_objects(scene.pixels, measuring, every_object=True).to_json()["objects"])
    assert [len(outline.rings) for outline in read_back(both)] == [4, 2]


@pytest.mark.parametrize("printed", [False, True])
def test_holes_of_a_millimetre_are_kept_unless_the_face_is_printed_with_their_colour(printed):
    pixels = np.full((1800, 2400), 220, np.uint8)
    cv2.rectangle(pixels, (900, 700), (1500, 1100), 60, -1)
    for x in (1000, 1200, 1400):
        cv2.circle(pixels, (x, 800), 3, 220, -1)
    if printed:
        cv2.putText(pixels, "Lot 47", (1100, 1000), cv2.FONT_HERSHEY_SIMPLEX, 1, 220, 2)
    rough, warnings = with_pinholes(pixels, Outline.from_polygon(shapely.box(900, 700, 1500, 1100)), 6)
    assert ("taken for print" in str(warnings), len(rough.rings) - 1) == (printed, 0 if printed else 3)


def test_a_ragged_outline_is_warned_of():
    pixels = np.full((400, 500), 220, np.uint8)
    teeth = [(x, 100 + x % 12) for x in range(96, 240, 6)]
    cv2.fillPoly(pixels, [np.array([*teeth, (400, 100), (400, 300), (96, 300)])], 50, cv2.LINE_AA)
    assert "ragged" in str(copy_objects(pixels, Measuring(px_per_mm=6)).warnings)


def test_what_the_scale_cannot_promise_is_said():
    measuring = Measuring(ruler=Ruler((0, 0), (200, 0), 100), spec=Spec(thickness=3))
    said = " ".join(copy_objects(backlit().pixels, measuring).warnings)
    assert all(cause in said for cause in ("straight down", "resolves only", "thickness cannot be allowed for"))


@pytest.mark.parametrize(
    ("blank", "measuring", "picks", "cause"),
    [
        (False, None, [], "no scale"),
        (False, Measuring(px_per_mm=6), [(5000, 3)], "must lie in the photo"),
        (True, Measuring(px_per_mm=6), [], "no object stands out"),
    ],
)
def test_a_photo_that_cannot_be_copied_is_refused_with_its_cause(blank, measuring, picks, cause):
    with pytest.raises(InputError, match=cause):
        copy_objects(np.full((200, 300), 200, np.uint8) if blank else backlit().pixels, measuring, picks)


def fitted(shape, seed=0):
    """At 6 points to a millimetre, blurred and noisy."""
    ring = 6 * shapely.get_coordinates(shape.exterior)[:-1]
    points = blur_ring(resample(ring, True, round(6 * shape.exterior.length)), 1.2)
    contour = joined(fit_curves((points + np.random.default_rng(seed).normal(0, 0.08, points.shape)) @ (1, 1j)))
    return contour, shapely.hausdorff_distance(shapely.LinearRing(contour.ring() / 6), shape.exterior, 0.05)


ANGLES = np.linspace(0, 2 * np.pi, 600, endpoint=False)[:, None]
SPOKES = np.c_[np.cos(ANGLES), np.sin(ANGLES)]


@pytest.mark.parametrize(
    ("shape", "most"),
    [
        (shapely.Polygon(SLOTTED.exterior), 12),
        (shapely.Polygon(3 * SPOKES[::100]), 6),
        (shapely.Polygon([(0, 0), (60, 0), (0, 25)]), 3),
        (shapely.Point(0, 0).buffer(5, 64) - shapely.box(4, -9, 9, 9), 2),
        (shapely.Point(0, 0).buffer(6, 64) | shapely.box(0, -2, 7.5, 2), 5),
        (shapely.Point(0, 0).buffer(20, 64) - shapely.box(19, -1.5, 22, 1.5), 5),
        (shapely.box(0, 0, 30, 20).buffer(1, 16), 8),
        (shapely.Polygon(SPOKES * (40, 20)), 16),
        (shapely.Polygon(SPOKES * (25 + 4 * np.sin(5 * ANGLES))), 40),
    ],
    ids=["plate", "hexagon", "wedge", "D", "keyway", "notched disc", "small fillets", "ellipse", "cam"],
)
def test_any_outline_becomes_few_lines_and_arcs_that_keep_its_corners(shape, most):
    for seed in range(3):
        contour, error = fitted(shape, seed)
        assert error < 0.15
        assert len(contour.segments) <= most
