"""A box on a scene becomes a pattern of its catalogue."""

from collections.abc import Sequence
from dataclasses import replace

from django.core.files import File

from recognition import InputError
from recognition.reading import ImportOptions, examine
from webrec.catalogue import enrolling, training, uploading
from webrec.catalogue.models import Part, SourceFile
from webrec.jobs import lifecycle
from webrec.scenes import requesting
from webrec.scenes.models import Recognition, Scene
from webrec.storage.storing import opened
from webrec.teams.models import User


def make_pattern(scene: Scene, box: Sequence[float], name: str, user: User) -> Part:
    """The part keeps the original photo as its file, so it outlasts the scene, and its box can be corrected."""
    options, path = ImportOptions.from_json({"pattern": True, "box": box}), _path(scene, name)
    with opened(scene.file) as file:
        contents = examine(file, path, options)
        if contents.problem:
            raise InputError(f"{scene}: {contents.problem}.")
        shape = replace(contents.parts[0], name=name)
        [part] = enrolling.add_at_once(scene.catalogue, File(file, path), [shape], options, user)
    return part


def _path(scene: Scene, name: str) -> str:
    """Not the scene's own, or the same photo would count as a duplicate when it is uploaded as a model."""
    path = f"{name} in {scene.name}".replace("/", "-")
    return path if uploading.kind_of(path) == SourceFile.Kind.IMAGE else f"{path}.png"


def train_and_recognize(scene: Scene, user: User) -> Recognition:
    options = requesting.Options(index=training.start_training(scene.catalogue, user))
    planned = requesting.plan(scene.catalogue, options, user)
    return requesting.recognize_again(scene, planned, lifecycle.single_queue_for(user))
