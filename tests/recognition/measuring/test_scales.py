import io
import json
import re
from dataclasses import astuple, replace

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image
from pypdf import PdfReader
from shapely import affinity

from recognition import Index, InputError, Measuring, Ruler, Spec, Station, recognize
from recognition.geometry.transforms import project
from recognition.measuring.calibration import sheets
from recognition.measuring.calibration.exif import focal_length_of
from recognition.measuring.calibration.markers import read_markers, scale_from_markers, shows_a_marker
from recognition.synthetic import shapes
from recognition.synthetic.camera import Camera
from recognition.synthetic.scenes import compose
from recognition.synthetic.settings import CLUTTER
from tests.benches import BRACKET, LARGE, ON_PAPER, PLATE, RING, SMALL, index, part, photo, sheet_photo, washer


def found_in(bench, **measuring):
    return recognize(index(), bench.scene.pixels, measuring=Measuring(**measuring))


def size_of(result):
    [size] = [each.millimetres for each in result.detections if each.part == "bracket"]
    return size.length, size.width


def names(result):
    return sorted("|".join(sorted(c.part for c in each.candidates)) or each.part for each in result.detections)


def test_a_tilted_sheet_gives_sizes_places_and_the_cameras_distance():
    bench = sheet_photo()
    result = found_in(bench)
    assert names(result) == ["bracket", "large", "small"] and not result.unknown
    assert size_of(result) == pytest.approx((80, 56), abs=0.1)
    assert result.scale.sheet == "a4" and result.scale.camera[2] == pytest.approx(bench.distance, rel=0.01)
    [placement] = [each for each in bench.scene.placements if each.part == "bracket"]
    mm_from_model = np.linalg.solve(bench.scene_from_mm, placement.scene_from_model)
    [size] = [each.millimetres for each in result.detections if each.part == "bracket"]
    assert size.centre == pytest.approx(project(mm_from_model, np.array(BRACKET.centroid.coords[0])), abs=0.05)
    assert size.angle == pytest.approx(np.angle(mm_from_model[:2, 0] @ (1, 1j), deg=True) % 360, abs=0.1)
    json.dumps(result.to_json(), allow_nan=False)


def test_the_size_is_measured_and_not_copied_from_the_drawing():
    bench = photo([part("bracket", affinity.scale(BRACKET, 1.01, 0.99))], ON_PAPER, "letter")
    assert size_of(found_in(bench)) == pytest.approx((80.8, 55.44), abs=0.1)


def test_an_object_on_the_sheet_is_unknown_but_the_markers_are_no_squares():
    square = part("square", BRACKET.envelope.intersection(affinity.scale(BRACKET.envelope, 0.7, 1)))
    bench = photo([PLATE], ON_PAPER, "a4", strangers=(1, 1), diameter=(150, 150), grounds=("wood",))
    result = recognize(Index.train([PLATE, square]), bench.scene.pixels)
    [unknown], [stranger] = result.unknown, bench.scene.strangers
    assert names(result) == ["bracket"] and not any(each.wrong_size for each in result.rejected)
    assert unknown.outline.polygon.centroid.distance(stranger.outline.polygon.centroid) < 10


def test_a_thickness_is_allowed_for_whether_it_is_stated_or_only_seen():
    bench = photo([PLATE], ON_PAPER, "a4", thickness_mm=5, tilt=(20, 20))
    assert size_of(found_in(bench, spec=Spec(thickness=5))) == pytest.approx((80, 56), abs=0.2)
    assert size_of(found_in(bench)) == pytest.approx((80, 56), abs=0.2)
    assert size_of(found_in(bench, spec=Spec(thickness=0)))[0] > 80.5


def test_seen_from_above_the_distance_comes_from_the_user_or_the_focal_length():
    bench = photo([PLATE], ON_PAPER, "a4", thickness_mm=5, tilt=(0, 0))
    spec, focal = Spec(thickness=5, tolerance=0.4), bench.camera.focal * 43.27 / 2000
    unplaced = found_in(bench, spec=spec)
    assert unplaced.scale.camera is None and unplaced.detections[0].inspection.result == "not-checkable"
    for known in ({"distance": bench.distance}, {"focal_length": focal}):
        assert size_of(found_in(bench, spec=spec, **known)) == pytest.approx((80, 56), abs=0.2)


def test_the_focal_length_is_read_from_a_jpeg():
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.FocalLengthIn35mmFilm: 26}
    Image.new("L", (8, 8)).save(tagged := io.BytesIO(), "JPEG", exif=exif.tobytes())
    Image.new("L", (8, 8)).save(plain := io.BytesIO(), "PNG")
    assert (focal_length_of(tagged), focal_length_of(plain)) == (26, None)


@pytest.mark.parametrize("hand", [1, -1], ids=["upright", "mirrored"])
def test_loose_markers_give_the_plane_of_a_big_table(hand):
    bench = photo([], ON_PAPER, "loose", px_per_mm=0.8, tilt=(25, 25))
    scale = scale_from_markers(np.ascontiguousarray(bench.scene.pixels[:, ::hand]))
    corners = project(bench.scene_from_mm, np.array([[-400.0, -300], [400, 300], [400, -300]]))
    a, b, c = scale.to_mm(corners if hand > 0 else corners * (-1, 1) + (1599, 0))
    assert scale.sheet == "loose" and scale.is_mirrored == (hand < 0)
    assert np.linalg.norm([a - b, a - c, b - c], axis=1) == pytest.approx([1000, 800, 600], abs=0.8)


def test_a_sheet_that_the_printer_shrank_is_made_good_by_its_bar():
    bench = photo([part("bracket", affinity.scale(BRACKET, 1 / 0.94, 1 / 0.94))], ON_PAPER, "a4")
    unaware = found_in(bench)
    assert not unaware.detections and "the print may be scaled" in unaware.warnings[0]
    assert size_of(found_in(bench, bar=94)) == pytest.approx((80, 56), abs=0.1)


def test_a_scaled_print_is_named_as_the_cause_and_names_no_wrong_twin():
    made = [part("any", affinity.scale(shape, 1 / 0.96, 1 / 0.96)) for shape in (BRACKET, RING)]
    result = found_in(photo(made, ON_PAPER, "a4"), spec=Spec(tolerance=0.5))
    [warning] = result.warnings
    assert float(re.search(r"measures ([\d.]+) mm", warning)[1]) == pytest.approx(96, abs=0.15)
    assert names(result) == ["bracket", "large|small"] and all(each.failed for each in result.detections)


def test_one_part_of_the_wrong_size_among_good_ones_casts_no_doubt_on_the_print():
    made = [part("any", affinity.scale(BRACKET, 1.05, 1.05)), PLATE]
    result = found_in(photo(made, ON_PAPER, "a4"), spec=Spec(tolerance=0.5))
    assert sorted(each.inspection.result for each in result.detections) == ["fail", "pass"]
    assert not result.warnings and not result.unknown


def test_a_twin_that_was_not_searched_for_is_no_faulty_part():
    measuring = Measuring(px_per_mm=5, spec=Spec(tolerance=0.5))
    result = recognize(index(), photo([LARGE]).scene.pixels, only=["small"], measuring=measuring)
    assert not result.detections and len(result.unknown) == 1


def test_a_mirrored_photo_keeps_its_scale_and_says_so():
    plain = found_in(sheet_photo())
    mirrored = recognize(index(), np.ascontiguousarray(sheet_photo().scene.pixels[:, ::-1]))
    assert names(mirrored) == names(plain) and "mirrored" in mirrored.warnings[0]
    on_table = [next(e.millimetres for e in each.detections if e.part == "bracket") for each in (plain, mirrored)]
    assert np.hstack(astuple(on_table[1])[:4]) == pytest.approx(np.hstack(astuple(on_table[0])[:4]), abs=0.1)


def test_markers_that_give_no_scale_are_not_passed_over_in_silence():
    bench = photo([], ON_PAPER, "a4", tilt=(0, 0))
    right, bottom = project(bench.scene_from_mm, np.array([80.0, 75])).astype(int)
    result = recognize(index(), np.ascontiguousarray(bench.scene.pixels[:bottom, :right]))
    assert result.scale is None and "too few markers" in result.warnings[0]


@pytest.mark.parametrize("kind", sheets.PAGE_KINDS)
def test_the_pages_have_their_papers_size_and_their_markers_their_places(kind):
    page = sheets.SHEETS.get(kind) or sheets.LOOSE[230]
    pdf = PdfReader(io.BytesIO(sheets.markers_pdf(kind)), strict=True)
    assert [side * 25.4 / 72 for side in pdf.pages[0].mediabox.upper_right] == pytest.approx(page.size, abs=0.01)
    assert pdf.root_object["/ViewerPreferences"]["/PrintScaling"] == "/None"
    read = read_markers(sheets.draw_page(page))
    assert read.keys() == page.places.keys()
    for number, corners in read.items():
        assert (corners + 0.5) / sheets.DOTS_PER_MM == pytest.approx(page.corners(number), abs=0.04)


def test_black_plates_with_holes_do_not_distract_from_the_markers():
    pixels = photo([], ON_PAPER, "a4", tilt=(0, 0)).scene.pixels.copy()
    for x in range(450, 1150, 120):
        cv2.circle(cv2.rectangle(pixels, (x, 550), (x + 90, 640), (0, 0, 0), -1), (x + 45, 595), 12, (230,) * 3, -1)
    assert shows_a_marker(pixels)


def test_clutter_shows_no_markers():
    rng = np.random.default_rng(0)
    setting = replace(CLUTTER, size=(640, 480), grounds=("chequers", "tiles", "leaves"), count=(1, 1))
    assert not any(shows_a_marker(compose(shapes.catalogue(2, rng), setting, rng).pixels) for _ in range(6))


def test_twins_are_undecided_without_a_scale_and_named_with_one():
    bench = photo([SMALL, LARGE])
    assert names(found_in(bench)) == ["large|small"] * 2
    result = found_in(bench, px_per_mm=5)
    assert {each.part: round(each.millimetres.length, 1) for each in result.detections} == {"small": 24, "large": 25.2}
    assert all(each.score > 0.9 for each in result.detections)


def test_another_part_of_known_size_decides_between_twins():
    bench = photo([PLATE, SMALL, LARGE], tilt=(25, 25))
    result = found_in(bench)
    assert names(result) == ["bracket", "large", "small"] and result.scale is None
    [large] = [each.outline.polygon for each in bench.scene.placements if each.part == "large"]
    assert [each.part for each in result.detections if large.intersects(each.outline.polygon)] == ["large"]


def test_the_right_size_is_found_in_a_long_range_of_washers():
    sizes = [washer(f"{n}", 12 * 1.06**n) for n in range(26)]
    result = recognize(Index.train(sizes), photo(sizes[::8]).scene.pixels, measuring=Measuring(px_per_mm=5))
    assert names(result) == ["0", "16", "24", "8"]


def test_two_drawings_of_one_size_stay_undecided():
    both = Index.train([SMALL, replace(SMALL, name="thicker"), LARGE])
    assert names(recognize(both, photo([SMALL]).scene.pixels, measuring=Measuring(px_per_mm=5))) == ["small|thicker"]


def test_with_no_tolerance_a_stretched_part_deviates():
    assert found_in(photo([part("bracket", affinity.scale(BRACKET, 1.1, 1))]), px_per_mm=5).detections[0].deviating
    assert not found_in(photo([PLATE]), px_per_mm=5).detections[0].deviating


def test_with_no_tolerance_a_part_of_the_wrong_size_is_an_unknown_object():
    result = found_in(photo([part("bracket", affinity.scale(BRACKET, 1.06, 1.06))]), px_per_mm=5)
    [unknown], misfit = result.unknown, result.rejected[0]
    assert not result.detections and unknown.nearest[0].part == "bracket"
    assert misfit.wrong_size and misfit.reason == "it is 6 % larger than this part"


def test_two_points_measure_a_tilted_table():
    bench = photo([PLATE, SMALL, LARGE], tilt=(25, 25))
    start, end = project(bench.scene_from_mm, np.array([[-60.0, -30], [60, 20]])).tolist()
    result = found_in(bench, ruler=Ruler(start, end, 130))
    assert names(result) == ["bracket", "large", "small"]
    assert size_of(result) == pytest.approx((80, 56), abs=0.3)


def test_a_station_undoes_its_lens_and_knows_its_distance(tmp_path):
    camera = Camera((1600, 1200), 0.0, 0.0, 2000.0, -0.04)
    views = [camera, *(replace(camera, tilt=0.45, bearing=bearing) for bearing in (10, 130, 250))]
    benches = [photo([], ON_PAPER, "a4", camera=view, px_per_mm=4.9) for view in views]
    Station.calibrate((f"{n}.jpg", each.scene.pixels) for n, each in enumerate(benches)).save(tmp_path / "station")
    station = Station.load(tmp_path / "station")
    assert station.error < 0.2 and station.scale.camera[2] == pytest.approx(benches[0].distance, rel=0.01)
    bench = photo([PLATE], ON_PAPER, seed=3, camera=camera, px_per_mm=4.9)
    result = found_in(bench, station=station, spec=Spec(tolerance=0.3))
    assert size_of(result) == pytest.approx((80, 56), abs=0.1) and result.detections[0].inspection.result == "pass"
    with pytest.raises(InputError, match="800 by 600 pixels but the station's are 1600 by 1200"):
        found_in(photo([PLATE]), station=station)


def test_a_photo_without_markers_calibrates_nothing():
    with pytest.raises(InputError, match=r"bare\.jpg: too few markers"):
        Station.calibrate([("bare.jpg", photo([PLATE]).scene.pixels)])


@pytest.mark.parametrize(
    "make",
    [
        lambda: Measuring(px_per_mm=0),
        lambda: Measuring(px_per_mm=float("nan")),
        lambda: Measuring(px_per_mm=3, ruler=Ruler((0, 0), (90, 0), 10)),
        lambda: Ruler((5, 5), (6, 5), 10),
        lambda: Spec(tolerance=-1),
        lambda: found_in(photo([PLATE]), ruler=Ruler((0, 0), (900, 0), 10)),
        lambda: found_in(photo([PLATE]), px_per_mm=5, distance=20, spec=Spec(thickness=30)),
    ],
)
def test_impossible_numbers_are_refused(make):
    with pytest.raises(InputError):
        make()
