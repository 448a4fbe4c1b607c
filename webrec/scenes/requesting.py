"""Asking for recognitions and explanations. The work itself is done by jobs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.core.files import File
from django.db import transaction
from django.utils import timezone

from recognition.errors import InputError
from recognition.index import artefact_names
from webrec.catalogue import training
from webrec.catalogue.models import NAME_LENGTH, Catalogue, Index, Part
from webrec.jobs import lifecycle
from webrec.jobs.models import Job, Queue
from webrec.scenes.models import Batch, Explanation, Recognition, Scene
from webrec.storing import Drafts
from webrec.teams.models import User


@dataclass(frozen=True)
class Options:
    method: str = "auto"
    only: Sequence[Part] = ()  # with none, all parts are searched for
    index: Index | None = None  # the catalogue's active one unless given


@dataclass(frozen=True)
class Plan:
    """Options made definite, with the trainings that must finish first."""

    index: Index
    method: str
    only: list[int] | None
    needs: list[Job]
    user: User | None

    def submit(self, scene: Scene, queue: Queue) -> Recognition:
        team_id, page = scene.catalogue.team_id, scene.get_absolute_url()
        job = lifecycle.submit("recognize", team_id, queue, f"Recognise {scene}", page, self.user, self.needs)
        return scene.recognitions.create(index=self.index, method=self.method, only=self.only, job=job)


def plan(catalogue: Catalogue, options: Options, user: User | None) -> Plan:
    if options.index and options.index.catalogue_id != catalogue.pk:
        raise InputError(f"That index does not belong to {catalogue}.")
    index = options.index or training.index_for_new_scenes(catalogue, user)
    if options.only:
        pinned = {part["id"] for part in index.manifest.parts}
        if missing := next((part for part in options.only if part.pk not in pinned), None):
            raise InputError(f"{missing} is not in index {index.number} of {catalogue}; train again first.")
    needs = training.request_artefacts(index, artefact_names(options.method), user)
    return Plan(index, options.method, sorted({part.pk for part in options.only}) or None, needs, user)


def batch_of_the_day(catalogue: Catalogue) -> Batch:
    name = f"Single scenes, {timezone.localdate():%Y-%m-%d}"
    return catalogue.batches.filter(name=name).first() or catalogue.batches.create(name=name)


def add_scenes(batch: Batch, images: Sequence[File[Any]], planned: Plan, queue: Queue) -> list[Scene]:
    with Drafts() as drafts:
        scenes = [store_scene(batch, image, planned.user, drafts) for image in images]
        with transaction.atomic():
            for scene in scenes:
                scene.save()
                recognize_again(scene, planned, queue)
    return scenes


def store_scene(batch: Batch, image: File[Any], user: User | None, drafts: Drafts) -> Scene:
    """An unsaved row."""
    file = drafts.store(batch.catalogue.folder("scenes"), "", image)
    return Scene(catalogue=batch.catalogue, batch=batch, name=str(image.name)[:NAME_LENGTH], file=file, created_by=user)


@transaction.atomic(savepoint=False)
def recognize_again(scene: Scene, planned: Plan, queue: Queue) -> Recognition:
    """The scene shows the new recognition from now on, and keeps the earlier ones."""
    scene.recognition = recognition = planned.submit(scene, queue)
    scene.lowest_score = None
    scene.save(update_fields=["recognition", "lowest_score"])
    return recognition


@transaction.atomic
def explain(recognition: Recognition, user: User | None) -> Explanation:
    Recognition.objects.select_for_update().get(pk=recognition.pk)
    if explanation := Explanation.objects.filter(recognition=recognition).first():
        lifecycle.retry(explanation.job)
        return explanation
    scene, queue = recognition.scene, lifecycle.single_queue_for(user)
    page = recognition.get_absolute_url()
    job = lifecycle.submit("explain", scene.catalogue.team_id, queue, f"Explain {scene}", page, user, [recognition.job])
    return Explanation.objects.create(recognition=recognition, job=job)
