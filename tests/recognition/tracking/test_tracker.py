import pickle
import time
from collections import Counter
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
import shapely

from recognition import Index, InputError, Measuring, Outline, Part
from recognition.geometry.transforms import similarity
from recognition.synthetic import clips, patterns, prints, shapes, sized
from recognition.tracking import Tracker
from tests.clips import Run, interrupted
from tests.pictures import backlit, disc, shape

SIZE = 480, 300
SETTING = replace(clips.TABLE, size=SIZE, diameter=(115, 135))
PARTS = shapes.catalogue(4, np.random.default_rng(1), (shapes.plate,))


@cache
def index():
    return Index.train(PARTS)


@cache
def table(ground="wood"):
    setting = replace(SETTING, grounds=(ground,), strangers=(1, 1))
    return clips.table_of(PARTS[:3] * 3, setting, 2.6, np.random.default_rng(3))


def sweep():
    return clips.sweep(table(), SIZE, 4, np.random.default_rng(1))


def lying(part, x, y=150, degrees=20):
    view = part.views[0]
    return view.transformed(similarity(130 / view.diameter, degrees, (x, y)))


def picture(*outlines):
    return backlit(*outlines or [lying(PARTS[0], -500)], size=SIZE)


def play(tracker, *shots):
    """Each shot is a picture and the seconds for which it shows, at ten frames a second."""
    frames = [pixels for pixels, seconds in shots for _ in range(round(10 * seconds))]
    updates = [tracker.feed(pixels, number / 10) for number, pixels in enumerate(frames)] + [tracker.finish()]
    return [event for update in updates for event in update.events]


def test_each_piece_on_a_belt_that_halts_is_settled_once_and_followed_closely():
    run = Run(Tracker(index()), clips.belt(table(), SIZE, 3))
    assert run.is_exact and len(run.tally) == 9
    assert [(event.kind, event.id) for event in run.events] == [("settled", piece.id) for piece in run.tally]
    assert np.percentile(run.errors, 95) < 2


def test_pieces_on_a_plain_belt_between_rails_that_stand_still_are_counted_once():
    assert Run(Tracker(index()), clips.belt(table("paper"), SIZE, 3, rails=0.25)).is_exact


def test_pieces_keep_their_identity_under_a_passing_arm():
    run = Run(Tracker(index()), replace(clips.belt(table(), SIZE, 4), hands=((1, 3),)))
    assert run.is_exact and any(piece.hidden for update in run.updates for piece in update.in_view)


@pytest.mark.parametrize("count", [1, 3])
def test_a_patterned_sleeve_that_fills_the_frame_does_not_take_the_pieces_along(count):
    still = picture(*(lying(part, 80 + 160 * number) for number, part in enumerate(PARTS[:count])))
    sleeve = cv2.resize(np.random.default_rng(0).integers(0, 256, (20, 40), np.uint8), (600, 300))
    wide, shots = np.pad(still, ((0, 0), (600, 600))), []
    for left in range(0, 1080, 24):
        (covered := wide.copy())[:, left : left + 600] = sleeve
        shots.append((covered[:, 600:1080], 0.1))
    assert len(play(Tracker(index()), (still, 1), *shots, (still, 1))) == count


def test_a_camera_that_comes_back_knows_each_piece_again():
    run = Run(Tracker(index()), sweep())
    first, last = ({piece.id for piece in run.updates[number].in_view} for number in (15, -1))
    assert run.is_exact and first & last and first.isdisjoint(piece.id for piece in run.updates[60].in_view)


def test_pieces_are_known_again_by_how_they_lie_after_the_camera_looked_away():
    assert Run(Tracker(index()), interrupted(sweep(), 70, 98)).is_exact


def test_a_piece_that_was_counted_again_before_its_neighbour_showed_is_withdrawn():
    def shown(*places):
        return picture(*(lying(part, x) for part, x in zip(PARTS, places, strict=False)))

    tracker = Tracker(index())
    events = play(tracker, (shown(90, 240), 1), (picture(), 2), (shown(240), 1), (shown(240, 390), 1))
    [first] = (event.id for event in events[:2] if event.detection.part == PARTS[0].name)
    assert [(event.kind, event.same_as) for event in events[2:]] == [("settled", None), ("withdrawn", first)]
    assert Counter(piece.part for piece in tracker.tally) == {PARTS[0].name: 1, PARTS[1].name: 1}


def test_washers_that_come_in_twos_on_a_blank_belt_are_not_taken_for_the_first_two():
    washer = Part("washer", (shape(disc(0, 0, 60), disc(0, 0, 25)),))
    twos = [picture(lying(washer, 90), lying(washer, x, y)) for x, y in ((300, 150), (290, 200), (310, 100))]
    strip, tracker = (
        np.hstack([each for two in twos for each in (two, picture(), picture())]),
        Tracker(Index.train([washer])),
    )
    for left in range(0, strip.shape[1] - 480, 20):
        tracker.feed(strip[:, left : left + 480], left / 400)
    assert tracker.count == 6


def test_a_belt_that_brings_the_same_layout_again_and_again_brings_new_pieces():
    strip, tracker = np.hstack([table().pixels] * 3), Tracker(index())
    for left in range(0, strip.shape[1] - 479, 24):
        tracker.feed(strip[:, left : left + 480], left / 480)
    tracker.finish()
    assert tracker.count == 27


def test_a_lone_piece_that_leaves_a_blank_belt_leaves_no_outline_behind():
    bar = Part("bar", (shape(shapely.Polygon([(-14, -90), (22, -90), (22, -70), (10, -70), (10, 90), (-14, 90)])),))
    tracker = Tracker(Index.train([bar]))
    places = (bar.views[0].transformed(similarity(shift=(x, 150))) for x in range(100, 640, 22))
    updates = [tracker.feed(picture(place), number / 15) for number, place in enumerate(places)]
    assert tracker.count == 1 and updates[12].in_view and not updates[-1].in_view


def test_a_live_tracker_counts_the_same():
    def paced(frames):
        for frame in frames:
            yield frame
            # However busy the machine, each look is two frames late.
            while (look := tracker._look) and len(look.flows) > 1 and not look.findings.done():
                time.sleep(0.001)

    clip, tracker = clips.belt(table(), SIZE, 3), Tracker(index(), live=True)
    run = Run(tracker, clip, paced(clip.frames()))
    assert run.is_exact and np.percentile(run.errors, 95) < 2


@pytest.mark.parametrize(
    ("then", "away", "count"),
    [
        (lying(PARTS[0], 200), 4, 1),
        (lying(PARTS[0], 290, degrees=70), 0.3, 1),
        (lying(PARTS[0], 215, degrees=70), 4, 2),
        (lying(PARTS[1], 200), 0.6, 2),
    ],
    ids=["covered", "pushed", "another of its part", "another part"],
)
def test_what_lies_there_after_a_piece_vanished(then, away, count):
    tracker = Tracker(index())
    events = play(tracker, (picture(lying(PARTS[0], 200)), 1.1), (picture(), away), (picture(then), 1.5))
    assert [event.kind for event in events] == ["settled"] * count and tracker.count == count


def test_one_of_these_settles_when_a_better_view_comes_and_stays_so():
    rim = shapely.Polygon([(-60, -40), (60, -40), (60, 0), (10, 10), (20, 45), (-60, 40)])
    plain, drilled = (Outline.from_polygon(each) for each in (rim, rim - shapely.Point(-45, 25).buffer(7)))
    tracker = Tracker(Index.train([Part("plain", (plain,)), Part("drilled", (drilled,))]))
    clear = picture(drilled.transformed(similarity(shift=(240, 150))))
    covered = cv2.circle(clear.copy(), (190, 180), 24, 130, -1)
    events = play(tracker, (covered, 2), (clear, 2), (covered, 12))
    assert [(event.kind, len(event.detection.candidates)) for event in events] == [("settled", 2), ("renamed", 0)]
    assert [(piece.part, piece.candidates) for piece in tracker.tally] == [("drilled", ())]


def test_a_picture_of_each_piece_is_handed_out():
    run = Run(Tracker(index()), clips.belt(table(), SIZE, 2))
    assert set(run.pictures) == {piece.id for piece in run.tally}
    assert all(100 < max(each.shape) < 170 and each.shape[2] == 3 for each in run.pictures.values())


def test_millimetres_follow_a_piece_and_its_size_names_it():
    small, large = (Part(name, (sized(PARTS[0].views[0], mm),)) for name, mm in (("small", 55), ("large", 65)))
    tracker = Tracker(Index.train([small, large]), measuring=Measuring(px_per_mm=2))
    updates = [tracker.feed(picture(lying(large, 100 + 6 * step)), step / 30) for step in range(20)]
    [event], [piece] = (each for update in updates for each in update.events), updates[-1].in_view
    assert event.detection.part == "large" and not event.detection.candidates
    assert event.detection.millimetres.centre == pytest.approx(np.divide(event.detection.centre, 2), abs=0.2)
    assert piece.detection.millimetres.centre == pytest.approx(np.divide(piece.detection.centre, 2), abs=0.2)
    assert piece.detection.centre == pytest.approx(lying(large, 214).polygon.centroid.coords[0], abs=1.5)


def test_parts_of_one_outline_are_tracked_by_their_faces():
    cards = prints.printed_parts(3, rng := np.random.default_rng(2))
    scene = clips.table_of(cards, replace(SETTING, diameter=(200, 220)), 2, rng)
    run = Run(Tracker(Index.train(cards)), clips.belt(scene, SIZE, 2, halts=0))
    assert run.is_exact and len(run.tally) == 3


def test_patterns_are_tracked():
    logo = patterns.logo(rng := np.random.default_rng(1), 80)
    poses = [patterns.pose_of(logo, (x, 150), x) for x in (150, 500, 800)]
    strip = patterns.taken(patterns.laid_on(patterns.grey_ground("paper", (1000, 300), rng), logo, poses), rng)
    tracker = Tracker(Index.train([patterns.pattern_part("logo", logo)]))
    updates = [tracker.feed(strip[:, left : left + 480], left / 300) for left in range(0, 521, 10)]
    assert [piece.part for piece in tracker.tally] == ["logo"] * 3
    assert updates[-1].in_view[-1].detection.centre == pytest.approx((280, 150), abs=1.5)


def test_nothing_but_the_tally_grows(monkeypatch):
    monkeypatch.setattr("recognition.tracking.ledger.FURTHEST", 2)
    strip, tracker, held = np.hstack([picture(lying(PARTS[0], 120), lying(PARTS[1], 350))] * 2), Tracker(index()), []
    for number in range(201):
        tracker.feed(strip[:, (left := 24 * number % 480) : left + 480], number / 10)
        if number in (80, 200):
            held.append(len(pickle.dumps({name: each for name, each in vars(tracker).items() if name != "_looker"})))
    assert tracker.count == 22 and held[1] - held[0] < 12 * 500


def test_a_phone_may_be_turned_on_the_way():
    tracker, wide = Tracker(index()), picture(lying(PARTS[0], 150), lying(PARTS[1], 330))
    play(tracker, (wide, 1), (np.rot90(wide).copy(), 1))
    assert tracker.count == 2


@pytest.mark.parametrize("size", [(1, 1), (3, 900, 3), (40, 30)])
def test_frames_too_small_for_a_part_show_none(size):
    noise = np.random.default_rng(0).integers(0, 256, (2, *size), np.uint8)
    assert play(Tracker(index()), (noise[0], 1), (noise[1], 1)) == []


def test_bad_frames_and_times_are_refused():
    tracker = Tracker(index())
    tracker.feed(picture(), 1)
    for pixels, moment in ((picture(), 0.5), (picture(), float("nan")), (picture() / 255, 2)):
        with pytest.raises(InputError):
            tracker.feed(pixels, moment)
