"""Asking for an evaluation. The work itself is done by a job."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Count, Max, QuerySet

from recognition import InputError
from webrec.catalogue.models import Catalogue
from webrec.evaluation.models import Evaluation
from webrec.jobs import lifecycle
from webrec.jobs.models import Queue
from webrec.scenes import requesting
from webrec.scenes.models import Batch, Scene
from webrec.teams.models import User

TASK = "evaluate"
# The scenes that each part gets in a self-test, by the most parts in the index: a small one can afford more.
ROUNDS = {50: 3, 200: 2}


def signed_off(catalogue: Catalogue, batch: Batch | None = None) -> QuerySet[Scene]:
    return (batch or catalogue).scenes.filter(status=Scene.Status.SIGNED_OFF)


@transaction.atomic
def start(
    catalogue: Catalogue, user: User, material: str, runs: Sequence[requesting.Options], batch: Batch | None = None
) -> Evaluation:
    """`runs` holds what is on trial and, for a comparison, then its baseline."""
    if batch and (batch.catalogue_id != catalogue.pk or material != Evaluation.Material.SIGNED_OFF):
        raise InputError(f"A batch of {catalogue} can narrow only an evaluation on signed-off scenes.")
    plans = [requesting.plan(catalogue, options, user) for options in runs]
    if len({(plan.index, plan.method) for plan in plans}) < len(plans):
        raise InputError("A comparison needs two different indexes or methods.")
    if material == Evaluation.Material.SIGNED_OFF:
        scenes = signed_off(catalogue, batch).aggregate(planned=Count("pk"), end_scene=Max("pk") + 1)
        if not scenes["planned"]:
            raise InputError(f"{batch or catalogue} has no signed-off scenes; sign some off, or run a self-test.")
    else:
        parts = plans[0].index.part_count
        planned = parts * next((rounds for most, rounds in ROUNDS.items() if parts <= most), 1)
        scenes = {"planned": planned, "end_scene": planned}
    title, needs = f"Evaluate {catalogue}, index {plans[0].index.number}", [job for p in plans for job in p.needs]
    job = lifecycle.submit(TASK, catalogue.team_id, Queue.BATCH, title, user=user, needs=needs)
    evaluation = catalogue.evaluations.create(material=material, batch=batch, job=job, created_by=user, **scenes)
    for plan in plans:
        evaluation.runs.create(index=plan.index, method=plan.method)
    job.page = evaluation.get_absolute_url()
    job.save(update_fields=["page"])
    return evaluation
