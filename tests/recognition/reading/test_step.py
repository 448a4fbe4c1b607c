import io
import os
import re
import signal

import pytest
import shapely

from recognition import Index, InputError, read_parts
from recognition.reading import ImportOptions, examine, shape_names
from recognition.reading.solids import limits, meshing, step
from recognition.reading.solids.isolation import HELPER
from tests.solids import box, cone, cut, fused, moved, perforated, plate, rod, step_file

PLATE = step_file(plate())
BENT = cut(box(60, 40, 25), box(60, 40, 25, (0, 2, 2)), rod(6, 9, (30, 25, -1)))
SHAFT = fused(rod(20, 40), rod(12, 70))


def read(data, name="part.step", **options):
    return examine(io.BytesIO(data), name, ImportOptions(**options))


def facts(shape):
    summary = shape.to_json()
    return pytest.approx([*summary["size_mm"], summary["thickness"], summary["holes"], summary["count"]], abs=0.02)


@pytest.mark.parametrize(
    ("motion", "unit"),
    [((), "MM"), (((0, 0, 1), 0.05), "MM"), (((1, 0, 0), 1.5708), "INCH"), (((1, 2, 3), 2.0, (9e4, -5e4, 7)), "M")],
)
def test_a_plate_gives_its_outline_and_thickness_in_any_orientation_and_unit(motion, unit):
    data = step_file(moved(plate(), *motion), unit)
    contents = read(data)
    [part] = contents.parts
    assert (b"INCH" in data, b".MILLI." in data) == (unit == "INCH", unit != "M")
    assert (facts(part), contents.warnings) == ([80, 50, 3, 3, 1], ())
    holes = sorted(2 * shapely.minimum_bounding_radius(ring) for ring in part.outline.polygon.interiors)
    assert holes == pytest.approx([6, 6, 20], abs=0.02)
    assert part.outline.polygon.area == pytest.approx(4000 - 80 - 3.1416 * 118, rel=5e-4)


def test_a_plate_in_the_xy_plane_keeps_its_coordinates():
    assert read(PLATE).parts[0].outline.polygon.bounds == pytest.approx((0, 0, 80, 50), abs=1e-3)


@pytest.mark.parametrize(
    ("tool", "named"),
    [
        (box(12, 20, 9, (5, 22, 4)), "pockets"),
        (rod(5, 9, (60, 30, -6)), "blind holes"),
        (rod(11, 9, (10, 10, 3)), "counterbores"),
        (cone(6, 12, 3, (70, 10, 3)), "countersinks"),
        (moved(box(99, 2, 2, (-5, -1, -1)), (1, 0, 0), 0.7854), "chamfers"),
        (rod(3, 15, (-1, 30, 3), (1, 0, 0)), "holes or slots in its edge"),
    ],
)
def test_what_does_not_go_through_is_named_and_shown_but_leaves_the_outline_alone(tool, named):
    contents = read(step_file(cut(plate(6), tool)))
    assert facts(contents.parts[0]) == [80, 50, 6, 3, 1]
    assert contents.parts[0].outline.polygon.area == pytest.approx(read(PLATE).parts[0].outline.polygon.area, rel=1e-3)
    assert [named in warning for warning in contents.warnings] == [True]
    assert any(line.role == "mark" for line in contents.lines)


@pytest.mark.parametrize(
    ("solid", "size"),
    [
        (cut(rod(20, 2), rod(10, 2)), [20, 20, 2, 1, 1]),
        (box(200, 8, 8), [200, 8, 8, 0, 1]),
        (cut(box(60, 30, 6), *(box(3, 30, 6, (x, 4, 0)) for x in range(3, 57, 6))), [60, 30, 6, 0, 1]),
        (perforated(50), [130, 80, 3, 50, 1]),
    ],
    ids=["washer", "square bar", "comb with more wall than face", "perforated"],
)
def test_other_things_that_are_cut_from_plate_are_flat(solid, size):
    assert facts(read(step_file(solid)).parts[0]) == size


@pytest.mark.parametrize(
    ("solid", "cause"),
    [
        (BENT, "bent"),
        (cut(box(20, 60, 40), box(20, 60, 40, (0, 2, 2))), "bent"),
        (cut(box(100, 60, 5), box(99, 60, 5, (50, 0, 2)), box(48, 60, 3)), "bent"),
        (SHAFT, "turned"),
        (rod(8, 300), "turned"),
        (fused(rod(60, 5), rod(40, 15)), "turned"),
        (cut(rod(30, 20), rod(24, 20)), "turned"),
        (fused(box(60, 40, 20), rod(15, 60, (20, 20, 0))), "not flat"),
        (cut(box(30, 24, 20), box(27, 20, 20, (1, 1, 5))), "not flat"),
    ],
    ids=["bracket", "narrow angle", "joggle", "shaft", "bar", "flange", "bush", "block with a boss", "housing"],
)
def test_a_part_that_is_not_flat_is_refused_with_that_cause(solid, cause):
    assert read(step_file(solid)).problem.startswith(f"the part is {cause}")


@pytest.fixture(scope="module")
def assembly():
    washer = cut(rod(20, 2), rod(10, 2))
    return step_file(**{"Side Ø20": (plate(), 2), "a/b": (plate(5), 1), "Washer": (washer, 4), "Shaft": (SHAFT, 1)})


def test_an_assembly_gives_each_flat_part_with_its_name_and_count_and_names_the_rest(assembly):
    contents = read(assembly)
    found = dict(zip(shape_names("machine.step", contents.parts), map(facts, contents.parts), strict=True))
    assert found == {"Side Ø20": [80, 50, 3, 3, 2], "a-b": [80, 50, 5, 3, 1], "Washer": [20, 20, 2, 1, 4]}
    [warning] = contents.warnings
    assert warning.startswith("1 of its 4 solids (Shaft) is turned")
    assert len(read(assembly, keep=(contents.shapes[-1].key,)).parts) == 4


def test_the_bodies_of_one_part_are_numbered_and_their_copies_counted():
    contents = read(
        step_file(fused(fused(plate(), moved(plate(), (0, 1, 0), 1, (0, 99, 0))), box(9, 9, 1, (0, 0, 50))))
    )
    assert [facts(part) for part in contents.parts] == [[80, 50, 3, 3, 2], [9, 9, 1, 0, 1]]
    assert shape_names("kit.stp", contents.parts) == ["kit-1", "kit-2"]


def test_the_thickness_goes_with_the_part_into_an_index_and_through_its_updates(tmp_path, assembly):
    (tmp_path / "machine.STP").write_bytes(assembly)
    Index.train(read_parts(tmp_path)).save(tmp_path / "parts.index")
    updated = Index.load(tmp_path / "parts.index").updated([], ["a-b"])
    assert updated.catalogue.thicknesses == {"Side Ø20": 3, "Washer": 2}


def test_step_is_known_by_its_content():
    assert facts(read(PLATE, "plate.txt").parts[0]) == [80, 50, 3, 3, 1]


def test_a_solid_that_has_lost_a_face_is_never_taken_without_a_word():
    for face in list(re.finditer(rb"#\d+ = ADVANCED_FACE[^;]*;", PLATE))[::3]:
        try:
            contents = read(PLATE.replace(face[0], b""))
        except InputError as error:
            assert "damaged" in str(error)
        else:
            assert "damaged" in contents.problem + "".join(contents.warnings)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"hello", "not a STEP file"),
        (PLATE[:9000], "cut short"),
        (b"ISO-10303-21;\n((((\nEND-ISO-10303-21;", "damaged"),
        (PLATE[: PLATE.index(b"DATA;")] + b"DATA;\n#1=DIRECTION('',(0.,0.,1.));\nENDSEC;END-ISO-10303-21;", "no solid"),
        (PLATE + b"ADVANCED_FACE" * 30_000, "over 30,000 faces"),
        (PLATE + b"CLOSED_SHELL" * 2000, "over 2,000 different solids"),
        (PLATE + b" " * limits.MAX_STEP_BYTES, "over the limit of 50 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(InputError, match=f"^part.step: .*{cause}"):
        read(data)


def test_files_that_an_assembly_points_to_are_not_opened(tmp_path):
    (tmp_path / "other.step").write_bytes(PLATE)
    definition = re.search(rb"#(\d+) = PRODUCT_DEFINITION\(", PLATE)[1].decode()
    reference = f"""
        #9001=DOCUMENT_TYPE('');#9002=DOCUMENT_FILE('{tmp_path}/other.step','',$,#9001,'',$);
        #9003=APPLIED_DOCUMENT_REFERENCE(#9002,'',(#{definition}));#9004=DOCUMENT_REPRESENTATION_TYPE('digital',#9002);
        ENDSEC;\nEND-ISO"""
    with pytest.raises(InputError, match="keeps its parts in other files"):
        read(PLATE.replace(b"ENDSEC;\nEND-ISO", reference.encode()))


def test_a_file_that_runs_out_of_time_or_crashes_the_library_is_refused_and_the_next_is_read(monkeypatch):
    read(PLATE)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "MAX_SECONDS", -1)
        with pytest.raises(InputError, match="takes over"):
            read(PLATE)
    with monkeypatch.context() as patch:
        crashing = HELPER._started()
        os.kill(crashing.pid, signal.SIGSEGV)
        patch.setattr(HELPER, "_started", lambda: crashing)
        with pytest.raises(InputError, match="damaged"):
            read(PLATE)
    assert read(PLATE).parts


def test_without_the_library_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(step.importlib.util, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install '\.\[cad\]'"):
        read(PLATE)


def test_a_quick_mesh_with_a_gap_is_made_again(monkeypatch):
    def with_gap(*arguments, quickly=False):
        triangles, is_meshed = mesh(*arguments, quickly)
        return triangles[quickly:], is_meshed

    mesh = meshing._triangles
    whole, _ = meshing._fine_triangles(perforated(41))
    monkeypatch.setattr(meshing, "_triangles", with_gap)
    assert len(meshing._fine_triangles(perforated(41))[0]) == len(whole)
