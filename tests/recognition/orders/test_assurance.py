"""Random tables, photographed, checked and reviewed truthfully but in part. The count is held against the table."""

import io
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from recognition import Index, Measuring, read_image, recognize
from recognition.measuring.settings import Spec
from recognition.orders.counting import check_order
from recognition.orders.overlaps import find_overlaps
from recognition.orders.photos import Photo
from tests.tables_of_parts import PLATES, photograph, spread
from webrec.demo import material

TROUBLES = ("faulty", "unchecked", "lookalike", "misnamed", "phantom", "hidden", "miscounted")


@cache
def table(seed):
    """Its pieces' parts, and photos that overlap well, with the numbers of their pieces. One file is there twice."""
    rng = np.random.default_rng(seed)
    pieces = spread(PLATES[:4], 12, rng)
    shots = [photograph(pieces, across, rng, name=str(across)) for across in rng.permutation([0, 600, 1200])]
    shots.insert(rng.integers(2, 4), shots[0])
    shots = [(replace(photo, file=photo.name), numbers) for photo, numbers in shots]
    return [part for part, _ in pieces], shots, {}


def told(trouble, views, part, tolerance, rng):
    """The sightings of one piece, and how many sound pieces of its part truly lie there."""
    quantity = 1 if tolerance or rng.random() < 0.8 else int(rng.integers(2, 9))
    good = [replace(each, check="pass" * tolerance) for each in views]
    # Besides its best view, a piece may have poor ones, as where the frame cuts it.
    poor = {"visible": 0.6, "check": "not-checkable" * tolerance}
    best, typed = rng.integers(len(views), size=2)
    seen = [replace(each, **poor) if n != best and rng.random() < 0.4 else each for n, each in enumerate(good)]
    seen[typed] = replace(seen[typed], quantity=quantity)
    if trouble == "faulty":  # the other photos may not show the defect
        seen[best] = replace(seen[best], **{"check": "fail"} if tolerance else {"deviating": True})
    elif trouble == "unchecked" and tolerance:
        unchecked = str(rng.choice(["not-checkable", "outdated"]))
        seen = [replace(each, check=unchecked, confirmed=rng.random() < 0.5) for each in seen]
    elif trouble in ("hidden", "unchecked"):
        seen = [replace(each, **poor) for each in seen]
    elif trouble == "lookalike":
        seen = [replace(each, parts=tuple(rng.permutation([part, "twin"])), found_as=(part,)) for each in seen]
    elif trouble == "misnamed":
        seen[best] = replace(
            seen[best], parts=("other",), found_as=(part,), confirmed=True, check="not-checkable" * tolerance
        )
    elif trouble == "phantom":
        seen[best] = replace(seen[best], rejected=True, confirmed=True)
    elif trouble == "miscounted":  # typed too high in one photo, if another has the right number
        seen[0] = replace(seen[0], quantity=10 if seen[1:] else 1)
        seen[-1] = replace(seen[-1], quantity=8 if seen[1:] else 1)
        return seen, 0 if seen[1:] else 1
    elif rng.random() < 0.3:
        seen[best] = replace(seen[best], confirmed=True)
    return seen, 0 if trouble else quantity


def trial(seed, rng, troubles):
    """The photos, their overlaps, and by part the sound pieces and all that could be mistaken for such."""
    (parts, shots, memo), tolerance = table(seed), bool(rng.integers(2))
    sightings = [list(photo.sightings) for photo, _ in shots]
    shown = sorted({number for _, numbers in shots for number in numbers})
    troubled = dict(zip(rng.permutation(shown), troubles, strict=False))
    sound = Counter()
    for number in shown:
        places = [(n, numbers.index(number)) for n, (_, numbers) in enumerate(shots) if number in numbers]
        seen, count = told(troubled.get(number), [sightings[n][k] for n, k in places], parts[number], tolerance, rng)
        sound[parts[number]] += count
        for (n, k), sighting in zip(places, seen, strict=True):
            sightings[n][k] = sighting
    photos = [replace(photo, sightings=tuple(own)) for (photo, _), own in zip(shots, sightings, strict=True)]
    return photos, find_overlaps(photos, memo), sound


@pytest.mark.parametrize("seed", range(4))
def test_an_order_is_complete_just_when_enough_sound_pieces_were_seen(seed):
    rng = np.random.default_rng(seed)
    for troubles in [(), (), *([each] for each in TROUBLES), *(rng.choice(TROUBLES, 4) for _ in range(12))]:
        photos, overlaps, sound = trial(seed, rng, troubles)
        tally = check_order(+sound, photos, overlaps)
        assert tally.state == "complete", (troubles, tally.doubts)
        assert len(troubles) or not tally.totals["surplus"]
        for part in sound:
            one_more = check_order(sound + Counter([part]), photos, overlaps)
            assert one_more.state != "complete" and (one_more.doubts or one_more.totals["missing"]), troubles


@cache
def sample_index():
    return Index.train(list(material.parts().values()))


@cache
def sample_files():
    return material.scene_files()


def sample(name, tolerance=None):
    pixels, measuring = read_image(io.BytesIO(sample_files()[name]), name), Measuring(spec=Spec(tolerance=tolerance))
    return Photo.of(name, recognize(sample_index(), pixels, measuring=measuring))


@pytest.mark.parametrize(
    ("parts", "name", "tolerance", "state"),
    [
        ("bracket spacer-small spacer-large", "sheet.jpg", None, "complete"),
        ("bracket spacer-small spacer-large", "sheet.jpg", 0.5, "complete"),
        ("plate", "sheet.jpg", None, "to-check"),
        ("plate", "sheet.jpg", 0.5, "to-check"),
        ("spacer-large", "twins.jpg", None, "to-check"),
        ("lever", "stranger.jpg", None, "complete"),
        ("lever", "stranger.jpg", 0.5, "to-check"),
    ],
)
def test_the_samples(parts, name, tolerance, state):
    assert check_order(Counter(parts.split()), [sample(name, tolerance)]).state == state


def test_the_samples_that_overlap_are_noticed_with_others_between_them():
    names = ["order-left.jpg", "workbench.jpg", "slant.jpg", "light-table.jpg", "stranger.jpg", "order-right.jpg"]
    [overlap] = find_overlaps([sample(name) for name in names])
    assert (overlap.first, overlap.second, len(overlap.pairs), overlap.sure, overlap.lone) == (0, 5, 4, True, ())
