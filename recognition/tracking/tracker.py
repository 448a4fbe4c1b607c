"""Tracking from top to bottom: follow the flow in every frame, take a look now and then, and keep the tally."""

import math
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

import cv2
import numpy as np

from recognition.errors import InputError
from recognition.geometry.scales import Scale
from recognition.geometry.transforms import project
from recognition.index import Index
from recognition.measuring.settings import Measuring
from recognition.results import Detection, Result
from recognition.tracking.flow import STILLNESS, Flow, Thumbnail
from recognition.tracking.identities import drift_of, known_again, moved_piece, pair_up
from recognition.tracking.looking import Looker, Request
from recognition.tracking.novelty import CELL, cells_of, novel_cells
from recognition.tracking.records import Event, Piece, PieceInView, Update
from recognition.tracking.tracks import WHOLE, Sighting, Track, centre_of, radius_of

SOON, AT_LEAST_EVERY = 0.27, 1.0  # seconds between looks: while something is new or unsettled, and else
MOST_TRAVEL = 0.2  # of the frame, between looks
SEARCH_ALL_EVERY = 4.0  # seconds
MARGIN = 0.08  # of the frame's longer side, round what is new
EFFORT = 0.6
LEAST_IN_FRAME = 0.5  # of a piece that is looked for
SHOWN_HIDDEN = 1.0  # seconds for which a piece that is not found is still in view
MOST_MISSES = 3  # of a piece that is not settled
DRIFT = 0.1  # of the way that the table has moved
MOST_REMEMBERED, FURTHEST = 500, 20  # pieces out of view, and frames' widths
PICTURE_SIDE, BETTER_PICTURE = 320, 1.03


@dataclass
class _Look:
    """One that has begun."""

    pixels: np.ndarray
    time: float
    result: Future[Result]
    flows: list[Flow] = field(default_factory=list)  # since


class Tracker:
    """Feed it the frames of one video in turn.

    A `live` tracker takes its looks on a thread of its own, so that no frame waits for a search. Its results then
    depend on timing. Any other gives the same results for the same frames.
    """

    def __init__(
        self,
        index: Index,
        method: str = "auto",
        only: Collection[str] | None = None,
        measuring: Measuring | None = None,
        live: bool = False,
    ) -> None:
        self._catalogue, self._looker = index.catalogue, Looker(index, method, only, measuring)
        self._numbers = {name: number for number, name in enumerate(index.part_names)}
        self._thread = ThreadPoolExecutor(1, "look") if live else None
        self._tracks: list[Track] = []
        self._tally: dict[int, Piece] = {}
        self._latest_id = 0
        self._scale: Scale | None = None
        self._size, self._time = (0, 0), -math.inf
        self._thumbnail: Thumbnail | None = None  # of the latest frame
        self._looked_at: Thumbnail | None = None
        self._looked, self._searched_all = -math.inf, -math.inf
        self._step = self._motion = STILLNESS  # of the ground: in the latest frame, and since the latest look
        self._lost = False
        self._look: _Look | None = None
        self._unseen: np.ndarray | None = None  # the latest frame, unless it was looked at
        self._events: list[Event] = []
        self._pictures: dict[int, np.ndarray] = {}

    @property
    def tally(self) -> list[Piece]:
        """All pieces that have been settled, in that order."""
        return list(self._tally.values())

    @property
    def count(self) -> int:
        return len(self._tally)

    def feed(self, pixels: np.ndarray, time: float) -> Update:
        """`pixels` are as for `recognize`, and must not be changed afterwards. `time` is in seconds."""
        if pixels.dtype != np.uint8 or not pixels.size or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,)):
            raise InputError("a frame is a uint8 array, (height, width) or (height, width, 3) RGB")
        if not self._time <= time < math.inf:
            raise InputError(f"a frame's time must not go back, but {time:g} s follows {self._time:g} s")
        self._follow(pixels)
        self._time, self._unseen = time, pixels
        if self._look and self._look.result.done():
            self._end_look()
        if not self._look and self._is_due():
            self._begin_look(pixels)
            if not self._thread:
                self._end_look()
        return self._update()

    def finish(self) -> Update:
        """Look at the last frame, settle the pieces that no more frames will, and end the thread."""
        if self._look:
            self._end_look()
        if self._unseen is not None:
            self._begin_look(self._unseen)
            self._end_look()
        for track in list(self._tracks):
            self._settle(track, at_last=True)
        if self._thread:
            self._thread.shutdown()
            self._thread = None
        return self._update()

    def _follow(self, pixels: np.ndarray) -> None:
        before, self._thumbnail, size = self._thumbnail, Thumbnail(pixels), pixels.shape[1::-1]
        if before is None or size != self._size:
            if self._look:
                self._end_look()
            for track in self._tracks:
                track.followed = False
            self._size, self._looked_at, self._lost = size, None, True
            return
        flow = Flow(before, self._thumbnail, self._step)
        self._carry([track for track in self._tracks if track.followed], flow)
        self._step, self._motion = STILLNESS if flow.is_lost else flow.ground, flow.ground @ self._motion
        self._lost |= flow.is_lost
        if self._look:
            self._look.flows.append(flow)

    def _carry(self, tracks: list[Track], flow: Flow) -> None:
        corners = [project(each.motion @ each.pose, each.sighting.corners) for each in tracks]
        motions = flow.of_pieces(corners, [each.own_step @ flow.ground for each in tracks])
        before_from_after = np.linalg.inv(flow.ground)
        for track, motion in zip(tracks, motions, strict=True):
            if motion is not None:
                track.own_step = motion @ before_from_after
            elif track.share_in_frame(self._size, track.motion) >= WHOLE:  # else it is leaving, at the same pace
                track.own_step = STILLNESS
            track.motion = track.own_step @ flow.ground @ track.motion

    def _travel(self) -> float:
        """How far the ground has moved since the latest look, in frames."""
        corners = np.array([(0, 0), self._size], float)
        return float((np.abs(project(self._motion, corners) - corners) / self._size).max())

    def _is_due(self) -> bool:
        waited = self._time - self._looked
        if self._looked_at is None or waited >= AT_LEAST_EVERY or self._travel() > MOST_TRAVEL:
            return True
        if waited < SOON:
            return False
        followed = (track for track in self._tracks if track.followed)
        return any(not track.piece or track.misses for track in followed) or bool(self._novel().any())

    def _novel(self) -> np.ndarray:
        assert self._thumbnail
        if self._looked_at is None or self._time - self._searched_all >= SEARCH_ALL_EVERY:
            return np.ones(cells_of(self._thumbnail), bool)
        return novel_cells(self._looked_at, self._thumbnail, self._motion)

    def _begin_look(self, pixels: np.ndarray) -> None:
        """From here on, poses are those in this frame."""
        assert self._thumbnail
        novel, way = self._novel(), self._travel() * max(self._size)
        if novel.all():
            self._searched_all = self._time
        guesses = []
        cell = CELL * self._thumbnail.factor
        reach = 2 * round(MARGIN * max(self._size) / cell) + 1
        focus = cv2.dilate(novel.astype(np.uint8), np.ones((reach, reach), np.uint8))
        for track in self._tracks:
            track.resting = self._motion @ track.resting
            track.pose = (track.motion if track.followed else self._motion) @ track.pose
            track.motion = STILLNESS
            track.doubt += math.inf if self._lost else DRIFT * way
            if track.share_in_frame(self._size) < LEAST_IN_FRAME:
                track.followed &= track.share_in_frame(self._size) > 0
                continue
            apart = abs(centre_of(track.pose) - centre_of(track.resting)) > 2
            guesses.append([(track.sighting.view, pose) for pose in (track.pose, track.resting)[: 1 + apart]])
            if 0 < track.misses <= MOST_MISSES:
                cv2.fillPoly(focus, [(project(track.pose, 1.2 * track.sighting.corners) / cell).astype(np.int32)], 1)
        request = Request(pixels, guesses, focus > 0, 1.0 if self._looked_at is None else EFFORT * float(focus.mean()))
        result: Future[Result] = Future()
        if self._thread:
            result = self._thread.submit(self._looker.look, request)
        else:
            result.set_result(self._looker.look(request))
        self._look, self._unseen = _Look(pixels, self._time, result), None
        self._looked_at, self._looked, self._motion, self._lost = self._thumbnail, self._time, STILLNESS, False

    def _end_look(self) -> None:
        assert self._look
        look, self._look = self._look, None
        result = look.result.result()
        self._scale = result.scale
        sightings = [self._sighting(each, look.time) for each in result.detections]
        paired = pair_up(self._tracks, sightings)
        expected = [(track.resting, each) for each, track in paired.items() if track.sighting.view == each.view]
        seen = []
        for sighting in sightings:
            if track := paired.get(sighting):
                track.add(sighting)
            else:
                self._latest_id += 1
                self._tracks.append(track := Track(self._latest_id, sighting))
            seen.append(track)
        unseen = [track for track in self._tracks if track not in seen]
        if len(expected) > 1:
            drift = drift_of(expected)
            if all(
                abs(centre_of(drift @ pose) - centre_of(each.pose)) < 0.2 * radius_of(pose) for pose, each in expected
            ):
                self._shift([track for track in unseen if not track.followed], drift)
        self._know_again(seen, unseen)
        fresh = [track for track in self._tracks if track.seen == look.time and not track.followed]
        for track in fresh:
            track.followed, track.own_step = True, STILLNESS
        for flow in look.flows:
            self._carry(fresh, flow)
        for track in list(self._tracks):
            self._review(track, look)
        self._forget()

    def _sighting(self, detection: Detection, time: float) -> Sighting:
        view = int(self._catalogue.shapes.owners.searchsorted(self._numbers[detection.part])) + detection.view
        return Sighting.of(detection, time, view, self._catalogue, self._size)

    def _shift(self, tracks: list[Track], motion: np.ndarray) -> None:
        for track in tracks:
            track.pose, track.resting = motion @ track.pose, motion @ track.resting

    def _know_again(self, seen: list[Track], unseen: list[Track]) -> None:
        adrift = [track for track in unseen if track.piece and track.doubt > radius_of(track.pose)]
        if found := known_again(seen, adrift):
            motion, same = found
            self._shift(adrift, motion)
            for young, old in same.items():
                self._merge(young, old)

    def _merge(self, young: Track, old: Track) -> None:
        old.absorb(young)
        self._tracks.remove(young)
        if young.piece:
            del self._tally[young.id]
            self._events.append(Event("withdrawn", young.id, young.seen, young.sighting.detection, old.id))

    def _review(self, track: Track, look: _Look) -> None:
        if track.seen == look.time:
            self._settle(track, at_last=False)
            if (
                track.piece
                and track.sighting.time == look.time
                and track.sighting.weight > BETTER_PICTURE * track.pictured
            ):
                track.pictured, self._pictures[track.id] = (
                    track.sighting.weight,
                    _picture_of(track.sighting, look.pixels),
                )
            return
        in_frame = track.share_in_frame(self._size)
        if in_frame >= LEAST_IN_FRAME:
            track.miss(in_frame)
        else:
            self._settle(track, at_last=True)
        if not track.piece and (track.misses >= MOST_MISSES or not in_frame) and track in self._tracks:
            self._tracks.remove(track)
        if look.time - track.seen > SHOWN_HIDDEN and track.misses:
            track.followed, track.pose = False, track.resting

    def _settle(self, track: Track, at_last: bool) -> None:
        if track.piece:
            if {track.piece.part, *track.piece.candidates} == set(track.names):
                return
        elif not track.is_proven(at_last):
            return
        elif old := moved_piece(track, self._tracks):
            return self._merge(track, old)
        detection = track.sighting.named(track.verdict)
        self._events.append(Event("renamed" if track.piece else "settled", track.id, track.sighting.time, detection))
        names = tuple(each.part for each in detection.candidates)
        track.piece = self._tally[track.id] = Piece(track.id, detection.part, names, detection.score, track.born)

    def _forget(self) -> None:
        furthest = FURTHEST * max(self._size)
        near = (each for each in self._tracks if each.followed or abs(centre_of(each.pose)) < furthest)
        self._tracks = sorted(near, key=lambda track: track.seen)[-MOST_REMEMBERED:]

    def _shows(self, point: complex) -> bool:
        return 0 <= point.real < self._size[0] and 0 <= point.imag < self._size[1]

    def _update(self) -> Update:
        in_view = tuple(
            PieceInView(
                track.id,
                bool(track.piece),
                bool(track.misses),
                partial(track.sighting.moved, track.motion @ track.pose, self._scale, track.verdict),
            )
            for track in self._tracks
            if track.followed
            and (track.piece or not track.misses)
            and self._shows(centre_of(track.motion @ track.pose))
        )
        update = Update(self._time, in_view, tuple(self._events), self._pictures)
        self._events, self._pictures = [], {}
        return update


def _picture_of(sighting: Sighting, pixels: np.ndarray) -> np.ndarray:
    rim = sighting.detection.outline.rings[0]
    margin = 0.1 * np.ptp(rim, axis=0).max()
    (left, top), (right, bottom) = (
        np.maximum(each, 0).astype(int) for each in (rim.min(0) - margin, rim.max(0) + margin)
    )
    crop = pixels[top : bottom + 1, left : right + 1]
    zoom = min(PICTURE_SIDE / max(crop.shape), 1)
    return cv2.resize(crop, [max(round(zoom * side), 1) for side in crop.shape[1::-1]], interpolation=cv2.INTER_AREA)
