"""Follow a generated clip, and say which true piece each one in the tally is."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from recognition.geometry.transforms import similarity


class Run:
    def __init__(self, tracker, clip, frames=None):
        self.clip, self.events, self.pictures, self.errors = clip, [], {}, []
        self.places = defaultdict(Counter)  # for each id, the placements that it was shown on
        self.updates = [tracker.feed(*frame) for frame in frames or clip.frames()] + [tracker.finish()]
        self.tally = tracker.tally
        for number, update in enumerate(self.updates):
            self.events += update.events
            self.pictures |= update.pictures
            centres = clip.centres(min(number, len(clip.views) - 1))
            for piece in (each for each in update.in_view if each.settled and not each.hidden):
                distances = np.linalg.norm(centres - piece.detection.centre, axis=1)
                self.places[piece.id][int(distances.argmin())] += 1
                self.errors.append(distances.min())

    @property
    def right(self):
        """The true pieces that are in the tally under their own names."""
        placements = self.clip.table.placements
        shown = [(piece, self.places[piece.id].most_common(1)) for piece in self.tally if not piece.candidates]
        return len({on[0][0] for piece, on in shown if on and placements[on[0][0]].part == piece.part})

    @property
    def is_exact(self):
        return self.right == len(self.tally) == len(self.clip.table.placements)


def interrupted(clip, start, end):
    """The camera points at nothing between these frames."""
    views = clip.views.copy()
    views[start:end] = similarity(shift=(0, 1e5))
    return replace(clip, views=views)
