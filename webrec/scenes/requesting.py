"""Asking for recognitions and explanations. The work itself is done by jobs."""

import hashlib
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings
from django.core.files import File
from django.db import transaction
from django.utils import timezone

from recognition import InputError, artefact_names
from recognition.reading import MAX_FILE_BYTES
from webrec.catalogue import training
from webrec.catalogue.models import NAME_LENGTH, Catalogue, Index, Part
from webrec.jobs import lifecycle
from webrec.jobs.models import UNFINISHED, Job, Queue, State
from webrec.measuring.choosing import ScaleChoice, carried_over
from webrec.scenes import showing
from webrec.scenes.models import Batch, Explanation, Recognition, Scene
from webrec.storage.storing import Drafts
from webrec.teams.models import User
from webrec.trash.deleting import hold

SCENES_IN_A_TRANSACTION = 200  # on SQLite, all other writers wait for it


@dataclass(frozen=True)
class Options:
    method: str = "auto"
    only: Sequence[Part] = ()  # with none, all parts are searched for
    index: Index | None = None  # the catalogue's active one unless given
    scale: ScaleChoice = field(default_factory=ScaleChoice)  # with none, each scene keeps the choice that it had
    scope: dict[str, Any] | None = None  # as `Scope.to_json` gives it


@dataclass(frozen=True)
class Plan:
    """Options made definite, with the trainings that must finish first."""

    index: Index
    method: str
    only: list[int] | None
    needs: list[Job]
    user: User | None
    measuring: dict[str, Any] = field(default_factory=dict)
    scope: dict[str, Any] | None = None

    @property
    def search(self) -> dict[str, Any]:
        """The fields that its recognitions start with, but for the index."""
        return {name: value for name, value in vars(self).items() if name not in ("index", "needs", "user")}

    def submit(self, scene: Scene, queue: Queue) -> Recognition:
        """A recognition beside the one that the scene shows."""
        return self.submit_all([scene], queue, aside=True)[0]

    def submit_all(self, scenes: Sequence[Scene], queue: Queue, aside: bool = False) -> list[Recognition]:
        team_id = self.index.catalogue.team_id
        if queue == Queue.BATCH:
            _refuse_a_long_backlog(team_id)
        common = {"task": "recognize", "team_id": team_id, "queue": queue, "created_by": self.user}
        jobs = [Job(title=f"Recognise {scene}", page=scene.get_absolute_url(), **common) for scene in scenes]
        lifecycle.submit_all(jobs, self.needs)
        former = Scene.objects.filter(pk__in=[scene.pk for scene in scenes]).values_list("pk", "recognition__measuring")
        kept = {pk: {"measuring": carried_over(chosen, self.measuring)} for pk, chosen in former if chosen}
        return Recognition.objects.bulk_create(
            Recognition(scene=scene, job=job, index=self.index, aside=aside, **self.search | kept.get(scene.pk, {}))
            for scene, job in zip(scenes, jobs, strict=True)
        )


def _refuse_a_long_backlog(team_id: int) -> None:
    waiting = Job.objects.filter(state__in=(State.HELD, State.QUEUED), queue=Queue.BATCH)
    limit = settings.MAX_SCENES_WAITING
    if waiting.count() >= limit and waiting.filter(team=team_id).count() >= limit:  # the first reads only an index
        raise InputError(f"The team has {limit:,} files waiting, which is the limit; send more when some are done.")


def plan(catalogue: Catalogue, options: Options, user: User | None) -> Plan:
    if options.index and options.index.catalogue_id != catalogue.pk:
        raise InputError(f"That index does not belong to {catalogue}.")
    measuring = options.scale.to_json(catalogue)
    index = options.index or training.index_for_new_scenes(catalogue, user)
    if options.only:
        pinned = {part["id"] for part in index.manifest.parts}
        if missing := next((part for part in options.only if part.pk not in pinned), None):
            raise InputError(f"{missing} is not in index {index.number} of {catalogue}; train again first.")
    needs = training.request_artefacts(index, artefact_names(options.method), user)
    only = sorted({part.pk for part in options.only}) or None
    return Plan(index, options.method, only, needs, user, measuring, options.scope)


def resume(index: Index, search: dict[str, Any], user: User | None) -> Plan:
    """The plan whose `search` was stored."""
    needs = training.request_artefacts(index, artefact_names(search["method"]), user)
    return Plan(index=index, needs=needs, user=user, **search)


def batch_of_the_day(catalogue: Catalogue) -> Batch:
    name = f"Single scenes, {timezone.localdate():%Y-%m-%d}"
    return catalogue.batches.filter(name=name).first() or catalogue.batches.create(name=name)


def add_scenes(batch: Batch, images: Sequence[File[Any]], planned: Plan, queue: Queue) -> list[Scene]:
    with Drafts() as drafts:
        scenes = [_described(batch, str(image.name), image, planned.user) for image in images]
        for scene, image in zip(scenes, images, strict=True):
            _store(scene, image, drafts)
        with transaction.atomic():
            hold(batch)
            _show_new_recognitions(Scene.objects.bulk_create(scenes), planned, queue)
    return scenes


def add_folder(batch: Batch, files: Sequence[tuple[str, File[Any]]], planned: Plan) -> list[Scene]:
    """Images by path. Those that the batch has already are not added again, so an upload can simply be repeated."""
    scenes = [_described(batch, path, image, planned.user) for path, image in files]
    earlier = batch.scenes.filter(digest__in=[scene.digest for scene in scenes])
    known = {(scene.path, scene.digest): scene for scene in earlier}
    with Drafts() as drafts:
        for scene, (_, image) in zip(scenes, files, strict=True):
            if known.setdefault((scene.path, scene.digest), scene) is scene:
                _store(scene, image, drafts)
        with transaction.atomic():
            hold(batch)
            new = Scene.objects.bulk_create(scene for scene in scenes if scene.file)
            _show_new_recognitions(new, planned, Queue.BATCH)
    return [known[scene.path, scene.digest] for scene in scenes]


def _described(batch: Batch, path: str, image: File[Any], user: User | None) -> Scene:
    """An unsaved row. Its path can lead nowhere but down, since exports use it."""
    if image.size > MAX_FILE_BYTES:
        raise InputError(f"{path}: the file is over the limit of {MAX_FILE_BYTES / 1e6:,.0f} MB; scale it down.")
    steps = unicodedata.normalize("NFC", path).replace("\\", "/").split("/")
    *folders, name = [step for step in steps if step.strip(". ")] or ["scene"]
    return Scene(
        catalogue=batch.catalogue,
        batch=batch,
        folder="/".join(folders),
        name=name[:NAME_LENGTH],
        digest=digest_of(image),
        created_by=user,
    )


def digest_of(image: File[Any]) -> str:
    digest = hashlib.sha256()
    for chunk in image.chunks():
        digest.update(chunk)
    return digest.hexdigest()


def _store(scene: Scene, image: File[Any], drafts: Drafts) -> None:
    scene.file = drafts.store(scene.catalogue.folder("scenes"), "", image)


@transaction.atomic
def recognize_again(scene: Scene, planned: Plan, queue: Queue) -> Recognition:
    """The scene keeps its earlier recognitions, and shows the new one unless it is signed off."""
    if showing.lock_open([scene]):
        return _show_new_recognitions([scene], planned, queue)[0]
    return planned.submit(scene, queue)


def recognize_batch(batch: Batch, planned: Plan) -> int:
    """All its scenes that are not signed off, and that do not wait for a result already."""
    scenes = batch.scenes.exclude(status=Scene.Status.SIGNED_OFF).exclude(recognition__job__state__in=UNFINISHED)
    chosen = list(scenes.only("name", "batch").order_by("id"))
    for start in range(0, len(chosen), SCENES_IN_A_TRANSACTION):
        with transaction.atomic():
            still_open = showing.lock_open(chosen[start : start + SCENES_IN_A_TRANSACTION])
            _show_new_recognitions(still_open, planned, Queue.BATCH)
    return len(chosen)


@transaction.atomic(savepoint=False)
def _show_new_recognitions(scenes: Sequence[Scene], planned: Plan, queue: Queue) -> list[Recognition]:
    recognitions = planned.submit_all(scenes, queue)
    showing.show_pending(scenes, recognitions)
    return recognitions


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
