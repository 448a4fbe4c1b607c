"""A part that a person has named, measured and checked as the engine's own finds are."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recognition.geometry import places
from recognition.geometry.outlines import Outline, Part
from recognition.geometry.points import placed_points
from recognition.geometry.scales import Scale
from recognition.geometry.transforms import project
from recognition.index import SHAPES, Index, train_artefact
from recognition.indexing.catalogue import Catalogue
from recognition.measuring.calibration.printing import Print
from recognition.measuring.inspection.backdrops import Neighbours
from recognition.measuring.inspection.workpieces import Workpiece
from recognition.measuring.limits import BAR
from recognition.measuring.patterns import on_the_table
from recognition.measuring.probing import with_channels
from recognition.measuring.settings import Spec
from recognition.results import Detection
from recognition.verification.reporting import placement_of


class NamedParts:
    """The parts that people have named in one scene. `warned` says that its result has a warning about the scale."""

    def __init__(self, pixels: np.ndarray, scale: Scale | None, bar: float = BAR, warned: bool = False) -> None:
        # Under a print that was scaled, the wrong one of two twins may measure just right.
        self.reasons = ["the scene's scale is in doubt"] * bool(scale and warned)
        self.pixels, self.scale, self.printed = with_channels(pixels), scale, Print(scale, bar).areas

    def measured(
        self,
        part: Part,
        scene_from_model: np.ndarray,
        spec: Spec,
        parts: Sequence[places.Rings] = (),
        strangers: Sequence[places.Rings] = (),
    ) -> Detection:
        """The pose is of the part's first view. `parts` and `strangers` are the outlines of the other objects."""
        catalogue = Index({SHAPES: train_artefact(SHAPES, [part])}).catalogue
        detection = _placed(catalogue, scene_from_model)
        if face := part.views[0].is_pattern and part.views[0].face:
            box = Outline((project(scene_from_model, face.corners),))
            return on_the_table(replace(detection, outline=box), self.scale, spec.thickness)
        known, unknown = ([places.as_outline(rings).polygon for rings in some] for some in (parts, strangers))
        neighbours = Neighbours.of(detection.outline, [*known, *self.printed], unknown)
        return Workpiece(detection, catalogue, spec, self.scale, neighbours).measured(self.pixels, self.reasons)


def _placed(catalogue: Catalogue, scene_from_model: np.ndarray) -> Detection:
    """The catalogue's first view at a pose that is taken on trust. The gauge finds out how well it fits."""
    shapes = catalogue.shapes
    pose = scene_from_model @ np.linalg.inv(shapes.unit_from_model(0))
    u, v = shapes.centres[0].tolist()
    centre, turn, size, mirrored = placement_of(pose, u, v, int(shapes.upright[0]))
    return Detection(
        part=catalogue.names[0],
        view=0,
        score=1.0,
        transform=scene_from_model,
        centre=(centre.real, centre.imag),
        angle=turn,
        scale=size / float(shapes.placing[0, 2]),
        mirrored=mirrored,
        visible=1.0,
        residual=0.0,
        outline=shapes.outline(0).transformed(pose),
        pose="homography",
        method="click",
        symmetry=1 if len(catalogue.pattern_views) else catalogue.relatives_of(0).symmetry,
        candidates=(),
        deviating=False,
        runner_up=None,
        stretches=(),
        points=placed_points(scene_from_model, shapes.points(0)),
    )
