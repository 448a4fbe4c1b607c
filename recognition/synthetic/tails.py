"""Parts with a flexible tail in a zone, and the shapes that such a part takes."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import shapely

from recognition.geometry.outlines import Outline
from recognition.geometry.zones import with_zones
from recognition.synthetic.drafting import Rng, largest

Fate = Literal["as drawn", "bent", "cut off", "missing"]
FATES: tuple[Fate, ...] = ("as drawn", "bent", "cut off", "missing")
_JOINTS = 24
_STIFF = 3  # joints at the root, which keep a bent tail clear of the body


@dataclass(frozen=True, eq=False)
class Tailed:
    body: Outline
    root: complex
    reach: complex  # from there to the tip of the straight tail
    width: float

    @classmethod
    def on(cls, body: Outline, rng: Rng) -> "Tailed":
        """The tail is 0.6 to 1.5 diameters long, and leaves the body's outermost point in some direction."""
        rim, heading = body.rings[0] @ (1, 1j), np.exp(2j * np.pi * rng.random())
        width = rng.uniform(0.05, 0.1) * body.diameter
        root = rim[(rim / heading).real.argmax()] - heading * width / 2
        return cls(body, root, heading * rng.uniform(0.6, 1.5) * body.diameter, width)

    @property
    def drawn(self) -> Outline:
        return self._with_tail(np.zeros(_JOINTS))

    @property
    def zoned(self) -> Outline:
        """As drawn, with a stroke of a wide brush along the tail."""
        return with_zones(self.drawn, [self._along(np.zeros(_JOINTS)).buffer(1.5 * self.width, 4).exterior.coords[:-1]])

    def shown(self, fate: Fate, rng: Rng) -> Outline:
        if fate == "missing":
            return self.body
        if fate == "bent":
            bends = rng.choice([-1, 1]) * np.linspace(rng.uniform(1, 3), rng.uniform(-1, 2), _JOINTS) / _JOINTS
            return self._with_tail(np.cumsum(bends * (np.arange(_JOINTS) >= _STIFF)))
        return self._with_tail(np.zeros(rng.integers(4, _JOINTS // 2) if fate == "cut off" else _JOINTS))

    def _along(self, headings: np.ndarray) -> shapely.LineString:
        joints = self.root + np.r_[0, np.exp(1j * headings).cumsum()] * self.reach / _JOINTS
        return shapely.LineString(np.c_[joints.real, joints.imag])

    def _with_tail(self, headings: np.ndarray) -> Outline:
        shape = largest(self.body.polygon.union(self._along(headings).buffer(self.width / 2, 4)))
        return replace(self.body, rings=Outline.from_polygon(shape).rings)
