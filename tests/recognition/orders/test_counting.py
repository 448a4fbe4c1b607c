import json
from dataclasses import replace

import numpy as np
import pytest

from recognition.geometry.outlines import Outline
from recognition.orders.counting import check_order
from recognition.orders.overlaps import Overlap, find_overlaps
from recognition.orders.photos import Photo, Sighting
from recognition.results import Result
from tests.tables_of_parts import PLATES, SIZE, WASHERS, photograph, spread

ANY = PLATES[0].views[0]


def photo(*objects, caveat=""):
    """Each object is a Sighting, or a string of the one-letter parts that it may be."""
    sightings = (each if isinstance(each, Sighting) else Sighting(ANY, tuple(each)) for each in objects)
    return Photo("table.jpg", SIZE, tuple(sightings), caveat)


def present(tally):
    return {line.part: line.present for line in tally.lines}


def test_present_missing_surplus_and_unknown():
    tally = check_order({"a": 2, "b": 1}, [photo("a", "b", "b", "c", "")])
    assert tally.totals == {"ordered": 3, "present": 2, "missing": 1, "surplus": 2, "unknown": 1}
    assert tally.state == "incomplete"


def test_the_order_decides_only_what_the_picture_cannot():
    tally = check_order({"a": 2}, [photo("ba", "b")])
    assert present(tally) == {"a": 1, "b": 1} and tally.lines[0].remarks == ["1 missing", "1 assumed"]
    assert "could be a lookalike that was not ordered" in check_order({"a": 1}, [photo("ba")]).doubts[0]
    assert check_order({"a": 1}, [photo("ba", "a")]).state == "complete"


def test_lookalikes_that_are_all_ordered_are_shared_out_but_never_complete():
    tally = check_order({"a": 1, "b": 1, "c": 1}, [photo("ab", "bc", "ab")])
    assert (present(tally), tally.state) == ({"a": 1, "b": 1, "c": 1}, "to-check")


def test_a_faulty_piece_matters_only_if_it_is_needed():
    faulty = Sighting(ANY, ("a",), check="fail")
    assert [check_order({"a": count}, [photo("a", faulty)]).state for count in (1, 2)] == ["complete", "to-check"]


def states(*views, ordered=1):
    """For one piece, which each photo shows as the fields say."""
    photos = [replace(photo(Sighting(ANY, **{"parts": ("a",)} | each)), file=str(n)) for n, each in enumerate(views)]
    return check_order({"a": ordered}, photos, [Overlap(0, n, ((0, 0),), True) for n in range(1, len(views))])


CUT = {"visible": 0.5, "check": "not-checkable"}


@pytest.mark.parametrize(
    ("views", "doubt"),
    [
        ([{"check": "pass"}, CUT], None),
        ([{"check": "pass"}, CUT | {"parts": ("b",)}], None),
        ([{}, {"parts": ("b",), "rejected": True}], None),
        ([{}, {"visible": 0.5, "deviating": True}], None),
        ([{"deviating": True, "check": "pass"}], None),
        ([{"deviating": True, "visible": 0.5, "confirmed": True}], None),
        ([{"check": "pass"}, {"check": "fail", "visible": 0.5}], "faulty"),
        ([{"check": "not-checkable", "confirmed": True}], "unchecked"),
        ([{}, {"deviating": True}], "deviating"),
        ([{"visible": 0.5}], "partly-seen"),
        ([{}, {"parts": ("b",)}], "disputed"),
        ([{"confirmed": True}, {"parts": ("b",), "confirmed": True}], "disputed"),
        ([{"quantity": 10}, {"quantity": 8}], "typed-twice"),
    ],
)
def test_a_piece_is_judged_by_all_its_views(views, doubt):
    tally = states(*views)
    assert (tally.pieces[0].doubts, tally.state) == (((doubt,), "to-check") if doubt else ((), "complete"))


def test_only_the_top_of_a_stack_has_passed():
    assert [states({"check": "pass", "quantity": 3}, ordered=n).state for n in (1, 3)] == ["complete", "to-check"]


def test_a_warning_about_a_photo_is_a_doubt():
    warned = Photo.of("a.jpg", Result(SIZE, (), warnings=("the print may be scaled",)))
    assert check_order({"a": 1}, [photo("a"), warned]).doubts == ["a.jpg: the print may be scaled."]


def test_a_photo_with_a_caveat_is_never_complete():
    assert check_order({"a": 1}, [photo("a", caveat="it is blurred")]).doubts == ["table.jpg: it is blurred."]


def test_a_piece_in_three_photos_counts_once_as_a_person_named_it():
    photos = [photo("a").with_stack(0, 5), photo(""), photo(Sighting(ANY, ("b",), confirmed=True))]
    tally = check_order({"b": 5}, photos, [Overlap(0, 1, ((0, 0),), True), Overlap(1, 2, ((0, 0),), True)])
    assert (present(tally), tally.totals["unknown"], tally.state) == ({"b": 5}, 0, "complete")


@pytest.mark.parametrize(("parts", "per_photo"), [(PLATES, 12), (WASHERS, 40)])
def test_photos_along_a_table_count_each_piece_once(parts, per_photo):
    rng = np.random.default_rng(0)
    table = spread(parts, per_photo, rng)
    photos, numbers = zip(*(photograph(table, across, rng, turn=60) for across in (0, 1500, 750)), strict=True)
    tally = json.loads(json.dumps(check_order({}, photos).to_json()))
    assert len(tally["pieces"]) == len(set().union(*numbers)) < sum(map(len, numbers))


def test_other_tables_of_the_same_parts_are_not_merged():
    rng = np.random.default_rng(0)
    photos = [photograph(spread(PLATES[:3], 12, rng), 0, rng)[0] for _ in range(8)]
    assert not any(overlap.sure for overlap in find_overlaps(photos))


def at(x, y, part=0, named=True):
    rings = tuple(np.add(ring, (x, y)) for ring in PLATES[part].views[0].rings)
    return Sighting(Outline(rings), (str(part),) * named)


def test_one_shared_piece_is_a_question():
    tally = check_order({"0": 2}, [photo(at(300, 300, 1), at(1450, 600)), photo(at(150, 620), at(900, 300, 2))])
    assert (tally.overlaps, tally.state) == ((Overlap(0, 1, ((1, 0),), sure=False),), "to-check")


@pytest.mark.parametrize("overlaps", [None, []])
def test_a_file_counts_once_wherever_it_comes_again(overlaps):
    photos = [photo(at(300, 300)), photo(at(900, 300, 1)), photo(at(300, 300))]
    assert check_order({"0": 2}, photos, overlaps).totals["missing"] == 1


def test_a_second_shot_of_one_piece_is_a_question_even_after_another_photo():
    photos = [photo(at(300, 300)), photo(at(900, 300, 1)), photo(at(340, 290))]
    assert check_order({"0": 2}, photos).state == "to-check"


def test_a_piece_that_was_moved_between_two_photos_is_a_doubt():
    still = [(x, y, (x + y) // 100 % 3) for x in (700, 1000, 1300) for y in (200, 900)] + [(1300, 550, 1)]
    photos = [
        photo(*(at(x - dx, y, part) for x, y, part in still), at(to, 550, 3)) for dx, to in ((0, 850), (400, 1400))
    ]
    assert "did not show in another photo" in check_order({"3": 2}, photos).doubts[0]


@pytest.mark.parametrize(("parts", "per_photo"), [(PLATES, 10), (WASHERS, 16)])
def test_overlaps_are_found_among_many_photos_without_matching_every_pair(parts, per_photo):
    rng, memo = np.random.default_rng(0), {}
    tables = [spread(parts, per_photo, rng) for _ in range(10)]
    photos = [photograph(table, across, rng, turn=360)[0] for across in (0, 600) for table in tables]
    found = find_overlaps(photos, memo)
    sure = [(each.first, each.second) for each in found if each.sure]
    assert sure == [(n, n + 10) for n in range(10)] and len(memo) <= 4 * len(photos)
    assert find_overlaps(photos, json.loads(json.dumps(memo))) == found


def test_an_object_that_one_photo_cannot_name_is_the_piece_that_the_other_shows():
    first = photo(at(1200, 200), at(1250, 600, 1), at(1500, 900, 3, named=False))
    tally = check_order({}, [first, photo(at(200, 200), at(250, 600, 1), at(505, 900, 2))])
    assert (present(tally), tally.totals["unknown"]) == ({"0": 1, "1": 1, "2": 1}, 0)
