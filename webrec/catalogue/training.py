"""Indexes: a job for each artefact, and opening what they made."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from django.db import transaction
from django.db.models import Max
from django.db.models.functions import Now

from recognition import PROPOSERS, SHAPES, Index as EngineIndex, InputError, Part, artefact_names, train_artefact
from recognition.indexing import Artefact as EngineArtefact, Training
from webrec.catalogue.gaining_faces import awaiting_faces
from webrec.catalogue.models import Artefact, Catalogue, Index, Manifest
from webrec.catalogue.pinning import pin, pinned_parts, settle, views_in_use
from webrec.jobs import lifecycle
from webrec.jobs.models import UNFINISHED, Job, Queue
from webrec.jobs.running import Attempt
from webrec.storage.storing import local_path
from webrec.teams.models import User
from webrec.webhooks.announcing import announce
from webrec.webhooks.models import Event

# In a larger catalogue, the methods that `auto` does not run could train for hours, so they wait to be asked for.
MAX_PARTS_FOR_ALL_METHODS = 200
# Loading the parts is most of a delta's work, so an index's first job leaves them for its worker's next.
_handed_on: dict[tuple[int, datetime], list[Part]] = {}


def essential_names() -> tuple[str, ...]:
    return artefact_names("auto")


def all_names() -> list[str]:
    return list(dict.fromkeys([*essential_names(), *PROPOSERS]))


@transaction.atomic
def start_training(catalogue: Catalogue, user: User | None, seed: int = 0) -> Index:
    _stop_outdated_work(catalogue)
    version = catalogue.begin_change()
    views = views_in_use(catalogue)
    pinned = pin(views)
    if not pinned:
        raise InputError(f"{catalogue} has no parts yet; add a drawing or a photo of each part first.")
    number = catalogue.indexes.aggregate(last=Max("number", default=0))["last"] + 1
    index = catalogue.indexes.create(number=number, version=version, part_count=len(pinned), seed=seed, created_by=user)
    Manifest.objects.create(index=index, parts=pinned, awaits_faces=awaiting_faces(views).exists())
    request_artefacts(index, all_names() if len(pinned) <= MAX_PARTS_FOR_ALL_METHODS else essential_names(), user)
    return index


def _stop_outdated_work(catalogue: Catalogue) -> None:
    slow = Job.objects.filter(pk__in=catalogue.indexes.values("artefacts__job"), queue=Queue.SLOW_TRAINING)
    lifecycle.cancel(slow.exclude(needed_by__state__in=UNFINISHED))


def request_artefacts(index: Index, names: Iterable[str], user: User | None) -> list[Job]:
    """The jobs that make these artefacts. Any that the index lacks, or that came to nothing, are started."""
    names = list(names)
    jobs = {artefact.name: artefact.job for artefact in index.artefacts.select_related("job").defer("warnings")}
    if all(name in jobs and not jobs[name].unsuccessful for name in names):
        return [jobs[name] for name in names]
    with transaction.atomic():
        index.catalogue.begin_change()
        return [_start_artefact(index, name, user) for name in names]


def _start_artefact(index: Index, name: str, user: User | None) -> Job:
    if artefact := index.artefacts.filter(name=name).first():
        lifecycle.retry(artefact.job)
        return artefact.job
    queue = Queue.TRAINING if name in essential_names() else Queue.SLOW_TRAINING
    title = f"Train {name} for {index.catalogue}, index {index.number}"
    job = lifecycle.submit("train", index.catalogue.team_id, queue, title, index.get_absolute_url(), user)
    index.artefacts.create(name=name, job=job)
    return job


def index_for_new_scenes(catalogue: Catalogue, user: User | None) -> Index:
    """The active index, or else the first one, which is started if nobody has pressed Train."""
    if catalogue.active_index:
        return catalogue.active_index
    with transaction.atomic():
        catalogue.begin_change()
        return catalogue.indexes.order_by("number").last() or start_training(catalogue, user)


def train(artefact: Artefact, attempt: Attempt) -> None:
    index, catalogue = artefact.index, artefact.index.catalogue
    earlier = Artefact.objects.filter(index__catalogue=catalogue, index__number__lt=index.number, name=artefact.name)
    previous = earlier.filter(index__seed=index.seed).exclude(file="").order_by("index__number").last()
    training = Training(attempt.progress, index.seed, open_artefact(previous) if previous else None)
    settle(index, attempt.progress)
    parts = _handed_on.pop((index.pk, index.created_at), None) or pinned_parts(index)
    _handed_on.clear()
    trained = train_artefact(artefact.name, parts, training)
    if artefact.name == SHAPES and trained.base:
        _handed_on[index.pk, index.created_at] = parts
    if previous and trained.base:
        artefact.base = previous.base or previous
    with tempfile.TemporaryDirectory() as folder:
        trained.save(draft := Path(folder, "artefact"))
        with draft.open("rb") as content:
            artefact.file = attempt.files.store(catalogue.folder("indexes"), ".webrec", content)
        artefact.size = draft.stat().st_size
    artefact.warnings = trained.facts.get("warnings", [])
    with attempt.finishing():
        catalogue.begin_change()
        artefact.save(force_update=True)
        _activate_if_ready(index)


def _activate_if_ready(index: Index) -> None:
    trained = index.artefacts.exclude(file="").values_list("name", flat=True)
    if set(trained) >= set(essential_names()) and Index.objects.filter(pk=index.pk, ready_at=None).update(
        ready_at=Now()
    ):
        active = index.catalogue.active_index
        if active is None or active.number < index.number:
            Catalogue.objects.filter(pk=index.catalogue_id).update(active_index=index)
        facts = {"catalogue": index.catalogue_id, "index": index.pk, "number": index.number, "parts": index.part_count}
        announce(index.catalogue.team_id, Event.TRAINING_FINISHED, **facts, page=index.get_absolute_url())


@transaction.atomic
def activate(index: Index) -> None:
    """Have new scenes use this index, be it an older one, until the next training is ready."""
    if not index.ready_at:
        raise InputError(f"{index} is not ready, so it cannot be used.")
    index.catalogue.begin_change()
    Catalogue.objects.filter(pk=index.catalogue_id).update(active_index=index)


def open_artefact(artefact: Artefact) -> EngineArtefact:
    base = open_artefact(artefact.base) if artefact.base else None
    return EngineArtefact.load(local_path(artefact.file), base)


@dataclass(frozen=True)
class OpenIndex:
    engine: EngineIndex
    revisions: dict[str, list[int]]  # by a part's key, the id of each view's revision


def open_index(index: Index, method: str) -> OpenIndex:
    return _open(index.pk, index.created_at, artefact_names(method))


@lru_cache(maxsize=8)  # the files never change, and are mapped rather than read
def _open(index_id: int, created_at: datetime, names: tuple[str, ...]) -> OpenIndex:
    """The time tells apart two indexes that got one id, as after a backup was restored."""
    artefacts = Artefact.objects.filter(index=index_id, name__in=names).select_related("base")
    return OpenIndex(
        EngineIndex({artefact.name: open_artefact(artefact) for artefact in artefacts}),
        {str(part["id"]): part["revisions"] for part in Manifest.objects.get(pk=index_id).parts},
    )
