"""Tracking from top to bottom: follow the flow in every frame, take a look now and then, and keep the tally."""

import math
from collections.abc import Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import shapely

from recognition.errors import InputError
from recognition.geometry.scales import Scale
from recognition.geometry.transforms import project
from recognition.index import Index
from recognition.measuring.choosing import window_for
from recognition.measuring.settings import Measuring
from recognition.results import Detection
from recognition.scoping.scopes import EVERYTHING, Scope
from recognition.scoping.windows import Window, shifted
from recognition.searching import require_pixels
from recognition.tracking.flow import STILLNESS, Flow, Thumbnail
from recognition.tracking.focus import Focus
from recognition.tracking.ledger import LEAST_IN_FRAME, Ledger
from recognition.tracking.looking import Findings, Looker, Request
from recognition.tracking.records import Piece, PieceInView, Update
from recognition.tracking.sightings import centre_of, share_in_frame
from recognition.tracking.tracks import MOST_MISSES, Track

SOON, AT_LEAST_EVERY = 0.25, 1.0  # seconds between looks: while a piece is unsettled or hidden, and else
# A search costs much however small its focus. That of the whole frame gives what was missed a second chance.
SEARCH_EVERY, SEARCH_ALL_EVERY = 0.5, 3.0  # seconds
MOST_TRAVEL = 0.25  # of the frame, between searches
LONGEST_GAP = 1.0  # seconds between frames, after which the last motion says nothing of the next
CALM_FOR = 0.09  # seconds for which pieces that lay still on the ground are taken to stay so
BETTER_PICTURE = 1.03


@dataclass
class _Look:
    """One that has begun."""

    request: Request
    sought: set[Track]
    findings: Future[Findings]
    flows: list[Flow] = field(default_factory=list)  # of the frames since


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
        scope: Scope | None = None,
    ) -> None:
        measuring = measuring or Measuring()
        self._scope, self._measuring = scope or EVERYTHING, measuring
        self._window = Window.of(np.empty((0, 0)))  # of the latest frame. All in here is in its pixels
        self._looker = Looker(index, method, only, measuring, self._scope)
        self._ledger = Ledger(bool(measuring.station or measuring.ruler or measuring.px_per_mm), self._is_wanted)
        self._thread = ThreadPoolExecutor(1, "look") if live else None
        self._scale: Scale | None = None
        self._size, self._time = (0, 0), -math.inf
        self._thumbnail: Thumbnail | None = None  # of the latest frame
        self._searched_in: Thumbnail | None = None
        self._looked = self._searched = self._searched_all = -math.inf  # when
        # The ground is most of the picture, and the table is what the pieces lie on. A narrow belt is only the latter.
        self._ground_step = STILLNESS  # into the latest frame
        self._ground_motion = STILLNESS  # since the latest search
        self._table_motion = STILLNESS  # since the latest look
        self._travel = 0.0  # of the table up to that look, since the latest search
        self._lost = False
        self._calm = -math.inf  # when all pieces lay still on the ground, unless one has moved since
        self._look: _Look | None = None
        self._unseen: np.ndarray | None = None  # the latest frame, unless it was looked at

    @property
    def tally(self) -> list[Piece]:
        """All pieces that have been settled, in that order."""
        return list(self._ledger.tally.values())

    @property
    def count(self) -> int:
        return len(self._ledger.tally)

    @property
    def is_full(self) -> bool:
        """The tally has the scope's `max_finds`, and takes no more."""
        return self.count == self._scope.max_finds

    def _is_wanted(self, detection: Detection) -> bool:
        return not self.is_full and self._scope.admits(detection, self._window.origin)

    def feed(self, pixels: np.ndarray, time: float) -> Update:
        """`pixels` are as for `recognize`, and must not be changed afterwards. `time` is in seconds."""
        require_pixels(pixels)
        if not (math.isfinite(time) and time >= self._time):
            raise InputError(f"a frame's time must be a number of seconds that never goes back, not {time:g}")
        self._window = window_for(pixels, self._scope, self._measuring)
        pixels = self._window.pixels
        self._follow(pixels, time)
        self._time, self._unseen = time, pixels
        if self._look and self._look.findings.done():
            self._end_look()
        if not self._look and ((focus := self._focus()).any() or self._is_due()):
            self._begin_look(pixels, focus)
            if not self._thread:
                self._end_look()
        return self._update()

    def finish(self) -> Update:
        """Look at the last frame, settle the pieces that no more frames will, and end the thread."""
        self._end_look()
        if self._unseen is not None:
            self._begin_look(self._unseen, self._focus(now=True))
            self._end_look()
        self._ledger.close()
        if self._thread:
            self._thread.shutdown()
            self._thread = None
        return self._update()

    def _follow(self, pixels: np.ndarray, time: float) -> None:
        before, self._thumbnail, size = self._thumbnail, Thumbnail(pixels), pixels.shape[1::-1]
        if before is None or size != self._size:
            self._end_look()
            for track in self._ledger.tracks:
                track.followed = False
            self._size, self._searched_in, self._lost, self._ground_step = size, None, True, STILLNESS
            return
        flow = Flow(before, self._thumbnail, self._ground_step if time - self._time < LONGEST_GAP else STILLNESS)
        followed = [track for track in self._ledger.tracks if track.followed]
        if time - self._calm < CALM_FOR and not flow.is_lost:
            for track in followed:
                track.carry(flow.ground, flow, size)
        else:
            self._carry(followed, flow)
            self._calm = time if all(track.step is flow.ground for track in followed) else -math.inf
        self._ground_step, self._lost = flow.ground, self._lost or flow.is_lost
        self._ground_motion, self._table_motion = flow.ground @ self._ground_motion, flow.table @ self._table_motion
        if self._look:
            self._look.flows.append(flow)

    def _carry(self, tracks: Sequence[Track], flow: Flow) -> None:
        steps = flow.of_pieces([track.corners() for track in tracks], [track.step for track in tracks])
        for track, step in zip(tracks, steps, strict=True):
            track.carry(step, flow, self._size)

    def _way(self) -> float:
        """How far the table has moved since the latest look, in frames."""
        corners = np.array([(0, 0), self._size], float)
        return float((np.abs(project(self._table_motion, corners) - corners) / self._size).max())

    def _is_due(self) -> bool:
        waited = self._time - self._looked
        if not SOON <= waited < AT_LEAST_EVERY:
            return waited >= SOON
        followed = (track for track in self._ledger.tracks if track.followed and track.best_weight)
        waiting = (track for track in followed if not track.piece or track.misses)
        return any(share_in_frame(track.corners(), self._size) == 1 for track in waiting)

    def _focus(self, now: bool = False) -> Focus:
        assert self._thumbnail
        focus = Focus(self._thumbnail)
        if self._searched_in is None:
            focus.add_all()
        elif now or self._time - self._searched >= SEARCH_EVERY or self._travel + self._way() > MOST_TRAVEL:
            if self._time - self._searched_all >= SEARCH_ALL_EVERY:
                focus.add_all()
            else:
                focus.add_changes(self._searched_in, self._ground_motion)
            for track in self._ledger.tracks:
                if track.best_weight and track.in_frame == 1 and 0 < track.misses <= MOST_MISSES:
                    focus.add(track.corners())
        return focus

    def _begin_look(self, pixels: np.ndarray, focus: Focus) -> None:
        """From here on, poses are those in this frame."""
        self._travel += self._way()
        self._ledger.advance(self._table_motion, self._way() * max(self._size), self._lost, self._size)
        if focus.any():
            self._searched_in, self._searched = self._thumbnail, self._time
            self._ground_motion, self._travel = STILLNESS, 0.0
        if focus.all():
            self._searched_all = self._time
        in_view = [track for track in self._ledger.tracks if track.in_frame >= LEAST_IN_FRAME and not track.is_gone]
        sought = [each for each in in_view if each.is_due(self._time) or focus.touches(each.corners())]
        sought = sorted(_with_neighbours(sought, in_view), key=lambda track: (not track.piece, -track.best_weight))
        guesses = [[(track.sighting.view, pose) for pose in track.poses()] for track in sought]
        motion = None if self._lost else self._table_motion
        request = Request(pixels, self._time, guesses, focus.mask, motion, self._window)
        findings: Future[Findings] = Future()
        if self._thread:
            findings = self._thread.submit(self._looker.look, request)
        else:
            findings.set_result(self._looker.look(request))
        self._look, self._unseen = _Look(request, set(sought), findings), None
        self._looked, self._lost, self._table_motion = self._time, False, STILLNESS

    def _end_look(self) -> None:
        look, self._look = self._look, None
        if look is None:
            return
        (sightings, self._scale), time = look.findings.result(), look.request.time
        self._ledger.enter(sightings, look.sought, time)
        self._ledger.forget(max(self._size))
        seen = [track for track in self._ledger.tracks if track.sighting.time == time]
        late = [track for track in seen if not track.followed]
        for track in late:
            track.followed, track.step, self._calm = True, None, -math.inf
        for flow in look.flows:
            self._carry(late, flow)
        for track in seen:
            if track.sighting.weight > BETTER_PICTURE * track.pictured:
                track.pictured, track.picture = track.sighting.weight, track.sighting.picture_in(look.request.pixels)
                track.best_view = track.sighting.detection

    def _update(self) -> Update:
        in_view, pictures, best = [], {}, {}
        for track in self._ledger.tracks:
            if track.piece and track.picture is not None:
                pictures[track.id], track.picture = track.picture, None
                best[track.id] = shifted(track.best_view, self._window.origin)
            if not (track.is_shown and (track.piece or self._is_wanted(track.sighting.detection))):
                continue
            centre = centre_of(pose := track.motion @ track.pose)
            if 0 <= centre.real < self._size[0] and 0 <= centre.imag < self._size[1]:
                placed = partial(track.sighting.moved, pose, self._scale, track.verdict, self._window.origin)
                in_view.append(PieceInView(track.id, bool(track.piece), bool(track.misses), placed))
        events = [replace(each, detection=shifted(each.detection, self._window.origin)) for each in self._ledger.events]
        self._ledger.events = []
        return Update(self._time, tuple(sorted(in_view, key=lambda piece: piece.id)), tuple(events), pictures, best)


def _with_neighbours(some: Sequence[Track], tracks: Sequence[Track]) -> list[Track]:
    """A piece that overlaps another explains its gaps, or shows it to be only a piece of itself."""
    if len(some) in (0, len(tracks)):
        return list(some)
    hulls = shapely.convex_hull([shapely.multipoints(track.corners()) for track in tracks])
    chosen = [hull for track, hull in zip(tracks, hulls, strict=True) if track in some]
    return [tracks[row] for row in np.unique(shapely.STRtree(hulls).query(chosen, "intersects")[1]).tolist()]
