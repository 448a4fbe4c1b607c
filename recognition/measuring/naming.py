"""A part that a person has named, measured and checked as the engine's own finds are."""

from collections.abc import Sequence

import numpy as np
import shapely

from recognition import places
from recognition.index import SHAPES, Index, train_artefact
from recognition.measuring.backdrops import Neighbours
from recognition.measuring.printing import Print
from recognition.measuring.probing import with_channels
from recognition.measuring.scales import Scale
from recognition.measuring.settings import BAR, Spec
from recognition.measuring.surveying import NEIGHBOURHOOD
from recognition.measuring.workpieces import FIRST_REACH, Workpiece
from recognition.outlines import Outline, Part
from recognition.results import Detection
from recognition.transforms import jacobian, project
from recognition.verification.catalogue import Catalogue


class NamedParts:
    """The parts that people have named in one scene."""

    def __init__(self, pixels: np.ndarray, scale: Scale | None, bar: float = BAR) -> None:
        self.pixels, self.scale, self.printed = with_channels(pixels), scale, Print(scale, bar).areas

    def measured(
        self,
        view: Outline,
        scene_from_model: np.ndarray,
        spec: Spec,
        parts: Sequence[places.Rings] = (),
        strangers: Sequence[places.Rings] = (),
    ) -> Detection:
        """`parts` and `strangers` are the outlines of the scene's other objects, known and unknown."""
        catalogue = Index({SHAPES: train_artefact(SHAPES, [Part("named", (view,))])}).catalogue
        detection = _placed(catalogue, scene_from_model)
        reach = NEIGHBOURHOOD * detection.outline.diameter + FIRST_REACH

        def near(shapes: Sequence[shapely.Polygon]) -> list[shapely.Polygon]:
            return [shape for shape in shapes if shape.dwithin(detection.outline.polygon, reach)]

        known, unknown = ([places.as_outline(rings).polygon for rings in some] for some in (parts, strangers))
        neighbours = Neighbours(near([*known, *self.printed]), near(unknown))
        return Workpiece(detection, catalogue, spec, self.scale, neighbours).measured(self.pixels)


def _placed(catalogue: Catalogue, scene_from_model: np.ndarray) -> Detection:
    """The catalogue's only view at a pose that is taken on trust. The gauge finds out how well it fits."""
    shapes = catalogue.shapes
    pose = scene_from_model @ np.linalg.inv(shapes.unit_from_model(0))
    x, y = project(pose, shapes.centres[0]).tolist()
    linear = jacobian(pose, shapes.centres[0]) * [1, shapes.upright[0]]
    mirrored = bool(np.linalg.det(linear) < 0)
    (a, b), (c, d) = linear * [-1 if mirrored else 1, 1]
    return Detection(
        part=catalogue.names[0],
        view=0,
        score=1.0,
        transform=scene_from_model,
        centre=(x, y),
        angle=float(np.degrees(np.arctan2(c - b, a + d)) % 360),
        scale=float(abs(np.linalg.det(linear)) ** 0.5 / shapes.placing[0, 2]),
        mirrored=mirrored,
        visible=1.0,
        residual=0.0,
        outline=shapes.outline(0).transformed(pose),
        pose="homography",
        method="click",
        symmetry=catalogue.kin(0).symmetry,
        candidates=(),
        deviating=False,
        runner_up=None,
        stretches=(),
    )
