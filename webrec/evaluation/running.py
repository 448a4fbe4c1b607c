"""One turn of an evaluation's job: the engine on the next few scenes, and what that adds to the figures."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict

import numpy as np
from PIL import Image

from recognition import evaluating, recognize
from recognition.drawing import THUMBNAIL_SIDE, rough_rings
from recognition.evaluating import Placed
from webrec.catalogue.training import open_index
from webrec.evaluation.material import Sample, samples_of
from webrec.evaluation.models import Case, Evaluation, Run
from webrec.jobs import lifecycle
from webrec.jobs.models import Job, Queue
from webrec.jobs.running import Attempt
from webrec.review import pictures
from webrec.web import svg

# The job then goes back to its queue: other work gets its turn, no time limit is near, and a crash loses little.
TURN_SECONDS = 5


def take_turn(evaluation: Evaluation, attempt: Attempt) -> None:
    runs, rows, finished = list(evaluation.runs.all()), [], True
    archived = evaluation.catalogue.parts.exclude(archived_at=None).values_list("pk", "merged_into")
    successors = {str(pk): str(merged_into) if merged_into else None for pk, merged_into in archived}
    ending = time.monotonic() + TURN_SECONDS
    for sample in samples_of(evaluation):
        truths = _as_now(sample.truths, successors)
        # Whichever goes second finds the scene in the processor's cache, so they take turns.
        finds = {run: _finds(run, sample) for run in (reversed(runs) if evaluation.done % 2 else runs)}
        cases = [evaluating.cases_of(truths, _as_now(finds[run], successors)) for run in runs]
        for run, own, others in zip(runs, cases, reversed(cases), strict=True):
            rows += _count(run, own, others, sample, attempt)
        evaluation.next_scene, evaluation.done = sample.number + 1, evaluation.done + 1
        attempt.progress("Recognising", min(evaluation.done / evaluation.planned, 1))
        if time.monotonic() > ending and evaluation.next_scene < evaluation.end_scene:
            finished = False
            break
    with attempt.finishing():
        evaluation.save(update_fields=["next_scene", "done"])
        for run in runs:
            run.cells = [[*cell, count] for cell, count in run.confusion.items()]
            run.totals = asdict(evaluating.total_of(run.scores.values()))
            run.save(force_update=True)
        Case.objects.bulk_create(rows, batch_size=500)
        if not finished:
            lifecycle.restart(Job.objects.filter(pk=attempt.job.pk), attempt.job.task, Queue.BATCH)


def _finds(run: Run, sample: Sample) -> list[Placed]:
    index, started = open_index(run.index, run.method), time.perf_counter()
    result = recognize(index.engine, sample.pixels, method=run.method, measuring=sample.measuring)
    run.seconds += time.perf_counter() - started
    return [
        Placed(each.part, each.outline.rings, [candidate.part for candidate in each.candidates], each.score)
        for each in result.detections
    ]


def _as_now(placed: Iterable[Placed], successors: dict[str, str | None]) -> list[Placed]:
    """A merged part counts as the one that was kept, and any other archived part not at all."""
    renamed = []
    for each in placed:
        names = list(dict.fromkeys(filter(None, (successors.get(key, key) for key in each.candidates or [each.part]))))
        if names:
            renamed.append(each._replace(part=names[0], candidates=names if len(names) > 1 else ()))
    return renamed


def _count(
    run: Run, cases: Sequence[evaluating.Case], others: Sequence[evaluating.Case], sample: Sample, attempt: Attempt
) -> list[Case]:
    """Add a scene's cases to the run, and return the rows of those that are kept."""
    new = {id(case) for case in evaluating.faults_only_in(cases, others)}
    run.confusion.update(case.cell for case in cases)
    run.new_faults += len(new)
    if run == run.evaluation.baseline:
        kept = [case for case in cases if id(case) in new]
    else:
        hits = [case for case in cases if case.right]
        kept = [case for case in cases if not case.right] + (hits if sample.scene else hits[:1])
    rows = [_row(run, case, sample, id(case) in new) for case in kept]
    for row in rows if sample.scene is None else []:
        crop = pictures.crop_of(Image.fromarray(sample.pixels), sample.pixels.shape[1], row.square)
        row.picture = attempt.files.store(run.evaluation.catalogue.folder("self-tests"), ".jpg", crop)
    return rows


def _row(run: Run, case: evaluating.Case, sample: Sample, new_fault: bool) -> Case:
    (truth, find), square = case, pictures.square_around(case.rings)
    undecided = case.cell[1] == evaluating.UNDECIDED
    return Case(
        run=run,
        scene=sample.scene,
        truth_id=int(truth.part) if truth else None,
        found_id=int(find.part) if find and not undecided else None,
        undecided=undecided,
        right=case.right,
        new_fault=new_fault,
        score=find.score if find else None,
        square=square,
        true_path="" if case.right else _path(truth, square),
        found_path=_path(find, square),
    )


def _path(placed: Placed | None, square: pictures.Square) -> str:
    left, top, side = square
    rings = [(np.asarray(ring) - (left, top)) * THUMBNAIL_SIDE / side for ring in placed.rings] if placed else []
    return svg.rings(ring.tolist() for ring in rough_rings(rings, 2 * THUMBNAIL_SIDE))
