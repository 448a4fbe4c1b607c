"""The ledger: every track that is remembered, what each look says of them, and the tally that follows."""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from recognition.results import Detection
from recognition.tracking.constellations import known_again
from recognition.tracking.identities import drift_of, has_stayed, moved_piece, pair_up
from recognition.tracking.records import Event, Piece
from recognition.tracking.sightings import Sighting, centre_of, radius_of
from recognition.tracking.tracks import MOST_MISSES, Track

LEAST_IN_FRAME = 0.5  # of a piece that is looked for
DRIFT = 0.15  # of the way that the table has moved
RECENTLY = 2.0  # seconds
MOST_REMEMBERED, FURTHEST = 500, 20  # pieces, and frames' widths


class Ledger:
    def __init__(self, fixed_camera: bool, is_wanted: Callable[[Detection], bool]) -> None:
        self._is_wanted = is_wanted
        self.tracks: list[Track] = []
        self.tally: dict[int, Piece] = {}
        self.events: list[Event] = []
        self._fixed_camera, self._latest_id = fixed_camera, 0
        self._epoch = 0  # how often the table's motion has been lost, or no piece has borne it out

    def advance(self, table_motion: np.ndarray, way: float, lost: bool, size: tuple[int, int]) -> None:
        """Take all poses to the frame of a new look. The table has moved `way` pixels."""
        self._epoch += lost
        for track in self.tracks:
            track.advance(table_motion, DRIFT * way, size)
            track.followed &= not lost or track.in_frame >= LEAST_IN_FRAME

    def enter(self, sightings: Sequence[Sighting], sought: Collection[Track], time: float) -> None:
        """What a look has found. The `sought` tracks that it has not are missed."""
        paired = pair_up(self.tracks, sightings, self._epoch)
        self._correct_drift(paired)
        for sighting in sightings:
            if track := paired.get(sighting):
                track.add(sighting)
            else:
                self._latest_id += 1
                self.tracks.append(track := Track(self._latest_id, sighting))
            track.epoch = self._epoch
        self._know_again(time)
        expected = [track for track in sought if track.piece and track.followed and not track.misses]
        self._epoch += bool(expected) and not any(track.piece for track in paired.values())
        for track in list(self.tracks):
            if track in sought and track.seen < time:
                track.miss(time)
            self._settle(track, at_last=track.in_frame < LEAST_IN_FRAME)

    def close(self) -> None:
        for track in list(self.tracks):
            self._settle(track, at_last=True)

    def forget(self, width: int) -> None:
        """So that memory stays flat. A piece that is forgotten stays in the tally."""

        def matters(track: Track) -> bool:
            if track.piece:
                return track.followed or abs(centre_of(track.pose)) < FURTHEST * width
            return track.misses < MOST_MISSES and track.in_frame >= LEAST_IN_FRAME

        self.tracks = sorted(filter(matters, self.tracks), key=lambda track: track.seen)[-MOST_REMEMBERED:]

    def _correct_drift(self, paired: dict[Sighting, Track]) -> None:
        """The pieces that are seen tell where those out of view lie, also after the table's motion was lost."""
        known = {
            track: each
            for each, track in paired.items()
            if each.accepted and track.piece and track.sighting.view == each.view
        }
        epochs = {track.epoch for track in known}
        others = [track for track in self.tracks if track.epoch in epochs and track not in known]
        if unmoved := [track.sighting.time for track, each in known.items() if has_stayed(track, each)]:
            # Then the camera has too, and the flow has followed something else.
            for track in others:
                if track.sighting.time > min(unmoved) - RECENTLY:
                    track.pose = track.resting = track.sighting.pose
        elif (drift := drift_of([(track.resting, each.pose) for track, each in known.items()])) is not None:
            for track in others:
                track.shift(drift)
        for track in others:
            track.epoch = self._epoch

    def _know_again(self, time: float) -> None:
        if self._fixed_camera:
            return
        recent = (track for track in self.tracks if track.best_weight and time - track.seen < RECENTLY)
        present = [track for track in recent if track.epoch == self._epoch]
        away = [track for track in self.tracks if track.piece and track not in present]
        adrift = {track: np.inf if track.epoch < self._epoch else track.doubt for track in away}
        if found := known_again(present, {each: by for each, by in adrift.items() if by > radius_of(each.pose)}):
            motion, same = found
            epochs = {old.epoch for old in same.values()}
            for track in away:
                if track.epoch in epochs:
                    track.followed = False
                    track.shift(motion)
                    track.epoch, track.doubt = self._epoch, max(track.doubt, radius_of(track.pose))
            for young, old in same.items():
                self._merge(young, old)

    def _merge(self, young: Track, old: Track) -> None:
        old.absorb(young)
        self.tracks.remove(young)
        if young.piece:
            del self.tally[young.id]
            self.events.append(Event("withdrawn", young.id, young.seen, young.sighting.detection, old.id))

    def _settle(self, track: Track, at_last: bool) -> None:
        if track.piece:
            if {track.piece.part, *track.piece.candidates} == set(track.names):
                return
        elif not track.is_proven(at_last):
            return
        elif old := moved_piece(track, self.tracks):
            return self._merge(track, old)
        elif not self._is_wanted(track.sighting.detection):
            return
        detection = track.sighting.named(track.verdict)
        self.events.append(Event("renamed" if track.piece else "settled", track.id, track.sighting.time, detection))
        names = tuple(each.part for each in detection.candidates)
        track.piece = self.tally[track.id] = Piece(track.id, detection.part, names, detection.score, track.born)
