"""The scenes that an evaluation has yet to do, each with its truth."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from recognition import Measuring
from recognition.evaluating import Placed
from recognition.synthetic import rehearsal
from webrec.catalogue.pinning import pinned_parts
from webrec.evaluation.models import Evaluation
from webrec.evaluation.starting import signed_off
from webrec.review.standing import standing_parts
from webrec.scenes.models import Scene
from webrec.scenes.recognizing import read_scene

SCENES_IN_A_QUERY = 20


@dataclass(frozen=True)
class Sample:
    number: int
    pixels: np.ndarray
    truths: list[Placed]
    scene: Scene | None = None  # None if it is generated
    measuring: Measuring | None = None  # a scale tells twins apart


def samples_of(evaluation: Evaluation) -> Iterator[Sample]:
    return _generated(evaluation) if evaluation.is_self_test else _signed_off(evaluation)


def _generated(evaluation: Evaluation) -> Iterator[Sample]:
    parts = pinned_parts(evaluation.run.index)
    for number in range(evaluation.next_scene, evaluation.end_scene):
        round_number, place = divmod(number, len(parts))
        # Seeded by the part, so that it meets the same scenes in the self-test of any index.
        scene = rehearsal(parts[place], evaluation.material, round_number, int(parts[place].name))
        yield Sample(number, scene.pixels, [Placed(each.part, each.outline.rings) for each in scene.placements])


def _signed_off(evaluation: Evaluation) -> Iterator[Sample]:
    scenes = signed_off(evaluation.catalogue, evaluation.batch).filter(pk__lt=evaluation.end_scene).order_by("id")
    first = evaluation.next_scene
    while some := list(scenes.filter(pk__gte=first).select_related("recognition")[:SCENES_IN_A_QUERY]):
        standing = standing_parts(some)
        for scene in some:
            truths = [Placed(each.part.key, each.outline) for each in standing[scene.pk] if each.part]
            pixels, measuring = read_scene(scene, scene.recognition.measuring if scene.recognition else {})
            yield Sample(scene.pk, pixels, truths, scene, measuring)
        first = some[-1].pk + 1
